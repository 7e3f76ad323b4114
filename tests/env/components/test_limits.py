"""Every limit of a component file: the last value that is allowed, and the first that is not."""

import re
from functools import reduce

import pytest

import small_islands_env as si
from support import DATA, play_randomly, standard_content

GONE = object()


def changed(entry, value):
    content = standard_content()
    *parents, key = entry.split(".")
    table = reduce(dict.__getitem__, parents, content)
    table[key] = value
    if value is GONE:
        del table[key]
    return content


def land(corners="NE", *symbols, spots=0):
    return {"corners": corners, "symbols": list(symbols), "spots": spots}


def tiles(count):
    return {f"x{n}": [land()] for n in range(count)}


def cards(count):
    return {f"c{n}": {"mission": {"equal": "any"}, "reward": {"plus": 1}} for n in range(count)}


ALLOWED = [
    ("tiles", tiles(17)),
    ("tiles", tiles(60)),
    ("tiles.X", []),
    (f"tiles.{'aZ0_-' * 6}xy", [land()]),
    ("tiles.t01", [{"corners": "NE SW"}]),
    ("tiles.t01", [land("NE", "port"), land("SW", "port")]),
    ("tiles.t01", [land("NE SE SW NW", "leaf", "leaf", "port", "port", spots=4)]),
    ("bonus_tokens", GONE),
    ("bonus_tokens", ["any"]),
    ("discovery_tokens", GONE),
    ("discovery_tokens", [0, 20] * 12),
    ("objectives", cards(6)),
    ("objectives", cards(32)),
    ("objectives.o01.mission", {"at_least": {"port": 20, "leaf": 0}}),
    ("objectives.o01.reward", {"plus": 20, "scarcest": 0, "size": [[0, 0], [20, 20]]}),
    ("missions", GONE),
    ("solo", GONE),
    ("solo", {"easy": 0, "medium": 0, "hard": 200}),
]

