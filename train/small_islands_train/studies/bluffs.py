"""Finding bluffs in sampled games, by paired rollouts.

A bluff lowers the rival's belief in the agent's true card, and is worse than another move if that
card is face up. Three separate sets of worlds pick that other move, confirm that it is better, and
measure by how much, so that noise can neither make a bluff nor inflate one.
"""

from dataclasses import astuple, dataclass, replace
from typing import Any, Self

import numpy as np

from small_islands_agents.arena.playing import Plan, enter
from small_islands_agents.arena.store import Games
from small_islands_agents.fingerprints import text_hash
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.interfaces.belief_model import Beliefs, belief_model
from small_islands_agents.loading import load
from small_islands_agents.reports.intervals import mean_estimate
from small_islands_agents.search.rollouts import NOT_TRIED, WORLDS_AT_ONCE, imagine, roll_out
from small_islands_env import Batch, Observation, Rules
from small_islands_env.envs import NamedAgent
from small_islands_env.model import Kind, Moves, Phase, action_kinds, in_turns
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.studies.job import (
    AGENT,
    Columns,
    Pairing,
    described,
    failures_of,
    joined,
    shown_to,
)

KINDS = ("token", "tile", "landing")
LEAST_FALL = 0.01  # of the rival's belief
LEAST_COST = 0.01  # in win share
ALTERNATIVES = 5
DEALS_PER_SAMPLE = 16  # a sample has two moves of each kind, of which one lowers the belief
# The size of each set of worlds, in units of the option `worlds`. No two are equal.
SIFTING, PICKING, CONFIRMING, MEASURING = 1, 3, (2, 4, 14), 6
THREE_LOOKS = 1.23  # widens an interval, so that each look errs a third as often (Bonferroni)
STAND_IN = "champion"  # for an agent with memory


@dataclass(frozen=True)
class Sides:
    """The agent in one seat and its rival, loaded for the real rules and for its card face up."""

    seat: int
    face_up_rules: Rules
    real: tuple[NamedAgent, NamedAgent]
    face_up: tuple[NamedAgent, NamedAgent]

    @classmethod
    def of(cls, plan: Plan, seat: int, *, standing_in: bool) -> Self:
        """standing_in: search is replaced by its policy, and an agent with memory by `STAND_IN`."""
        face_up, loaded = replace(plan.rules, face_up=[seat]), []
        for rules in (plan.rules, face_up):
            agents = replace(plan, rules=rules).agents(seat)
            loaded.append([stand_in(each, rules) if standing_in else each for each in agents])
        return cls(seat, face_up, *((agent, rival) for agent, rival in loaded))


def stand_in(named: NamedAgent, rules: Rules) -> NamedAgent:
    if hasattr(named.agent, "new_memory"):
        return enter(STAND_IN, rules, 0)
    policy = getattr(named.agent, "policy", None)
    return NamedAgent(f"the policy of {named.name}", policy) if hasattr(policy, "act") else named


def have_a_choice(batch: Batch) -> Bools:
    """[B] While cards are secret."""
    return in_turns(batch.phase) & (np.bincount(batch.legal_actions()[0]) > 1)


def decisions(
    batch: Batch, actions: Index, game: Index, number: int, sides: Sides, reading: Beliefs
) -> Columns:
    """A row for a move [B] in each game. The agent's have the beliefs; the rival's, `changes`."""
    rules, own = batch.rules, batch.seat == sides.seat
    may_land = batch.mask()[:, np.isin(action_kinds(rules), (Kind.SHIP, Kind.GREY))].any(axis=1)
    kind = np.select([batch.phase == Phase.BONUS, may_land], ["token", "landing"], "tile")
    before, after, changes = np.full((3, len(batch)), np.nan)
    if own.any():
        games = batch.select(own)
        cards = Observation(rules, games.observe()).played[:, : len(rules.decks)]
        before[own] = _belief_in(cards, games, sides.seat, reading)
        games.step(actions[own])
        after[own] = _belief_in(cards, games, sides.seat, reading)
    if not own.all():
        games = batch.select(~own)
        shown = batch.select(~own, rules=sides.face_up_rules)
        hidden_play, open_play = chances(sides.real[1], games), chances(sides.face_up[1], shown)
        changes[~own] = abs(hidden_play - open_play).sum(axis=1) / 2
    return described(batch, actions, game, number) | {
        "by": np.where(own, "agent", "rival").astype(object),
        "kind": kind.astype(object),
        "changes": changes,
        "belief_before": before,
        "belief_after": after,
        "lowers": after <= before - LEAST_FALL,
    }


