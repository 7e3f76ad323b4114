"""What moves change for the mover's card, in words. Every fact comes from the public model."""

from collections.abc import Sequence

import numpy as np

from small_islands_app.chronicle import region_name
from small_islands_env import Game, Observation, model, render
from small_islands_env.model import Count, Islands, Kind, Moves
from small_islands_env.typing import Array, Bools

_NOUNS = ("flower", "fruit", "leaf", "temple", "port", "free spot", "house", "tile")  # by `Count`
_TOKENS = (*_NOUNS[:3], "star")
_PLURALS = {"fruit": "fruit", "leaf": "leaves"}


def effects(game: Game, actions: Sequence[int]) -> list[str]:
    """A sentence or two for each of these legal actions."""
    seen = Observation(game.rules, game.observe())
    moves, card = Moves(seen, np.zeros(len(actions), np.intp), np.array(actions)), _Card(game, seen)
    changes, told = model.effects(moves), []
    for n, (effect, ports) in enumerate(zip(changes.effect, model.ship_points(moves), strict=True)):
        sentences = [card.tell(moves[np.array([n])], changes, effect)]
        if moves.kind[n] in (Kind.COVER, Kind.PORT):
            sentences.append(f"Spends the {_TOKENS[moves.token[n]]} token.")
        if ports:
            sentences.append(f"Its own ship gains {_counted(ports, 'port')}, scored at the end.")
        told.append(" ".join(sentences))
    return told


def is_last_round(game: Game) -> bool:
    return bool(render.parts(game)["lastRound"])


class _Card:
    """The mover's mission and reward. A *site* is an island that could take its house now."""

    def __init__(self, game: Game, seen: Observation) -> None:
        self._game, self._seen, self._cards = game, seen, model.cards(seen.rules)
        self._mission, self._reward = model.played_cards(seen)
        self._allowed = int(seen.houses_allowed[0, 0])

    def tell(self, move: Moves, changes: model.Effects, effect: int) -> str:
        kind, seen = move.kind[0], self._seen
        left = seen.rules.numbers.houses - int(seen.houses_built[0, 0])
        if not left:
            return "No house is left, so the card cannot score."
        if kind == Kind.CHOOSE:
            return self._choice(*move.cards[:, 0].tolist())
        if not self._reward[0]:
            return "No card is in play yet."
        if kind == Kind.HOUSE:
            pay = self._pay(changes.old[changes.old_effect == effect])
            return f"Scores {pay} now, and leaves {_counted(left - 1, 'house')}."
        if seen.phase[0] == model.Phase.HOUSE:
            return f"Scores no more this round, and keeps {_counted(left, 'house')}."
        if kind in (Kind.SHIP, Kind.GREY):
            return f"Ends the round, with {self._prospects(model.house_sites(seen))}."
        if kind == Kind.PASS:
            return f"Changes nothing, and keeps {_counted(seen.tokens[0, 0].sum(), 'token')}."
        if kind == Kind.TAKE:
            placings, _ = model.placings(seen, move.row, move.tile)
            if not len(placings):
                return "This tile fits nowhere now."
            gain = int(model.effects(placings).gain(self._worth).max())
            added = _counted(gain, "point") if gain > 0 else "nothing"
            return f"At its best place, this tile adds {added} to what houses would pay now."
        made = np.flatnonzero(changes.new_effect == effect)[:, None]
        told = (self._change(changes.old[changes.becomes == n], changes.new[n]) for n in made)
        return " ".join(filter(None, told)) or "Changes nothing for the card."

    def _choice(self, played: int, kept: int) -> str:
        card, every = self._cards[played], model.islands(self._seen)
        mission = np.array([played]) if card.mission else self._mission
        sites = every[~self._cards.lacks(mission, every.counts).any(axis=0) & ~every.has_house[0]]
        now = self._prospects(sites, played * bool(card.reward))
        keeps = "" if is_last_round(self._game) else f" Kept: {self._words(kept)}"
        return f"{self._words(played)} There would be {now} now.{keeps}"

    def _words(self, card: int) -> str:
        lines = render.parts(self._game.rules.component_set)["cards"][self._cards[card].name]
        return " ".join(f"{line['words']}." for line in lines["lines"])

    def _change(self, old: Islands, new: Islands) -> str:
        """What it means that one new island takes the place of the old ones."""
        was, unhoused, pay = old[self._is_site(old)], old[~old.has_house[0]], self._pay(new)
        lacks, lacked = self._lacks(new)[:, 0], self._lacks(unhoused).sum(axis=0)
        needs = " and ".join(_counted(lacks[c], _NOUNS[c]) for c in Count if lacks[c])
        if not len(old):
            return f"Starts an island that lacks {needs}."
        name = f"island {region_name(self._seen, new.number[0])}"
        if self._is_site(new)[0]:
            if not len(was):
                return f"Makes {name} ready for a house, for {pay}."
            if len(was) > 1:
                return f"Turns {len(was)} houses for {self._pay(was)} into one for {pay}."
            more = f"Makes a house on {name} pay {pay} instead of {self._pay(was)}."
            return more * (pay != self._pay(was))
        if len(was):
            return f"Spoils {name}, where a house would have paid {self._pay(was)}."
        if new.has_house[0, 0]:
            return f"Joins land to {name}, which has its house." * bool(len(unhoused))
        if lacks.sum() != lacked.min():
            way = "nearer to" if lacks.sum() < lacked.min() else "further from"
            return f"Takes {name} {way} a house: it then lacks {needs}."
        later = f"A house on {name} would pay {pay}, but it still lacks {needs}."
        return later * (pay != self._pay(unhoused[lacked.argmin(keepdims=True)]))

    def _prospects(self, sites: Islands, reward: int | None = None) -> str:
        """The best houses that the seat may build on these sites. Reward 0 is not yet chosen."""
        card = self._reward if reward is None else np.array([reward])
        best = sites[np.argsort(-self._cards.expected_pay(card, sites.counts))[: self._allowed]]
        if not len(best):
            return "no island ready for a house"
        pay = f", for {self._pay(best, card)}" if card[0] else ""
        return f"{_counted(len(best), 'house')} to build{pay}"

    def _pay(self, sites: Islands, reward: Array | None = None) -> str:
        card, seen = self._reward if reward is None else reward, self._seen
        left = len(seen.rules.component_set.discovery_tokens) - int(seen.discoveries_won[0])
        tokens = min(left, int(self._cards.discovers(card, sites.counts).sum()))
        points = _counted(self._cards.pays(card, sites.counts).sum(), "point")
        return f"{points} and {_counted(tokens, 'discovery token')}" if tokens else points

    def _lacks(self, islands: Islands) -> Array:
        return self._cards.lacks(self._mission, islands.counts)

    def _is_site(self, islands: Islands) -> Bools:
        ready: Bools = ~self._lacks(islands).any(axis=0) & ~islands.has_house[0]
        return ready

    def _worth(self, islands: Islands) -> Array:
        worth: Array = self._cards.pays(self._reward, islands.counts) * self._is_site(islands)
        return worth


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else _PLURALS.get(noun, f'{noun}s')}"
