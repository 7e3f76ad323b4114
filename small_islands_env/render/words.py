"""Cards and positions in plain words."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from small_islands_env.components import Card, Components, Mission, Reward, Tile
from small_islands_env.components.model import CORNERS, RESOURCES, SYMBOLS
from small_islands_env.render.position import House, Outlook, Player, Position

_PLURALS = {"fruit": "fruit", "leaf": "leaves"}
_PAID_FOR = (
    *SYMBOLS,
    "free spot",
    "symbol of the island's rarest resource",
    "symbol of the island's commonest resource",
)
_DOING = {
    "setup": "places a starting tile",
    "choose": "chooses cards",
    "turn": "takes a tile",
    "place": "places a tile",
    "bonus": "may use a token",
    "house": "may build a house",
}
ENDINGS = {
    "ships": "the last round was scored",
    "tiles": "the pile ran low",
    "stranded": "a seat could neither take a tile nor land",
}


def plural(noun: str) -> str:
    return _PLURALS.get(noun, f"{noun}s")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else plural(noun)}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def symbols(counts: Sequence[int]) -> list[str]:
    return [counted(n, symbol) for symbol, n in zip(SYMBOLS, counts, strict=True) if n]


def mission(mission: Mission) -> str:
    """What an island needs."""
    if mission.more:
        return "more {} than {}".format(*map(plural, mission.more))
    if mission.equal == "any":
        return "as many of one resource as of another, and at least 1"
    if mission.equal:
        others = " or ".join(plural(other) for other in RESOURCES if other != mission.equal)
        return f"as many {plural(mission.equal)} as {others}, and at least 1"
    least = symbols(mission.at_least)
    return f"at least {listed(least)}" if least else "nothing special"


def reward(reward: Reward) -> str:
    """What a house pays."""
    rates = (*reward.per, reward.per_spot, reward.scarcest, reward.commonest)
    each = [f"{counted(n, 'point')} per {x}" for x, n in zip(_PAID_FOR, rates, strict=True) if n]
    parts = [listed(each)] if each else []
    if reward.size:
        (least, points), *higher = reward.size
        first = f"{counted(points, 'point')} on an island of {least}+ tiles"
        parts.append(", ".join((first, *(f"{more} on {size}+ tiles" for size, more in higher))))
    if reward.plus:
        parts.append(str(reward.plus) if parts else counted(reward.plus, "point"))
    if reward.discovery:
        parts.append("a discovery token if the island has a temple")
    return ", plus ".join(parts) or "0 points"


def card(card: Card) -> list[str]:
    """One line for a mission, and one for a reward."""
    needs = [f"Island needs {mission(card.mission)}"] if card.mission else []
    return needs + ([f"House pays {reward(card.reward)}"] if card.reward else [])


def tile(tile: Tile) -> str:
    regions = []
    for region in tile.regions:
        things = symbols(region.symbols) + ([counted(region.spots, "spot")] if region.spots else [])
        corners = " ".join(CORNERS[corner] for corner in region.corners)
        regions.append(f"{corners}: {', '.join(things) or 'bare'}")
    return "; ".join(regions) or "open sea"


def island(counts: Mapping[str, int]) -> str:
    things = symbols([counts[symbol] for symbol in SYMBOLS])
    houses = [counted(counts[kind], kind) for kind in ("spot", "house") if counts[kind]]
    return ", ".join((counted(counts["size"], "tile"), *things, *houses))


def numbers(components: Components) -> str:
    """A variant's table `[rules]`."""
    return ", ".join(f"{key} = {n}".lower() for key, n in asdict(components.numbers).items())


def pay(points: int, discovery: bool) -> str:
    parts = [counted(points, "point")] * (points > 0 or not discovery)
    return listed(parts + ["a discovery token"] * discovery)


def house(house: House) -> str:
    worth = "" if house.discovery is None else f" worth {house.discovery}"
    return f"{pay(house.points, house.discovered)}{worth} on {house.island}"


def outlook(outlook: Outlook, player: Player) -> str:
    """What a house on the island would pay the observer, or why there can be none."""
    if outlook.has_house:
        return "You have a house here already"
    if not player.houses_left:
        return "You have no house left"
    if not player.houses_allowed:
        return "You may build no more this round"
    if outlook.buildable:
        return f"A house here would pay you {pay(outlook.pays, outlook.discovers)}"
    lacks = symbols([outlook.lacks[symbol] for symbol in SYMBOLS])
    lacks += ["a free spot"] * outlook.lacks["spot"] + ["a second tile"] * outlook.lacks["size"]
    return f"To take your house, it lacks {listed(lacks)}"


def score(player: Player) -> str:
    """The points, with a question mark while a discovery token is secret."""
    return f"{player.score}{'+?' if None in player.discoveries else ''}"


def discoveries(player: Player) -> str:
    return "+".join("?" if value is None else str(value) for value in player.discoveries)


def status(position: Position) -> str:
    if position.phase == "over":
        best = max(player.score for player in position.players)
        winners = [player.name for player in position.players if player.score == best]
        verb = "wins" if len(winners) == 1 else "share the win"
        return f"Game over: {listed(winners)} {verb} with {counted(best, 'point')}"
    mover, rounds = position.players[position.seat], position.rules.numbers.rounds
    doing = _DOING[position.phase]
    if position.must_discard:
        doing = "discards a tile, as none fits"
    if position.phase == "turn" and not position.navigation and position.ship_fits:
        options = ["takes a tile"] * bool(position.market) + ["lands a ship"] * mover.can_land
        doing = " or ".join(options)
    count = ", the last" if position.last_round and position.round < rounds else f" of {rounds}"
    return f"Round {position.round}{count}: " * (rounds > 1) + f"{mover.name} {doing}"


def supply(position: Position) -> list[str]:
    """When ships may land, the pile, and the grey ships if the rules have any."""
    pile = f"{counted(position.pile_size, 'tile')} in the pile"
    grey = [f"{counted(position.grey_ships, 'grey ship')} left"] * bool(position.rules.grey_ships)
    return [_landing(position), pile, *grey]


def _landing(position: Position) -> str:
    if position.phase == "over":
        return f"Ended as {ENDINGS[position.ending or 'ships']}"
    if position.phase in ("setup", "house"):
        return "Setting up" if position.phase == "setup" else "Scoring the round"
    able = [player.name for player in position.players if player.can_land]
    if not able:
        return "No ship is left"
    if not position.navigation and not position.ship_fits:
        return "No ship fits anywhere"
    when = f"in {counted(position.navigation, 'turn')}" if position.navigation else "now"
    if len(able) == len(position.players):
        return f"Ships may land {when}"
    has = "has" if len(able) == 1 else "have"
    return f"Only {listed(able)} {has} a ship left, and may land {when}"


def watchers(position: Position) -> list[str]:
    """A sentence for each option of the rules that shows played cards early."""
    sentences = [
        (position.watchers, "{} sees the rivals' played cards", "{} see the rivals' played cards"),
        (position.face_up, "{} plays its card face up", "{} play their cards face up"),
    ]
    return [
        (one if len(players) == 1 else many).format(listed([player.name for player in players]))
        for players, one, many in sentences
        if players
    ]


def viewpoint(position: Position) -> str:
    if position.observer is None:
        return "All secrets shown"
    return f"As {position.players[position.observer].name} sees it"
