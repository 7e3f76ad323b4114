"""Short games and saved positions for the table's tests."""

import argparse
import json
from functools import cache
from pathlib import Path

import small_islands_agents as agents
import small_islands_env as si
from small_islands_app.chronicle import Chronicle
from small_islands_app.commands import play
from small_islands_app.table.saves import Opponent, Save, Seating
from support import DATA, standard_content

CASES = DATA / "cases"
MARKUP = "<img src=x onerror=alert(1)><!--<script>"


def short_rules(players, tiles=28, **rules):
    """With few enough tiles for a quick game, and enough for two rounds."""
    content = standard_content()
    content["tiles"] = dict(list(content["tiles"].items())[::2][:tiles])
    return si.Rules(players, components=content, **rules)


TWO_ISLANDS = si.Rules(components=CASES / "two-islands.toml")


def careless_game(rules, seed, careless=()):
    """A whole game in which the careless seats play at random, and the others greedily."""
    return _game(rules, seed, careless).until(1000)


@cache
def _game(rules, seed, careless):
    story = Chronicle(si.Game(rules, seed))
    names = ["random" if seat in careless else "greedy" for seat in range(rules.players)]
    players = [agents.load(name, rules, seed) for name in names]
    while not (game := story.game).done:
        story.play(game.move(players[game.seat].act(game.observe()[None], game.mask()[None])[0]))
    return story


def parse(*words):
    """The arguments of `small-islands play`."""
    parser = argparse.ArgumentParser()
    play.add_arguments(parser)
    return parser.parse_intermixed_args(list(map(str, words)))


def case(name):
    return Chronicle.load(CASES / f"{name}.json")


def saved(story, moves=1000):
    """The flag that resumes a game after so many of its moves, as the seat that is to move."""
    Path("position.json").write_text(json.dumps(story.until(moves).record()))
    return "--resume=position.json"


def shelve(name, story, *specs, seat=0):
    """Save a game in games/, as if the table had played it against these agents."""
    opponents = tuple(Opponent.of(spec, story.game.rules) for spec in specs)
    Save(Path(f"games/{name}.json"), story, Seating(seat, opponents)).write()


def first(story, wanted):
    """The number of moves before the first position that is as wanted."""
    return next(n for n, game in enumerate(story.positions) if wanted(game))
