"""A game of a dozen moves, and simple agents, for the tests of the arena."""

import small_islands_env as si
from support import DATA

SMALL_SET = DATA / "cases" / "two-islands.toml"
SMALL = si.Rules(components=SMALL_SET)

# Saved as bot.py. It counts its positions, and stops as the environment says.
BOT = """
import os, signal, time
import numpy as np
import small_islands_env as si

class Bot:
    positions = 0

    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, observations, masks):
        Bot.positions += len(masks)
        print("thinking")
        if Bot.positions > int(os.environ.get("STOP_AFTER", 10**9)):
            if os.environ["STOP_BY"] == "error":
                raise RuntimeError("two\\nlines")
            os.kill(os.getpid(), getattr(signal, os.environ["STOP_BY"]))
            time.sleep(60)
        return si.random_actions(masks, self.rng)
"""


class First:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


def figures(content):
    """Of a result, or of its JSON: all that must not differ from run to run."""
    content = content if isinstance(content, dict) else content.to_dict()
    return {key: value for key, value in content.items() if key != "seconds_per_move"}
