"""Masked self-play PPO in TorchRL, on the PettingZoo environment. All seats share one network."""

import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import small_islands_env as si

UPDATES, GAMES_PER_UPDATE = 3, 2
OBSERVATION = ("observation", "observation")


def make_networks(layout):
    high = torch.tensor(layout.observation_high)

    def head(name, size):
        scale = TensorDictModule(lambda seen: seen / high, [OBSERVATION], ["input"])
        network = MLP(layout.observation_size, size, num_cells=[64])
        return TensorDictSequential(scale, TensorDictModule(network, ["input"], [name]))

    actor = ProbabilisticActor(
        head("logits", layout.action_size),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    return actor, head("state_value", 1)


@torch.no_grad()
def play(env, actor, critic):
    """The moves of one game, each with the points that its seat went on to score."""
    game = env.rollout(
        1_000, lambda step: step.set("seats", actor(step["seats"])), trust_policy=True
    )
    seats = critic(game["seats"])  # [steps, seats]
    seats["value_target"] = game["next", "seats", "reward"].flip(0).cumsum(0).flip(0) / 10
    seats["advantage"] = seats["value_target"] - seats["state_value"]
    return seats[seats["mask"]]  # every seat is asked at every step, but only one moves


def main():
    torch.manual_seed(0)
    game = si.env(players=2, reward="score")  # a masked action would raise
    env = PettingZooWrapper(game, use_mask=True, group_map={"seats": game.possible_agents}, seed=0)
    actor, critic = make_networks(si.layout(game.rules))
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer, steps = torch.optim.Adam(ppo.parameters(), 1e-3), 0
    for update in range(UPDATES):
        moves = torch.cat([play(env, actor, critic) for _ in range(GAMES_PER_UPDATE)])
        for _ in range(4):
            losses = ppo(moves)
            loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        steps += len(moves)
        print(f"update {update}: loss {loss.item():.3f}")
    print(f"TorchRL: {steps} steps, no illegal action")


if __name__ == "__main__":
    main()
