"""Stable-Baselines3's stock MLP on the menu: MaskablePPO, or plain PPO with --no-masks."""

import argparse
import time

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

import small_islands_agents as agents
import small_islands_env as si
from small_islands_train.sb3 import SmallIslandsVecEnv

RULES = si.Rules(players=2)
ARENA_SEED = 1_000_001  # other deals than those of training
MINUTES = {MaskablePPO: 6, PPO: 3}


def train(algorithm, minutes, seed):
    envs = SmallIslandsVecEnv(
        512,
        RULES,
        view="menu",
        opponent="greedy",
        reward="margin",
        reward_scale=0.1,
        backend="numba",
    )
    envs.reset()  # the first use compiles, which is left out of the budget
    end = time.process_time() + 60 * minutes

    def share_left():
        return max(end - time.process_time(), 0) / (60 * minutes)

    model = algorithm(
        "MlpPolicy",
        envs,
        n_steps=16,
        batch_size=1024,
        n_epochs=5,
        learning_rate=lambda _: 4e-3 * share_left(),
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.04,  # with much less, it never learns to save a house or a token for later
        seed=seed,
        device="cpu",
        verbose=1,
    )
    return model.learn(10**12, callback=lambda *_: share_left() > 0, log_interval=10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, help="of CPU time for training")
    parser.add_argument("--games", type=int, default=2_000, help="against greedy, at the end")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-masks", action="store_true", help="every slot is a legal move")
    options = parser.parse_args()
    torch.set_num_threads(1)
    algorithm = PPO if options.no_masks else MaskablePPO
    model = train(algorithm, options.minutes or MINUTES[algorithm], options.seed)
    print(f"Trained for {model.num_timesteps:,} steps")

    def policy(observations, masks):
        given = {} if options.no_masks else {"action_masks": masks}
        return model.predict(observations, deterministic=True, **given)[0]

    agent = agents.from_policy(policy, "menu", RULES)
    result = agents.match([agent, "greedy"], RULES, options.games, ARENA_SEED, backend="numba")
    wins = result.standings[0].win_share
    print(f"Wins {wins.mean:.1%} ({wins.low:.1%} to {wins.high:.1%}) of {result.games:,} games")


if __name__ == "__main__":
    main()
