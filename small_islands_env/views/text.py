"""A position as a prompt for a reader who has nothing else: the text view."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env import model
from small_islands_env.games.game import Game
from small_islands_env.observation import Observation
from small_islands_env.render import words
from small_islands_env.render.position import Player, Position, position_of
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
    "setup": "place a starting tile",
    "choose": "choose the card to play, then the one to keep",
    "turn": "take a tile, or land if that is listed",
    "place": "place a tile",
    "bonus": "spend a token, or pass",
    "house": "build a house, or pass to stop building this round",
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
    you = int(seen.observer[0])
    position, islands = position_of(Game.imagine(rules, observation), you), IslandWords(seen)
    moves = model.legal_moves(seen, np.atleast_2d(mask))
    heading = "The game is over" if position.phase == "over" else f"Round {position.round} of 4"
    lines = [f"{heading}. You are seat {you}. {'; '.join(words.supply(position))}."]
    for player in position.players:
        lines += _seat(seen, position, player)
    lines += _section("Market", (f"{t.name} {words.tile(t)}" for t in position.market))
    lines += _section("Islands", islands.on_board())
    lines += _section("History, by seat", _history(history))
    if len(moves):
        lines += _section(f"Your move: {_DECISIONS[position.phase]}", move_lines(moves, islands))
        lines.append('End your reply with "Move: " and one move, written as it is above.')
    return "\n".join(lines) + "\n"


def _section(title: str, entries: Iterable[str]) -> list[str]:
    lines = [f" {entry}" for entry in entries]
    return [title, *lines] if lines else []


def _seat(seen: Observation, position: Position, player: Player) -> list[str]:
    has = [f"{words.score(player)} points", f"{words.counted(player.houses_left, 'house')} left"]
    if not player.automaton:
        has += ["ship ready" if player.has_ship else "ship landed"]
        has += [f"tokens: {' '.join(player.tokens) or 'none'}"]
    place, cards = (
        (player.seat - seen.observer[0].item()) % seen.rules.seats,
        model.cards(seen.rules),
    )
    entries = [
        f"holds {t.name} {words.tile(t)}" if t else "holds a hidden tile" for t in player.hand
    ]
    entries += [f"{role} {card_line(card)}" for role, card in player.cards]
    for round_, numbers in enumerate(seen.revealed[0, place, : seen.round[0]] if place else (), 1):
        entries += [f"played in round {round_} {card_line(cards[n])}" for n in numbers if n]
    who = "you" if not place else "the automaton" if player.automaton else "rival"
    return [f"Seat {player.seat} ({who}): {', '.join(has)}", *(f" {entry}" for entry in entries)]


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
