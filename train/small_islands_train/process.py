"""Moved: import `torch_threads` from `runs.team`."""

from small_islands_train.runs.team import torch_threads as tuned

__all__ = ["tuned"]
