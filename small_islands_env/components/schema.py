"""What a component file may hold. `clean` checks it, and spells it the one clean way."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, field_validator, model_validator

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env._plumbing.validation import Place, Table, by, dotted, validate
from small_islands_env.components import model
from small_islands_env.components.model import CORNERS, RESOURCES, SYMBOLS, TOKENS, Content

FORMAT = 2
MAX_COORDINATE = 20
_CELL = r"\s*([+-]?\d{1,9})\s*,\s*([+-]?\d{1,9})"
_SECTIONS = ("starting_tiles", "tiles", *model.DECKS)

T = TypeVar("T")


def clean(content: object) -> Content:
    checks.version(checks.mapping(content, "components").get("format", 1), "format", FORMAT)
    file = validate(ComponentFile, content, "components", _name)
    _check_sections(file)
    _check_board(file)
    tokens = file.model_dump(include={"format", "name", "bonus_tokens", "discovery_tokens"})
    return tokens | file.model_dump(exclude_unset=True)


def _name(place: Place) -> str:
    match place:
        case ("starting_tiles" | "tiles" as section, tile, int(region), *key):
            return f"{section}.{tile}, region {'ab'[region]}, {dotted(key)}".removesuffix(", ")
    return dotted(place)


def _distinct(words: list[T]) -> list[T]:
    for word in words:
        if words.count(word) > 1:
            raise InvalidInput(f"{word!r} appears twice")
    return words


def _words(valid: Iterable[str], least: int, most: int) -> BeforeValidator:
    return BeforeValidator(
        lambda words: [
            checks.word(w, "", tuple(valid)) for w in checks.items(words, "", least, most)
        ]
    )


def _by_symbol(*valid: str) -> BeforeValidator:
    def respell(numbers: object) -> dict[str, Any]:
        given = checks.mapping(numbers, "")
        symbols = _distinct([checks.word(symbol, "", valid) for symbol in given])
        return dict(zip(symbols, given.values(), strict=True))

    return BeforeValidator(respell)


def _plain_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", name):
        raise InvalidInput(
            f"the name {checks.show(name)} must be 1 to 32 ASCII letters, digits, _ or -"
        )
    return name


def _section(most: int = 1_000) -> BeforeValidator:
    def by_name(entries: object) -> dict[str, Any]:
        table = checks.mapping(entries, "")
        checks.count(table, "", 0, most)
        return {name: table[name] for name in sorted(table, key=_plain_name)}

    return BeforeValidator(by_name)


def _position(pattern: str, example: str) -> BeforeValidator:
    def respell(text: object) -> str:
        if not (found := isinstance(text, str) and re.fullmatch(pattern, text.lower())):
            raise InvalidInput(f'must be text like "{example}", not {checks.show(text)}')
        x, y = (
            checks.whole(int(n), "", -MAX_COORDINATE, MAX_COORDINATE) for n in found.group(1, 2)
        )
        return " ".join([f"{x},{y}", *found.groups()[2:]])

    return BeforeValidator(respell)


Distinct = AfterValidator(_distinct)
Flag = Annotated[bool, by(checks.flag)]
Number = Annotated[int, by(checks.whole, 0, model.MAX_NUMBER)]
HeadStart = Annotated[int, by(checks.whole, 0, model.MAX_HEAD_START)]
Cell = Annotated[str, _position(_CELL + r"\s*", "2,-1")]
Placement = Annotated[str, _position(_CELL + r"[\s,]+(r[0-3])\s*", "2,-1 r0")]


class Region(Table):
    corners: str
    symbols: Annotated[list[str], _words(SYMBOLS, 0, 4)] = []
    spots: Annotated[int, by(checks.whole, 0, 4)] = 0

    @field_validator("corners", mode="before")
    @classmethod
    def _respell(cls, corners: object) -> str:
        words = corners.replace(",", " ").split() if isinstance(corners, str) else corners
        given = checks.items(words, "", 1, 4)
        return " ".join(_distinct([checks.word(word, "", CORNERS) for word in given]))

    def model_post_init(self, _: object) -> None:
        self.model_fields_set.update(("symbols", "spots"))  # the clean content spells them out


def _is_a_tile(regions: list[Region]) -> list[Region]:
    _distinct([corner for region in regions for corner in region.corners.split()])
    owner = {corner: n for n, region in enumerate(regions) for corner in region.corners.split()}
    for one, other in pairwise((*CORNERS, CORNERS[0])):
        if one in owner and other in owner and owner[one] != owner[other]:
            raise InvalidInput(
                f"the neighbouring corners {one} and {other} must belong to one region"
            )
    ports = sum(region.symbols.count("port") for region in regions)
    if ports > model.MAX_PORTS_ON_TILE:
        raise InvalidInput(f"has {ports} ports, and a tile may have {model.MAX_PORTS_ON_TILE}")
    return regions


Tile = Annotated[list[Region], by(checks.items, 0, 2), AfterValidator(_is_a_tile)]


class Mission(Table):
    more: Annotated[list[str], _words(RESOURCES, 2, 2), Distinct] = []
    at_least: Annotated[dict[str, Number], _by_symbol(*SYMBOLS)] = {}
    equal: Annotated[str, by(checks.word, TOKENS)] = ""

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise InvalidInput("a mission has exactly one of more, at_least and equal")
        return self


class Reward(Table):
    plus: Number = 0
    per: Annotated[dict[str, Number], _by_symbol(*SYMBOLS, "spot")] = {}
    scarcest: Number = 0
    commonest: Number = 0
    size: Annotated[
        list[Annotated[list[Number], by(checks.items, 2, 2)]], by(checks.items, 0, 21)
    ] = []
    discovery: Flag = False

    @field_validator("size")
    @classmethod
    def _rises(cls, bands: list[list[int]]) -> list[list[int]]:
        for lower, higher in pairwise(bands):
            if higher[0] <= lower[0] or higher[1] <= lower[1]:
                raise InvalidInput(f"bands must rise in both numbers: {lower}, then {higher}")
        return bands


class Objective(Table):
    mission: Mission
    reward: Reward

    @field_validator("reward")
    @classmethod
    def _has_no_discovery(cls, reward: Reward) -> Reward:
        if reward.discovery:
            raise InvalidInput("discovery is allowed only in the deck `rewards`")
        return reward


class Solo(Table):
    easy: HeadStart
    medium: HeadStart
    hard: HeadStart


class Numbers(Table):
    rounds: Annotated[int, by(checks.whole, 1, 4)] = model.Numbers.rounds
    navigation: Annotated[int, by(checks.whole, 0, 12)] = model.Numbers.navigation
    hand: Annotated[int, by(checks.whole, 0, 2)] = model.Numbers.hand
    market: Annotated[int, by(checks.whole, 1, 3)] = model.Numbers.market
    cards: Annotated[int, by(checks.whole, 1, 3)] = model.Numbers.cards
    houses: Annotated[int, by(checks.whole, 1, 8)] = model.Numbers.houses
    houses_per_round: Annotated[int, by(checks.whole, 1, 4)] = model.Numbers.houses_per_round
    port_tokens: Flag = model.Numbers.port_tokens


class Board(Table):
    tiles: Annotated[dict[str, Placement], _section(12)] = {}
    cells: Annotated[list[Cell], by(checks.items, 0, (2 * MAX_COORDINATE + 1) ** 2), Distinct] = []


class ComponentFile(Table):
    format: int
    name: str
    bonus_tokens: Annotated[list[str], _words(TOKENS, 0, 4), Distinct] = []
    discovery_tokens: Annotated[list[Number], by(checks.items, 0, 24)] = []
    rules: Numbers = Numbers()
    board: Board = Board()
    starting_tiles: Annotated[dict[str, Tile], _section()]
    tiles: Annotated[dict[str, Tile], _section()]
    objectives: Annotated[dict[str, Objective], _section(model.MAX_DECK)] = {}
    missions: Annotated[dict[str, Mission], _section(model.MAX_DECK)] = {}
    rewards: Annotated[dict[str, Reward], _section(model.MAX_DECK)] = {}
    solo: Solo = Solo(easy=0, medium=0, hard=0)

    @field_validator("name", mode="before")
    @classmethod
    def _is_text(cls, name: object) -> str:
        if not isinstance(name, str) or not name.strip():
            raise InvalidInput(f"must be some text, not {checks.show(name)}")
        return name


def _check_sections(file: ComponentFile) -> None:
    """The least that a deck and a variant's pile need depends on the players; see `Rules`."""
    tables = sorted(file.model_fields_set & {"rules", "board"})
    if tables and file.format < 2:
        raise InvalidInput(f"{tables[0]}: this table needs format = 2")
    is_fixed = "tiles" in file.board.model_fields_set
    checks.count(file.starting_tiles, "starting_tiles", *((1, 12) if is_fixed else (4, 4)))
    checks.count(file.tiles, "tiles", 1 if tables else 17, 60)
    taken: dict[str, str] = {}
    for section in _SECTIONS:
        for name in getattr(file, section):
            if taken.setdefault(name, section) != section:
                raise InvalidInput(f"{section}.{name}: the name is already used in {taken[name]}")


def _check_board(file: ComponentFile) -> None:
    if "tiles" not in file.board.model_fields_set:
        return
    checks.keys(file.board.tiles, "board.tiles", file.starting_tiles, file.starting_tiles)
    laid: dict[tuple[int, int], str] = {}
    points: dict[tuple[int, int], Mapping[tuple[int, int], bool]] = {}  # whether each is land
    for name, placement in file.board.tiles.items():
        x, y, rotation = model.coordinates(placement)
        if laid.setdefault((x, y), name) != name:
            raise InvalidInput(f"board.tiles: {laid[x, y]} and {name} both lie on {x},{y}")
        land = " ".join(region.corners for region in file.starting_tiles[name])
        corners = [(x + 1, y + 1), (x + 1, y), (x, y), (x, y + 1)]  # as in CORNERS
        own = {corners[(at + rotation) % 4]: corner in land for at, corner in enumerate(CORNERS)}
        for cell, other in points.items():
            shared = own.keys() & other.keys()
            if len(shared) == 2 and any(own[point] != other[point] for point in shared):
                raise InvalidInput(
                    f"board.tiles: {name} does not fit beside {laid[cell]}: land would meet sea"
                )
        points[x, y] = own
