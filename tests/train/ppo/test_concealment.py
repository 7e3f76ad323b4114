from copy import deepcopy

import numpy as np
import pytest

import small_islands_env as si
from small_islands_agents.beliefs import load_beliefs
from small_islands_agents.beliefs.model import load_belief_network
from small_islands_agents.network import load_network
from small_islands_agents.network.model import MARGIN, WIN
from small_islands_train.beliefs.fitting import new_network
from small_islands_train.ppo import PPORecipe, estimate
from small_islands_train.ppo.concealment import Observer
from small_islands_train.runs.team import Group

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("segment", [400, 16])
def test_each_seat_is_charged_the_bits_that_its_rival_learns(segment, one_game):
    rules, network = si.Rules(), load_network("champion")
    observer = Observer(load_belief_network("champion", rules), 5.0, Group(), {})
    segments, game, moves = one_game(network=network, observer=observer, conceal=5, segment=segment)
    beliefs, paid, kinds = load_beliefs("champion", rules), {}, si.model.action_kinds(rules)

    def log_loss(seat):
        card = si.Observation(rules, game.observe(seat)).played[0, 0]
        return -np.log2(beliefs.predict(game.observe(1 - seat))[0, 0, card])

    for action in moves:
        seat, seen = game.seat[0], game.observe().tobytes()
        explores = si.PHASES[game.phase[0]] in ("place", "bonus")
        explores |= kinds[action] == si.model.Kind.TAKE
        before = log_loss(seat) if explores else 0
        game.step([action])
        paid[seen] = before - log_loss(seat) if explores else 0
    charged = {
        part.decisions.observations[row].tobytes(): part.decisions.costs[row]
        for part in segments
        for row in np.flatnonzero(part.complete)
    }
    assert sum(map(abs, paid.values())) > 1
    assert [charged[seen] for seen in paid] == pytest.approx(
        [b / 2 for b in paid.values()], abs=1e-3
    )

    last, free, recipe = segments[-1], deepcopy(segments[-1]), PPORecipe(value_lambda=1.0)
    free.decisions.costs[:] = 0
    costs = estimate(free, recipe).targets - estimate(last, recipe).targets
    own = last.decisions.players == last.decisions.players[0]
    assert costs[0, MARGIN] == pytest.approx(last.decisions.costs[own].sum(), abs=1e-4)
    assert not costs[:, WIN].any()


def test_the_observer_learns_to_read_rounds_that_it_has_not_seen(rollout):
    observer, rng, bits = Observer(new_network(0), 1.0, Group(), {}), np.random.default_rng(0), []
    playing = rollout(
        load_network("champion-1"), observer=observer, conceal=1, games=96, segment=24
    )
    for iteration in range(6):
        playing.collect(iteration)
        total, rounds = playing.statistics.totals["secrecy/bits_per_round"]
        bits.append(total / rounds)
        observer.learn(rng)
    assert abs(bits[0]) < 0.2 < 0.4 < bits[-1], bits