def _belief_in(cards: Index, batch: Batch, seat: int, reading: Beliefs) -> Array:
    """[B] The chance that the seat's rivals give, on average, to its cards [B, decks].

    A round's end shows them.
    """
    players, rows = batch.rules.players, np.arange(len(batch))[:, None]
    guesses = [
        reading.predict(shown_to(reading, batch, (seat - ahead) % players))[rows, ahead - 1, cards]
        for ahead in range(1, players)
    ]
    return np.where(in_turns(batch.phase), np.prod(guesses, axis=2).mean(axis=0), 1)


def with_verdicts(moves: Columns, rows: Index, seen: Observation, verdicts: Array) -> Columns:
    """With what was found for some rows [N], and room for the deal and actions of each bluff.

    verdicts: [N, 4] the best action face up; whether the move is worse; a bluff's cost and gain.
    """
    figures = np.full((3, len(moves["game"])), np.nan)
    alternative, history = np.full((2, len(moves["game"])), None, object)
    figures[:, rows], worse = verdicts[:, 1:].T, np.flatnonzero(verdicts[:, 1])
    alternative[rows[worse]] = Moves(seen, worse, verdicts[worse, 0].astype(np.intp)).notation()
    found = dict(zip(("worse", "cost", "gain"), figures, strict=True))
    return moves | {"alternative": alternative, **found, "history": history}


def chances(named: NamedAgent, batch: Batch) -> Array:
    """[B, A] Of each move. An agent that cannot tell them plays one, always with the same seed."""
    agent, observations, masks = named.agent, shown_to(named.agent, batch), batch.mask()
    with failures_of(named):
        if hasattr(agent, "probabilities"):
            return np.asarray(agent.probabilities(observations, masks), np.float64)
        if hasattr(agent, "reseed"):
            agent.reseed(0)
        played = named.ask(observations, masks)
    return np.where(np.arange(masks.shape[1]) == played[:, None], 1.0, 0.0)


@dataclass(frozen=True)
class Sampling:
    """How moves are examined. Workers are sent one.

    reading, guessing: belief models, for the rival's view of the agent's card and the reverse.
    identity: the fingerprint of the former.
    to_the_end: or else a rollout stops after the round, and a network values it.
    """

    pairing: Pairing
    reading: object
    guessing: object
    identity: str
    worlds: int
    to_the_end: bool


def sampled_moves(deals: range, how: Sampling) -> Columns:
    """The rows of `decisions` with the agent in each seat, some with their alternatives."""
    seats = range(how.pairing.rules.players)
    return joined(_in_seat(how.pairing.play(deals, "bluffing", seat), seat, how) for seat in seats)


