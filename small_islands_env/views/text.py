"""A position as a prompt for a reader who has nothing else: the text view."""

from collections.abc import Iterable, Sequence
from itertools import compress, groupby

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env import model
from small_islands_env.components import TOKENS, Tile
from small_islands_env.engine.constants import HIDDEN_TILE
from small_islands_env.model import Phase
from small_islands_env.observation import Observation
from small_islands_env.render import words
from small_islands_env.rules import Rules
from small_islands_env.views.move_words import IslandWords, card_line, move_lines

_PRIMER = """\
You are playing Small Islands, a tile-laying game of up to 4 rounds. The highest score wins.
- Tiles have land and sea, and their land joins into islands. Islands carry flowers, fruit and \
leaves (the resources), temples, ports and house spots. An island is named after a cell: 2,-1a.
- Each round you secretly choose, of three cards, one to play and one to keep for the next round. \
{cards}
- On your turn you explore: take a tile from the market, place one of your three tiles, and then \
spend a token or pass. Or you land a ship, once six turns of the round have gone by.
- You have four tokens for the whole game. One covers a resource on an island with another, or \
adds a port.
- A landing ends the round. Then each seat, the lander first, builds houses, and each house scores \
at once what that seat's card pays for its island. The island must meet the card's need, have 2 \
tiles or more{spots}, and have no house of that seat yet.
- You have 8 houses for the whole game, and may build 4 in a round. Houses are most of the score: \
make several islands that pay you well, and spare a house rather than build it for little.
- You land your own ship once; at the end it scores 1 for each port on the 8 cells around it. Grey \
ships score nothing. The game also ends after a round that leaves fewer than 6 tiles in the pile.
- Below, brackets tell what an island is to your card: [pays 7] if you could build there for 7, \
[lacks 1 leaf; worth 7] if you could not yet, and [built] if you have. "A | B => C" means that the \
moves A and B both lead to C.
"""
_CARDS = {
    "normal": "A card says what an island needs for your house, and what the house pays.",
    "advanced": "You do so for missions, which say what an island needs for your house, and then "
    "for rewards, which say what the house pays. A discovery token has a secret value.",
}
_SOLO = (
    "- Seat 1 is an automaton with a head start. It lays tiles, lands, and builds houses for 1.\n"
)
_DECISIONS = {
    Phase.SETUP: "place a starting tile",
    Phase.CHOOSE: "choose the card to play, then the one to keep",
    Phase.TURN: "take a tile, or land if that is listed",
    Phase.PLACE: "place a tile",
    Phase.BONUS: "spend a token, or pass",
    Phase.HOUSE: "build a house, or pass to stop building this round",
}


def primer(rules: Rules) -> str:
    """The rules in short."""
    text = _PRIMER.format(cards=_CARDS[rules.mode], spots=" and a free spot" * rules.house_spots)
    return text + _SOLO * rules.solo


def describe(
    rules: Rules, observation: ArrayLike, mask: ArrayLike, history: Sequence[tuple[int, str]] = ()
) -> str:
    """One observation [O] and its mask [A] in words, with the `(seat, move)` that its seat saw."""
    seen = Observation(rules, observation)
    you, phase, islands = int(seen.observer[0]), Phase(seen.phase[0]), IslandWords(seen)
    moves, tiles = model.legal_moves(seen, np.atleast_2d(mask)), model.tiles(rules)
    heading = "The game is over" if phase == Phase.OVER else f"Round {seen.round[0] + 1} of 4"
    lines = [
        f"{heading}. You are seat {you}. Turns until ships may land: {seen.navigation[0]}. "
        f"Tiles in the pile: {seen.pile_size[0]}. Grey ships left: {seen.grey_ships[0]}."
    ]
    for seat in range(rules.seats):
        lines += _seat(seen, seat, (seat - you) % rules.seats)
    lines += _section("Market", (_tile(tiles[tile]) for tile in seen.market[0] if tile))
    lines += _section("Islands", islands.on_board())
    lines += _section("History, by seat", _history(history))
    if len(moves):
        lines += _section(f"Your move: {_DECISIONS[phase]}", move_lines(moves, islands))
        lines.append('End your reply with "Move: " and one move, written as it is above.')
    return "\n".join(lines) + "\n"


def _section(title: str, entries: Iterable[str]) -> list[str]:
    lines = [f" {entry}" for entry in entries]
    return [title, *lines] if lines else []


def _tile(tile: Tile) -> str:
    return f"{tile.name} {words.tile(tile)}"


def _seat(seen: Observation, seat: int, place: int) -> list[str]:
    """place: clockwise from the observer."""
    tiles, cards, round_ = model.tiles(seen.rules), model.cards(seen.rules), seen.round[0]
    houses = model.HOUSES_PER_SEAT - int(seen.houses_built[0, place])
    has = [f"{seen.score[0, place]} points", f"{words.counted(houses, 'house')} left"]
    if place and seen.rules.solo:
        return [f"Seat {seat} (the automaton): {', '.join(has)}"]
    if (won := int(seen.discovered[0, place].sum())) and seen.phase[0] != Phase.OVER:
        worth = "" if place else f" worth {seen.discovery_values[0].sum()} more"
        has.append(words.counted(won, "discovery token") + worth)
    has.append("ship landed" if seen.own_ship[0, place] else "ship ready")
    has.append(f"tokens: {' '.join(compress(TOKENS, seen.tokens[0, place])) or 'none'}")

    hand = seen.open_hand[0, place] if place else seen.hand[0]
    entries = [
        "holds " + ("a hidden tile" if t == HIDDEN_TILE else _tile(tiles[t])) for t in hand if t
    ]
    if place:
        roles = {f"played in round {r + 1}": seen.revealed[0, place, r] for r in range(round_)}
        roles["plays"] = seen.revealed[0, place, round_]
    else:
        offered = seen.cards[0][seen.played[0] == 0].ravel()
        roles = {"plays": seen.played[0], "keeps": seen.kept[0], "offered": offered}
    entries += [f"{role} {card_line(cards[n])}" for role, held in roles.items() for n in held if n]
    heading = f"Seat {seat} ({'rival' if place else 'you'}): {', '.join(has)}"
    return [heading, *(f" {entry}" for entry in entries)]


def _history(history: Sequence[tuple[int, str]]) -> list[str]:
    """This round in full. Of earlier ones, the islands show the rest."""
    runs = groupby(history, lambda entry: entry[1].startswith("choose"))
    rounds: list[list[tuple[int, str]]] = [[]]  # the setup comes first
    for choosing, entries in runs:
        rounds += [[]] * choosing
        rounds[-1] += entries
    lines = []
    for number, entries_ in enumerate(rounds):
        ended = number < len(rounds) - 1
        told = [e for e in entries_ if not ended or e[1].startswith(("ship", "grey", "house"))]
        turns = groupby(told, lambda entry: entry[0])
        text = "; ".join(f"{seat}: {', '.join(move for _, move in turn)}" for seat, turn in turns)
        if text:
            lines.append(
                f"round {number}{' ended' * ended}: {text}" if number else f"setup: {text}"
            )
    return lines
