"""An agent's judgement of moves. It is shown the mover's observation, and nothing else.

Every figure comes from *worlds*: games that are imagined from that observation and played to the
end. A network's value is quicker and less noisy, but can be far off in positions unlike its own
games, so it only picks what to measure.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

import small_islands_agents as agents
from small_islands_agents.arena.playing import enter, naming_failures
from small_islands_agents.exact import tree
from small_islands_agents.interfaces.agent import Policy
from small_islands_agents.interfaces.belief_model import BeliefModel
from small_islands_agents.loading import Spec, identify
from small_islands_agents.reports.intervals import Estimate, share_estimate, wilson
from small_islands_agents.search.rollouts import Outcomes, Until, imagine, try_moves
from small_islands_agents.search.search import Search
from small_islands_app.chronicle import Chronicle
from small_islands_app.effects import effects, is_last_round
from small_islands_env import Game, InvalidInput, Observation, Rules, model
from small_islands_env._plumbing import checks, extras
from small_islands_env.envs.agents import NamedAgent, ask
from small_islands_env.typing import Array

HAS_NETWORKS = all(map(find_spec, extras.FOR_NETWORKS))
USUAL_ADVISER = "champion" if HAS_NETWORKS else "greedy"
ADVISER_HELP = f"default: {USUAL_ADVISER}, or equilibrium in a game that is solved in seconds"
WORLDS, MAX_WORLDS = 200, 10_000
_QUICKLY_SOLVED = 5.5  # the log10 of the number of histories
_DUELS = 12  # a coin falls the same way so often once in 4,096 times
_SAMPLES, _SLIP = 256, 1e-3  # worlds for a likelihood, and the least that a move is given
_ALIKE = 1e-4  # log-probabilities closer than this differ by rounding


@dataclass(frozen=True)
class Choice:
    move: str
    probability: float | None  # None from an agent without `evaluate`
    rank: int | None  # from 1, shared by equal moves. None: somewhere below the list
    effect: str  # on the mover's card, in words


@dataclass(frozen=True)
class Prospect:
    """What a move comes to for its maker, on average over the worlds."""

    move: str
    chance: Estimate  # to win
    loss: Estimate  # of that chance, against the first of the moves that are compared
    round_points: float  # from now until this round has been scored
    houses_left: float  # after that
    lead: float  # at the end


class Adviser:
    """Whatever its agent raises becomes one line that names it."""

    def __init__(self, spec: Spec | None, rules: Rules, seed: int = 0) -> None:
        if spec is None:
            spec = "equilibrium" if is_quickly_solved(rules) else USUAL_ADVISER
        self.identity, self.rules, self.seed = identify(spec, rules), rules, seed
        self._named = enter(spec, rules, seed)
        self.name = self.identity.name if self._named.name == spec else self._named.name
        if hasattr(agent := self._named.agent, "new_memory"):
            name = checks.show(self.name)
            raise InvalidInput(
                f"agent {name} has memory, so it can play games but not judge positions"
            )
        self.has_values = hasattr(agent, "evaluate")
        self._reader = shipped_beliefs(rules)
        self._infers = self.has_values and is_quickly_solved(rules)
        self._player = NamedAgent(self.name, agent)  # of the worlds
        if isinstance(agent, Search):
            self._player = NamedAgent(f"the policy of {self.name}", agent.policy)
        elif not self.has_values:  # it may be slow, or cost money
            self._player = enter("greedy", rules, seed)

    @property
    def method(self) -> str:
        """How the worlds come about, for people."""
        drawn = "" if self.rules.solo else " and rivals' cards drawn evenly"
        if self._reader or self._infers:
            drawn = " and rivals' cards guessed from their play"
        return f"with {self._player.name} playing every seat to the end{drawn}"

    def rank(self, game: Game, top: int, played: str | None = None) -> list[Choice]:
        """The best moves, best first, and then `played` if it is not among them.

        Earlier questions to the agent do not change the answer.
        """
        alike, extra = _alike(game, played), None if played is None else game.action(played)
        with _asking(self._named, self.seed) as agent:
            method = _by_probability if self.has_values else _by_asking
            rows = method(agent, game, alike, top, extra)
        told = effects(game, [action for action, *_ in rows])
        return [
            Choice(game.move(action), probability, rank, effect)
            for (action, probability, rank), effect in zip(rows, told, strict=True)
        ]

    def compare(self, game: Game, moves: Sequence[str], worlds: int) -> Iterator[Prospect]:
        """All moves meet the same worlds, so that some of their luck cancels.

        Each is played out by itself, so its figures are the same in any company.
        """
        first = None
        for move in moves:
            games = self.roll_out([game], [[move]], worlds, self.seed)
            shares = games.win_share[0, 0]
            lost = Estimate(0.0, 0.0, 0.0) if first is None else loss(first, shares)
            first = shares if first is None else first
            means = (float(a.mean()) for a in (games.round_points, games.houses_left, games.lead))
            yield Prospect(move, chance(shares), lost, *means)

    def roll_out(
        self,
        games: Sequence[Game],
        moves: Sequence[Sequence[str]],
        worlds: int,
        seed: int,
        until: Until = "end",
    ) -> Outcomes:
        """[games, moves, worlds] With the same number of moves for each game."""
        seen = np.stack([game.observe() for game in games])
        actions = np.array([list(map(g.action, m)) for g, m in zip(games, moves, strict=True)])
        beliefs = self._reader.predict(seen) if self._reader else None
        with _asking(self._player, seed) as agent:
            if self._infers:
                beliefs = np.array([[_posterior(agent, game)] for game in games])
            return try_moves(
                agent, self.rules, seen, actions, worlds, seed, beliefs=beliefs, until=until
            )


def chance(shares: Array) -> Estimate:
    """The chance that shares of the win [worlds] show. Its interval is never empty."""
    return wilson(float(shares.mean()), len(shares))


def loss(better: Array, worse: Array) -> Estimate:
    """How much less the second move wins, from each one's shares in the same worlds."""
    halved = share_estimate((better - worse + 1) / 2)
    return Estimate(float((better - worse).mean()), 2 * halved.low - 1, 2 * halved.high - 1)