def _in_seat(games: Games, seat: int, how: Sampling) -> Columns:
    pairing, rules, parts = how.pairing, how.pairing.rules, []
    sides = Sides.of(pairing.plan, seat, standing_in=True)
    reading = rivals_beliefs(pairing.plan, how.reading)
    for number, batch, actions in pairing.replay(games):
        if (rows := np.flatnonzero(have_a_choice(batch))).size:
            some = batch.select(rows)
            part = decisions(some, actions[rows], games.deal[rows], number, sides, reading)
            parts.append({**part, "observations": some.observe(), "action": actions[rows]})
    if not (moves := joined(parts)):
        return {}
    key = text_hash(games.actions.tobytes(), int(games.deal[0]), seat, how.identity, how.worlds)
    seed = derive_seed(pairing.plan.seed, games.deal[0], seat)
    rows = _sample(moves, -(-len(games.deal) // DEALS_PER_SAMPLE), np.random.default_rng(seed))
    seen, made = moves.pop("observations")[rows], moves.pop("action")[rows]

    def examine() -> Array:
        return _Rollouts(how, sides, seen, seed).examine(made, moves["lowers"][rows])

    found = pairing.kept(("bluffs", key), examine) if rows.size else np.zeros((0, 4))
    moves = with_verdicts(moves, rows, Observation(rules, seen), found)
    for row in np.flatnonzero(~np.isnan(moves["cost"])):
        game = int(moves["game"][row] - games.deal[0])
        moves["history"][row] = batch.deal(game), games.actions[:, game]
    return moves


def rivals_beliefs(plan: Plan, source: object) -> Beliefs:
    """The model that `source` names, or for None the one on which the rival acts."""
    own = getattr(plan.agents(0)[1].agent, "beliefs", None) if source is None else None
    return belief_model(source if own is None else own, plan.rules)


def _sample(moves: Columns, count: int, rng: np.random.Generator) -> Index:
    kinds = [(moves["by"] == "agent") & (moves["kind"] == kind) for kind in KINDS]
    strata = [rows & side for rows in kinds for side in (~moves["lowers"], moves["lowers"])]
    return np.concatenate([rng.permutation(np.flatnonzero(rows))[:count] for rows in strata])


class _Rollouts:
    """From N positions of the agent, in worlds that it cannot tell from the true one."""

    def __init__(self, how: Sampling, sides: Sides, seen: Bytes, seed: int) -> None:
        self._how, self._sides, self._seen, self._seed = how, sides, seen, seed
        self._rules = rules = how.pairing.rules
        self._beliefs = belief_model(how.guessing, rules).predict(seen)
        needs_one = not how.to_the_end and not hasattr(sides.real[AGENT].agent, "network")
        self._critic = load(STAND_IN, rules) if needs_one else None

    def examine(self, made: Index, lowers: Bools) -> Array:
        """[N, 4] The verdicts of `with_verdicts`."""
        pairs = np.column_stack([made, self._best_other(made)])
        worse, worth = self._is_worse(pairs), np.full((2, len(made)), np.nan)
        if (rows := np.flatnonzero(worse & lowers)).size:
            face_up, real = (
                self._win_shares(rows, pairs[rows], MEASURING, face_up=shown).mean(axis=2)
                for shown in (True, False)
            )
            worth[:, rows] = face_up[:, 1] - face_up[:, 0], real[:, 0] - real[:, 1]
        return np.column_stack([pairs[:, 1], worse, *worth])

    def _best_other(self, made: Index) -> Index:
        """[N] A few worlds sift the candidates, and more decide between the best two."""
        tried = self._candidates(made)
        totals = np.zeros(tried.shape)
        for times, kept in ((SIFTING, 2), (PICKING, 1)):
            if (rows := np.flatnonzero((tried != NOT_TRIED).sum(axis=1) > kept)).size:
                totals[rows] += self._win_shares(rows, tried[rows], times).sum(axis=2)
            best = np.argsort(-totals, axis=1, kind="stable")[:, :kept]  # NaN, for none, is last
            tried, totals = np.take_along_axis(tried, best, 1), np.take_along_axis(totals, best, 1)
        return tried[:, 0]

    def _is_worse(self, pairs: Index) -> Bools:
        """[N] Whether the first move is surely worse. A doubtful case gets more worlds."""
        worse, rows = np.zeros(len(pairs), np.bool_), np.arange(len(pairs))
        losses = np.zeros((len(pairs), 0))
        for times in CONFIRMING:
            shares = self._win_shares(rows, pairs[rows], times)
            losses = np.hstack([losses, shares[:, 1] - shares[:, 0]])
            loss, low, _ = np.transpose([astuple(mean_estimate(each)) for each in losses])
            worse[rows] = (loss > THREE_LOOKS * (loss - low)) & (loss >= LEAST_COST)
            doubtful = ~worse[rows] & (loss + (loss - low) / 4 >= LEAST_COST)
            if not doubtful.any():
                break
            rows, losses = rows[doubtful], losses[doubtful]
        return worse

    def _candidates(self, made: Index) -> Index:
        """[N, K] The agent's other favourites face up: first one of each kind."""
        agent, kinds = self._sides.face_up[AGENT], action_kinds(self._rules)
        batch = imagine(self._rules, self._seen, self._seed, self._beliefs)
        batch = batch.select(np.arange(len(made)), rules=self._sides.face_up_rules)
        tried = np.column_stack([made, np.full((len(made), ALTERNATIVES), NOT_TRIED)])
        seen, left, new_kind = shown_to(agent.agent, batch), batch.mask(), batch.mask()
        for last in range(ALTERNATIVES):
            left &= np.arange(len(kinds)) != tried[:, last, None]
            new_kind &= left & (kinds != kinds[tried[:, last], None])
            allowed = np.where(new_kind.any(axis=1, keepdims=True), new_kind, left)
            if (rows := np.flatnonzero(allowed.any(axis=1))).size:
                with failures_of(agent):
                    tried[rows, last + 1] = agent.ask(seen[rows], allowed[rows])
        return tried[:, 1:]

    def _win_shares(self, rows: Index, moves: Index, times: int, *, face_up: bool = True) -> Array:
        """[N, K, worlds] Each number of `times` has worlds of its own, face up or not."""
        agent, rival = self._sides.face_up if face_up else self._sides.real
        rules, parts = self._sides.face_up_rules if face_up else self._rules, []
        options: dict[str, Any] = {"rival": rival.agent, "critic": self._critic}
        options["until"] = "end" if self._how.to_the_end else "round"
        positions = np.arange(len(rows)).repeat(times * self._how.worlds)
        for first in range(0, len(positions), 4 * WORLDS_AT_ONCE):
            some = positions[first : first + 4 * WORLDS_AT_ONCE]
            seed = derive_seed(self._seed, times, first)
            worlds = imagine(self._rules, self._seen[rows[some]], seed, self._beliefs[rows[some]])
            worlds = worlds.select(np.arange(len(some)), rules=rules)
            with failures_of(agent, rival):
                found = roll_out(worlds, moves[some], agent.agent, seed=seed, **options)
            parts.append(found.win_share)
        return np.concatenate(parts).reshape(len(rows), -1, moves.shape[1]).swapaxes(1, 2)
