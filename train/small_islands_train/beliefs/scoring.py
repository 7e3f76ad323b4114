"""What any belief model says after each move of some rounds."""

from collections.abc import Sequence

import numpy as np

from small_islands_agents import BeliefModel
from small_islands_agents.beliefs.moves import MOVE_KINDS
from small_islands_env import Batch, Observation, model
from small_islands_env.typing import Array, Index
from small_islands_train.beliefs.rounds import Rounds

LEAST_PROBABILITY = 1e-6  # so that one card that was ruled out wrongly costs 20 bits, not all


def log_probs_of(
    beliefs: BeliefModel, rounds: Rounds, batch: Batch, first: int, history: Sequence[Index]
) -> Array:
    """[E, C] The games are played again, and the model sees the observer's view of each moment.

    batch: the games from number `first` on, newly dealt. history: the actions of each step.
    """
    rules, features = rounds.rules, rounds.features
    game, observer = rounds.game[features.subject] - first, rounds.observer[features.subject]
    rival = (rounds.seat[features.subject] - observer) % rules.players - 1
    due = features.moment + (features.kind != MOVE_KINDS.index("start"))
    in_play, waiting = model.cards(rules).in_play, np.ones(len(due), np.bool_)
    probs = np.zeros((len(due), len(in_play)))
    for actions in history:
        seen = Observation(rules, batch.observe())
        ready = waiting & model.in_turns(seen.phase)[game] & (model.now(seen)[game] >= due)
        if (moves := np.flatnonzero(ready)).size:
            guesses = beliefs.predict(batch.select(game[moves]).observe(observer[moves]))
            probs[moves] = guesses[np.arange(len(moves)), rival[moves]][:, in_play]
            waiting[moves] = False
        batch.step(actions)
    log_probs: Array = np.log(np.maximum(probs, LEAST_PROBABILITY), dtype=np.float32)
    return log_probs
