import sys
from collections import Counter
from types import ModuleType

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network.model import MARGIN, WIN
from small_islands_env.model import margins
from small_islands_train.ppo import PPORecipe, estimate
from small_islands_train.ppo.rollout import sample_moves
from support import DATA, variant_rules

TWO_ISLANDS = str(DATA / "cases" / "two-islands.toml")


def seen_in(segment):
    return si.Observation(segment.rules, segment.decisions.observations)


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_every_decision_is_credited_with_its_own_seats_result(players, one_game):
    (segment,), game, moves = one_game(players=players, segment=400)
    seats, so_far = [], []
    for observation, action in zip(segment.decisions.observations, moves, strict=True):
        assert np.array_equal(observation, game.observe()[0])
        seats.append(game.seat[0])
        so_far.append(margins(game.scores)[0, game.seat[0]])
        game.step([action])
    assert game.done[0]
    targets = estimate(segment, PPORecipe(value_lambda=1.0)).targets
    assert targets[:, WIN] == pytest.approx(game.rewards[0, seats], abs=1e-4)
    to_come = margins(game.scores)[0, seats] - so_far
    assert targets[:, MARGIN] * 10 == pytest.approx(to_come, abs=1e-3)


def test_across_cuts_each_decision_is_learned_from_once_with_its_rivals_true_cards(one_game):
    segments, game, moves = one_game(players=3, mode="advanced", segment=20)
    expected = Counter()
    for action in moves:
        rivals = [si.Observation(game.rules, game.observe((game.seat + r) % 3)) for r in (1, 2)]
        cards = np.array([[rival.played[0], rival.kept[0]] for rival in rivals], np.uint8)
        expected[game.observe().tobytes(), cards.tobytes()] += 1
        game.step([action])
    learned = Counter(
        (s.decisions.observations[row].tobytes(), s.decisions.privileged_cards[row, :2].tobytes())
        for s in segments
        for row in np.flatnonzero(s.complete)
    )
    assert len(segments) > 4
    assert learned == expected


def test_the_width_stays_while_games_end_and_begin(rollout):
    playing, outcomes = rollout(components=TWO_ISLANDS, games=6, segment=5), {}
    for iteration in range(12):
        (segment,) = playing.collect(iteration)
        assert playing.statistics.steps == 30
        assert (~segment.complete).sum() <= 12
        for player, outcome in zip(segment.decisions.players, segment.outcomes, strict=True):
            if not np.isnan(outcome[WIN]):
                outcomes[divmod(player, 4)] = outcome
    both = [game for game, seat in outcomes if seat == 0 and (game, 1) in outcomes]
    assert len(both) > 20
    assert all(np.array_equal(outcomes[game, 0], -outcomes[game, 1]) for game in both)
    assert all(np.sign(margin) == win for win, margin in outcomes.values())


def test_the_first_segment_has_every_stage_of_the_game(rollout):
    (segment,) = rollout(games=16, segment=2).collect(0)
    assert set(seen_in(segment).round) == {0, 1, 2, 3}


class Counting(agents.Player):
    """Its moves depend on its seed and on all that it has seen."""

    ends = None

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def move(self, turn):
        legal = np.flatnonzero(turn.mask)
        return legal[(self.rng.integers(99) + len(turn.history)) % len(legal)]

    def finish(self, turn):
        self.ends.append(turn.history)


@pytest.fixture
def counting(monkeypatch):
    monkeypatch.setattr(Counting, "ends", [])
    monkeypatch.setitem(sys.modules, "mine", ModuleType("mine"))
    sys.modules["mine"].Counting = Counting


@pytest.mark.parametrize(
    "keys",
    [
        {"components": TWO_ISLANDS, "opponents": ["mine:Counting", "random", "past"]},
        {"players": [3, 1], "skills": ["ship-timing", "placement"], "partner": "random"},
        {"generated": "17-tiles", "players": [2, 2], "generated_share": 0.7},
    ],
)
@pytest.mark.usefixtures("counting")
def test_a_restored_rollout_goes_on_as_if_nothing_had_happened(keys, rollout):
    playing = rollout(segment=16, opponent_share=0.8, **keys)
    for iteration in range(3):
        playing.collect(iteration)
    restored = rollout(state=playing.state(), segment=16, opponent_share=0.8, **keys)
    for iteration in range(3, 6):
        for one, other in zip(playing.collect(iteration), restored.collect(iteration), strict=True):
            np.testing.assert_equal(vars(one.decisions), vars(other.decisions))
            np.testing.assert_equal(vars(one.features), vars(other.features))
            np.testing.assert_equal(one.outcomes, other.outcomes)


