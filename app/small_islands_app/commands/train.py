"""Train an agent from a recipe, and play it against random and greedy.

  small-islands train quick
  small-islands train quick --set players=4 --out runs/four
  small-islands train quick --out runs/four --resume

docs/training.md describes the recipes and their keys.
"""

from small_islands_train.script import add_arguments, run

__all__ = ["add_arguments", "run"]
