"""What a bot's author asks about the game, answered from rules and observations alone."""

from small_islands_env.engine.scoring import win_shares
from small_islands_env.model.outcomes import leads, margins

__all__ = ["leads", "margins", "win_shares"]
