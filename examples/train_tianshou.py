"""Masked DQN in Tianshou, on one seat of the Gymnasium environment."""

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

ENVS, EPOCHS, STEPS_PER_EPOCH = 8, 2, 1_000


class WithMask(gymnasium.ObservationWrapper):
    """Tianshou reads the mask only from the observation, under the keys "obs" and "mask"."""

    def __init__(self, env):
        super().__init__(env)
        self.high = env.observation_space.high.astype(np.float32)
        self.observation_space = spaces.Dict(
            obs=spaces.Box(0, 1, self.high.shape), mask=spaces.MultiBinary([env.action_space.n])
        )

    def observation(self, observation):
        return {"obs": observation / self.high, "mask": self.env.action_masks()}


def make_env():
    options = {"opponent": "random", "reward": "score", "on_illegal": "raise"}
    return WithMask(gymnasium.make("small_islands_env:SmallIslands-v0", **options))


def main():
    torch.manual_seed(0)
    env = make_env()
    network = Net(state_shape=env.high.shape, action_shape=env.action_space.n, hidden_sizes=[64])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=50)
    training, testing = (DummyVectorEnv([make_env] * ENVS) for _ in range(2))
    buffer = VectorReplayBuffer(EPOCHS * STEPS_PER_EPOCH, ENVS)
    result = dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(dqn, training, buffer, exploration_noise=True),
            test_collector=Collector(dqn, testing),
            max_epochs=EPOCHS,
            epoch_num_steps=STEPS_PER_EPOCH,
            collection_step_num_env_steps=200,
            update_step_num_gradient_steps_per_sample=0.05,
            test_step_num_episodes=ENVS,
            show_progress=False,
        )
    )
    print(f"Tianshou: {result.train_step} steps, no illegal action")


if __name__ == "__main__":
    main()
