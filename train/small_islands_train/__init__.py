"""Things that learn to play Small Islands. Needs the extra `train`."""

from small_islands_env import extras as _extras

_extras.require("train", "Training", "torch", "numba", "safetensors", "tensorboard", "tomli_w")

from small_islands_train.training import Outcome, train  # noqa: E402

__all__ = ["Outcome", "train"]
