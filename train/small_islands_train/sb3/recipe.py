"""The keys of a MaskablePPO recipe."""

from dataclasses import dataclass

from small_islands_env import InvalidInput
from small_islands_train.runs.recipe import Recipe, between

MAX_ROLLOUT = 250_000  # steps; each takes about 6 kB


@dataclass(frozen=True)
class SB3Recipe(Recipe):
    algorithm: str = "sb3"

    snapshots: int = between(8, 1, 100)  # past versions in the pool
    snapshot_every: int = between(3, 1, 10**6)  # rollouts
    current_share: float = between(0.5, 0, 1)  # of the rollouts; the rest meet a past version

    envs: int = between(256, 1, 20_000)
    rollout_steps: int = between(24, 2, 10_000)  # in each env
    minibatch: int = between(512, 2, 10**6)
    epochs: int = between(1, 1, 100)
    learning_rate: float = between(8e-3, 0, 1)  # this and `entropy` fall linearly
    final_learning_rate: float = between(0.0, 0, 1)
    entropy: float = between(0.02, 0, 10)
    final_entropy: float = between(0.005, 0, 10)
    clip: float = between(0.2, 0, 10)
    gae_lambda: float = between(0.75, 0, 1)  # there is no discount
    value_weight: float = between(0.5, 0, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.setups) > 1:
            raise InvalidInput("players, mode and reveal: the algorithm 'sb3' takes one of each")
        rollout = self.envs * self.rollout_steps
        if rollout > MAX_ROLLOUT:
            raise InvalidInput(
                f"envs × rollout_steps: must be at most {MAX_ROLLOUT:,}, not {rollout:,}"
            )
        if rollout % self.minibatch == 1:  # its advantage could not be normalized
            raise InvalidInput(f"minibatch: would leave one of a rollout's {rollout:,} steps alone")
