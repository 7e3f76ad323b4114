"""The game as a tree with a chance node for each tile, card or token, when it is drawn.

The engine fixes a whole deal before the first move. So a move is first tried on a placeholder deal,
to see what it draws. Chance then picks those things, and the move is played again with them on top.

In a variant, whatever is drawn together, such as a hand, comes in rising order, and a draw with one
outcome has no node. The order changes no rule, and would multiply the size of a small game.
"""

import threading
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from importlib.util import find_spec
from math import comb
from random import Random
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove
from small_islands_env.engine.constants import MAX_EXPEDITION, OVER, SETUP
from small_islands_env.engine.opening import begin, opening
from small_islands_env.engine.state import State
from small_islands_env.game.batch import Batch
from small_islands_env.model import Moves
from small_islands_env.observation import Observation
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

STATE_FORMAT = 1
CHANCE, TERMINAL = -1, -4  # as OpenSpiel numbers them
_BEGIN = -1  # in place of a move: a fixed board deals before the first one
_MOST_KEPT = 200_000  # endings of a tree that is kept in memory
_PROBES = 20  # games to estimate them


class Draw(NamedTuple):
    """Things are drawn from `pool` uniformly, group after group. A group comes in rising order."""

    source: str  # "tile", "card", "discovery" or "expedition"
    place: tuple[int, ...]  # tiles drawn before; round and deck; tokens won before; round
    groups: list[int]  # their sizes
    pool: list[int]  # rising

    @property
    def size(self) -> int:
        return sum(self.groups)

    def grouped(self, drawn: list[int]) -> Iterator[list[int]]:
        for size in self.groups:
            yield drawn[:size]
            drawn = drawn[size:]

    def chances(self, drawn: list[int]) -> dict[int, float]:
        """Of each next outcome: that it is the lowest of those that its group still lacks."""
        sized = zip(self.grouped(drawn), self.groups, strict=True)
        group, lacking = next((got, size - len(got)) for got, size in sized if len(got) < size)
        left = [n for n in self.pool if n not in drawn and n > max(group, default=-1)]
        ways = {n: comb(len(left) - 1 - lower, lacking - 1) for lower, n in enumerate(left)}
        return {n: count / comb(len(left), lacking) for n, count in ways.items() if count}


class Counters(NamedTuple):
    """One of these changes whenever something is drawn."""

    pile_size: int
    discoveries_won: int
    rounds: int  # for which cards were dealt


class Engine(threading.local):
    """A batch of one that all nodes take turns in, since a copy of its bytes is far cheaper."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.batch = Batch(rules, 1, backend="numba" if find_spec("numba") else "numpy")
        state = self.batch._state
        placeholder = state.records["hidden"].copy()
        state.rows[:], state.legal[:] = opening(rules).rows, opening(rules).legal
        state.records["hidden"] = placeholder
        self.first = state.rows[0].copy()  # before anything is drawn


@lru_cache(maxsize=4)
def root_of(rules: Rules) -> "Node":
    """A small tree keeps its nodes, as algorithms such as CFR walk all of it again and again."""
    first = Position(Engine(rules))
    root = _after(first, None, -1, _BEGIN) if rules.board.tiles else Node(first, None, -1)
    rng, endings = Random(0), 0.0
    for _ in range(_PROBES):  # Knuth's estimate of a tree's size
        node, share = root, 1 / _PROBES
        while node.actions and endings + share <= _MOST_KEPT:
            node, share = node.child(rng.choice(node.actions)), share * len(node.actions)
        endings += share
    root.children = {} if endings <= _MOST_KEPT else WeakValueDictionary()
    return root


def restore(format: int, rules: dict[str, Any], actions: list[int]) -> "Node":
    """Serialized states name this function, so it must keep its name and its place."""
    checks.version(format, "format", STATE_FORMAT)
    return reduce(Node.child, actions, root_of(Rules.from_dict(rules)))


class Position:
    """What the engine holds now, stored as the bytes that differ from its first position."""

    def __init__(self, engine: Engine) -> None:
        self.engine, state = engine, engine.batch._state
        self._changed = (state.rows[0] != engine.first).nonzero()[0].astype(np.uint16)
        self._values = state.rows[0, self._changed]
        self.legal = state.legal[0].nonzero()[0]
        phase = state.phase.item()
        self.player: int = TERMINAL if phase == OVER else state.seat.item()
        rounds = state.round.item() + (phase != SETUP)
        self.counters = Counters(state.pile_size.item(), state.discoveries_won.item(), rounds)

    def load(self) -> Batch:
        """The engine's batch at this position, until another is loaded."""
        batch = self.engine.batch
        row, legal = batch._state.rows[0], batch._state.legal[0]
        row[:], legal[:] = self.engine.first, False
        row[self._changed], legal[self.legal] = self._values, True
        return batch

    def observe(self, seat: int) -> Bytes:
        observation: Bytes = self.load().observe(seat)[0].copy()
        return observation

    def after(self, move: int, draws: list[Draw], drawn: list[int]) -> "Position":
        batch = self.load()
        for draw in draws:
            _put_on_top(batch._state, draw, drawn[: draw.size])
            drawn = drawn[draw.size :]
        if move == _BEGIN:
            begin(batch._state, batch._state.games)
        else:
            batch.step(np.array([move]))
        return Position(self.engine)


