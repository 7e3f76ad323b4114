"""Things that learn Small Islands, and studies of how they play. Needs the extra `train`."""

from small_islands_env._plumbing import extras as _extras

_extras.require("train", "Training", "torch", "numba", "safetensors", "tensorboard", "tomli_w")

from small_islands_train.beliefs.training import train_beliefs
from small_islands_train.runs.evaluation import Outcome
from small_islands_train.runs.recipe import Recipe
from small_islands_train.runs.run import Run
from small_islands_train.runs.training import train
from small_islands_train.studies.report import Report
from small_islands_train.studies.running import study
from small_islands_train.sweeps.results import Sweep
from small_islands_train.sweeps.running import sweep

__all__ = [
    "Outcome",
    "Recipe",
    "Report",
    "Run",
    "Sweep",
    "study",
    "sweep",
    "train",
    "train_beliefs",
]
