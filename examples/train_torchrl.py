"""TorchRL's PPO with its stock MLP, on the menu. Every slot is legal, so it needs no masks."""

import argparse
import time

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch.distributions import Categorical
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, RewardScaling
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import small_islands_agents as agents
import small_islands_env as si

RULES = si.Rules(players=2)
ARENA_SEED = 1_000_001  # other deals than those of training
MINUTES = 3
ENVS, STEPS, EPOCHS, MINIBATCH, LEARNING_RATE = 512, 16, 5, 1024, 4e-3


def train(minutes, seed):
    torch.manual_seed(seed)
    options = {"view": "menu", "opponent": "greedy", "reward": "margin", "backend": "numba"}
    games = gymnasium.make_vec(
        "SmallIslands-v0", ENVS, rules=RULES, autoreset_mode="SameStep", **options
    )
    env = GymWrapper(games, categorical_action_encoding=True)
    env = env.append_transform(RewardScaling(loc=0, scale=0.1))
    env.set_seed(seed)

    (columns,), slots = games.single_observation_space.shape, int(games.single_action_space.n)
    logits = MLP(columns, slots, num_cells=[64, 64])
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=Categorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(columns, 1, num_cells=[64, 64]))
    advantages = GAE(gamma=1.0, lmbda=0.7, value_network=critic, average_gae=True, vectorized=False)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.04)
    optimizer = torch.optim.Adam(ppo.parameters())

    end, steps = time.process_time() + 60 * minutes, 0
    collector = Collector(
        env, actor, frames_per_batch=ENVS * STEPS, auto_register_policy_transforms=False
    )
    for rollout in collector:
        with torch.no_grad():
            samples = advantages(rollout).exclude("next").reshape(-1)
        steps += len(samples)
        if steps % (5 * len(samples)) == 0:
            print(
                f"{steps:,} steps: mean reward {rollout['next', 'reward'].mean():.4f}", flush=True
            )
        if (left := (end - time.process_time()) / (60 * minutes)) <= 0:
            break
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(samples)).split(MINIBATCH):
                losses = ppo(samples[rows])
                optimizer.zero_grad()
                (
                    losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
                ).backward()
                torch.nn.utils.clip_grad_norm_(ppo.parameters(), 0.5)
                optimizer.step()
    print(f"Trained for {steps:,} steps")
    return logits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=MINUTES, help="of CPU time for training")
    parser.add_argument("--games", type=int, default=2_000, help="against greedy, at the end")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    logits = train(options.minutes, options.seed)

    @torch.no_grad()
    def policy(observations, masks):
        return logits(torch.as_tensor(observations)).argmax(dim=1).numpy()

    agent = agents.from_policy(policy, "menu", RULES)
    result = agents.match([agent, "greedy"], RULES, options.games, ARENA_SEED, backend="numba")
    wins = result.standings[0].win_share
    print(f"Wins {wins.mean:.1%} ({wins.low:.1%} to {wins.high:.1%}) of {result.games:,} games")


if __name__ == "__main__":
    main()
