"""What all environments share: they refuse to be used before a reset, and are copied whole."""

import copy
from typing import Any, Self

import gymnasium

from small_islands_env._plumbing.checks import InvalidInput


class CopiedWhole:
    def __copy__(self) -> Self:
        return copy.deepcopy(self)


class ResetNeeded(InvalidInput, gymnasium.error.ResetNeeded):
    """An environment was used while it has no game under way."""

    def __init__(self, message: str = "no game is under way: call reset() first") -> None:
        super().__init__(message)


class _NotYetSet(ResetNeeded, AttributeError):
    """Also an AttributeError, as libraries probe an environment with `hasattr`."""


class _SetByReset:
    """Stands in for an attribute until `reset` sets it, so that no step pays for an order check."""

    def __get__(self, env: object, kind: object = None) -> object:
        if env is None:
            return self
        raise _NotYetSet


SET_BY_RESET: Any = _SetByReset()
