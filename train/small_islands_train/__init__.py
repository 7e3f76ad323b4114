"""Things that learn Small Islands, and studies of how they play. Needs the extra `train`."""

from small_islands_env import extras as _extras

_extras.require("train", "Training", "torch", "numba", "safetensors", "tensorboard", "tomli_w")

from small_islands_train.beliefs.training import train_beliefs
from small_islands_train.studies import STUDIES, Report, study
from small_islands_train.training import Outcome, train

__all__ = ["STUDIES", "Outcome", "Report", "study", "train", "train_beliefs"]
