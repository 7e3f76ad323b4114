"""The entities' rows line up with the actions, and hold what the game shows."""

import runpy
import sys
from functools import cache

import numpy as np
import pytest

import small_islands_env as si
from short_games import short
from small_islands_env import model, views
from small_islands_env.model import Kind
from support import ROOT, odd_rules, standard_content, step_randomly

RULES = [
    si.Rules(2),
    si.Rules(4, "advanced"),
    si.Rules(1),
    odd_rules()[0],
    short(3, hand=1, market=1, cards=1),
]


class Position:
    def __init__(self, batch):
        self.seen = si.Observation(batch.rules, batch.observe())
        self.moves = model.legal_moves(self.seen, batch.mask())
        self.view = views.make("entities", batch.rules)
        self.tables = self.view.encode(self.seen.rows, batch.mask()).observations

    def __call__(self, key, first, last=None):
        names = self.view.columns[key]
        return self.tables[key][..., names.index(first) : names.index(last or first) + 1].astype(
            int
        )


@cache
def positions(rules):
    batch = si.Batch(rules, 8, seed=2, backend="numba")
    return [Position(step_randomly(batch, 7, seed)) for seed in range(12)]


@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
def test_a_tile_fits_where_the_rows_of_hand_and_cells_say(rules):
    placings = 0
    for at in positions(rules):
        moves = at.moves[at.moves.kind == Kind.PLACE]
        slot = (at.seen.hand[moves.row] == moves.tile[:, None]).argmax(axis=1)
        turned = (np.arange(4) - moves.rotation[:, None]) % 4
        land = np.take_along_axis(at("hand", "ne", "nw")[moves.row, slot], turned, 1) > 0
        assert not (at("cells", "ne_land", "nw_land")[moves.row, moves.cell] & ~land).any()
        assert not (at("cells", "ne_sea", "nw_sea")[moves.row, moves.cell] & land).any()
        xy = at("cells", "x", "y")[moves.row, moves.cell]
        assert [move.split()[2] for move in moves.notation()] == [f"{x},{y}" for x, y in xy]
        effects, met = model.effects(moves), at("cells", "north_island", "west_island")
        for move in range(0, len(moves), 11):
            joined = effects.old.number[effects.old_effect == effects.effect[move]]
            assert set(joined) == set(met[moves.row[move], moves.cell[move]]) - {0}
        placings += len(moves)
    assert placings


@pytest.mark.parametrize("rules", RULES[:3], ids=range(3))
def test_the_rows_of_islands_and_cells_tell_what_houses_and_ships_score(rules):
    for at in positions(rules):
        houses = at.moves[at.moves.kind == Kind.HOUSE]
        after = si.Observation(rules, model.after(houses))
        paid = after.house_points[np.arange(len(houses)), 0, after.houses_built[:, 0] - 1]
        assert (at("islands", "played_pays")[houses.row, houses.region, 0] == paid).all()
        assert not at("islands", "played_lacks")[houses.row, houses.region].any()
        ships = at.moves[at.moves.kind == Kind.SHIP]
        ports = at("cells", "ship_ports")[ships.row, ships.cell, 0]
        assert (ports == model.ship_points(ships)).all()


@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
def test_every_tile_is_in_one_place(rules):
    for at in positions(rules):
        places, seen = at("tiles", "unseen", "discarded"), at.seen
        assert (places.sum(axis=2) == at("tiles", "present")[..., 0]).all()
        hidden = at("seats", "hidden_tiles")[:, 1:].sum(axis=(1, 2))
        assert (places[..., 0].sum(axis=1) == seen.pile_size + hidden).all()
        assert (places[..., 1].sum(axis=1) == at("market", "present").sum(axis=(1, 2))).all()


def test_the_history_begins_with_the_newest_move():
    game = si.Game(seed=4)
    while game.phase != "bonus":
        game.play(placed := game.legal_moves()[-1])
    game.play(covered := next(move for move in game.legal_moves() if move.startswith("cover")))
    view = views.make("entities").only("history")
    table = view.encode(game.observe(), game.mask()).observations["history"][0].astype(int)
    cover, place, take, none = (
        dict(zip(view.columns["history"], r, strict=True)) for r in table[:4]
    )
    assert cover["cover"] == cover["by_1"] == place["place"] == take["take"] == 1
    resources = ["", "flower", "fruit", "leaf"]
    assert covered.split()[2:] == [resources[cover["covered"]], resources[cover["shown"]]]
    tile = si.layout(game.rules).tiles[place["tile"]]
    assert placed.startswith(f"place {tile} {place['x']},{place['y']} ")
    assert not any(none.values())


def test_a_card_is_what_it_asks_and_pays_and_not_its_name():
    content = standard_content()
    content["objectives"] = {f"z{12 - int(k[1:]):02}": v for k, v in content["objectives"].items()}
    usual, renamed = (Position(si.Batch(r, 1)) for r in (si.Rules(), si.Rules(components=content)))
    assert (usual.tables["decks"][0, :12] == renamed.tables["decks"][0, 11::-1]).all()
    o04 = dict(zip(usual.view.columns["decks"], usual.tables["decks"][0, 3], strict=True))
    asks = {"at_least_flower": 2, "at_least_temple": 1}
    pays = {"per_flower": 1, "per_temple": 1, "plus": 2}
    assert {name: value for name, value in o04.items() if value} == {"present": 1, **asks, **pays}


def test_only_some_tables():
    whole, batch = views.make("entities"), si.Batch(si.Rules(), 2)
    view = whole.only("islands", "cells")
    encoded = view.encode(batch.observe(), batch.mask())
    assert list(encoded.observations) == list(view.observation_space) == ["cells", "islands"]
    assert len(whole.columns) == len(whole.observation_space) == 11
    with pytest.raises(si.InvalidInput, match="did you mean 'islands'"):
        whole.only("island")


@pytest.mark.slow
def test_the_single_file_ppo_runs(monkeypatch, capsys):
    example = ROOT / "examples" / "ppo_entities.py"
    flags = ["--minutes", "0.001", "--envs", "16", "--steps", "8", "--games", "2"]
    monkeypatch.setattr(sys, "argv", [example.name, *flags])
    runpy.run_path(str(example), run_name="__main__")
    assert "of 2 games" in capsys.readouterr().out
    assert len(example.read_text().splitlines()) < 300