class Waiting(NamedTuple):
    """A move that takes effect once its draws are done."""

    move: int
    draws: list[Draw]
    drawn: list[int]

    def under_way(self) -> tuple[Draw, list[int]] | None:
        """The next draw that is not done, and its outcomes so far."""
        drawn = self.drawn
        for draw in self.draws:
            if len(drawn) < draw.size:
                return draw, drawn
            drawn = drawn[draw.size :]
        return None

    def then(self, outcome: int) -> "Waiting":
        return self._replace(drawn=[*self.drawn, outcome])


@dataclass(eq=False)
class Node:
    """A history. It never changes, so states share it.

    At a chance node, `position` is still the one before the move that is `waiting`.
    """

    position: Position
    parent: "Node | None"
    action: int  # the one that led here
    waiting: Waiting | None = None
    chances: dict[int, float] | None = None

    def __post_init__(self) -> None:
        self.player = CHANCE if self.waiting else self.position.player
        self.known: dict[Any, Any] = {}  # what observers and resamplers have worked out
        self.children: MutableMapping[int, Node] = (
            {} if self.parent and self.parent.is_kept else WeakValueDictionary()
        )

    @property
    def is_kept(self) -> bool:
        return isinstance(self.children, dict)

    @cached_property
    def actions(self) -> list[int]:
        if self.player == TERMINAL:
            return []
        return list(self.chances or self.position.legal.tolist())

    @cached_property
    def notation(self) -> dict[int, str]:
        """At a seat's node: the spelling of each legal action."""
        legal = self.position.legal
        seen = Observation(self.position.engine.rules, self.position.observe(self.player))
        return dict(zip(self.actions, Moves(seen, 0 * legal, legal).notation(), strict=True))

    def child(self, action: int) -> "Node":
        if (child := self.children.get(action)) is None:
            if action not in self.actions:
                raise IllegalMove(f"action {checks.show(action)} is not legal in this state")
            if self.waiting:
                child = _drawing(self.position, self, action, self.waiting.then(action))
            else:
                child = _after(self.position, self, action, action)
            self.children[action] = child
        return child

    def path(self) -> list["Node"]:
        """From the root to this node."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    def __deepcopy__(self, _: object) -> "Node":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        actions = [node.action for node in self.path()[1:]]
        return restore, (STATE_FORMAT, self.position.engine.rules.to_dict(), actions)


def _after(before: Position, parent: Node | None, action: int, move: int) -> Node:
    trial = before.after(move, [], [])
    if trial.counters == before.counters:
        return Node(trial, parent, action)
    return _drawing(before, parent, action, Waiting(move, _draws(before, trial), []))


def _drawing(before: Position, parent: Node | None, action: int, waiting: Waiting) -> Node:
    """The next chance node, or the position after the move if nothing is left to draw."""
    while under_way := waiting.under_way():
        chances = under_way[0].chances(under_way[1])
        if len(chances) > 1 or not before.engine.rules.component_set.is_variant:
            return Node(before, parent, action, waiting, chances)
        waiting = waiting.then(*chances)
    return Node(before.after(*waiting), parent, action)


def _draws(before: Position, trial: Position) -> list[Draw]:
    """What a move took from the deal. How many it takes never depends on what they are."""
    (pile, won, round_), (pile_now, won_now, round_now) = before.counters, trial.counters
    draws, state = [], trial.load()._state
    rules, lookup = state.rules, state.lookup
    looks, hands = state.discovery_looks[0].tolist(), state.cards[0].copy()
    before.load()
    if pile_now < pile:
        first = [rules.numbers.hand] * rules.players + [rules.numbers.market]
        groups = [1] * (pile - pile_now) if round_ else first
        tiles = sorted(state.pile[0, :pile].tolist())
        draws.append(Draw("tile", (lookup.pile_size - pile,), groups, tiles))
    if won_now > won:
        left = np.flatnonzero(~state.discovery_gone[0, : len(lookup.discovery_values)])
        draws.append(Draw("discovery", (won,), [looks[won]], left.tolist()))
    if round_now > round_:
        for deck, name in enumerate(rules.decks):
            pool = set(lookup.cards.decks[name].tolist()) - set(state.kept[0, :, deck].tolist())
            dealt = [len(pool.intersection(hand)) for hand in hands[:, deck].tolist()]
            draws.append(Draw("card", (round_, deck), dealt, sorted(pool)))
        if rules.solo:
            draws.append(Draw("expedition", (round_,), [1], list(range(MAX_EXPEDITION + 1))))
    if rules.component_set.is_variant:
        return draws
    return [draw._replace(groups=[1] * draw.size) for draw in draws]


def _put_on_top(state: State, draw: Draw, drawn: list[int]) -> None:
    match draw.source:
        case "expedition":
            state.expeditions[0, draw.place[0]] = drawn[0]
            return
        case "tile":
            order = state.pile[0, : len(draw.pool)][::-1]
        case "card":
            deck = state.lookup.cards.decks[state.rules.decks[draw.place[1]]]
            order = state.card_orders[0][draw.place][: len(deck)]
        case _:
            order = state.discovery_orders[0, draw.place[0], : len(state.lookup.discovery_values)]
    order[:] = [*drawn, *(other for other in order.tolist() if other not in drawn)]
