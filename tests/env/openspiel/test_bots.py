import random

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import exploitability, ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.policy import UniformRandomPolicy

import small_islands_agents as agents
import small_islands_env as si
from short_games import TWO_ISLANDS, short, variants
from small_islands_env import openspiel
from small_islands_env.components import generate_components
from small_islands_env.openspiel.bridges import InformationSet

SHORT = generate_components(0, "17-tiles")


def play(make_bot, rules, games=1):
    lineup = [agents.from_openspiel(make_bot), *["random"] * (rules.players > 1)]
    return agents.match(lineup, rules, games, backend="numba")


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        si.Rules(1, "advanced", SHORT),
        si.Rules(2, components=SHORT, reveal=[0]),
        si.Rules(3, "advanced", SHORT),
    ],
    ids=lambda rules: rules.summary()[:24],
)
def test_a_bot_gets_its_true_information_state_in_a_world_that_is_not_the_true_one(rules):
    asked = {}

    class Spy(pyspiel.Bot):
        def __init__(self, game, seat, seed):
            super().__init__()
            self.rng, self.states = random.Random(seed), asked.setdefault(seat, [])

        def step(self, state):
            self.states.append(state)
            return self.rng.choice(state.legal_actions())

    play(Spy, rules)
    assert set(asked) == set(range(rules.players))
    true_deal = si.Game(rules, seed=0).deal()
    for seat, states in asked.items():
        assert {state.current_player() for state in states} == {seat}
        texts = [state.information_state_string(seat) for state in states]
        assert all(texts[-1].startswith(text) for text in texts)
        first = true_deal["tiles"][2 * seat : 2 * seat + 2]
        assert f"\n  hand {' '.join(first)}\n" in texts[-1]
        if not rules.solo:
            rival = (seat + 1) % rules.players
            hands = {
                tuple(openspiel.to_game(s).deal()["tiles"][2 * rival :][:2]) for s in states[:6]
            }
            assert len(hands) > 2


@pytest.mark.slow
def test_openspiels_ismcts_plays_in_the_arena_and_repeats():
    def make(game, seat, seed):
        rng = np.random.RandomState(seed)
        bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2, 3, random_state=rng)
        bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.random))
        return bot

    once, again = (play(make, short(rounds=1)) for _ in range(2))
    assert once.names == ("make", "random")
    assert once.scores.tolist() == again.scores.tolist()


def test_sampling_algorithms_and_the_rl_environment_run():
    game = openspiel.load_game(si.Rules(components=SHORT))
    outcome_sampling_mccfr.OutcomeSamplingSolver(game).iteration()
    env = rl_environment.Environment(game)
    step = env.reset()
    while not step.last():
        step = env.step(step.observations["legal_actions"][step.current_player()][-1:])
        assert (
            0
            <= min(step.observations["info_state"][0])
            < max(step.observations["info_state"][0])
            <= 1
        )
    assert sum(step.rewards) == 0


@pytest.mark.slow
def test_a_bot_plays_every_variant_in_the_arena_from_states_of_openspiels_tree():
    class Bot(pyspiel.Bot):
        def __init__(self, game, seat, seed):
            super().__init__()
            self.rng = random.Random(seed)

        def step(self, state):
            return self.rng.choice(state.legal_actions())

    short_ones = [rules for rules in variants() if rules.numbers.rounds * rules.players <= 4]
    for rules in [TWO_ISLANDS, short(hand=2, cards=2, rounds=1), *short_ones]:
        assert play(Bot, rules).games == rules.players


@pytest.fixture(scope="module")
def two_islands():
    return openspiel.load_game(TWO_ISLANDS)


def endings(node):
    return sum(map(endings, node.children.values())) or 1


@pytest.mark.slow
def test_openspiel_finds_the_known_size_and_nash_conv_of_two_islands(two_islands):
    uniform = UniformRandomPolicy(two_islands)
    assert exploitability.nash_conv(two_islands, uniform) == pytest.approx(1.6288, abs=5e-5)
    assert endings(two_islands.root) == 12_480


def test_an_agent_is_a_policy_with_its_own_chances(two_islands):
    state, greedy = two_islands.new_initial_state(), agents.load("greedy", TWO_ISLANDS)
    policy, uniform = (openspiel.to_policy(two_islands, name) for name in ("greedy", "random"))
    while not state.is_terminal():
        if not state.is_chance_node():
            game = openspiel.to_game(state)
            chances = greedy.probabilities(game.observe()[None], game.mask()[None])[0]
            assert policy(state) == pytest.approx({a: chances[a] for a in state.legal_actions()})
            assert uniform(state) == pytest.approx(UniformRandomPolicy(two_islands)(state))
        state.apply_action(state.legal_actions()[0])
    with pytest.raises(si.InvalidInput, match="agent 'Player' cannot be a policy"):
        openspiel.to_policy(two_islands, agents.Player)


def test_a_history_with_a_gap_or_from_another_game_is_refused():
    game, knowledge = si.Game(), InformationSet(openspiel.load_game())
    first, other = game.legal_moves()[:2]
    before = game.observe()
    game.play(first)
    with pytest.raises(si.InvalidInput, match="must be asked at every move"):
        knowledge.sample(game.observe(), [(0, first)])
    knowledge.sample(before, [])
    with pytest.raises(si.InvalidInput, match="do not come from one game"):
        knowledge.sample(game.observe(), [(0, other)])


def test_a_ready_bot_is_refused():
    with pytest.raises(si.InvalidInput, match=r"a function of \(game, seat, seed\)"):
        agents.from_openspiel(pyspiel.make_uniform_random_bot(0, 0))
