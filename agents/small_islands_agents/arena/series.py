"""Several matches that share their workers and one checkpoint."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

from small_islands_agents.arena.checkpoints import Checkpoint
from small_islands_agents.arena.matches import match
from small_islands_agents.arena.results import Result
from small_islands_agents.loading import Spec
from small_islands_agents.workers import Workers
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files


@contextmanager
def series(
    rules: Rules,
    settings: Mapping[str, Any],
    pool: Workers,
    checkpoint: files.PathLike | None,
    resume: bool,
    **how: Any,
) -> Iterator[Callable[[list[Spec], Rules, int, int], Result]]:
    """Gives `meet(agents, rules, deals, seed)`. To resume, `rules` and `settings` must be equal."""
    if checks.flag(resume, "resume") and checkpoint is None:
        raise InvalidInput("resume: needs the `checkpoint` to go on from")
    saved, numbers = None, count(1)
    if checkpoint is not None:
        saved = Checkpoint(checkpoint, rules, settings, [], resume=resume)
        saved.begin()

    def meet(agents: list[Spec], rules: Rules, deals: int, seed: int) -> Result:
        if saved:
            folder = saved.folder / f"match-{next(numbers)}"
            how.update(checkpoint=folder, resume=folder.exists())
        return match(agents, rules, deals * rules.players, seed, workers=pool, **how)

    with pool:
        yield meet
