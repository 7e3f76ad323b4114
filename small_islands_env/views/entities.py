"""The view "entities": padded tables of everything in the game, in the game's own units."""

from copy import copy
from typing import Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env.model.layouts import layout
from small_islands_env.observation import Observation
from small_islands_env.rules import Rules
from small_islands_env.typing import Array
from small_islands_env.views.entity_tables import TABLES, Rows
from small_islands_env.views.view import Encoded, View


class Entities(View):
    """docs/entities.md describes every table and column. Actions are the game's own numbers."""

    name = "entities"
    version = 1
    observation_space: spaces.Dict
    columns: dict[str, tuple[str, ...]]

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        blank = Observation(rules, np.zeros(layout(rules).observation_size, np.uint8))
        self.columns, self.observation_space = {}, spaces.Dict()
        for key, describe in TABLES.items():
            present, parts = describe(blank)
            each = [(name, part.low, part.high) for part in parts for name in part.names.split()]
            self.columns[key], *bounds = zip(("present", 0, 1), *each, strict=True)
            low, high = np.array(bounds, np.float32)[:, None].repeat(present.shape[1], axis=1)
            self.observation_space[key] = spaces.Box(low, high)

    def only(self, *tables: str) -> Self:
        """The same view with only these tables, which saves the time of the others."""
        checks.count(tables, "tables", 1, len(self.columns))
        keys, view = sorted({checks.one_of(t, "tables", self.columns) for t in tables}), copy(self)
        view.columns = {key: self.columns[key] for key in keys}
        view.observation_space = spaces.Dict({key: self.observation_space[key] for key in keys})
        return view

    def encode(self, observations: ArrayLike, masks: ArrayLike) -> Encoded:
        seen, allowed = self.read(observations, masks)
        return Encoded({key: _padded(TABLES[key](seen)) for key in self.columns}, allowed)


def _padded(rows: Rows) -> Array:
    """[B, rows, columns] A row that is not present is all 0."""
    present, parts = rows
    columns = [np.ones(len(parts[0].values)), *(part.values.T for part in parts)]
    values = np.vstack(columns, dtype=np.float32, casting="unsafe")
    table = np.zeros((*present.shape, len(values)), np.float32)
    table[present] = values.T
    return table
