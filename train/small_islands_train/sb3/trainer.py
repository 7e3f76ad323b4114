"""The algorithm "sb3": MaskablePPO in self-play, one rollout at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.network.model import MARGIN_UNIT, seeded
from small_islands_env import InvalidInput
from small_islands_train.runs.recipe import Number, Recipe, Whole
from small_islands_train.runs.run import Run
from small_islands_train.sb3.callbacks import FitWinValue, SnapshotPool
from small_islands_train.sb3.policy import BoolMaskBuffer, MovePolicy
from small_islands_train.sb3.vec_env import SmallIslandsVecEnv

MAX_ROLLOUT = 250_000  # steps; each takes about 6 kB


class SB3Recipe(Recipe):
    snapshots: Whole = Field(8, ge=1, le=100)  # past versions in the pool
    snapshot_every: Whole = Field(3, ge=1, le=10**6)  # rollouts
    current_share: Number = Field(0.5, ge=0, le=1)  # of the rollouts; the rest meet a past version

    envs: Whole = Field(256, ge=1, le=20_000)
    rollout_steps: Whole = Field(24, ge=2, le=10_000)  # in each env
    minibatch: Whole = Field(512, ge=2, le=10**6)
    epochs: Whole = Field(1, ge=1, le=100)
    learning_rate: Number = Field(8e-3, ge=0, le=1)  # this and `entropy` fall linearly
    final_learning_rate: Number = Field(0.0, ge=0, le=1)
    entropy: Number = Field(0.02, ge=0, le=10)
    final_entropy: Number = Field(0.005, ge=0, le=10)
    clip: Number = Field(0.2, ge=0, le=10)
    gae_lambda: Number = Field(0.75, ge=0, le=1)  # there is no discount
    value_weight: Number = Field(0.5, ge=0, le=100)

    @model_validator(mode="after")
    def _suits_sb3(self) -> Self:
        if len(self.setups) > 1:
            raise InvalidInput("players, mode and reveal: the algorithm 'sb3' takes one of each")
        rollout = self.envs * self.rollout_steps
        if rollout > MAX_ROLLOUT:
            raise InvalidInput(
                f"envs × rollout_steps: must be at most {MAX_ROLLOUT:,}, not {rollout:,}"
            )
        if rollout % self.minibatch == 1:  # its advantage could not be normalized
            raise InvalidInput(f"minibatch: would leave one of a rollout's {rollout:,} steps alone")
        return self

    @property
    def ignored(self) -> dict[str, str]:
        unused = ("snapshots", "snapshot_every") if self.current_share == 1 else ()
        return super().ignored | dict.fromkeys(unused, "current_share is 1")


def learn(recipe: SB3Recipe, run: Run) -> None:
    """A resumed run keeps its weights, optimizer and pool, and begins with new games."""
    (rules,) = recipe.setups
    size, every = recipe.snapshots, recipe.snapshot_every
    pool = SnapshotPool(rules, size=size, every=every, current_share=recipe.current_share)
    margin: dict[str, Any] = {"reward": "margin", "reward_scale": 1 / MARGIN_UNIT}
    env = SmallIslandsVecEnv(recipe.envs, rules, opponent=pool, backend=recipe.backend, **margin)

    def scheduled(first: float, final: float) -> float:
        return first + (final - first) * run.progress

    with _global_generators(recipe.seed):
        model = MaskablePPO(
            MovePolicy,
            env,
            policy_kwargs={"rules": rules, "shape": recipe.shape},
            rollout_buffer_class=BoolMaskBuffer,
            n_steps=recipe.rollout_steps,
            batch_size=recipe.minibatch,
            n_epochs=recipe.epochs,
            learning_rate=lambda _: scheduled(recipe.learning_rate, recipe.final_learning_rate),
            gamma=1.0,
            gae_lambda=recipe.gae_lambda,
            clip_range=recipe.clip,
            vf_coef=recipe.value_weight,
            max_grad_norm=1.0,
            device=recipe.device,
        )
    env.seed(run.seed)
    model.set_logger(Logger(None, []))  # the run writes its records to TensorBoard
    policy, callbacks = model.policy, [pool, FitWinValue()]
    assert isinstance(policy, MovePolicy)
    run.begin(policy.network, moments=policy.optimizer, past=pool._snapshots)
    pool._rollouts = run.iteration

    rollout = recipe.envs * recipe.rollout_steps
    while run.running:
        model.ent_coef = scheduled(recipe.entropy, recipe.final_entropy)
        with _global_generators(run.seed):
            # A log interval of 1 would clear the callbacks' records before they are read.
            model.learn(rollout, callbacks, log_interval=2, reset_num_timesteps=False)
        run.advance(rollout, _figures(model))


@contextmanager
def _global_generators(seed: int) -> Iterator[None]:
    """SB3 draws from torch's and NumPy's, so runs in several threads take turns with them."""
    with seeded(derive_seed(seed) % 2**32):
        before = np.random.get_state()  # noqa: NPY002
        np.random.seed(derive_seed(seed) % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(before)  # noqa: NPY002


def _figures(model: MaskablePPO) -> dict[str, float]:
    figures = {name: float(value) for name, value in model.logger.name_to_value.items()}
    model.logger.dump()
    if episodes := model.ep_info_buffer:
        figures["play/margin_against_pool"] = float(np.mean([game["r"] for game in episodes]))
        figures["play/moves"] = float(np.mean([game["l"] for game in episodes]))
    return figures
