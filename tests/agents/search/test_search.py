import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.baselines.random import Random
from small_islands_agents.search import search as rollouts
from small_islands_agents.search.ismcts import move_keys
from small_islands_agents.search.search import Search
from small_islands_env.model import Moves, leads
from support import odd_rules, step_randomly


class CountsPoints(Random):
    """No preference among moves, and the public lead as its value."""

    def __init__(self, rules, seed=0):
        super().__init__(seed)
        self.rules, self.positions = rules, 0

    def evaluate(self, observations, masks):
        self.positions += len(masks)
        scores = si.Observation(self.rules, observations).score[:, : self.rules.seats]
        return super().evaluate(observations, masks)[0], np.tanh(leads(scores)[:, 0] / 10)


def last_chances(rules):
    """Games where the seat to move may build one last time, with a house that pays."""
    batch, rng, found = si.Batch(rules, 64), np.random.default_rng(0), []
    passing = si.layout(rules).actions["pass"].start
    while not batch.done.all():
        seen, masks = si.Observation(rules, batch.observe()), batch.mask()
        for game in np.flatnonzero((batch.phase == si.PHASES.index("house")) & (seen.round == 3)):
            both = batch.select([game, game])
            both.step([masks[game].argmax(), passing])
            built, passed = both.scores[:, batch.seat[game]]
            if both.done.all() and built >= passed + 4:
                found.append((seen.rows[game], masks[game]))
        batch.step(si.random_actions(masks, rng))
    assert len(found) >= 3
    return *map(np.array, zip(*found, strict=True)), passing


@pytest.mark.parametrize("players", [2, 3])
def test_ismcts_builds_a_house_that_pays(players):
    rules = si.Rules(players)
    observations, masks, passing = last_chances(rules)
    assert (agents.load("ismcts,rollouts=32", rules).act(observations, masks) != passing).all()


def test_ismcts_beats_random():
    result = agents.match(["ismcts,rollouts=8", "random"], games=4)
    assert result.standings[0].margin.mean > 0


@pytest.mark.parametrize("players", [1, 3])
def test_search_makes_a_policy_better(players):
    rules = si.Rules(players, "advanced")
    search = Search(rules, policy=CountsPoints, rollouts=8, candidates=4, horizon=1)
    searched = agents.match([search, "random"], rules, games=64).standings
    assert searched[0].score.low > searched[1].score.high


def test_the_budget_is_kept_and_a_sure_policy_is_not_searched(monkeypatch):
    monkeypatch.setattr(rollouts, "GAMES_AT_ONCE", 20)
    rules = si.Rules()
    batch, policy = step_randomly(si.Batch(rules, 3), 6), CountsPoints(rules)
    search = Search(rules, policy=policy, rollouts=48, candidates=4, horizon=2)
    search.act(batch.observe(), batch.mask())
    assert policy.positions == 3 + 3 * 48  # once to propose, and once to end each rollout

    class Sure(CountsPoints):
        def evaluate(self, observations, masks):
            log_probs, values = super().evaluate(observations, masks)
            log_probs -= 20
            log_probs[np.arange(len(masks)), masks.argmax(axis=1)] = 0
            return log_probs, values

    sure = Sure(rules)
    actions = Search(rules, policy=sure).act(batch.observe(), batch.mask())
    assert (actions == batch.mask().argmax(axis=1)).all()
    assert sure.positions == 3


def test_a_key_names_the_same_move_in_every_world():
    rules, moves = si.Rules(), {}
    for seed in range(12):
        game = si.Game(rules, seed)
        for _ in range(7):  # the same setup, then other cards, markets and hands
            legal = np.flatnonzero(game.mask())
            keys = move_keys(Moves(si.Observation(rules, game.observe()), legal * 0, legal))
            for key, action in zip(keys.tolist(), legal, strict=True):
                moves.setdefault((game.phase, key), set()).add(game.move(action))
            assert len(set(keys)) == len(legal)
            game.step(legal[0])
    assert all(len(spellings) == 1 for (phase, _), spellings in moves.items() if phase != "setup")


@pytest.mark.parametrize("spec", ["ismcts,rollouts=2", "search,policy=random,rollouts=4"])
def test_searches_repeat_with_their_seed_on_odd_components(spec):
    rules = odd_rules()[0]
    batch = step_randomly(si.Batch(rules, 6), 12)
    first, again = (agents.load(spec, rules, 3).act(batch.observe(), batch.mask()) for _ in "12")
    assert (first == again).all()
    batch.step(first)


def test_a_wish_to_land_that_is_spread_over_cells_is_tried():
    rules = si.Rules()
    spans = si.layout(rules).actions
    masks = np.zeros((1, si.layout(rules).action_size), bool)
    masks[0, spans["take"]] = masks[0, spans["ship"]] = True

    class Explorer(Random):
        def evaluate(self, observations, masks):
            chances = np.where(np.arange(masks.shape[1]) < spans["take"].stop, 0.3, 1e-5)
            return np.log(chances)[None], np.zeros(1)

    moves, priors = Search(rules, policy=Explorer)._propose(None, masks)
    tried = moves[np.isfinite(priors)]
    assert (len(tried), (tried >= spans["ship"].start).sum()) == (4, 1)