@cache
def is_quickly_solved(rules: Rules) -> bool:
    return tree.is_small(rules) and tree.log_size(rules) < _QUICKLY_SOLVED


@cache
def shipped_beliefs(rules: Rules) -> BeliefModel | None:
    """The champion's model of its rivals' cards, where it is installed and knows the game.

    A rival with a card drawn evenly has not built for it, which flatters the mover.
    """
    fits = HAS_NETWORKS and not rules.solo and not rules.component_set.is_variant
    return agents.belief_model("champion", rules) if fits else None


def _posterior(policy: Policy, game: Game) -> Array:
    """[card numbers] The rival's card by Bayes' rule, if this round's moves were the policy's."""
    rules, past = game.rules, Chronicle.of(game)
    weights = np.ones(len(model.cards(rules).names))
    for before, move in reversed(list(zip(past.positions, past.moves, strict=False))):
        if before.phase not in ("turn", "place", "bonus") or move.startswith(("ship", "grey")):
            break
        if before.seat != game.seat:
            worlds = imagine(rules, np.tile(before.observe(game.seat), (_SAMPLES, 1)), 0)
            seen, masks = Observation(rules, worlds.observe()), worlds.mask()
            legal = model.legal_moves(seen, masks)
            made, chances = legal[np.equal(legal.notation(), move)], np.full(_SAMPLES, _SLIP)
            chances[made.row] += np.exp(policy.evaluate(seen.rows, masks)[0][made.row, made.action])
            for card in np.unique(seen.played[seen.played > 0]):
                weights[card] *= chances[(seen.played == card).any(axis=1)].mean()
    return weights


@contextmanager
def _asking(named: NamedAgent, seed: int) -> Iterator[Any]:
    with naming_failures(), named.blamed():
        if reseed := getattr(named.agent, "reseed", None):
            reseed(seed)
        yield named.agent


_Alike = dict[int, list[int]]  # one action of each kind that differs, and all that it stands for
_Row = tuple[int, float | None, int | None]  # an action, its probability and its rank


def _alike(game: Game, played: str | None) -> _Alike:
    """Choices that differ only in a card kept for a round that never comes are one choice."""
    if game.phase != "choose" or not is_last_round(game):
        return {action: [action] for action in game.mask().nonzero()[0].tolist()}
    by_card: dict[str, list[int]] = {}
    for move in sorted(game.legal_moves(), key=lambda move: move != played):
        by_card.setdefault(move.split()[1], []).append(game.action(move))
    return {actions[0]: actions for actions in sorted(by_card.values(), key=min)}


def _by_probability(
    agent: Policy, game: Game, alike: _Alike, top: int, played: int | None
) -> list[_Row]:
    masks = game.mask()[None]
    logs, values = map(np.asarray, agent.evaluate(game.observe()[None], masks.copy()))
    if logs.shape != masks.shape or values.shape != (1,):
        raise InvalidInput(
            f"evaluate must return shapes {list(masks.shape)} and [1], "
            f"not {list(logs.shape)} and {list(values.shape)}"
        )
    if not (np.isfinite(values).all() and (logs[masks] <= 1e-3).all()):
        raise InvalidInput("evaluate must return log-probabilities and finite values")
    log = {action: np.logaddexp.reduce(logs[0, group]) for action, group in alike.items()}
    order = sorted(log, key=lambda action: -log[action])
    ranks = _ranks([log[better] > log[worse] + _ALIKE for better, worse in pairwise(order)])
    return [
        (action, float(np.exp(log[action])), rank)
        for n, (action, rank) in enumerate(zip(order, ranks, strict=True))
        if n < top or action == played
    ]


def _by_asking(
    agent: agents.Agent, game: Game, alike: _Alike, top: int, played: int | None
) -> list[_Row]:
    """Ask again and again, each time without the moves that it has named.

    It prefers one move to the next if it picks that one whenever it is offered only those two.
    """
    seen, masks = game.observe()[None], np.isin(np.arange(len(game.mask())), list(alike))[None]
    order: list[int] = []
    while masks.any() and len(order) < top:
        order.append(int(ask(agent, seen, masks)[0]))
        masks[0, order[-1]] = False
    listed = len(order)
    if played is not None and played not in order:
        order.append(played)
    if len(order) == 1:
        return [(order[0], None, 1)]
    duels = np.repeat(list(pairwise(order)), _DUELS, axis=0)
    offered = np.zeros((len(duels), masks.shape[1]), np.bool_)
    np.put_along_axis(offered, duels, True, axis=1)
    picked = ask(agent, seen.repeat(len(duels), axis=0), offered)
    ranks = _ranks((picked == duels[:, 0]).reshape(-1, _DUELS).all(axis=1).tolist())
    return [(a, None, r if r <= listed else None) for a, r in zip(order, ranks, strict=True)]


def _ranks(drops: Sequence[bool]) -> list[int]:
    """From whether each move but the first is worse than the one before it."""
    return list(accumulate([1, *(n * bool(drop) for n, drop in enumerate(drops, 2))], max))
