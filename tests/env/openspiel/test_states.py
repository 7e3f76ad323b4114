import copy
import pickle
import random
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise, permutations
from math import comb

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import generate_playthrough
from scipy.stats import chisquare

import small_islands_env as si
from short_games import TWO_ISLANDS, short, variants
from small_islands_env import openspiel
from small_islands_env.components import generate_components
from small_islands_env.openspiel.secrets import draw_hands
from support import DATA, SETUPS

SHORT = generate_components(0, "17-tiles")
# Tiles that seldom fit, and many discoveries.
AWKWARD = generate_components(
    1,
    "small",
    tiles=26,
    shapes={"inland": 2, "neck": 1, "cape": 1},
    symbol_mix={"temple": 1},
    demand=1,
).content()
AWKWARD["rewards"] = {name: {"discovery": True} for name in AWKWARD["rewards"]}


def states(game, seed=0):
    """Every state of a random game, in which seats build when they can."""
    rng, state = random.Random(seed), game.new_initial_state()
    while not state.is_terminal():
        yield state.clone()
        actions = state.legal_actions()
        houses = [a for a in actions if a in range(2**16)[game.layout.actions["house"]]]
        state.apply_action(rng.choice(houses or actions))
    yield state


def view(state, seat):
    return state.information_state_string(seat), state.information_state_tensor(seat)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "reward"),
    [
        (si.Rules(1, "advanced", SHORT), "win"),
        (short(4, rounds=1, hand=1, cards=2), "margin"),
        (TWO_ISLANDS, "win"),
    ],
)
def test_openspiels_own_checks_pass(rules, reward):
    game = openspiel.load_game(rules, reward)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@pytest.mark.slow
def test_openspiel_writes_a_playthrough():
    text = generate_playthrough.playthrough(str(openspiel.load_game(TWO_ISLANDS)), None, seed=0)
    assert "IsTerminal() = True" in text
    assert "InformationStateString(1)" in text
    assert "PublicObservationString" not in text


