import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.search import rollouts
from small_islands_agents.search.rollouts import NOT_TRIED, roll_out, try_moves
from small_islands_env.model import Phase, leads, margins, win_shares
from support import step_randomly

RULES = si.Rules(3, "advanced")


class Nth:
    """Plays its first or last legal move, and values a position by a part of its observation."""

    def __init__(self, nth, says="round"):
        self.nth, self.says = nth, says

    def act(self, observations, masks):
        return np.array([np.flatnonzero(mask)[self.nth] for mask in masks])

    def evaluate(self, observations, masks):
        return None, getattr(si.Observation(RULES, observations), self.says)


def positions():
    batch = step_randomly(si.Batch(RULES, 2, seed=4, backend="numba"), 40)
    return batch, np.column_stack([Nth(n).act(None, batch.mask()) for n in (0, -1)])


def test_a_rollout_gives_what_playing_the_game_out_does(monkeypatch):
    monkeypatch.setattr(rollouts, "GAMES_AT_ONCE", 2)
    worlds, moves = positions()
    moves[1, 0] = NOT_TRIED
    found = roll_out(worlds, moves, Nth(0), rival=Nth(-1))
    assert all(np.isnan(column[1, 0]) for column in vars(found).values())
    for at in [(0, 0), (0, 1), (1, 1)]:
        game, mover = worlds.select([at[0]]), worlds.seat[at[0]]
        start, action, scored = si.Observation(RULES, game.observe()), [moves[at]], None
        while not game.done[0]:
            game.step(action)
            seen = si.Observation(RULES, game.observe(mover))
            if scored is None and (seen.round > start.round or game.done[0]):
                scored = game.scores[0, mover] - seen.ship_points[0, 0], 8 - seen.houses_built[0, 0]
            action = Nth(0 if game.seat[0] == mover else -1).act(None, game.mask())
        ends = [of(game.scores)[0, mover] for of in (win_shares, leads, margins)]
        gained = scored[0] - worlds.scores[at[0], mover]
        wanted = [game.rewards[0, mover], *ends, gained, scored[1]]
        assert [column[at] for column in vars(found).values()] == pytest.approx(wanted)


def test_a_rollout_is_valued_for_its_mover_where_it_stops():
    worlds, moves = positions()
    round_ = si.Observation(RULES, worlds.observe()).round[:, None]

    def stopped(until, says):
        return roll_out(worlds, moves, Nth(-1), critic=Nth(0, says), until=until).value

    assert (stopped(1, "observer") == worlds.seat[:, None]).all()
    assert (stopped("turn", "phase") == Phase.TURN).all()
    assert (stopped("round", "round") == round_ + 1).all()


def test_a_move_meets_the_same_worlds_in_any_company():
    batch, moves = positions()
    alone, beside = (
        try_moves(Nth(0), RULES, batch.observe(), some, 3, 7).margin
        for some in (moves[:, 1:], moves)
    )
    assert alone.shape == (2, 1, 3)
    assert (alone == beside[:, 1:]).all()
    assert len(np.unique(alone[0])) > 1


def test_an_agent_that_samples_draws_anew_in_each_world():
    batch, moves = positions()
    twins, random = batch.select([0] * 8), agents.load("random", RULES)
    first, again = (roll_out(twins, moves[[0] * 8], random, seed=1).margin for _ in "12")
    assert (first == again).all()
    assert len(np.unique(first[:, 0])) > 3
