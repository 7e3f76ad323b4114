"""Every environment takes the rules' `reveal`, and shows the cards to those seats alone."""

import gymnasium
import pytest

import small_islands_env as si

ID = "small_islands_env:SmallIslands-v0"


def sees_its_rival(observations):
    return si.Observation(si.Rules(), observations).revealed[:, 1, 0, 0] > 0


def test_in_pettingzoo():
    aec, parallel = si.env(reveal=[1]), si.parallel_env(reveal=[1])
    aec.reset(seed=0)
    parallel.reset(seed=0)
    while aec.game.phase != "turn":
        action = aec.game.mask().argmax()
        observations, *_ = parallel.step({aec.agent_selection: action})
        aec.step(action)
    for agent in aec.agents:
        for seen in (aec.observe(agent), observations[agent]):
            assert sees_its_rival(seen["observation"]) == (agent == "player_1")
            assert seen in aec.observation_space(agent)


@pytest.mark.parametrize("seat", [0, 1])
def test_in_gymnasium(seat):
    env, envs = (
        gymnasium.make(ID, seat=seat, reveal=[1]),
        gymnasium.make_vec(ID, 2, seat=seat, reveal=[1]),
    )
    env.reset(seed=0)
    envs.reset(seed=0)
    while env.game.phase != "turn":
        one, *_ = env.step(env.action_masks().argmax())
        several, *_ = envs.step(envs.action_masks().argmax(axis=1))
    assert [*sees_its_rival(one), *sees_its_rival(several)] == [seat == 1] * 3
