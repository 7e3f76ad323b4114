import json
from collections import defaultdict

import numpy as np
import pytest

import small_islands_env as si
from small_islands_env.game.backends import BACKENDS
from support import reference_games

pytestmark = pytest.mark.parametrize("backend", BACKENDS)
RECORDS = reference_games() + reference_games("variant-games")


@pytest.mark.parametrize("number", range(len(RECORDS)))
def test_game_agrees_at_every_step(number, backend):
    record = RECORDS[number]
    game = si.Game.from_record({**record, "moves": []}, backend=backend)
    for move, step in zip(record["moves"], record["expect"]["steps"], strict=True):
        assert (game.seat, game.phase, game.ending) == (step["seat"], step["phase"], None)
        assert game.legal_moves() == step["legal"]
        assert game.mask().sum() == len(step["legal"])
        game.play(move)
        assert game.scores == step["scores"]
    assert (game.phase, game.ending) == ("over", record["expect"]["ending"])
    assert game.legal_moves() == []
    written = game.record()
    assert si.Rules.from_dict(written.pop("rules")) == si.Rules.from_dict(record["rules"])
    assert written == {key: record[key] for key in ("format", "deal", "moves")}


def by_rules():
    groups = defaultdict(list)
    for record in RECORDS:
        groups[json.dumps(record["rules"])].append(record)
    return list(groups.values())


@pytest.mark.parametrize("records", by_rules())
def test_batch_agrees_with_different_games_side_by_side(records, backend):
    rules = si.Rules(**records[0]["rules"])
    # A game of its own beside them, so that even a lone record has company in other phases.
    deals = [record["deal"] for record in records] + [si.Game(rules, seed=1).record()["deal"]]
    batch = si.Batch.from_deals(rules, deals, backend=backend)
    games = [si.Game(rules, deal=deal, backend="numba") for deal in deals]
    rng = np.random.default_rng(0)
    for turn in range(max(len(record["moves"]) for record in records)):
        observations, masks = batch.observe(), batch.mask()
        actions = si.random_actions(masks, rng)
        live = [(at, record) for at, record in enumerate(records) if turn < len(record["moves"])]
        for at, record in live:
            step = record["expect"]["steps"][turn]
            assert (batch.seat[at], si.PHASES[batch.phase[at]]) == (step["seat"], step["phase"])
            assert np.array_equal(masks[at], games[at].mask())  # whose moves the test above checks
            assert np.array_equal(observations[at], games[at].observe())
            actions[at] = games[at].action(record["moves"][turn])
            games[at].step(actions[at])
        batch.step(actions)
        for at, record in live:
            assert batch.scores[at].tolist() == record["expect"]["steps"][turn]["scores"]
    assert batch.done[:-1].all()
