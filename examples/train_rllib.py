"""Masked self-play PPO in RLlib, on the PettingZoo environment. All seats share one network."""

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import nn

import small_islands_env as si
from small_islands_agents.toolkit import private_cluster

ITERATIONS, STEPS_PER_ITERATION = 2, 500


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        high = torch.tensor(self.observation_space["observation"].high)
        self.register_buffer("high", high.float())
        self.body = nn.Sequential(nn.Linear(len(high), 64), nn.ReLU())
        self.logits, self.value = nn.Linear(64, self.action_space.n), nn.Linear(64, 1)

    def _forward(self, batch, **kwargs):
        masked = batch[Columns.OBS]["action_mask"] == 0
        logits = self.logits(self._embed(batch)).masked_fill(masked, -1e9)  # -inf would give NaN
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch, embeddings=None):
        return self.value(self._embed(batch)).squeeze(-1)

    def _embed(self, batch):
        return self.body(batch[Columns.OBS]["observation"] / self.high)


def main():
    # A masked action would raise.
    register_env("small_islands", lambda options: PettingZooEnv(si.env(**options)))
    config = (
        PPOConfig()
        .environment("small_islands", env_config={"players": 2, "reward": "margin"})
        .environment(disable_env_checking=True)  # the check would play a masked action
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=STEPS_PER_ITERATION, num_epochs=2, gamma=1.0)
        .debugging(seed=0)
    )
    with private_cluster():  # on loopback, with no usage statistics
        ray.init("local", num_cpus=1, include_dashboard=False)
        try:
            ppo = config.build_algo()
            for _ in range(ITERATIONS):
                result = ppo.train()
                print(f"loss {result['learners']['shared']['total_loss']:.3f}")
        finally:
            ray.shutdown()
    print(f"RLlib: {result['num_env_steps_sampled_lifetime']:.0f} steps, no illegal action")


if __name__ == "__main__":
    main()
