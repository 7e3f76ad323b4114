import numpy as np
import pytest

import small_islands_env as si
from support import standard_content


@pytest.fixture(scope="session")
def treasure():
    """Makes advanced rules in which nearly every house wins a discovery token."""

    def rules(players, tokens=(1, 2, 2, 3, 5, 5, 5, 8, 9, 12, 16, 20)):
        content = standard_content()
        content["discovery_tokens"] = list(tokens)
        content["missions"] = {name: {"at_least": {"temple": 1}} for name in content["missions"]}
        content["rewards"] = {name: {"discovery": True} for name in content["rewards"]}
        for tile in list(content["tiles"].values())[::2]:
            for region in tile:
                region["symbols"] = [*region.get("symbols", [])[:3], "temple"]
        return si.Rules(players, "advanced", content, house_spots=False)

    return rules


@pytest.fixture(scope="session")
def wander():
    """Steps a batch at random, but never passes up a house, so that every secret comes up."""

    def step(batch, rng):
        masks = batch.mask()
        masks[batch.phase == si.PHASES.index("house"), si.layout(batch.rules).actions["pass"]] = (
            False
        )
        batch.step(si.random_actions(masks, rng, backend="numba"))

    return step


@pytest.fixture
def rng():
    return np.random.default_rng(0)
