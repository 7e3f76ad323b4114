"""When an environment's chance starts afresh, and from which seed."""

import os
from typing import Any

from gymnasium import Env
from gymnasium.utils import seeding
from gymnasium.vector import VectorEnv

from small_islands_env._plumbing import checks

_ASSIGNED = -1  # Gymnasium's `np_random_seed` once `np_random` was set by hand


class Seeding:
    """Copies of a seeded environment go on alike. Copies of one never seeded each deal their own.

    Vectorizing wrappers copy, pickle or fork one environment, and expect different games.
    """

    def __init__(self) -> None:
        self._seeded = False
        self._process: int | None = os.getpid()
        self._followed: object = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None}

    def restart(self, seed: int | None) -> int | None:
        """The seed to deal from at a reset with `seed`, or None to go on with the last one."""
        if seed is not None:
            self._seeded = True
        elif not self._seeded and self._process != os.getpid():
            seed = checks.seed(None)
        self._process = os.getpid()
        return seed

    def follow(
        self, env: Env[Any, Any] | VectorEnv[Any, Any, Any], seed: int | None, *, auto: bool = False
    ) -> int | None:
        """The same in Gymnasium, where `seed` seeds `env.np_random` and the deals follow that.

        An assigned generator has no seed, so each reset but an automatic one draws one from it.
        """
        if seed is not None and not (isinstance(seed, int) and 2**64 <= seed < 2**128):
            seed = checks.seed(seed)  # the larger ones are those that Gymnasium itself draws
        assigned = seed is None and env.np_random_seed == _ASSIGNED
        self._seeded |= assigned
        if (seed := self.restart(seed)) is not None:
            env._np_random, env._np_random_seed = seeding.np_random(seed)
        if env.np_random is self._followed and (auto or not assigned):
            return None
        self._followed, own = env.np_random, env.np_random_seed
        fits = own is not None and 0 <= own < 2**64
        return own if fits else int(env.np_random.integers(2**63))