def test_with_another_number_of_workers_it_deals_games_that_were_never_played(rollout):
    before = rollout(segment=1)
    before.collect(0)
    after = rollout(state=before.state(), workers=2, segment=1)
    after.collect(1)
    assert after.state()["games 0/deals"].tolist() == [4, 5]


def test_workers_share_the_games_and_every_set_up_has_some():
    recipe = PPORecipe(players=(2, 3, 2), mode=("normal", "advanced"), games=10)
    shares = [share for rank in range(3) for share in recipe.shares(rank, 3)]
    assert [slot for share in shares for slot in share.slots] == list(range(12))
    assert [(s.rules.players, len(s.slots)) for s in shares] == [(2, 4), (2, 4), (3, 2), (3, 2)]


@pytest.mark.usefixtures("counting")
def test_an_opponent_with_memory_sees_whole_games_in_which_the_learner_has_one_seat(rollout):
    keys = {"opponents": "mine:Counting", "opponent_share": 1.0, "components": TWO_ISLANDS}
    (segment,) = rollout(**keys).collect(0)
    players = np.unique(segment.decisions.players)
    assert len(set(players // 4)) == len(players) > 8
    assert set(players % 4) == {0, 1}
    assert len(Counting.ends) > 8
    for history in Counting.ends:
        assert history[0][0] == 0
        assert [move.split()[0] for _, move in history[:2]] in (
            ["take", "place"],
            ["take", "discard"],
        )


def test_opponents_are_drawn_by_their_weights(rollout):
    league = {"opponents": ["random", "greedy", "random"], "opponent_weights": [1, 2, 5]}
    playing = rollout(games=800, segment=1, components=TWO_ISLANDS, opponent_share=0.5, **league)
    playing.collect(0)
    drawn = playing.state()["games 0/seating"].numpy().max(axis=1)
    assert np.bincount(drawn + 1) / 800 == pytest.approx([0.5, 0.375, 0.125], abs=0.05)


@pytest.mark.parametrize(
    ("skill", "kinds"),
    [
        ("cards", {"choose"}),
        ("placement", {"take", "place"}),
        ("resources", {"cover", "port", "pass"}),
        ("ship-timing", {"take", "ship", "grey"}),
        ("houses", {"house", "pass"}),
    ],
)
def test_a_skill_learns_from_its_own_decisions_alone(skill, kinds, rollout):
    (segment,) = rollout(skills=skill, partner="random", games=8, segment=4).collect(0)
    spans, actions = si.layout(segment.rules).actions, segment.decisions.actions
    assert {kind for kind, span in spans.items() if np.isin(actions, np.r_[span]).any()} == kinds


def test_variants_play(rollout):
    for rules in variant_rules()[::15]:
        keys = {"players": rules.players, "mode": rules.mode}
        playing = rollout(components=rules.to_dict()["components"], segment=8, **keys)
        (segment,) = playing.collect(0)
        assert np.isfinite(estimate(segment, playing.recipe).targets).all()
        assert playing.statistics.steps == 32


def test_among_the_kept_moves_the_chosen_one_has_its_stated_probability():
    rng, probs, size = np.random.default_rng(0), np.array([0.6, 0.25, 0.1, 0.04, 0.01]), 40_000
    picks = rng.choice(5, size, p=probs)
    log_probs, chosen = np.tile(np.log(probs, dtype="f4"), size), 5 * np.arange(size) + picks
    kept, log_keep = sample_moves(log_probs, chosen, 3, rng)
    assert len(kept) < 3 * size
    weights = np.exp(log_probs[kept] - log_keep)
    stated = weights[kept.searchsorted(chosen)] / np.bincount(kept // 5, weights)
    # If the stated probabilities are true, weighing by their inverse counts each kept move once.
    assert np.bincount(picks, 1 / stated) == pytest.approx(np.bincount(kept % 5), rel=0.15)


def test_each_item_of_players_goes_through_sets_of_its_own_and_none_is_held_out(rollout):
    names = []
    for seed in (0, 1):
        keys = {
            "generated": "17-tiles",
            "mode": ["normal", "advanced"],
            "generated_knobs": {"tiles": 18},
        }
        playing = rollout(players=[2, 2], segment=200, seed=seed, **keys)
        sets = [s.rules.component_set for iteration in (0, 1) for s in playing.collect(iteration)]
        assert [len(components.tiles) for components in sets] == [18] * 4
        names += [components.name for components in sets]
    assert len(set(names)) == 8
    assert all(int(name.split("/")[-1].rstrip("+")) >= 2**63 for name in names)


def test_the_generated_share_is_honoured():
    recipe, rng = PPORecipe(generated="mixed", generated_share=0.3), np.random.default_rng(0)
    assert np.mean([recipe.draw_set(rng) >= 0 for _ in range(1_000)]) == pytest.approx(
        0.3, abs=0.04
    )
