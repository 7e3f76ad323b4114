import gymnasium
import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from short_games import short
from small_islands_env import views
from support import step_randomly

RULES = si.Rules()
BATCH = step_randomly(si.Batch(RULES, 4), 12)


def first(observations, masks):
    return masks.argmax(axis=1)


@pytest.mark.slow
def test_a_policy_plays_in_its_views_terms_also_as_an_opponent():
    menu = views.make("menu", RULES)
    encoded, given = menu.encode(BATCH.observe(), BATCH.mask()), []

    def last(observations, masks):
        given.append((observations, masks))
        return np.full(len(masks), masks.shape[1] - 1)  # a masked slot repeats a legal move

    agent = agents.from_policy(last, "menu", RULES)
    assert (agent.act(BATCH.observe(), BATCH.mask()) == encoded.actions[:, -1]).all()
    assert (given[0][0] == encoded.observations).all()
    assert (given[0][1] == encoded.masks).all()
    gymnasium.make("SmallIslands-v0", opponent=agent, seat=1).reset(seed=0)
    assert len(given) > 3


def test_a_recurrent_policy_keeps_a_state_for_each_seat_of_each_game():
    def counting(observations, masks, memory):
        seen = si.Observation(RULES, observations)
        assert (memory[:, 0] == (seen.played_at[:, 0] > 0).sum(axis=1)).all()
        places = np.isin(seen.phase, [si.PHASES.index("setup"), si.PHASES.index("place")])
        return first(observations, masks), memory + places[:, None]

    agent = agents.from_policy(counting, "bytes", RULES, memory=np.zeros(1))
    assert agents.match([agent, agent], games=4).games == 4


@pytest.mark.parametrize(
    ("policy", "memory", "cause"),
    [
        (lambda o, m: (first(o, m), None), None, "not a pair; of SB3's predict"),
        (lambda o, m: first(o, m) + 10**6, None, "out of range"),
        (lambda o, m: m.argmin(axis=1), None, "is masked"),
        (lambda o, m, state: first(o, m), 0.0, r"must return \(actions, memory\)"),
        (lambda o, m, state: (first(o, m), state[:, 0]), [0.0], r"got float64 of shape \[1, 1\]"),
        (lambda o, m, state: (first(o, m), state / 2), [0], "got int64 .* returned float64"),
    ],
)
def test_a_wrong_answer_names_its_cause(policy, memory, cause):
    agent = agents.from_policy(policy, "bytes", RULES, memory=memory, name="mine")
    with pytest.raises(agents.AgentFailed, match=f"'mine' failed: .*{cause}"):
        agents.match([agent, "random"], games=2)


@pytest.mark.slow
def test_recurrent_ppo_trains_on_the_menu_and_enters_the_arena():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    from small_islands_train.sb3 import SmallIslandsVecEnv

    env = SmallIslandsVecEnv(2, view="menu")
    sizes = {"lstm_hidden_size": 8, "net_arch": [8]}
    model = sb3_contrib.RecurrentPPO(
        "MlpLstmPolicy", env, n_steps=8, batch_size=16, n_epochs=1, policy_kwargs=sizes, seed=0
    ).learn(16)
    states = []

    def policy(observations, masks, memory):  # [B, h and c, layers, width]
        states.append(memory.copy())
        actions, state = model.predict(observations, tuple(memory.transpose(1, 2, 0, 3)))
        return actions, np.stack(state).transpose(2, 0, 1, 3)

    agent = agents.from_policy(policy, "menu", RULES, memory=np.zeros((2, 1, 8), np.float32))
    assert agents.match([agent, "random"], short(), games=2).games == 2
    assert not states[0].any()
    assert states[-1].all()
