"""From a recipe to a run folder: keys, checkpoints, curves and evaluation."""
