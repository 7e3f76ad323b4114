"""Every environment takes `reveal` and `face_up`, and shows the cards to the right seats alone."""

import gymnasium
import pytest

import small_islands_env as si

ID = "small_islands_env:SmallIslands-v0"
seat_1_sees = pytest.mark.parametrize("option", [{"reveal": [1]}, {"face_up": [0]}])


def sees_its_rival(observations):
    return si.Observation(si.Rules(), observations).revealed[:, 1, 0, 0] > 0


@seat_1_sees
def test_in_pettingzoo(option):
    aec, parallel = si.env(**option), si.parallel_env(**option)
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
@seat_1_sees
def test_in_gymnasium(seat, option):
    env, envs = (
        gymnasium.make(ID, seat=seat, **option),
        gymnasium.make_vec(ID, 2, seat=seat, **option),
    )
    env.reset(seed=0)
    envs.reset(seed=0)
    while env.game.phase != "turn":
        one, *_ = env.step(env.action_masks().argmax())
        several, *_ = envs.step(envs.action_masks().argmax(axis=1))
    assert [*sees_its_rival(one), *sees_its_rival(several)] == [seat == 1] * 3
