"""Agents that are made of other agents: with noise, by skill, or as a mixture."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from small_islands_agents.baselines.skills import PLACEMENT, SHIP_TIMING, SKILLS, Router
from small_islands_agents.interfaces.agent import derive_seed, fitted, needed
from small_islands_env import InvalidInput, Rules, random_actions
from small_islands_env._plumbing import checks
from small_islands_env.envs.agents import ask, checked
from small_islands_env.typing import Array, Bools, Bytes, Index


class Wrapper:
    """An agent around another, whose memory and beliefs it passes on."""

    agent: Any

    def __getattr__(self, name: str) -> Any:
        if name not in ("new_memory", "watch", "finish", "replaced_moves", "beliefs", "privileged"):
            raise AttributeError(name)
        return getattr(self.agent, name)


class Noisy(Wrapper):
    """Another agent, with a share of its moves made at random."""

    def __init__(self, agent: Any, noise: object, seed: int = 0) -> None:
        self.agent, self._noise = agent, checks.number(noise, "noise", 0, 1)
        self.rules = getattr(agent, "rules", None)
        self._rng = np.random.default_rng(derive_seed(seed, "noise"))
        if hasattr(agent, "reseed"):
            self.reseed = self._reseed
        if hasattr(agent, "probabilities"):
            self.probabilities = self._probabilities

    def for_rules(self, rules: Rules) -> "Noisy":
        return Noisy(fitted(self.agent, rules), self._noise)

    def _reseed(self, seed: int) -> None:
        self.agent.reseed(seed)
        self._rng = np.random.default_rng(derive_seed(seed, "noise"))

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        observations, masks = checked(observations, masks)
        slips = self._rng.random(len(masks)) < self._noise
        intended = ask(self.agent, observations, masks, memory)
        return np.where(slips, random_actions(masks, self._rng), intended)

    def _probabilities(self, observations: Bytes, masks: Bools) -> Array:
        observations, masks = checked(observations, masks)
        slips = self._noise * masks / masks.sum(axis=1, keepdims=True)
        chances: Array = slips + (1 - self._noise) * self.agent.probabilities(observations, masks)
        return chances


class Composite:
    """Shares the rows among several agents. A row of memory has a field for each that has any."""

    def __init__(self, parts: Sequence[Any], rules: Rules) -> None:
        self._parts, self.rules = list(parts), rules
        self._distinct = list({id(part): part for part in parts}.values())
        self._fields = {self._field(part): part for part in parts if hasattr(part, "new_memory")}
        self.privileged = getattr(parts[0], "privileged", False)
        if any(getattr(part, "privileged", False) != self.privileged for part in parts):
            raise InvalidInput("a privileged part would show the true cards to the other parts")
        if self._all_have("reseed"):
            self.reseed = self._reseed
        if self._fields:
            self.name = " and ".join(
                getattr(p, "name", type(p).__name__) for p in self._fields.values()
            )
            self.new_memory, self.finish = self._new_memory, self._finish
        if any(hasattr(part, "watch") for part in self._fields.values()):
            self.watch = self._watch

    @property
    def replaced_moves(self) -> int:
        return sum(getattr(part, "replaced_moves", 0) for part in self._distinct)

    def _all_have(self, method: str) -> bool:
        return all(hasattr(part, method) for part in self._parts)

    def _field(self, part: Any) -> str:
        return str([other is part for other in self._distinct].index(True))

    def _fitted_parts(self, rules: Rules) -> list[Any]:
        made = {id(part): fitted(part, rules) for part in self._distinct}
        return [made[id(part)] for part in self._parts]

    def _reseed(self, seed: int) -> None:
        for number, part in enumerate(self._parts):
            part.reseed(derive_seed(seed, SKILLS[number] if isinstance(self, Combined) else number))

    def _new_memory(self, seeds: Index, **more: Array) -> Array:
        rows = more | {
            field: part.new_memory(np.array([derive_seed(seed, field) for seed in seeds.tolist()]))
            for field, part in self._fields.items()
        }
        memory = np.zeros(len(seeds), [(field, r.dtype, r.shape[1:]) for field, r in rows.items()])
        for field, part_rows in rows.items():
            memory[field] = part_rows
        return memory

    def _shares(self, chosen: Index) -> Iterator[tuple[Any, Index]]:
        """Each part once, with its rows. `chosen` [B] has positions in the parts."""
        for part in self._distinct:
            owned = np.array([other is part for other in self._parts])
            if (rows := np.flatnonzero(owned[chosen])).size:
                yield part, rows

    def _in_play(self, memory: Array) -> Iterator[tuple[Any, Index]]:
        """The parts, each with the rows of the games that it takes part in."""
        return ((part, np.arange(len(memory))) for part in self._distinct)

    @contextmanager
    def _lent(self, part: Any, rows: Index, memory: Array | None) -> Iterator[Array | None]:
        own = (
            memory[self._field(part)]
            if memory is not None and hasattr(part, "new_memory")
            else None
        )
        lent = None if own is None else own[rows]
        try:
            yield lent
        except BaseException as error:
            if hasattr(error, "failed_row"):
                error.failed_row = int(rows[error.failed_row])
            raise
        if own is not None:
            own[rows] = lent

    def _watch(self, seats: Index, moves: Sequence[str], memory: Array) -> None:
        for part, rows in self._in_play(memory):
            if hasattr(part, "new_memory") and hasattr(part, "watch"):
                with self._lent(part, rows, memory) as lent:
                    part.watch(seats[rows], [moves[row] for row in rows], lent)

    def _finish(self, observations: Bytes, memory: Array) -> None:
        for part, rows in self._in_play(memory):
            if hasattr(part, "new_memory") and hasattr(part, "finish"):
                with self._lent(part, rows, memory) as lent:
                    part.finish(observations[rows], lent)

    def _ask(
        self, part: Any, rows: Index, observations: Bytes, masks: Bools, memory: Array | None
    ) -> Index:
        with self._lent(part, rows, memory) as lent:
            return ask(part, observations[rows], masks, lent)


class Combined(Composite):
    """One agent from a part for each of `SKILLS`."""

    def __init__(self, parts: Sequence[Any], rules: Rules) -> None:
        super().__init__(parts, rules)
        self._router = Router(rules)
        self._hands_over = parts[SHIP_TIMING] is not parts[PLACEMENT]
        if not self._fields and self._all_have("evaluate"):
            self.evaluate = self._evaluate
        if not self._fields and self._all_have("probabilities"):
            self.probabilities = self._probabilities

    def for_rules(self, rules: Rules) -> "Combined":
        return Combined(self._fitted_parts(rules), rules)

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        observations, masks = checked(observations, masks, self.rules)
        skills = self._router.deciding(observations, masks)
        actions = np.zeros(len(masks), np.intp)
        for part, rows in self._shares(skills):
            actions[rows] = self._ask(part, rows, observations, masks[rows], memory)
        rows = np.flatnonzero(self._router.explores(skills, actions))
        if self._hands_over and rows.size:
            narrowed = self._router.narrow(masks[rows])
            actions[rows] = self._ask(self._parts[PLACEMENT], rows, observations, narrowed, memory)
        return actions

    def _evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        observations, masks = checked(observations, masks, self.rules, to_move=False)
        take, skills = self._router.take, self._router.deciding(observations, masks)
        log_probs, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        for part, rows in self._shares(skills):
            log_probs[rows], values[rows] = part.evaluate(observations[rows], masks[rows])
        if (rows := self._handed_over(skills, masks)).size:
            narrowed = self._router.narrow(masks[rows])
            tiles, _ = self._parts[PLACEMENT].evaluate(observations[rows], narrowed)
            exploring = np.logaddexp.reduce(log_probs[rows, take], axis=1, keepdims=True)
            log_probs[rows, take] = exploring + tiles[:, take]
        return log_probs, values

    def _probabilities(self, observations: Bytes, masks: Bools) -> Array:
        observations, masks = checked(observations, masks, self.rules)
        take, skills = self._router.take, self._router.deciding(observations, masks)
        chances = np.empty(masks.shape)
        for part, rows in self._shares(skills):
            chances[rows] = part.probabilities(observations[rows], masks[rows])
        if (rows := self._handed_over(skills, masks)).size:
            narrowed = self._router.narrow(masks[rows])
            tiles = self._parts[PLACEMENT].probabilities(observations[rows], narrowed)
            chances[rows, take] = chances[rows, take].sum(axis=1, keepdims=True) * tiles[:, take]
        return chances

    def _handed_over(self, skills: Index, masks: Bools) -> Index:
        """The rows in which ship timing may leave the choice of a tile to another part."""
        may_explore = (skills == SHIP_TIMING) & masks[:, self._router.take].any(axis=1)
        return np.flatnonzero(may_explore & self._hands_over)


class Mixture(Composite):
    """For each seat of each game, one of `parts` is drawn by its weight and plays it whole."""

    def __init__(self, parts: Sequence[Any], weights: Sequence[float], rules: Rules) -> None:
        super().__init__(parts, rules)
        self.parts, self.weights = tuple(parts), np.divide(weights, sum(weights))
        self.name, self.new_memory = "mixture", self._drawn_memory

    def for_rules(self, rules: Rules) -> "Mixture":
        return Mixture(self._fitted_parts(rules), self.weights.tolist(), rules)

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        observations, masks = checked(observations, masks, self.rules)
        actions = np.zeros(len(masks), np.intp)
        for part, rows in self._in_play(needed(memory, self.name)):
            actions[rows] = self._ask(part, rows, observations, masks[rows], memory)
        return actions

    def _drawn_memory(self, seeds: Index, **_: Array) -> Array:
        draws = np.array([derive_seed(seed, "part") for seed in seeds.tolist()]) / 2**32
        return self._new_memory(seeds, part=self.weights.cumsum()[:-1].searchsorted(draws, "right"))

    def _in_play(self, memory: Array) -> Iterator[tuple[Any, Index]]:
        return self._shares(memory["part"])
