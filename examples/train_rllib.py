"""RLlib's PPO with its default model, on the menu. Every slot is legal, so it needs no masks."""

import argparse
import time

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

import small_islands_agents as agents
import small_islands_env as si

RULES = si.Rules(players=2)
ARENA_SEED = 1_000_001  # other deals than those of training
MINUTES, LEARNING_RATE = 5, 4e-3


def train(minutes, seed):
    options = {"view": "menu", "opponent": "greedy", "reward": "margin", "backend": "numba"}
    config = (
        PPOConfig()
        .environment("SmallIslands-v0", env_config={"rules": RULES, **options})
        .env_runners(
            num_env_runners=0,
            num_envs_per_env_runner=512,
            gym_env_vectorize_mode="vector_entry_point",  # all games on one batch
        )
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64], vf_share_layers=False))
        .training(
            train_batch_size_per_learner=8192,
            minibatch_size=1024,
            num_epochs=5,
            lr=LEARNING_RATE,
            gamma=1.0,
            lambda_=0.8,
            entropy_coeff=0.04,
            use_kl_loss=False,
            vf_clip_param=1e4,  # rewards are in points
        )
        .debugging(seed=seed)
    )
    ppo = config.build_algo()
    end = time.process_time() + 60 * minutes

    def lower_learning_rate(learner):  # RLlib's own schedules go by steps
        left = max(end - time.process_time(), 0) / (60 * minutes)
        learner.get_optimizer().param_groups[0]["lr"] = LEARNING_RATE * left

    while time.process_time() < end:
        ppo.learner_group.foreach_learner(lower_learning_rate)
        result = ppo.train()
        steps = result["num_env_steps_sampled_lifetime"]
        if margin := result["env_runners"].get("episode_return_mean"):
            print(f"{steps:,.0f} steps: margin {margin:.1f}", flush=True)
    print(f"Trained for {steps:,.0f} steps")
    return ppo.get_module()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=MINUTES, help="of CPU time for training")
    parser.add_argument("--games", type=int, default=2_000, help="against greedy, at the end")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    with agents.private_cluster():  # on loopback, and in contact with no other host
        ray.init("local", num_cpus=1, include_dashboard=False)
        try:
            module = train(options.minutes, options.seed)
        finally:
            ray.shutdown()

    def policy(observations, masks):
        output = module.forward_inference({Columns.OBS: torch.as_tensor(observations)})
        return output[Columns.ACTION_DIST_INPUTS].argmax(dim=1).numpy()

    agent = agents.from_policy(policy, "menu", RULES)
    result = agents.match([agent, "greedy"], RULES, options.games, ARENA_SEED, backend="numba")
    wins = result.standings[0].win_share
    print(f"Wins {wins.mean:.1%} ({wins.low:.1%} to {wins.high:.1%}) of {result.games:,} games")


if __name__ == "__main__":
    main()
