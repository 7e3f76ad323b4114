"""What islands are worth to a seat, and what its moves would do to them, in words."""

from collections import defaultdict
from functools import cache

import numpy as np

from small_islands_env import model
from small_islands_env.components import Card
from small_islands_env.model import Islands, Kind, Moves
from small_islands_env.model.layouts import layout
from small_islands_env.observation import Observation
from small_islands_env.render import words

_COUNTED = ("flower", "fruit", "leaf", "temple", "port", "spot", "house", "size")
_LACKED = (*_COUNTED[:-1], "tile")


def card_line(card: Card) -> str:
    needs = [f"needs {words.mission(card.mission)}"] if card.mission else []
    pays = [f"pays {words.reward(card.reward)}"] if card.reward else []
    return f"{card.name}: {'; '.join(needs + pays)}"


class IslandWords:
    """For one observation, under the cards that its seat plays."""

    def __init__(self, seen: Observation) -> None:
        self._seen, self._cards = seen, model.cards(seen.rules)
        self._islands = model.islands(seen)
        houses = layout(seen.rules).actions["house"].start + self._islands.number
        spelled = Moves(seen, self._islands.row, houses).notation()  # "house 2,-1a"
        self.names = dict(zip(self._islands.number, (s.split()[1] for s in spelled), strict=True))
        self._mission, self._reward = (int(card[0]) for card in model.played_cards(seen))

    def on_board(self) -> list[str]:
        islands, lines = self._islands, []
        seats = np.roll(islands.has_house[: self._seen.rules.seats], self._seen.observer[0], axis=0)
        for at, (what, worth) in enumerate(
            zip(contents(islands), self.worth(islands), strict=True)
        ):
            owners = " ".join(map(str, np.flatnonzero(seats[:, at])))
            text = f"{self.names[islands.number[at]]}: {what}{owners and f' (seat {owners})'}"
            lines.append(f"{text}{worth and f' [{worth}]'}")
        return lines

    def worth(self, islands: Islands) -> list[str]:
        """What a house of the seat would pay on each, and what the island lacks for that."""
        if not self._reward:
            return [""] * len(islands)
        lacks = self._cards.lacks(np.full(len(islands), self._mission), islands.counts).T.tolist()
        found = []
        for pay, lack, built in zip(
            self._pays(self._reward, islands), lacks, islands.has_house[0], strict=True
        ):
            missing = [words.counted(n, thing) for thing, n in zip(_LACKED, lack, strict=True) if n]
            text = f"lacks {', '.join(missing)}; worth {pay}" if missing else f"pays {pay}"
            found.append("built" if built else text)
        return found

    def sites(self, card: int = 0) -> str:
        """Where the seat could build now: with its played cards, or with this one of its deck."""
        mission, reward = self._mission, self._reward
        if card:
            mission = card if self._cards[card].mission else mission
            reward = card if self._cards[card].reward else 0
        islands = self._islands[~self._islands.has_house[0]]
        short = self._cards.lacks(np.full(len(islands), mission), islands.counts).sum(axis=0)
        pays = self._pays(reward, islands)
        named = [
            f"{self.names[n]}{f' for {p}' * bool(reward)}"
            for n, p in zip(islands.number, pays, strict=True)
        ]
        ready, near = (", ".join(np.array(named, object)[short == n]) for n in (0, 1))
        return f"could build on {ready or 'no island'}" + f"; one short: {near}" * bool(
            card and near
        )

    def _pays(self, reward: int, islands: Islands) -> list[str]:
        cards = np.full(len(islands), reward)
        pays, finds = (
            self._cards.pays(cards, islands.counts),
            self._cards.discovers(cards, islands.counts),
        )
        return [
            f"{pay}{' and a discovery' * bool(find)}" for pay, find in zip(pays, finds, strict=True)
        ]


def contents(islands: Islands) -> list[str]:
    return [words.island(dict(zip(_COUNTED, c, strict=True))) for c in islands.counts.T.tolist()]


def move_lines(moves: Moves, islands: IslandWords) -> list[str]:
    """A line for each outcome, with all the moves that have it."""
    effects, rules = model.effects(moves), moves.seen.rules
    changes, groups = _changes(effects, moves, islands), defaultdict(list)
    columns = (moves.kind, effects.effect, moves.tile, moves.cards[0], model.ship_points(moves))
    rows = zip(moves.notation(), *(column.tolist() for column in columns), strict=True)
    sites = cache(islands.sites)
    for move, kind, effect, tile, card, ports in rows:
        if kind == Kind.CHOOSE:
            outcome = f"with {model.cards(rules).names[card]} you {sites(card)}"
        elif kind == Kind.TAKE:
            outcome = f"you hold {words.tile(model.tiles(rules)[tile])}"
        elif kind in (Kind.SHIP, Kind.GREY):
            outcome = f"ends the round; you {sites()}"
        else:
            outcome = " & ".join(sorted(changes[effect])) or "changes no island"
        groups[outcome + f"; your ship gains {ports}" * bool(ports)].append(move)
    return [f"{' | '.join(group)} => {outcome}" for outcome, group in groups.items()]


def _changes(effects: model.Effects, moves: Moves, islands: IslandWords) -> dict[int, list[str]]:
    """By effect: the islands that a tile, a token or a house makes."""
    kinds = dict(zip(effects.effect.tolist(), moves.kind.tolist(), strict=True))
    olds, changes = defaultdict(list), defaultdict(list)
    for at, number, worth in zip(
        effects.becomes, effects.old.number, islands.worth(effects.old), strict=True
    ):
        olds[at].append((islands.names[number], worth))
    news = zip(
        effects.new_effect.tolist(), contents(effects.new), islands.worth(effects.new), strict=True
    )
    for at, (effect, what, worth) in enumerate(news):
        names = " + ".join(name for name, _ in olds[at]) or "new"
        if kinds[effect] == Kind.PLACE:
            text = f"{names}: {what}{worth and f' [{worth}]'}"
        elif kinds[effect] == Kind.HOUSE:
            text = f"[{olds[at][0][1]}]"
        else:
            text = "no change for your card" if olds[at][0][1] == worth else f"{names}: [{worth}]"
        changes[effect].append(text)
    return changes
