"""How much of its card an agent gives away, and by which moves."""

import numpy as np
import torch

from small_islands_agents import belief_model
from small_islands_agents.beliefs.model import Learned
from small_islands_agents.beliefs.moves import MOVE_KINDS
from small_islands_agents.interfaces.belief_model import Beliefs
from small_islands_agents.reports import charts
from small_islands_env.model import HAND, cards
from small_islands_env.typing import Array, Bools, Index
from small_islands_train.beliefs.fitting import fit
from small_islands_train.beliefs.rounds import Rounds, watch
from small_islands_train.beliefs.scoring import log_probs_of
from small_islands_train.beliefs.training import landed, rounds_to_learn
from small_islands_train.selfplay import dealt
from small_islands_train.studies import figures
from small_islands_train.studies.estimates import Cell, as_share, mean, resampled, share
from small_islands_train.studies.job import Job
from small_islands_train.studies.report import Findings, Row

MISLEADING = 0.25  # bits: the true card's probability falls by a sixth
TURNS, BINS = 6, 10
_PARTS = {"taking": ["take"], "placing": ["place", "discard"], "tokens": ["cover", "port", "pass"]}


def run(job: Job, *, beliefs: object = None) -> Findings:
    """beliefs: whatever `belief_model` takes, to judge by in place of a fresh observer."""
    rounds, log_probs = _judge(job, beliefs)
    log_loss = rounds.log_loss(log_probs).numpy()
    guesses = _guesses(rounds, log_probs[rounds.features.last].exp().numpy())
    tables = {
        "summary": _summary(rounds, log_loss, *guesses),
        "kinds": _by_kind(rounds, rounds.leaks(log_loss)),
        "turns": _by_turn(rounds, rounds.leaks(log_loss)),
        "calibration": _calibration(*guesses),
    }
    figure, (turns, kinds, calibration) = charts.panels(
        "Bits given away in a turn", "Bits given away by one move", "The best guess at the landing"
    )
    figures.lines(turns, tables["turns"], "taking", "placing", "tokens")
    figures.dots(kinds, [row for row in tables["kinds"] if row["moves"]], "bits a move", even=0)
    figures.lines(calibration, tables["calibration"], "expected", "right")
    return tables, charts.png(figure)


def _judge(job: Job, beliefs: object) -> tuple[Rounds, torch.Tensor]:
    """The same rounds for any model, and its log-probabilities [E, C] after each move."""
    observer = _fresh_observer(job) if beliefs is None else belief_model(beliefs, job.rules)
    parts, log_probs = [], []
    for games in job.pace.chunks("games to judge", job.games, 0.25 if beliefs is None else 0.85):
        found, history = watch(job.pairing, job.rules, games, job.seed)
        if not found:
            continue
        parts.append(rounds := Rounds.joined(found))
        if isinstance(observer.source, Learned):  # it reads all moves of a round in one pass
            log_probs.append(rounds.read_by(observer.source.network))
        else:
            again = dealt(job.rules, games, job.seed)
            log_probs.append(
                torch.tensor(log_probs_of(observer, rounds, again, games.start, history))
            )
    return landed(parts), torch.cat(log_probs)


def _fresh_observer(job: Job) -> Beliefs:
    seed = job.seed % 2**32
    rounds = rounds_to_learn(job.pairing, job.rules, 2 * job.games, seed, job.pace, 0.4)
    return Beliefs("fresh", job.rules, Learned(fit([rounds], seed, job.pace, 0.25), job.rules))


def _guesses(rounds: Rounds, probs: Array) -> tuple[Array, Array, Index]:
    """For each round and deck: the likeliest card's probability, whether it is right, the game."""
    decks, in_play = cards(rounds.rules).decks, cards(rounds.rules).in_play
    best = np.column_stack([(probs * np.isin(in_play, deck)).argmax(1) for deck in decks])
    prob = np.take_along_axis(probs, best, axis=1)
    return prob.ravel(), (best == rounds.truth).ravel(), rounds.game.repeat(len(decks))


def _summary(rounds: Rounds, log_loss: Array, prob: Array, right: Array, games: Index) -> list[Row]:
    first, last, game = log_loss[rounds.features.first], log_loss[rounds.features.last], rounds.game
    blind = sum(np.log2(len(deck) - HAND) for deck in cards(rounds.rules).decks)

    def calibration_error(weights: Array) -> Array:
        gaps = np.bincount(_bins(prob), weights * (prob - right))
        return np.array([abs(gaps).sum() / weights.sum()])

    measures = {
        "bits unknown at the round's first turn": mean(first, game),
        "bits unknown at the landing": mean(last, game),
        "bits given away by play": mean(first - last, game),
        "bits known before any move": mean(blind - first, game),
        "best guess right at the landing": share(right, games),
        "expected calibration error": resampled(calibration_error, games)[0],
    }
    count = len(np.unique(game))
    return [{"per round": name, "games": count, "value": value} for name, value in measures.items()]


def _by_kind(rounds: Rounds, leaks: Array) -> list[Row]:
    features = rounds.features
    game = rounds.game[features.subject]
    return [
        {
            "move": name,
            "moves": int((made := features.kind == kind).sum()),
            "bits a move": mean(leaks, game, made),
            "bits a round": mean(np.bincount(features.subject, leaks * made), rounds.game),
            "misleads": share(leaks <= -MISLEADING, game, made),
        }
        for kind, name in enumerate(MOVE_KINDS)
        if name != "start"
    ]


def _by_turn(rounds: Rounds, leaks: Array) -> list[Row]:
    features = rounds.features
    turns, made = features.turn[features.last], np.array(MOVE_KINDS)[features.kind]

    def bits(turn: int, counted: Bools) -> Cell:
        return mean(np.bincount(features.subject, leaks * counted), rounds.game, turns >= turn)

    return [
        {
            "own turn": turn,
            "rounds": int((turns >= turn).sum()),
            **{
                part: bits(turn, (features.turn == turn) & np.isin(made, kinds))
                for part, kinds in _PARTS.items()
            },
            "so far": bits(turn, features.turn <= turn),
        }
        for turn in range(1, TURNS + 1)
    ]


def _calibration(prob: Array, right: Array, games: Index) -> list[Row]:
    return [
        {
            "probability from": f"{at / BINS:.0%}",
            "guesses": int((inside := _bins(prob) == at).sum()),
            "expected": as_share(mean(prob, games, inside), 0),
            "right": share(right, games, inside),
        }
        for at in range(BINS)
    ]


def _bins(prob: Array) -> Index:
    bins: Index = np.minimum(prob * BINS, BINS - 1).astype(np.intp)
    return bins
