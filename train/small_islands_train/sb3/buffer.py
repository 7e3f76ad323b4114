"""A rollout buffer for thousands of actions."""

import numpy as np
from gymnasium.spaces import flatdim
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer


class BoolMaskBuffer(MaskableRolloutBuffer):
    """Keeps masks as booleans. The stock buffer's float32 takes four times the memory."""

    def reset(self) -> None:
        self.mask_dims = flatdim(self.action_space)
        self.action_masks = np.ones((self.buffer_size, self.n_envs, self.mask_dims), np.bool_)
        RolloutBuffer.reset(self)  # the parent's would make its own masks first
