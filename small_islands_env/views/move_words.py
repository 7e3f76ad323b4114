"""What islands are worth to a seat, and what its moves would do to them, in words."""

from collections import defaultdict

import numpy as np

from small_islands_env import model
from small_islands_env.components import Card
from small_islands_env.model import Islands, Kind, Moves
from small_islands_env.observation import Observation
from small_islands_env.render import words
from small_islands_env.render.pieces import Board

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
        self.name, self._islands = Board(seen).region_name, model.islands(seen)
        self._mission, self._reward = (int(card[0]) for card in model.played_cards(seen))

    def on_board(self) -> list[str]:
        islands, lines = self._islands, []
        seats = np.roll(islands.has_house[: self._seen.rules.seats], self._seen.observer[0], axis=0)
        for at, (what, worth) in enumerate(
            zip(contents(islands), self.worth(islands), strict=True)
        ):
            owners = " ".join(map(str, np.flatnonzero(seats[:, at])))
            text = f"{self.name(islands.number[at])}: {what}{owners and f' (seat {owners})'}"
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
            f"{self.name(n)}{f' for {p}' * bool(reward)}"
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
    groups = defaultdict(list)
    for move, outcome in zip(moves.notation(), _outcomes(moves, islands), strict=True):
        groups[outcome].append(move)
    return [f"{' | '.join(group)} => {outcome}" for outcome, group in groups.items()]


def _outcomes(moves: Moves, islands: IslandWords) -> list[str]:
    effects, tiles = model.effects(moves), model.tiles(moves.seen.rules)
    old, new, changed = (
        islands.worth(effects.old),
        islands.worth(effects.new),
        contents(effects.new),
    )
    names = model.cards(moves.seen.rules).names
    ports, played, found = model.ship_points(moves), moves.cards[0], []
    landing = f"ends the round; you {islands.sites()}" if (moves.seen.navigation == 0).all() else ""
    for at, kind in enumerate(moves.kind.tolist()):
        before = np.flatnonzero(effects.old_effect == effects.effect[at])
        after = np.flatnonzero(effects.new_effect == effects.effect[at])
        match kind:
            case Kind.CHOOSE:
                text = f"with {names[played[at]]} you {islands.sites(played[at])}"
            case Kind.TAKE:
                text = f"you hold {words.tile(tiles[moves.tile[at]])}"
            case Kind.PLACE:
                parts = []
                for n in after:
                    joined = [
                        islands.name(effects.old.number[o])
                        for o in before
                        if effects.becomes[o] == n
                    ]
                    parts.append(
                        f"{' + '.join(joined) or 'new'}: {changed[n]}{new[n] and f' [{new[n]}]'}"
                    )
                text = " & ".join(sorted(parts)) or "changes no island"
            case Kind.SHIP | Kind.GREY:
                text = landing
            case Kind.COVER | Kind.PORT:
                was, now = old[before[0]], new[after[0]]
                text = (
                    "no change for your card"
                    if was == now
                    else f"{islands.name(effects.old.number[before[0]])}: [{now}]"
                )
            case Kind.HOUSE:
                text = f"[{old[before[0]]}]"
            case _:
                text = "changes no island"
        found.append(text + f"; your ship gains {ports[at]}" * bool(ports[at]))
    return found
