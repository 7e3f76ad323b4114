"""Asking an agent for its moves, and telling who is at fault when that goes wrong."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from small_islands_env.toolkit import checks
from small_islands_env.toolkit.errors import IllegalMove, InvalidInput
from small_islands_env.typing import Array, Bools, Bytes, Index


class Entrant(NamedTuple):
    """An agent, and what messages call it."""

    name: str
    agent: Any

    def ask(self, observations: Bytes, masks: Bools) -> Index:
        with self.blamed():
            return ask(self.agent, observations, masks)

    @contextmanager
    def blamed(self, games: Index | None = None) -> Iterator[None]:
        """What is raised in here, Ctrl-C too, gets a note, `failed_agent` and `failed_games`."""
        began = time.monotonic()
        try:
            yield
        except BaseException as error:
            vars(error).update(failed_agent=self.name, failed_games=games)
            seconds = time.monotonic() - began
            error.add_note(f"agent {checks.show(self.name)} had been at work for {seconds:.1f} s")
            raise


def ask(agent: Any, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
    """[B] The agent's actions, checked. One with memory needs its rows, and changes them."""
    if not hasattr(agent, "new_memory"):
        return check_actions(agent.act(observations, masks.copy()), masks)  # it may write on them
    if memory is None:
        name = checks.show(getattr(agent, "name", type(agent).__name__))
        raise InvalidInput(f"agent {name} has memory, so it plays only whole games, not positions")
    return check_actions(agent.act(observations, masks.copy(), memory), masks)


def check_actions(answer: Any, masks: Bools) -> Index:
    """[B] An answer as actions that the masks allow. The error has the first `failed_row`."""
    wanted = f"act must return whole numbers of shape [{len(masks)}]"
    if isinstance(answer, tuple) and len(answer) == 2 and not np.isscalar(answer[0]):
        raise _illegal(f"{wanted}, not a pair; of SB3's predict(…), return the first part")
    try:
        given = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
    except (ValueError, TypeError):
        raise _illegal(f"{wanted}, not {checks.show(answer)}") from None
    if given.shape != (len(masks),) or given.dtype.kind not in "iu":
        raise _illegal(f"{wanted}, not {given.dtype} of shape {list(given.shape)}")
    actions = given.astype(np.intp)
    in_range = actions.view(np.uintp) < masks.shape[1]  # a negative number becomes huge
    allowed = np.logical_and(in_range, masks[np.arange(len(masks)), actions * in_range])
    if not allowed.all():
        row = int(allowed.argmin())
        cause = "masked" if in_range[row] else "out of range"
        raise _illegal(f"its action {given[row]} is not legal: {given[row]} is {cause}", row)
    return actions


def _illegal(message: str, row: int = 0) -> IllegalMove:
    error = IllegalMove(message)
    vars(error)["failed_row"] = row
    return error
