"""How much of its card an agent gives away, and by which moves."""

import numpy as np
import torch

from small_islands_agents.arena.store import Games
from small_islands_agents.beliefs.features import MOVE_KINDS, START
from small_islands_agents.beliefs.model import Learned
from small_islands_agents.interfaces.belief_model import Beliefs, belief_model
from small_islands_agents.reports import charts
from small_islands_agents.reports.intervals import resampled
from small_islands_env import InvalidInput, Observation, model
from small_islands_env.typing import Array, Bools, Index
from small_islands_train.beliefs.fitting import fit
from small_islands_train.beliefs.rounds import Rounds
from small_islands_train.beliefs.training import rounds_in, rounds_to_learn
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.studies.job import Columns, Job, Pairing, described, joined
from small_islands_train.studies.report import Cell, Findings, Row, mean, percentage, share

MISLEADING = 0.25  # bits: the true card's probability falls by a sixth
LEAST_PROBABILITY = 1e-6  # so that one card that was ruled out wrongly costs 20 bits, not all
TURNS, BINS = 6, 10
_PARTS = {"taking": ["take"], "placing": ["place", "discard"], "tokens": ["cover", "port", "pass"]}
_MOMENTS = 1_024  # more than a game has


def run(job: Job, *, beliefs: object = None) -> Findings:
    """beliefs: whatever `belief_model` takes, to judge by in place of a fresh observer."""
    if fresh := beliefs is None:
        seed = job.pairing.plan.seed % 2**32
        rounds = rounds_to_learn(
            job, job.pairing.changed(seed=TRAINING_SEEDS + seed), 2 * job.games, 0.4
        )
        beliefs = Beliefs("fresh", job.rules, Learned(fit([rounds], seed, job, 0.25), job.rules))
    else:
        job.beliefs(beliefs)
    found = job.map(
        "games to judge", job.games, 0.25 if fresh else 0.85, _judge, job.pairing, beliefs
    )
    moves, guesses = map(joined, zip(*found, strict=True))
    if not moves:
        raise InvalidInput("no round of these games ended with a landing")
    numbers = job.rules.numbers
    blind = sum(np.log2(len(deck) - numbers.cards) for deck in model.cards(job.rules).decks)
    tables = {
        "summary": _summary(moves, guesses, blind),
        "kinds": _by_kind(moves),
        "turns": _by_turn(moves),
        "calibration": _calibration(guesses),
    }
    figure, (turns, kinds, calibration) = charts.panels(
        "Bits given away in a turn", "Bits given away by one move", "The best guess at the landing"
    )
    charts.lines(turns, tables["turns"], "taking", "placing", "tokens")
    charts.dots(kinds, [row for row in tables["kinds"] if row["moves"]], "bits a move", even=0)
    charts.lines(calibration, tables["calibration"], "expected", "right")
    return Findings(tables, figure, moves)


def _judge(deals: range, pairing: Pairing, source: object) -> tuple[Columns, Columns]:
    """A row for each round's start and each move; and the best guesses at the landings."""
    games, beliefs = pairing.play(deals, "rounds"), belief_model(source, pairing.rules)
    if not (parts := rounds_in(games, pairing)):
        return {}, {}
    rounds, cards = Rounds.joined(parts), model.cards(pairing.rules)
    features, subject = rounds.features, rounds.features.subject
    if isinstance(beliefs.source, Learned) and not (pairing.rules.reveal or pairing.rules.face_up):
        log_probs = rounds.read_by(beliefs.source.network)  # all moves of a round in one pass
    else:
        log_probs = torch.tensor(_read_move_by_move(beliefs, rounds, games, pairing))
    unknown, true_cards = rounds.log_loss(log_probs).numpy(), cards.in_play[rounds.truth]
    played = np.array(["+".join(cards.names[card] for card in own) for own in true_cards], object)
    moves = {
        **_described(rounds, games, pairing),
        "kind": np.array(MOVE_KINDS, object)[features.kind],
        "turn": features.turn,
        "played": played[subject],
        "bits_unknown": unknown,
        "bits_given_away": rounds.leaks(unknown),
    }
    probs = log_probs[features.last].exp().numpy()
    best = np.column_stack([(probs * np.isin(cards.in_play, d)).argmax(1) for d in cards.decks])
    guesses = {
        "game": rounds.game.repeat(len(cards.decks)),
        "probability": np.take_along_axis(probs, best, axis=1).ravel(),
        "right": (best == rounds.truth).ravel(),
    }
    return moves, guesses


