"""The arrays that a rollout hands to the update."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar, cast

import numpy as np
from torch import nn

from small_islands_agents.exact.choices import runs
from small_islands_agents.network import Inputs
from small_islands_env import PHASES, Observation, Rules
from small_islands_env.features import Features
from small_islands_env.typing import Array, Bools, Bytes, Index

Table = TypeVar("Table", bound=Any)


@dataclass
class Positions:
    """N positions in which the learner is to move, with M moves in all, position by position."""

    players: Index  # [N] a number for each seat of each game
    observations: Bytes  # [N, O]
    privileged_cards: Bytes  # [N, 3 rivals, played or kept, deck] clockwise; 0 for none
    margins: Array  # [N] the seat's score less its rivals' mean, in tens of points
    move_counts: Index  # [N]
    actions: Index  # [M]


@dataclass
class Decisions(Positions):
    """What the learner did there, in the order of play. Only a sample of the moves is kept."""

    priors: Array  # [M] the prior's log-probability, less that of being kept
    chosen: Index  # [N] among the position's moves
    log_probs: Array  # [N] of the chosen move, among those moves
    values: Array  # [N, 2] the final reward and margin that the privileged critic expected
    costs: Array  # [N] what `conceal` charged, in tens of points

    def moves_of(self, rows: Index) -> tuple[Index, Index]:
        """The moves of these decisions, and each move's place in `rows`."""
        counts = self.move_counts[rows]
        moves = runs(self.move_counts.cumsum()[rows] - counts, counts)
        return moves, np.repeat(np.arange(len(rows)), counts)

    def select(self, rows: Index) -> "Decisions":
        by_move = dict.fromkeys(("actions", "priors"), self.moves_of(rows)[0])
        return Decisions(**{key: a[by_move.get(key, rows)] for key, a in vars(self).items()})

    def inputs(self, network: nn.Module, rules: Rules) -> Inputs:
        position = np.repeat(np.arange(len(self.players)), self.move_counts)
        seen = self.observations, position, self.actions, self.privileged_cards
        return Inputs.from_moves(network, rules, *seen)


@dataclass
class Segment:
    """An iteration's N decisions with one component set."""

    rules: Rules  # any with these components
    decisions: Decisions
    features: Features | None  # of their moves, unless they would take too much memory
    outcomes: Array  # [N, 2] the final reward and margin, or NaN while the game goes on
    complete: Bools  # [N] the others only lend their values, and are learned from next time


def joined(parts: Sequence[Table]) -> Table:
    """One dataclass of arrays from several."""
    columns = ([getattr(part, key.name) for part in parts] for key in fields(parts[0]))
    return cast(Table, type(parts[0])(*map(np.concatenate, columns))) if parts[1:] else parts[0]


def select(features: Features, positions: Index, moves: Index, position: Index) -> Features:
    """These positions and moves, with their islands. `position` is each move's new one."""
    bags = np.concatenate([positions, len(features.context) + moves])
    starts, is_last = features.bag_starts, bags + 1 == len(features.bag_starts)
    ends = np.where(is_last, len(features.bag_islands), starts.take(bags + 1, mode="clip"))
    counts = ends - starts[bags]
    entries = runs(starts[bags], counts)
    members, is_member = features.bag_islands[entries], np.zeros(len(features.islands), np.bool_)
    is_member[members] = True
    islands, renumbered = np.flatnonzero(is_member), np.empty(len(is_member), np.intp)
    renumbered[islands] = np.arange(len(islands))
    rows = dict.fromkeys(("context", "more_context", "starter", "privileged"), positions)
    rows |= dict.fromkeys(("islands", "more_islands"), islands)
    rows |= dict.fromkeys(("moves", "more_moves", "action", "prior"), moves)
    return Features(
        **{name: getattr(features, name).take(chosen, axis=0) for name, chosen in rows.items()},
        position=position,
        bag_starts=counts.cumsum() - counts,
        bag_islands=renumbered[members],
        bag_signs=features.bag_signs[entries],
    )


def joined_features(parts: Sequence[Features]) -> Features:
    boards, changes, places, positions, islands = [], [], [], 0, 0
    for part in parts:
        size, counts = len(part.context), np.diff(part.bag_starts, append=len(part.bag_islands))
        cut, members = counts[:size].sum(), part.bag_islands + islands
        boards.append((counts[:size], members[:cut], part.bag_signs[:cut]))
        changes.append((counts[size:], members[cut:], part.bag_signs[cut:]))
        places.append(part.position + positions)
        positions, islands = positions + size, islands + len(part.islands)
    counts, members, signs = map(np.concatenate, zip(*boards, *changes, strict=True))
    bags = {"bag_starts": counts.cumsum() - counts, "bag_islands": members, "bag_signs": signs}
    return replace(joined(parts), position=np.concatenate(places), **bags)


class Statistics:
    """One worker's means, and its number of decisions."""

    def __init__(self) -> None:
        self.steps = 0
        self.totals: dict[str, Array] = {}  # a sum and a count

    def add(self, name: str, values: Array | float, count: float | None = None) -> None:
        more = np.array([np.sum(values), np.size(values) if count is None else count], float)
        self.totals[name] = self.totals.get(name, 0) + more

    def add_policy(self, phases: Array, position: Index, log_probs: Array) -> None:
        entropies = np.bincount(phases, np.bincount(position, -np.exp(log_probs) * log_probs))
        for phase, count in enumerate(np.bincount(phases).tolist()):
            self.add(f"entropy/{PHASES[phase]}", entropies[phase], count)

    def add_games(self, seen: Observation) -> None:
        """From the last observations of the learner's seats."""
        self.add("play/score", seen.score[:, 0])
        self.add("play/houses", seen.houses_built[:, 0])
        self.add("play/tokens_used", (seen.token_used_at[:, 0] > 0).sum(axis=1))
        self.add("play/rounds", seen.round + 1)
        self.add("ships/landings", (seen.landed[:, 0] > 0).sum(axis=1))
        self.add("ships/ports", seen.ship_points[seen.own_ship[:, 0] > 0, 0])
        ended = np.roll(seen.round_began, -1, axis=1)
        ended[np.arange(len(seen)), seen.round] = seen.clock
        turns = (ended.astype(int) - seen.round_began)[seen.landed[:, 0] > 0]
        self.add("ships/turns_waited", turns - seen.rules.numbers.navigation - 1)


def means(workers: Sequence[Statistics]) -> dict[str, float]:
    whole = Statistics()
    for worker in workers:
        for name, (total, count) in worker.totals.items():
            whole.add(name, total, count)
    return {name: float(total / count) for name, (total, count) in whole.totals.items() if count}
