"""Things that learn Small Islands, and studies of how they play. Needs the extra `train`."""

from small_islands_env.toolkit import extras as _extras

_extras.require("train", "Training", "torch", "numba", "safetensors", "tensorboard", "tomli_w")

from small_islands_train.beliefs.training import train_beliefs
from small_islands_train.runs.training import Outcome, train
from small_islands_train.studies import STUDIES, Report, study

__all__ = ["STUDIES", "Outcome", "Report", "study", "train", "train_beliefs"]
