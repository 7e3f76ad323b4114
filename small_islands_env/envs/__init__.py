"""The game as PettingZoo and Gymnasium environments. They hold no rule.

Importing this package registers them with both libraries as "SmallIslands-v0".
"""

import gymnasium
import pettingzoo

from small_islands_env.envs.agents import NamedAgent, SeatedAgents
from small_islands_env.envs.multi_agent import SmallIslandsAEC, SmallIslandsParallel
from small_islands_env.envs.single import SmallIslandsEnv
from small_islands_env.envs.vector import SmallIslandsVectorEnv

__all__ = [
    "NamedAgent",
    "SeatedAgents",
    "SmallIslandsAEC",
    "SmallIslandsEnv",
    "SmallIslandsParallel",
    "SmallIslandsVectorEnv",
]

ENV_ID = "SmallIslands-v0"

pettingzoo.register("aec", ENV_ID, f"{__name__}:SmallIslandsAEC")
pettingzoo.register("parallel", ENV_ID, f"{__name__}:SmallIslandsParallel")
gymnasium.register(
    ENV_ID,
    entry_point=f"{__name__}:SmallIslandsEnv",
    vector_entry_point=f"{__name__}:SmallIslandsVectorEnv",
    kwargs={"on_illegal": "random"},  # env checkers and most libraries play unmasked actions
    # Without wrappers, `action_masks()` is in reach. The environment checks the order itself.
    order_enforce=False,
    disable_env_checker=True,
)
