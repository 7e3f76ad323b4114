"""The sizes of observations and actions."""

from dataclasses import dataclass

import numpy as np

from small_islands_env._plumbing import checks
from small_islands_env.engine.actions import KINDS
from small_islands_env.engine.fields import LAYOUT_VERSION
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.observation import observation_high
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes


@dataclass(frozen=True, eq=False)
class Layout:
    """The same for every player count and mode; it depends on the components alone."""

    version: int
    observation_size: int
    action_size: int
    observation_high: Bytes  # [O] every byte is from 0 to this
    actions: dict[str, slice]  # the numbers of each kind of move: "place", "ship", …
    tiles: tuple[str, ...]  # names by the numbers in an observation; 0 is none
    cards: tuple[str, ...]


def layout(rules: Rules) -> Layout:
    lookup = lookup_for(checks.instance(rules, "rules", Rules).component_set)
    high = np.array(observation_high(lookup))
    spans = dict(zip(KINDS, lookup.actions.spans, strict=True))
    names = lookup.tiles.names, lookup.cards.names
    return Layout(LAYOUT_VERSION, len(high), lookup.actions.size, high, spans, *names)