def _read_move_by_move(beliefs: Beliefs, rounds: Rounds, games: Games, pairing: Pairing) -> Array:
    """[E, C] The log-probabilities of any model, which gets the observer's view of each moment."""
    rules, features, subject = rounds.rules, rounds.features, rounds.features.subject
    game, observer = rounds.game[subject] - games.deal[0], rounds.observer[subject]
    rival = (rounds.seat[subject] - observer) % rules.players - 1
    due = features.moment + (features.kind != START)
    in_play, waiting = model.cards(rules).in_play, np.ones(len(due), np.bool_)
    probs = np.zeros((len(due), len(in_play)))
    for _, batch, _ in pairing.replay(games):
        seen = Observation(rules, batch.observe())
        ready = waiting & model.in_turns(seen.phase)[game] & (model.now(seen)[game] >= due)
        if (moves := np.flatnonzero(ready)).size:
            views = batch.select(game[moves]).observe(
                observer[moves], privileged=beliefs.privileged
            )
            probs[moves] = beliefs.predict(views)[np.arange(len(moves)), rival[moves]][:, in_play]
            waiting[moves] = False
    log_probs: Array = np.log(np.maximum(probs, LEAST_PROBABILITY), dtype=np.float32)
    return log_probs


def _described(rounds: Rounds, games: Games, pairing: Pairing) -> Columns:
    """The `move` is empty for a start, and for a pass where no token could be used."""
    parts, features = [], rounds.features
    for number, batch, actions in pairing.replay(games):
        if (rows := np.flatnonzero(model.in_turns(batch.phase))).size:
            some, game = batch.select(rows), games.deal[rows]
            key = game * _MOMENTS + model.now(Observation(batch.rules, some.observe()))
            parts.append(described(some, actions[rows], game, number) | {"key": key})
    steps = joined(parts)
    keys, wanted = steps.pop("key"), rounds.game[features.subject] * _MOMENTS + features.moment
    order = keys.argsort()
    at = order[keys[order].searchsorted(wanted, side="right") - 1]
    columns = {name: column[at] for name, column in steps.items()}
    columns["move"][(keys[at] != wanted) | (features.kind == START)] = ""
    return columns | {"seat": rounds.seat[features.subject]}


def _rounds(moves: Columns) -> tuple[Index, Index, Index]:
    """Each move's round [E], and each round's first and last row [N]."""
    starts = moves["kind"] == "start"
    first = np.flatnonzero(starts)
    return starts.cumsum() - 1, first, np.r_[first[1:], len(starts)] - 1


def _summary(moves: Columns, guesses: Columns, blind: float) -> list[Row]:
    _, start, end = _rounds(moves)
    first, last = moves["bits_unknown"][start], moves["bits_unknown"][end]
    game = moves["game"][start]
    probability, right = guesses["probability"], guesses["right"]

    def calibration_error(weights: Array) -> Array:
        gaps = np.bincount(_bins(probability), weights * (probability - right))
        return np.array([abs(gaps).sum() / weights.sum()])

    measures = {
        "bits unknown at the round's first turn": mean(first, game),
        "bits unknown at the landing": mean(last, game),
        "bits given away by play": mean(first - last, game),
        "bits known before any move": mean(blind - first, game),
        "best guess right at the landing": share(right, guesses["game"]),
        "expected calibration error": resampled(calibration_error, guesses["game"])[0],
    }
    count = len(np.unique(game))
    return [{"per round": name, "games": count, "value": value} for name, value in measures.items()]


def _by_kind(moves: Columns) -> list[Row]:
    (round_, first, _), bits, game = _rounds(moves), moves["bits_given_away"], moves["game"]
    return [
        {
            "move": kind,
            "moves": int((made := moves["kind"] == kind).sum()),
            "bits a move": mean(bits, game, made),
            "bits a round": mean(np.bincount(round_, bits * made), game[first]),
            "misleads": share(bits <= -MISLEADING, game, made),
        }
        for kind in MOVE_KINDS[1:]
    ]


def _by_turn(moves: Columns) -> list[Row]:
    (round_, first, last), turn = _rounds(moves), moves["turn"]
    made = {part: np.isin(moves["kind"], kinds) for part, kinds in _PARTS.items()}

    def bits(number: int, counted: Bools) -> Cell:
        sums = np.bincount(round_, moves["bits_given_away"] * counted)
        return mean(sums, moves["game"][first], turn[last] >= number)

    return [
        {
            "own turn": number,
            "rounds": int((turn[last] >= number).sum()),
            **{part: bits(number, (turn == number) & these) for part, these in made.items()},
            "so far": bits(number, turn <= number),
        }
        for number in range(1, TURNS + 1)
    ]


def _calibration(guesses: Columns) -> list[Row]:
    probability, game = guesses["probability"], guesses["game"]
    return [
        {
            "probability from": f"{at / BINS:.0%}",
            "guesses": int((inside := _bins(probability) == at).sum()),
            "expected": percentage(mean(probability, game, inside), 0),
            "right": share(guesses["right"], game, inside),
        }
        for at in range(BINS)
    ]


def _bins(probability: Array) -> Index:
    bins: Index = np.minimum(probability * BINS, BINS - 1).astype(np.intp)
    return bins
