"""Tianshou's DQN with its stock MLP, on the menu."""

import argparse
import time

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import small_islands_agents as agents
import small_islands_env as si

RULES = si.Rules(players=2)
ARENA_SEED = 1_000_001  # other deals than those of training
MINUTES = 8
ENVS = 512


class Games:
    """The native vector environment as a `Collector` calls it, for collecting by steps.

    A `DummyVectorEnv` of single games works too, at a small part of the speed.
    """

    is_async = False

    def __init__(self, seed):
        options = {"view": "menu", "opponent": "greedy", "reward": "margin", "backend": "numba"}
        self.envs = gymnasium.make_vec(
            "SmallIslands-v0", ENVS, rules=RULES, autoreset_mode="SameStep", **options
        )
        self.action_space = self.envs.single_action_space
        self.see(self.envs.reset(seed=seed)[0])

    def __len__(self):
        return ENVS

    def see(self, observations):  # Tianshou reads the mask only from the observation
        self.seen = Batch(obs=observations, mask=self.envs.action_masks())

    def reset(self, env_id=slice(None)):  # finished games have been dealt anew already
        return self.seen[env_id], np.full(ENVS, {})[env_id]

    def step(self, actions, env_id):
        observations, rewards, terminated, truncated, _ = self.envs.step(actions)
        self.see(observations)
        return self.seen, rewards / 10, terminated, truncated, np.full(ENVS, {})


class Budget(LRSchedulerFactory):
    """CPU time, with a learning rate that falls to 0 as it is spent."""

    def __init__(self, minutes):
        self.seconds, self.began = 60 * minutes, time.process_time()

    def left(self):
        return max(1 - (time.process_time() - self.began) / self.seconds, 0)

    def create_scheduler(self, optim):
        return torch.optim.lr_scheduler.LambdaLR(optim, lambda _: self.left())


def train(minutes, seed):
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002  (Tianshou explores with it)
    games = Games(seed)
    network = Net(
        state_shape=games.envs.single_observation_space.shape,
        action_shape=games.action_space.n,
        hidden_sizes=[128, 128],
        dueling_param=({}, {}),
    )
    policy = DiscreteQLearningPolicy(model=network, action_space=games.action_space)
    budget = Budget(minutes)
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3).with_lr_scheduler_factory(budget),
        gamma=1.0,
        n_step_return_horizon=3,
        target_update_freq=64,
    )
    buffer = VectorReplayBuffer(300_000, ENVS)
    collector = Collector(dqn, games, buffer, exploration_noise=True)
    collector.reset()
    while budget.left() or not collector.collect_step:
        policy.set_eps_training(0.1 + 0.5 * budget.left() ** 4)
        with policy_within_training_step(policy):
            margins = 10 * collector.collect(n_step=4 * ENVS).returns
            for _ in range(16):
                dqn.update(buffer, sample_size=512)
        if len(margins) and collector.collect_step % (40 * ENVS) == 0:
            print(f"{collector.collect_step:,} steps: margin {margins.mean():.1f}", flush=True)
    print(f"Trained for {collector.collect_step:,} steps")
    return policy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=MINUTES, help="of CPU time for training")
    parser.add_argument("--games", type=int, default=2_000, help="against greedy, at the end")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    trained = train(options.minutes, options.seed)

    @torch.no_grad()
    def policy(observations, masks):
        return trained(Batch(obs=Batch(obs=observations, mask=masks), info={})).act

    agent = agents.from_policy(policy, "menu", RULES)
    result = agents.match([agent, "greedy"], RULES, options.games, ARENA_SEED, backend="numba")
    wins = result.standings[0].win_share
    print(f"Wins {wins.mean:.1%} ({wins.low:.1%} to {wins.high:.1%}) of {result.games:,} games")


if __name__ == "__main__":
    main()
