from small_islands_env.components.model import MAX_DECK

__all__ = ["MAX_DECK"]
