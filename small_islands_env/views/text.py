"""A position as a prompt for a reader who has nothing else: the text view."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, groupby

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env import model
from small_islands_env.components import TOKENS, Card, Tile
from small_islands_env.engine.constants import HIDDEN_TILE
from small_islands_env.model import Islands, Kind, Moves, Phase
from small_islands_env.observation import Observation, layout
from small_islands_env.render import words
from small_islands_env.render.board import COUNTED, named
from small_islands_env.rules import Rules

_ISLANDS = (
    "Tiles have land and sea, and their land joins into islands. Islands carry flowers, fruit and "
    "leaves (the resources), temples, ports and house spots. An island is named after a cell: "
    "2,-1a."
)
_BRACKETS = (
    "Below, brackets tell what an island is to your card: [pays 7] if you could build there for 7, "
    '[lacks 1 leaf; worth 7] if you could not yet, and [built] if you have. "A | B => C" means '
    "that the moves A and B both lead to C."
)
_CARDS = {
    "normal": "A card says what an island needs for your house, and what the house pays.",
    "advanced": "You do so for missions, which say what an island needs for your house, and then "
    "for rewards, which say what the house pays. A discovery token has a secret value.",
}
_SOLO = "Seat 1 is an automaton with a head start. It lays tiles, lands, and builds houses for 1."
_SPELLED = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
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
    rounds = f"up to {rules.numbers.rounds} rounds" if rules.numbers.rounds > 1 else "one round"
    opening = f"You are playing Small Islands, a tile-laying game of {rounds}."
    points = [_ISLANDS, *_turns(rules), *_scoring(rules), _BRACKETS, *[_SOLO] * rules.solo]
    return f"{opening} The highest score wins.\n" + "".join(f"- {point}\n" for point in points)


def _turns(rules: Rules) -> Iterator[str]:
    numbers, tokens = rules.numbers, len(rules.component_set.bonus_tokens)
    if rules.board.cells is not None:
        cells = " ".join(f"{x},{y}" for x, y in rules.board.cells) or "none"
        yield f"Tiles and ships may go only on these cells: {cells}."
    choice = "draw one secret card to play"
    if numbers.cards > 1:
        choice = f"secretly choose, of {_SPELLED[numbers.cards]} cards, one to play and one to keep"
        choice += " for the next round" * (numbers.rounds > 1)
    yield f"Each round you {choice}. {_CARDS[rules.mode]}"
    if shown := words.listed([f"seat {seat}" for seat in rules.face_up]):
        yield f"From a round's first turn on, everyone sees the played card of {shown}."
    tile = f"one of your {_spelled(numbers.hand + 1, 'tile')}" if numbers.hand else "it"
    then = f", place {tile}, and then spend a token or pass" if tokens else f" and place {tile}"
    wait, have = _spelled(numbers.navigation, "turn"), "has" if numbers.navigation == 1 else "have"
    when = f", once {wait} of the round {have} gone by" if numbers.navigation else ""
    yield f"On your turn you explore: take a tile from the market{then}. Or you land a ship{when}."
    if tokens:
        yield (
            f"You have {_spelled(tokens, 'token')} for the whole game. "
            f"{'It' if tokens == 1 else 'One'} covers a resource on an island with another"
            f"{', or adds a port' * numbers.port_tokens}."
        )


def _scoring(rules: Rules) -> Iterator[str]:
    numbers, spots = rules.numbers, " and a free spot" * rules.house_spots
    yield (
        "A landing ends the round. Then each seat, the lander first, builds houses, and each house "
        "scores at once what that seat's card pays for its island. The island must meet the card's "
        f"need, have 2 tiles or more{spots}, and have no house of that seat yet."
    )
    spare = ", and spare a house rather than build it for little" * (numbers.rounds > 1)
    yield (
        f"You have {words.counted(numbers.houses, 'house')} for the whole game, and may build "
        f"{min(numbers.houses_per_round, numbers.houses)} in a round. Houses are most of the "
        f"score: make several islands that pay you well{spare}."
    )
    ships = "You land your own ship once; at the end it scores 1 for each port on the 8 cells"
    ships += " around it." + " Grey ships score nothing." * (rules.grey_ships > 0)
    if numbers.rounds > 1 and numbers.navigation:
        few = words.counted(numbers.navigation, "tile")
        ships += f" The game also ends after a round that leaves fewer than {few} in the pile."
    yield ships


def _spelled(number: int, noun: str) -> str:
    return f"{_SPELLED[number]} {noun if number == 1 else words.plural(noun)}"


def describe(
    rules: Rules, observation: ArrayLike, mask: ArrayLike, history: Sequence[tuple[int, str]] = ()
) -> str:
    """One observation [O] and its mask [A] in words, with the `(seat, move)` that its seat saw."""
    seen = Observation(rules, observation)
    you, phase, islands = int(seen.observer[0]), Phase(seen.phase[0]), IslandWords(seen)
    moves, tiles = model.legal_moves(seen, np.atleast_2d(mask)), model.tiles(rules)
    round_ = f"Round {seen.round[0] + 1} of {rules.numbers.rounds}"
    heading = "The game is over" if phase == Phase.OVER else round_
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
    houses = seen.rules.numbers.houses - int(seen.houses_built[0, place])
    has = [f"{seen.score[0, place]} points", f"{words.counted(houses, 'house')} left"]
    if place and seen.rules.solo:
        return [f"Seat {seat} (the automaton): {', '.join(has)}"]
    if (won := int(seen.discovered[0, place].sum())) and seen.phase[0] != Phase.OVER:
        worth = "" if place else f" worth {seen.discovery_values[0].sum()} more"
        has.append(words.counted(won, "discovery token") + worth)
    has.append("ship landed" if seen.own_ship[0, place] else "ship ready")
    has.append(f"tokens: {' '.join(compress(TOKENS, seen.tokens[0, place])) or 'none'}")
    has += ["plays its card face up"] * (seat in seen.rules.face_up)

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
    rounds: list[list[tuple[int, str]]] = [[]]  # the setup comes first
    last, scored = "", True
    for seat, move in history:
        kind = move.split()[0]
        if kind in ("choose", "take", "ship", "grey"):  # some variants have no choice of cards
            if scored or (kind == "choose" and last != "choose"):
                rounds.append([])
            scored = kind in ("ship", "grey")
        rounds[-1].append((seat, move))
        last = kind
    lines = []
    for number, entries in enumerate(rounds):
        ended = number < len(rounds) - 1
        told = [e for e in entries if not ended or e[1].startswith(("ship", "grey", "house"))]
        turns = groupby(told, lambda entry: entry[0])
        text = "; ".join(f"{seat}: {', '.join(move for _, move in turn)}" for seat, turn in turns)
        if text:
            lines.append(
                f"round {number}{' ended' * ended}: {text}" if number else f"setup: {text}"
            )
    return lines


_LACKED = (*COUNTED[:-1], "tile")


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
        if not self._seen.houses_allowed[0, 0]:
            return "have no house left"
        mission, reward = self._mission, self._reward
        if card:
            mission = card if self._cards[card].mission else mission
            reward = card if self._cards[card].reward else 0
        islands = self._islands[~self._islands.has_house[0]]
        short = self._cards.lacks(np.full(len(islands), mission), islands.counts).sum(axis=0)
        pays = self._pays(reward, islands)
        sites = [
            f"{self.names[n]}{f' for {p}' * bool(reward)}"
            for n, p in zip(islands.number, pays, strict=True)
        ]
        ready, near = (", ".join(np.array(sites, object)[short == n]) for n in (0, 1))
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
    return [words.island(named(counts)) for counts in islands.counts.T]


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
