"""MaskablePPO in self-play, one rollout at a time."""

from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.network import MARGIN_UNIT
from small_islands_train.checkpoints import Checkpointed, Trainable
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.runs.run import Run
from small_islands_train.sb3.buffer import BoolMaskBuffer
from small_islands_train.sb3.callbacks import FitWinValue, SnapshotPool
from small_islands_train.sb3.policy import MovePolicy
from small_islands_train.sb3.recipe import SB3Recipe
from small_islands_train.sb3.vec_env import SmallIslandsVecEnv


def learn(recipe: SB3Recipe, run: Run) -> None:
    """A resumed run keeps its weights, optimizer and pool, and begins with new games."""
    (rules,) = recipe.setups
    size, every = recipe.snapshots, recipe.snapshot_every
    pool = SnapshotPool(rules, size=size, every=every, current_share=recipe.current_share)
    margin: dict[str, Any] = {"reward": "margin", "reward_scale": 1 / MARGIN_UNIT}
    env = SmallIslandsVecEnv(recipe.envs, rules, opponent=pool, backend=recipe.backend, **margin)

    def scheduled(first: float, final: float) -> float:
        return first + (final - first) * run.progress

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
        seed=derive_seed(recipe.seed, run.iteration),
        device=recipe.device,
    )
    env.seed(TRAINING_SEEDS + (run.iteration << 32) + recipe.seed)
    model.set_logger(Logger(None, []))  # the run writes its records to TensorBoard
    policy, callbacks = model.policy, [pool, FitWinValue()]
    assert isinstance(policy, MovePolicy)
    moments = [policy.optimizer.state[weight] for weight in policy.network.parameters()]
    learner = Checkpointed(Trainable(policy.network, moments), pool._snapshots)  # type: ignore[arg-type]
    if run.restored:
        learner.restore(run.restored)
        pool._rollouts = run.iteration
    run.begin(learner)

    rollout = recipe.envs * recipe.rollout_steps
    while run.running:
        model.ent_coef = scheduled(recipe.entropy, recipe.final_entropy)
        # A log interval of 1 would clear the callbacks' records before they are read.
        model.learn(rollout, callbacks, log_interval=2, reset_num_timesteps=False)
        run.advance(rollout, _curves(model))


def _curves(model: MaskablePPO) -> dict[str, float]:
    curves = {name: float(value) for name, value in model.logger.name_to_value.items()}
    model.logger.dump()
    if episodes := model.ep_info_buffer:
        curves["play/margin_against_pool"] = float(np.mean([game["r"] for game in episodes]))
        curves["play/moves"] = float(np.mean([game["l"] for game in episodes]))
    return curves