def test_it_loads_by_name_and_its_name_holds_its_rules():
    game = pyspiel.load_game("small_islands", {"players": 3})
    assert (game.num_players(), game.num_distinct_actions(), game.rules) == (3, 2569, si.Rules(3))
    rules = si.Rules(3, "advanced", SHORT, house_spots=False, reveal=[0, 2], face_up=[1])
    assert pyspiel.load_game(str(openspiel.load_game(rules))).rules == rules


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"players": 5}, "players: must be from 1 to 4"),
        ({"reward": "score"}, "choose from win, margin"),
        ({"components": "base64:e"}, "is cut"),
    ],
)
def test_a_wrong_parameter_is_refused(parameters, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        pyspiel.load_game("small_islands", parameters)


def test_an_illegal_action_changes_nothing():
    state = openspiel.load_game().new_initial_state()
    with pytest.raises(si.IllegalMove):
        state.apply_action(0)
    assert state.history() == []


@pytest.mark.parametrize(
    "rules",
    [
        *(si.Rules(n, mode, AWKWARD if n % 2 else "standard-1") for n, mode in SETUPS[::3]),
        *variants(),
    ],
)
def test_it_is_the_engines_game_with_the_deal_that_chance_drew(rules):
    players = rules.players
    *earlier, last = states(openspiel.load_game(rules))
    deal = openspiel.to_game(last).deal()
    game, drawn = si.Game(rules, deal=deal, backend="numba"), []
    high = si.layout(rules).observation_high
    for state, action in zip(earlier, last.history(), strict=True):
        if state.is_chance_node():
            drawn.append(state.action_to_string(action).split())
            continue
        assert state.current_player() == game.seat
        assert state.legal_actions() == np.flatnonzero(game.mask()).tolist()
        assert np.array_equal(np.round(state.observation_tensor() * high), game.observe())
        game.step(action)
    assert last.returns() == pytest.approx(game.rewards[:players])
    if rules.component_set.is_variant:  # there a draw with one outcome has no node
        return
    tiles = [name for source, name in drawn if source == "tile"]
    assert (
        tiles
        == deal["tiles"][: len(deal["tiles"]) - si.Observation(rules, game.observe()).pile_size[0]]
    )
    cards = [name for source, name in drawn if source == "card"]
    assert cards[: 3 * players] == deal[rules.decks[0]][0][: 3 * players]


def test_chance_is_uniform_over_what_is_left():
    earlier = states(openspiel.load_game())
    sizes = {"tile": [], "card": []}
    for state in filter(pyspiel.State.is_chance_node, earlier):
        outcomes, chances = zip(*state.chance_outcomes(), strict=True)
        assert set(chances) == {1 / len(outcomes)}
        sizes[state.action_to_string(outcomes[0]).split()[0]].append(len(outcomes))
    assert sizes["tile"] == list(range(56, 56 - len(sizes["tile"]), -1))
    assert sizes["card"] == [12, 11, 10, 9, 8, 7] + [10, 9, 8, 7] * 3  # kept cards stay out


def test_a_variant_deals_every_set_of_tiles_and_cards_once_and_equally_often():
    content = TWO_ISLANDS.component_set.content()
    content["rules"] |= {"hand": 1, "market": 2, "cards": 2}
    content["tiles"] |= {"t4": [], "t5": []}
    content["objectives"]["o4"] = content["objectives"]["o1"]

    def deals(state, chance):
        if not state.is_chance_node():
            yield state.information_state_string(0) + state.information_state_string(1), chance
        for outcome, share in state.chance_outcomes():
            yield from deals(state.child(outcome), chance * share)

    found = list(deals(openspiel.load_game(si.Rules(components=content)).new_initial_state(), 1))
    count = 5 * 4 * comb(3, 2) * comb(4, 2)  # two hands, the market, and seat 0's cards
    assert len(found) == len(dict(found)) == count
    assert [chance for _, chance in found] == pytest.approx([1 / count] * count)


def test_copies_are_independent_at_every_kind_of_node():
    game = openspiel.load_game(si.Rules(components=SHORT))
    for state in list(states(game))[2:6]:
        text = pyspiel.serialize_game_and_state(game, state)
        for twin in (
            state.clone(),
            copy.deepcopy(state),
            pickle.loads(pickle.dumps(state)),
            pyspiel.deserialize_game_and_state(text)[1],
        ):
            assert (twin.history(), view(twin, 1)) == (state.history(), view(state, 1))
            twin.apply_action(twin.legal_actions()[-1])
            assert twin.history()[:-1] == state.history() != twin.history()


def test_a_serialized_state_of_format_1_opens():
    text = (DATA / "formats" / "openspiel-state-1.txt").read_text()
    _, state = pyspiel.deserialize_game_and_state(text)
    assert len(state.history()) == 60
    assert state.information_state_string(0).endswith("  market t18 t46\n1: place t51 1,-1 r1")


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        si.Rules(1),
        si.Rules(2, reveal=[1]),
        si.Rules(4),
        replace(TWO_ISLANDS, face_up=[0]),
        short(3, rounds=3, navigation=0, cards=1),
        *variants(),
        si.Rules(1, "advanced", AWKWARD),
        si.Rules(3, "advanced", AWKWARD),
    ],
    ids=lambda rules: rules.summary()[:26],
)
def test_a_resampled_history_is_legal_and_looks_the_same_throughout(rules):
    game, rng = openspiel.load_game(rules), random.Random(0)
    every = list(states(game))
    for state in [every[1], *every[len(every) // 3 :: len(every) // 2], every[-1]]:
        seat = rng.randrange(rules.players)
        other = state.resample_from_infostate(seat, rng.random)
        replay = game.new_initial_state()
        for action in other.history():
            replay.apply_action_with_legality_check(action)
        assert view(replay, seat) == view(other, seat) == view(state, seat)
        assert other.current_player() == state.current_player()
    assert other.returns() == state.returns()
    assert other.history() != state.history() or rules.solo or rules.component_set.is_variant


def test_a_rival_that_discarded_holds_no_tile_that_fits():
    game, rng = openspiel.load_game(si.Rules(components=AWKWARD)), random.Random(0)
    state = next(
        state
        for seed in range(100)
        for state in states(game, seed)
        if state.current_player() == 0
        and state.information_state_string(0).count("\n1: discard") == 1
        and "1: place" not in state.information_state_string(0)
    )
    hands = set()
    for _ in range(10):
        other = state.resample_from_infostate(0, rng.random)
        assert view(other, 0) == view(state, 0)
        hands.add(other.observation_string(1))
    assert len(hands) > 1


def test_only_the_seats_knowledge_decides_what_is_resampled():
    state = list(states(openspiel.load_game(si.Rules(3, "advanced"))))[170]
    twin = state.resample_from_infostate(0, lambda: 0.1)
    assert view(twin, 1) != view(state, 1)
    drawn = [s.resample_from_infostate(0, lambda: 0.2).history() for s in (state, twin)]
    assert drawn[0] == drawn[1]


def test_in_a_variant_the_tensor_and_the_string_tell_the_same_states_apart():
    game = openspiel.load_game(TWO_ISLANDS)
    moves = [state for seed in range(25) for state in states(game, seed) if state.is_player_node()]
    pairs = {(text, tuple(tensor)) for text, tensor in (view(s, s.current_player()) for s in moves)}
    assert len(dict(pairs)) == len({tensor for _, tensor in pairs}) == len(pairs) < len(moves)


def test_the_information_state_forgets_nothing():
    """Games that differ only in a first round's discard look alike later, but not in recall."""
    game = openspiel.load_game()
    *_, last = states(game)
    record = openspiel.to_game(last).record()
    played, kept = next(move for move in record["moves"] if move[:6] == "choose").split()[1:]
    order = record["deal"]["objectives"][0]
    discarded = ({*order[:3]} - {played, kept}).pop()
    old, new = (game.layout.cards.index(name) for name in (discarded, order[-1]))
    history = last.history()
    history[history.index(old, 10)] = new  # after three moves and seven tiles
    other = game.new_initial_state()
    for action in history:
        other.apply_action(action)
    assert other.observation_tensor(0) == last.observation_tensor(0)
    assert all(a != b for a, b in zip(view(other, 0), view(last, 0), strict=True))
    assert view(other, 1) == view(last, 1)
    texts = [state.information_state_string(0) for state in states(game)]
    assert all(later.startswith(text) for text, later in pairwise(texts))


@pytest.mark.slow
def test_past_hands_are_drawn_as_often_as_random_play_deals_them():
    own, played = [[1, 2, 3], [1, 2, 4]], [5, 6]  # of the cards 1 to 9; the observer kept card 1
    ways = Counter()  # every deal and choice is equally likely
    for kept, discarded in permutations([4, 6, 7, 8, 9], 2):
        for drawn in combinations({3, 5, 6, 7, 8, 9} - {kept}, 2):
            if kept != 4 and 6 in (kept, *drawn):
                ways[kept == 6, discarded == 4, 5 in drawn] += 1
    rng, found = random.Random(0), Counter()
    for _ in range(300):
        ((before, now),) = draw_hands(range(1, 10), own, [played], rng)
        found[before.kept == 6, 4 in before.drawn, 5 in now.drawn] += 1
    assert found.keys() == ways.keys()
    expected = [300 * count / ways.total() for count in ways.values()]
    assert chisquare([found[case] for case in ways], expected).pvalue > 0.01
