"""Train OpenSpiel's NFSP in self-play. Needs the extra `openspiel`, torch and dm-tree."""

import argparse
import time

from open_spiel.python import rl_environment
from open_spiel.python.pytorch import nfsp

import small_islands_env.openspiel  # noqa: F401 (registers the game)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds = parser.parse_args().seconds

    env = rl_environment.Environment("small_islands", players=2, enable_legality_check=True)
    env.seed(0)
    learners = [
        nfsp.NFSP(
            seat,
            env.observation_spec()["info_state"][0],
            env.action_spec()["num_actions"],
            hidden_layers_sizes=[64],
            reservoir_buffer_capacity=5_000,
            anticipatory_param=0.3,
            min_buffer_size_to_learn=200,
            replay_buffer_capacity=5_000,
            seed=seat,
        )
        for seat in range(env.num_players)
    ]
    games, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        step = env.reset()
        while not step.last():
            step = env.step([learners[step.current_player()].step(step).action])
        for learner in learners:  # each must see the final reward
            learner.step(step)
        games += 1
    print(f"{games} games. Supervised and Q losses by seat: {[each.loss for each in learners]}")


if __name__ == "__main__":
    main()
