from types import SimpleNamespace

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from positions import is_compact, positions
from short_games import TWO_ISLANDS, short, variants
from small_islands_agents.search import rollouts, search
from small_islands_agents.search.ismcts import move_keys
from small_islands_agents.search.search import Search
from small_islands_env.envs.agents import Random
from small_islands_env.model import Moves, leads
from support import step_randomly

RULES = si.Rules()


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
    batch, rng, found = si.Batch(rules, 64, backend="numba"), np.random.default_rng(0), []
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
    result = agents.match(["ismcts,rollouts=32", "random"], TWO_ISLANDS, games=60)
    assert result.standings[0].win_share.low > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("rules", [si.Rules(1), short(3, "advanced", navigation=5)])
def test_search_makes_a_policy_better(rules):
    better = Search(
        rules, policy=CountsPoints, rollouts=4, candidates=4, horizon=1, beliefs="uniform"
    )
    searched = agents.match([better, "random"], rules, games=48, backend="numba").standings
    assert searched[0].score.low > searched[1].score.high


@pytest.fixture
def race(monkeypatch):
    """Searches one position whose first four moves return `worth` plus noise. Counts rollouts.

    Each takes a hundredth of a second.
    """
    batch = si.Batch(RULES, 1)
    masks = batch.mask() & (batch.mask().cumsum() <= 4)
    legal, rng = np.flatnonzero(masks), np.random.default_rng(0)

    def run(worth, noise, **options):
        tried = []

        def roll_out(worlds, moves, policy, until):
            tried.extend(moves[moves >= 0])
            values = np.take(worth, legal.searchsorted(moves)) + rng.normal(0, noise, moves.shape)
            return rollouts.Outcomes(*[np.where(moves >= 0, values, np.nan)] * 6)

        monkeypatch.setattr(rollouts, "roll_out", roll_out)
        monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=lambda: len(tried) / 100))
        agent = Search(RULES, policy="random", beliefs="uniform", **options)
        log_probs, values = agent.evaluate(batch.observe(), masks)
        return np.exp(log_probs[0, legal]), values[0], [tried.count(move) for move in legal]

    return run


def test_the_budget_goes_to_the_close_candidates_and_evaluate_says_what_was_found(race):
    chances, value, tried = race([0.5, -0.9, 0.55, -0.9], 0.1, rollouts=400)
    assert max(tried[1], tried[3]) <= 3 < 20 <= tried[0] == tried[2] <= 200
    assert chances.sum() == pytest.approx(1)
    assert chances[2] > chances[0] > 1_000 * chances[1]
    assert value == pytest.approx(0.55, abs=0.04)


def test_a_decided_game_gets_one_world_and_no_game_more_than_the_budget(race):
    assert race([0, 0, 0, 0], 0.001)[2] == [1] * 4
    assert 300 < sum(race([0, 0, 0, 0], 3, rollouts=400)[2]) <= 400


@pytest.mark.parametrize(("seconds", "least", "most"), [(0.01, 4, 4), (1, 50, 100)])
def test_seconds_end_the_race_after_its_first_stage(race, seconds, least, most):
    assert least <= sum(race([0, 0, 0, 0], 3, seconds=seconds)[2]) <= most


def test_a_sure_policy_is_not_searched():
    class Sure(CountsPoints):
        def evaluate(self, observations, masks):
            log_probs, values = super().evaluate(observations, masks)
            log_probs -= 30
            log_probs[np.arange(len(masks)), masks.argmax(axis=1)] = 0
            return log_probs, values

    batch, sure = step_randomly(si.Batch(RULES, 3), 6), Sure(RULES)
    actions = Search(RULES, policy=sure).act(batch.observe(), batch.mask())
    assert (actions == batch.mask().argmax(axis=1)).all()
    assert sure.positions == 3


@pytest.fixture
def imagined(monkeypatch):
    """The worlds in which a search would play, for a position in the first round's turns."""

    def worlds_of(spec, rules):
        found, original = [], rollouts.roll_out
        monkeypatch.setattr(
            rollouts, "roll_out", lambda w, *a, **k: found.append(w) or original(w, *a, **k)
        )
        batch = step_randomly(si.Batch(rules, 12, backend="numba"), 8)
        agent = agents.load(f"search,policy=random,rollouts=2,horizon=1,{spec}", rules)
        agent.act(batch.observe(privileged=agent.privileged), batch.mask())
        return batch, found[0]

    return worlds_of


def played(batch, seat):
    return si.Observation(batch.rules, batch.observe(seat)).played[:, 0]


def test_rivals_are_imagined_by_the_beliefs_and_by_cards_that_lie_face_up(imagined):
    def right(spec, rules=RULES):
        batch, worlds = imagined(spec, rules)
        return (played(batch, 1 - batch.seat) == played(worlds, 1 - batch.seat)).mean()

    assert right("beliefs=uniform") < 0.5
    assert right("beliefs=privileged") == right("name=x", si.Rules(face_up="all")) == 1
    batch, worlds = imagined("name=x", si.Rules(face_up="all"))
    rivals = si.Observation(batch.rules, worlds.observe(1 - batch.seat))
    assert (rivals.revealed[:, 1, 0, 0] == played(batch, batch.seat)).all()


def test_every_policy_has_the_same_beliefs_by_default():
    specs = ("search", "search,policy=champion-1", "search,policy=random")
    assert {agents.load(spec, RULES).beliefs.name for spec in specs} == {"champion-2"}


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


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*was trained on other components")
@pytest.mark.parametrize("rules", [TWO_ISLANDS, *filter(is_compact, variants())])
def test_every_shipped_agent_plays_a_variant_and_repeats_with_its_seed(rules):
    observations, masks = positions(rules, 1)
    _, first = np.unique(si.Observation(rules, observations).phase, return_index=True)
    seen = observations[[*first, -1]], masks[[*first, -1]]
    for spec in ("champion-1", "ismcts,rollouts=1", "search,rollouts=2,horizon=2"):
        agent = agents.load(spec, rules, 3)
        assert seen[1][np.arange(len(first) + 1), (actions := agent.act(*seen))].all()
        assert rules != TWO_ISLANDS or (agents.load(spec, rules, 3).act(*seen) == actions).all()


def test_a_wish_to_land_that_is_spread_over_cells_is_tried():
    rules = si.Rules()
    spans = si.layout(rules).actions
    masks = np.zeros((1, si.layout(rules).action_size), bool)
    masks[0, spans["take"]] = masks[0, spans["ship"]] = True

    class Explorer(Random):
        def evaluate(self, observations, masks):
            chances = np.where(np.arange(masks.shape[1]) < spans["take"].stop, 0.3, 1e-9)
            return np.log(chances)[None], np.zeros(1)

    tried, _ = Search(rules, policy=Explorer)._propose(
        Explorer().evaluate(None, masks)[0][0], masks[0]
    )
    assert (len(tried), (tried >= spans["ship"].start).sum()) == (4, 1)