REFUSED = [
    *((key, GONE, f"the key '{key}' is missing") for key in ("format", "name", "tiles")),
    ("starting_tiles", GONE, "the key 'starting_tiles' is missing"),
    ("format", 3, "format: this release reads format 2, not 3"),
    ("format", True, "not True"),
    ("name", 7, "name: must be some text"),
    ("tile", {}, "unknown key 'tile'; did you mean 'tiles'?"),
    ("starting_tiles", tiles(3), "starting_tiles: must have exactly 4 entries, not 3"),
    ("starting_tiles", tiles(5), "exactly 4 entries, not 5"),
    ("tiles", tiles(16), "tiles: must have 17 to 60 entries, not 16"),
    ("tiles", tiles(61), "17 to 60 entries, not 61"),
    ("tiles", [], "tiles: must be a table"),
    *((f"tiles.{name}", [], "must be 1 to 32 ASCII") for name in ("", "x" * 33, "a b", "é", "a\n")),
    ("tiles.s1", [], "tiles.s1: the name is already used in starting_tiles"),
    ("rewards.t01", {}, "rewards.t01: the name is already used in tiles"),
    ("tiles.t01", land(), "tiles.t01: must be a list"),
    ("tiles.t01", [land("NE"), land("SW"), land("SE")], "0 to 2 entries, not 3"),
    ("tiles.t01", [land("NE NE")], "tiles.t01, region a, corners: 'NE' appears twice"),
    ("tiles.t01", [land("NE"), land("NE")], "tiles.t01: 'NE' appears twice"),
    ("tiles.t01", [land("NE"), land("NW")], "corners NW and NE must belong to one region"),
    ("tiles.t01", [land("NE", "port", "port"), land("SW", "port")], "has 3 ports"),
    ("tiles.t01", [land("")], "corners: must have 1 to 4 entries, not 0"),
    ("tiles.t01", [land("NEE")], "'NEE' is unknown; did you mean 'NE'?"),
    ("tiles.t01", [{"spots": 1}], "the key 'corners' is missing"),
    ("tiles.t01", [{"corners": "NE", "spot": 1}], "did you mean 'spots'?"),
    ("tiles.t01", [land("NE", *["leaf"] * 5)], "symbols: must have 0 to 4 entries, not 5"),
    ("tiles.t01", [land(), land("SW", "flowr")], "region b, symbols: 'flowr' is unknown; did you"),
    ("tiles.t01", [land("NE", "any")], "'any' is unknown"),
    ("tiles.t01", [land(spots=5)], "spots: must be from 0 to 4, not 5"),
    ("tiles.t01", [land(spots=-1)], "not -1"),
    ("tiles.t01", [land(spots=1.5)], "spots: must be a whole number, not 1.5"),
    ("bonus_tokens", ["leaf", "Leaf"], "bonus_tokens: 'leaf' appears twice"),
    ("bonus_tokens", ["port"], "'port' is unknown"),
    ("discovery_tokens", [1] * 25, "0 to 24 entries, not 25"),
    ("discovery_tokens", [21], "discovery_tokens: must be from 0 to 20, not 21"),
    ("objectives", GONE, "objectives: has 0 cards"),
    ("objectives", cards(5), "objectives: has 5 cards, and normal mode needs 6"),
    ("objectives", cards(33), "not 33"),
    ("objectives.o01.reward", GONE, "objectives.o01: the key 'reward' is missing"),
    ("objectives.o01.reward.discovery", True, "allowed only in the deck `rewards`"),
    ("missions.m01", {}, "missions.m01: a mission has exactly one of"),
    ("missions.m01.equal", "any", "exactly one of"),
    ("missions.m01.more", ["leaf", "leaf"], "missions.m01.more: 'leaf' appears twice"),
    ("missions.m01.more", ["leaf"], "exactly 2 entries"),
    ("missions.m01.more", ["leaf", "port"], "'port' is unknown"),
    ("missions.m07.equal", "temple", "missions.m07.equal: 'temple' is unknown"),
    ("missions.m04.at_least.leaf", 21, "missions.m04.at_least.leaf: must be from 0 to 20"),
    ("missions.m04.at_least.Temple", 1, "'temple' appears twice"),
    *((f"rewards.r01.{part}", 21, "0 to 20") for part in ("plus", "scarcest", "commonest")),
    ("rewards.r01.per.leaf", -1, "rewards.r01.per.leaf: must be from 0 to 20"),
    ("rewards.r01.per.leafs", 1, "did you mean 'leaf'?"),
    ("rewards.r01.plus", True, "must be a whole number, not True"),
    ("rewards.r01.pluss", 1, "did you mean 'plus'?"),
    ("rewards.r01.discovery", 1, "must be true or false"),
    ("rewards.r01.size", [[3, 4], [3, 5]], "bands must rise in both numbers"),
    ("rewards.r01.size", [[3, 4], [4, 4]], "bands must rise in both numbers"),
    ("rewards.r01.size", [[3, 21]], "0 to 20"),
    ("rewards.r01.size", [[3]], "r01.size: must have exactly 2 entries"),
    ("solo.hard", 201, "solo.hard: must be from 0 to 200"),
    ("solo.hard", GONE, "solo: the key 'hard' is missing"),
]


@pytest.mark.parametrize(("entry", "value"), ALLOWED, ids=[case[0] for case in ALLOWED])
def test_a_set_at_a_limit_can_be_played(entry, value):
    assert play_randomly(si.Game(si.Rules(components=changed(entry, value)))).done


@pytest.mark.parametrize(("entry", "value", "cause"), REFUSED, ids=[case[2] for case in REFUSED])
def test_a_set_past_a_limit_is_refused(entry, value, cause):
    with pytest.raises(si.InvalidInput, match=re.escape(cause)):
        si.Rules(components=changed(entry, value))


@pytest.mark.parametrize(
    ("missing", "rules"), [("solo", {"players": 1}), ("rewards", {"mode": "advanced"})]
)
def test_a_set_must_have_what_the_rules_use(missing, rules):
    with pytest.raises(si.InvalidInput, match=f"{missing}: "):
        si.Rules(components=changed(missing, GONE), **rules)


def test_the_order_of_entries_means_nothing():
    def backwards(value):
        is_table = isinstance(value, dict)
        return {key: backwards(value[key]) for key in reversed(value)} if is_table else value

    assert (
        si.Rules(components=backwards(standard_content())).component_set == si.Rules().component_set
    )


@pytest.mark.parametrize("mode", ["normal", "advanced"])
def test_the_stored_sample_of_format_1_is_read(mode):
    rules = si.Rules(players=1, mode=mode, components=DATA / "formats" / "components-1.toml")
    assert rules.component_set.fingerprint == "983b07be18688524"
    game = play_randomly(si.Game(rules))
    assert si.Game.from_record(game.record()).scores == game.scores
