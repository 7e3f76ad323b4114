import sys

import pytest

from arena_support import BOT


@pytest.fixture
def here(here):
    """An empty current folder, but for bot.py."""
    (here / "bot.py").write_text(BOT)
    return here


@pytest.fixture
def positions(here):
    """A function that gives how many positions bot.py has been asked about since its last call."""

    def since():
        bot = sys.modules["bot"].Bot
        count, bot.positions = bot.positions, 0
        return count

    return since
