"""The game as a tree with a chance node for each tile, card or token, when it is drawn.

The engine fixes a whole deal before the first move. So a move is first tried on a placeholder deal,
to see what it draws. Chance then picks those things, and the move is played again with them on top.
"""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove
from small_islands_env.engine.constants import MAX_EXPEDITION, OVER, SETUP
from small_islands_env.engine.state import State
from small_islands_env.game.batch import Batch
from small_islands_env.model import legal_moves
from small_islands_env.observation import Observation
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bytes

STATE_FORMAT = 1
CHANCE, TERMINAL = -1, -4  # as OpenSpiel numbers them


class Draw(NamedTuple):
    """`size` things are drawn from `pool`, one by one and uniformly."""

    source: str  # "tile", "card", "discovery" or "expedition"
    place: tuple[int, ...]  # tiles drawn before; round and deck; tokens won before; round
    size: int
    pool: list[int]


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


@lru_cache(maxsize=16)
def root_of(rules: Rules) -> "Node":
    return Node(Position.of(Engine(rules), Batch(rules, 1)._state), None, -1)


def restore(format: int, rules: dict[str, Any], actions: list[int]) -> "Node":
    """Serialized states name this function, so it must keep its name and its place."""
    checks.version(format, "format", STATE_FORMAT)
    return reduce(Node.child, actions, root_of(Rules.from_dict(rules)))


@dataclass(eq=False)
class Position:
    """What the engine holds between two moves."""

    engine: Engine
    rows: Bytes
    legal: Array
    player: int
    counters: Counters

    def __post_init__(self) -> None:
        self._observations: dict[int, Bytes] = {}

    @classmethod
    def of(cls, engine: Engine, state: State) -> "Position":
        phase = state.phase.item()
        rounds = state.round.item() + (phase != SETUP)
        counters = Counters(state.pile_size.item(), state.discoveries_won.item(), rounds)
        player = TERMINAL if phase == OVER else state.seat.item()
        return cls(engine, state.rows.copy(), state.legal.copy(), player, counters)

    def load(self) -> Batch:
        """The engine's batch at this position, until another is loaded."""
        batch = self.engine.batch
        batch._state.rows[:], batch._state.legal[:] = self.rows, self.legal
        return batch

    def observe(self, seat: int) -> Bytes:
        if seat not in self._observations:
            self._observations[seat] = self.load().observe(seat)[0].copy()
        return self._observations[seat]

    def after(
        self, action: int, draws: tuple[Draw, ...] = (), drawn: tuple[int, ...] = ()
    ) -> "Position":
        batch = self.load()
        for draw in draws:
            _put_on_top(batch._state, draw, drawn[: draw.size])
            drawn = drawn[draw.size :]
        batch.step(np.array([action]))
        return Position.of(self.engine, batch._state)


@dataclass(eq=False)
class Node:
    """A history. It never changes, so states share it.

    At a chance node, `position` is still the one before `move`, which waits for its `draws`.
    """

    position: Position
    parent: "Node | None"
    action: int  # the one that led here
    move: int = -1
    draws: tuple[Draw, ...] = ()
    drawn: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        self.player = CHANCE if self.draws else self.position.player
        self.known: dict[Any, Any] = {}  # see `recall`
        self._newest_child: Callable[[], Node | None] = lambda: None

    @cached_property
    def draw(self) -> tuple[Draw, tuple[int, ...]]:
        """At a chance node: the draw under way, and its outcomes so far."""
        drawn = self.drawn
        for draw in self.draws:
            if len(drawn) < draw.size:
                break
            drawn = drawn[draw.size :]
        return draw, drawn

    @cached_property
    def actions(self) -> list[int]:
        if self.draws:
            draw, drawn = self.draw
            return [outcome for outcome in draw.pool if outcome not in drawn]
        legal: list[int] = self.position.legal[0].nonzero()[0].tolist()
        return [] if self.player == TERMINAL else legal

    @cached_property
    def notation(self) -> dict[int, str]:
        """At a seat's node: the spelling of each legal action."""
        seen = Observation(self.position.engine.rules, self.position.observe(self.player))
        spelled = legal_moves(seen, self.position.legal).notation()
        return dict(zip(self.actions, spelled, strict=True))

    def child(self, action: int) -> "Node":
        child = self._newest_child()  # so that a state can follow a fresh path at no cost
        if child is None or child.action != action:
            child = self._make_child(action)
            self._newest_child = weakref.ref(child)
        return child

    def _make_child(self, action: int) -> "Node":
        if action not in self.actions:
            raise IllegalMove(f"action {checks.show(action)} is not legal in this state")
        before, drawn = self.position, (*self.drawn, action)
        if not self.draws:
            trial = before.after(action)
            if trial.counters == before.counters:
                return Node(trial, self, action)
            return Node(before, self, action, action, _draws(before, trial))
        if len(drawn) < sum(draw.size for draw in self.draws):
            return Node(before, self, action, self.move, self.draws, drawn)
        return Node(before.after(self.move, self.draws, drawn), self, action)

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


def _draws(before: Position, trial: Position) -> tuple[Draw, ...]:
    """What a move took from the deal. How many it takes never depends on what they are."""
    (pile, won, round_), (pile_now, won_now, round_now) = before.counters, trial.counters
    draws, state = [], trial.load()._state
    rules, lookup = state.rules, state.lookup
    looks, hands = state.discovery_looks[0].tolist(), state.cards[0].copy()
    before.load()
    if pile_now < pile:
        tiles = sorted(state.pile[0, :pile].tolist())
        draws.append(Draw("tile", (lookup.pile_size - pile,), pile - pile_now, tiles))
    if won_now > won:
        left = np.flatnonzero(~state.discovery_gone[0, : len(lookup.discovery_values)])
        draws.append(Draw("discovery", (won,), looks[won], left.tolist()))
    if round_now > round_:
        for deck, name in enumerate(rules.decks):
            pool = set(lookup.cards.decks[name].tolist()) - set(state.kept[0, :, deck].tolist())
            dealt = pool.intersection(hands[:, deck].ravel().tolist())
            draws.append(Draw("card", (round_, deck), len(dealt), sorted(pool)))
        if rules.solo:
            draws.append(Draw("expedition", (round_,), 1, list(range(MAX_EXPEDITION + 1))))
    return tuple(draws)


def _put_on_top(state: State, draw: Draw, drawn: tuple[int, ...]) -> None:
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
