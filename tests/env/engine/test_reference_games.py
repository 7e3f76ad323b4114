"""Whole games with the right answer at every step, on both back ends."""

import json
from collections import defaultdict

import numpy as np
import pytest

import small_islands_env as si
from support import reference_games


def by_rules():
    groups = defaultdict(list)
    for record in reference_games() + reference_games("variant-games"):
        groups[json.dumps(record["rules"])].append(record)
    return list(groups.values())


@pytest.mark.parametrize("records", by_rules())
def test_games_agree_at_every_step_alone_and_side_by_side(records):
    """The compiled games are held to the records, and a NumPy batch of them to those games."""
    games = [si.Game.from_record({**record, "moves": []}, backend="numba") for record in records]
    batch = si.Batch.from_deals(games[0].rules, [record["deal"] for record in records])
    for turn in range(max(len(record["moves"]) for record in records)):
        observations, masks = batch.observe(), batch.mask()
        actions = masks.argmax(axis=1)
        for at, (game, record) in enumerate(zip(games, records, strict=True)):
            if turn < len(record["moves"]):
                step = record["expect"]["steps"][turn]
                assert (game.seat, game.phase, game.ending) == (step["seat"], step["phase"], None)
                assert game.legal_moves() == step["legal"]
                assert masks[at].sum() == len(step["legal"])
                assert np.array_equal(masks[at], game.mask())
                assert np.array_equal(observations[at], game.observe())
                actions[at] = game.action(record["moves"][turn])
                game.step(actions[at])
                assert game.scores == step["scores"]
        batch.step(actions)
        assert batch.scores.tolist() == [game.scores for game in games]
    assert np.array_equal(batch.observe(), [game.observe() for game in games])
    for game, record in zip(games, records, strict=True):
        assert (game.phase, game.ending) == ("over", record["expect"]["ending"])
        assert (game.legal_moves(), game.deal()) == ([], record["deal"])


@pytest.mark.parametrize("name", ["games", "variant-games"])
def test_a_record_is_written_as_it_was_read(name):
    for record in reference_games(name)[::15]:
        written = si.Game.from_record(record, backend="numba").record()
        assert si.Rules.from_dict(written.pop("rules")) == si.Rules.from_dict(record["rules"])
        assert written == {key: record[key] for key in ("format", "deal", "moves")}
