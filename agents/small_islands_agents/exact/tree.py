"""The whole tree of a small game, found by playing every move of every deal in batches.

What is kept is each seat's choices, and the pair of sequences that leads to each ending. So a
seat's strategy for all its possible secrets is one vector, and the game is one sparse matrix.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from small_islands_agents.exact.choices import Choices, Packed, chain, runs
from small_islands_env import Batch, InvalidInput, Observation, Rules, layout
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.progress import progress_bar
from small_islands_env.model import Moves, leads
from small_islands_env.typing import Array, Bools, Bytes, Index

MAX_HISTORIES = 60_000_000  # so that the tree and a solver fit in 4 GB
MAX_SIDE_BY_SIDE = 100_000  # deals, or any histories that look the same to an onlooker
_BATCH, _ASKED_AT_ONCE = 2_048, 256
_WORTH_COMPILING = 3_000_000  # histories
_PROBES = 256


@dataclass(frozen=True, eq=False)
class Tree:
    rules: Rules
    seats: tuple[Choices, Choices]
    deals: int
    histories: int  # positions, with each deal's counted apart
    last: Index  # [2, Z] each seat's last sequence before each ending
    reward: Array  # [Z] seat 0's
    lead: Array  # [Z] seat 0's

    @property
    def information_states(self) -> int:
        return sum(len(choices.parent) for choices in self.seats)

    def matrix(self, outcomes: Array) -> Any:
        """[S0, S1] `plan0 @ matrix @ plan1` is the mean of these outcomes [Z]."""
        from scipy.sparse import csr_array  # slow to import

        shape = [len(choices.action) for choices in self.seats]
        matrix = csr_array((outcomes / np.float64(self.deals), tuple(self.last)), shape=shape)
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def payoffs(self) -> Any:
        return self.matrix(self.reward)


_recent: dict[Rules, Tree] = {}


def tree_of(rules: Rules, *, quiet: bool = True) -> Tree:
    """The last two trees are kept."""
    check_small(rules)
    if rules not in _recent:
        for older in list(_recent)[:-1]:
            del _recent[older]
        with progress_bar(quiet, "Building the tree") as bar:
            task = bar.add_task("", total=10 ** log_size(rules))
            tree = _recent[rules] = _Builder(rules, lambda n: bar.advance(task, n)).build()
            bar.update(task, total=tree.histories, completed=tree.histories)
    return _recent[rules]


def is_small(rules: Rules) -> bool:
    """Whether the exact tools take this game."""
    return _log_deals(rules) <= math.log10(MAX_SIDE_BY_SIDE) and not _refusal(rules)


def check_small(rules: Rules) -> None:
    if refusal := _refusal(checks.instance(rules, "rules", Rules)):
        raise InvalidInput(refusal)


def _refusal(rules: Rules) -> str:
    if rules.players != 2:
        return f"the exact tools need two players, not {rules.players}"
    histories, dealt = log_size(rules), _log_deals(rules)
    if histories <= math.log10(MAX_HISTORIES) and dealt <= math.log10(MAX_SIDE_BY_SIDE):
        return ""
    return (
        f"the game is too large for the exact tools: it has about {_rough(histories)} histories "
        f"from {_rough(dealt)} deals, and the limits are {MAX_HISTORIES:,} and "
        f"{MAX_SIDE_BY_SIDE:,}; try the components tiny-1 or compact-1"
    )


def _rough(log: float) -> str:
    return f"10^{log:.0f}" if log >= 12 else f"{round(10**log, 1 - int(log)):,.0f}"


@lru_cache(maxsize=64)
def log_size(rules: Rules) -> float:
    """An estimate of the log10 of the number of histories, from a sample of each depth."""
    rng, batch = np.random.default_rng(0), Batch(rules, _PROBES)
    depths = [_log_deals(rules)]
    while not batch.done.all():
        rows, actions = batch.legal_actions()
        rows, actions = rows[live := ~batch.done[rows]], actions[live]
        depths.append(depths[-1] + math.log10(len(rows) / len(batch)))
        some = rng.permutation(len(rows))[:_PROBES]
        batch = batch.select(rows[some])
        batch.step(actions[some])
    return float(np.logaddexp.reduce(np.multiply(depths, math.log(10))) / math.log(10))


def deals(rules: Rules) -> list[dict[str, Any]]:
    """Every deal, leaving aside the order of what is never drawn. All are equally likely."""
    draws = _draws(rules)
    orders = [
        [[*top, *(item for item in items if item not in top)] for top in permutations(items, drawn)]
        for _, items, drawn in draws
    ]
    found = []
    for chosen in product(*orders):
        deal: dict[str, Any] = {"discoveries": []} if rules.mode == "advanced" else {}
        for (key, *_), order in zip(draws, chosen, strict=True):
            deal.setdefault(key, []).append(order)
        found.append(deal | {"tiles": deal["tiles"][0]})
    return found


def _draws(rules: Rules) -> list[tuple[str, list[Any], int]]:
    """Each order in a deal: its key, what it orders, and how much of it may come into play."""
    components, numbers = rules.component_set, rules.numbers
    tiles = [tile.name for tile in components.tiles]
    draws: list[tuple[str, list[Any], int]] = [("tiles", tiles, len(tiles))]
    for deck in rules.decks:
        cards = [card.name for card in components.deck(deck)]
        draws += [(deck, cards, rules.players * numbers.cards)] * numbers.rounds
    if rules.mode == "advanced":
        tokens = list(range(len(components.discovery_tokens)))
        pays = any(card.reward and card.reward.discovery for card in components.deck("rewards"))
        houses = rules.players * min(numbers.houses, numbers.rounds * numbers.houses_per_round)
        draws += [("discoveries", tokens, len(tokens) * (pays and k < houses)) for k in tokens]
    return draws


def _log_deals(rules: Rules) -> float:
    return sum(math.log10(math.perm(len(items), drawn)) for _, items, drawn in _draws(rules))


class _Past(NamedTuple):
    """What each seat remembers of each game in a batch; all [2, B]."""

    seen: Array  # the hash of its observations after every move
    recall: Array  # the same on its own turns alone, which is what an agent is shown
    sequence: Index
    depth: Index

    def of(self, games: Index | Bools) -> "_Past":
        return _Past(*(array[:, games] for array in self))


class _Builder:
    """Goes depth first. Games that a seat cannot tell apart always share a batch."""

    def __init__(self, rules: Rules, advance: Callable[[int], object]) -> None:
        self._rules, self._advance, self._histories = rules, advance, 0
        self._states: tuple[list[Any], list[Any]] = [], []  # by seat, batch after batch
        self._observations: tuple[list[Packed], list[Packed]] = [], []
        self._waiting: tuple[list[Bytes], list[Bytes]] = [], []  # those not yet packed
        self._sequences = [1, 1]
        self._endings: list[tuple[Array, Array, Array]] = []
        # [A] Equal for actions that a rival may be unable to tell apart.
        every = np.arange(layout(rules).action_size)
        moves = Moves(Observation(rules, Batch(rules, 1).observe()), 0 * every, every)
        public = np.column_stack([moves.kind, moves.cell, moves.region])
        self._public = np.unique(public, axis=0, return_inverse=True)[1].ravel()

    def build(self) -> Tree:
        compiled = find_spec("numba") and 10 ** log_size(self._rules) > _WORTH_COMPILING
        backend = "numba" if compiled else "numpy"
        batch = Batch.from_deals(self._rules, deals(self._rules), backend=backend)
        kinds = np.uint64, np.uint64, np.int32, np.int16
        self._visit(batch, _Past(*(np.zeros((2, len(batch)), kind) for kind in kinds)))

        last, reward, lead = (np.hstack(column) for column in zip(*self._endings, strict=True))
        seats = self._by_depth(0, last[0]), self._by_depth(1, last[1])
        return Tree(self._rules, seats, len(batch), self._histories, last, reward, lead)

    def _visit(self, batch: Batch, past: _Past) -> None:
        self._histories += len(batch)
        self._advance(len(batch))
        if (done := batch.done).any():
            reward, lead = batch.rewards[done, 0], leads(batch.scores[done])[:, 0]
            self._endings.append((past.sequence[:, done], reward.astype("i1"), lead.astype("i4")))
            if done.all():
                return
            batch, past = batch.select(~done), past.of(~done)

        rows, actions = batch.legal_actions()
        movers, sequences = batch.seat[rows], np.empty_like(rows)
        for seat in range(2):
            mine = movers == seat
            sequences[mine] = self._observe(batch, past, seat, rows[mine], actions[mine])
        for moves in self._batches(past, rows, actions):
            if len(moves) > MAX_SIDE_BY_SIDE or self._histories > 2 * MAX_HISTORIES:
                raise InvalidInput("the game is too large for the exact tools")
            after, remembered = batch.select(rows[moves]), past.of(rows[moves])
            after.step(actions[moves])
            moved = movers[moves], np.arange(len(moves))
            remembered.sequence[moved] = sequences[moves]
            remembered.depth[moved] += 1
            self._visit(after, remembered)

    def _observe(self, batch: Batch, past: _Past, seat: int, rows: Index, actions: Index) -> Index:
        """Add what a seat sees to `past`, and number its moves [M] as sequences."""
        keys = Packed.of(observations := batch.observe(seat)).keys()
        past.seen[seat] = chain(past.seen[seat], keys)
        games, starts, counts = np.unique(rows, return_index=True, return_counts=True)
        past.recall[seat, games] = chain(past.recall[seat, games], keys[games])

        _, one, state = np.unique(past.seen[seat, games], return_index=True, return_inverse=True)
        first = self._sequences[seat] + np.cumsum(counts[one]) - counts[one]
        self._sequences[seat] += int(counts[one].sum())
        legal = actions[runs(starts[one], counts[one])].astype(np.int16)
        _, recall, parent, depth = (array[seat, games[one]] for array in past)
        self._states[seat].append((recall, parent, depth, counts[one], keys[games[one]], legal))
        self._waiting[seat].append(observations[games[one][counts[one] > 1]])
        if sum(map(len, self._waiting[seat])) >= _ASKED_AT_ONCE:
            self._pack(seat)
        return runs(first[state], counts)

    def _pack(self, seat: int) -> None:
        if any(map(len, waiting := self._waiting[seat])):
            self._observations[seat].append(Packed.of(np.concatenate(waiting)))
        waiting.clear()

    def _batches(self, past: _Past, rows: Index, actions: Index) -> list[Index]:
        """The moves in groups, such that both seats can tell the games of any two groups apart."""
        if len(rows) <= _BATCH:
            return [np.arange(len(rows))]
        from scipy.sparse import coo_array, csgraph  # slow to import

        games = past.seen.shape[1]
        one, other = (np.unique(keys, return_inverse=True)[1] for keys in past.seen)
        links = coo_array((np.ones(games), (one, other + games)), shape=(2 * games, 2 * games))
        alike = csgraph.connected_components(links, directed=False)[1][one]
        label = alike[rows] * np.int64(len(self._public)) + self._public[actions]
        order = label.argsort(kind="stable")
        group = label[order].searchsorted(label[order]) // _BATCH
        return np.split(order, np.flatnonzero(np.diff(group)) + 1)

    def _by_depth(self, seat: int, last: Index) -> Choices:
        """The seat's choices. Its `last` sequences [Z] are renumbered to match."""
        self._pack(seat)
        columns = map(np.concatenate, zip(*self._states[seat], strict=True))
        recall, parent, depth, count, key, action = columns
        order, packs = depth.argsort(kind="stable"), self._observations[seat]
        found_as = np.r_[0, runs(np.cumsum(np.r_[1, count])[order], count[order])]
        renumbered = found_as.argsort()
        last[:] = renumbered[last]
        states = np.split(order.argsort()[count > 1], np.cumsum([len(p.values) for p in packs]))
        return Choices(
            parent=renumbered[parent[order]],
            count=count[order],
            action=np.r_[np.int16(0), action][found_as],
            levels=np.cumsum(np.r_[0, np.bincount(depth)]),
            key=key[order],
            recall=recall[order],
            observations=list(zip(states[:-1], packs, strict=True)),
        )
