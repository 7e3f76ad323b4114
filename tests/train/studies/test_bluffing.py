"""The study finds bluffs where they are known to be, and none where there can be none."""

import json
from copy import copy

import numpy as np
import pytest
from PIL import Image

import small_islands_agents as agents
import small_islands_env as si
from short_games import short
from small_islands_agents.exact.tree import deals
from small_islands_agents.reports.intervals import share_estimate
from small_islands_app.cli import main
from small_islands_env import model
from small_islands_train.studies import bluffs

pytestmark = pytest.mark.slow
TINY = si.Rules(components="tiny-1")
COMPARED = {
    "bluffs": ["lower the belief", "bluffs", "by chance"],
    "worth": ["cost face up", "gain"],
    "rival": ["change if it sees the card"],
}


def bluffs_in(moves):
    return moves["lowers"] & (moves["worse"] == 1)


def test_the_equilibrium_bluffs_and_loses_nothing_by_it(tmp_path, capsys):
    line = "study bluffing equilibrium --components tiny-1 --workers 0 --out"
    assert main([*line.split(), str(tmp_path)]) == 0
    assert "The figures are exact." in capsys.readouterr().out
    tables = json.loads((tmp_path / "bluffing.json").read_text())["tables"]
    found = [row for row in tables["worth"] if row["bluffs_found"]]
    assert found
    assert all(row["cost_face_up"] > 0.01 and row["gain"] > -1e-3 for row in found)

    assert Image.open(tmp_path / "bluffing-example-1.png").width > 1000
    record = json.loads((tmp_path / "bluffing-example-1.json").read_text())
    bluff = record["bluff"]
    game = si.Game.from_record(record | {"moves": record["moves"][: bluff["move_number"]]})
    assert game.seat == bluff["seat"]
    assert {bluff["move"], bluff["alternative"]} <= set(game.legal_moves())
    assert record["moves"][bluff["move_number"]] == bluff["move"]
    assert bluff["belief_after"] < bluff["belief_before"]


def test_exact_values_are_those_of_plain_recursion(run):
    """Seat 0 has seen no move of its rival, so all deals that look the same are equally likely."""
    moves = run("bluffing", "random", TINY, beliefs="built-in").moves
    row = np.flatnonzero(bluffs_in(moves) & (moves["move_number"] == 1))[0]

    def win_share(game, move):
        (game := copy(game)).play(move)
        if game.done:
            return (game.rewards[0] + 1) / 2
        return np.mean([win_share(game, following) for following in game.legal_moves()])

    games = [si.Game(TINY, deal=deal) for deal in deals(TINY)]
    alike = [g for g in games if np.array_equal(g.observe(), games[moves["game"][row]].observe())]
    for game in alike:
        game.play(*game.legal_moves())  # it takes the only tile
    tried = moves["move"][row], moves["alternative"][row]
    made, better = (np.mean([win_share(game, move) for game in alike]) for move in tried)
    assert (moves["cost"][row], moves["gain"][row]) == pytest.approx((better - made, made - better))


@pytest.mark.parametrize("agent", ["equilibrium", "equilibrium,noise=0.3", "greedy,noise=0.3"])
def test_sampled_estimates_agree_with_the_exact_ones(agent, run, monkeypatch):
    monkeypatch.setattr(bluffs, "DEALS_PER_SAMPLE", 80)  # games are cheaper than rollouts
    exact, sampled = (
        run("bluffing", agent, TINY, games=800, rival="equilibrium", sampled=way, worlds=16).tables
        for way in (False, True)
    )
    pairs = [
        (truth[heading].mean, found[heading])
        for table, headings in COMPARED.items()
        for truth, found in zip(exact[table], sampled[table], strict=True)
        for heading in headings
        if truth[heading] and found[heading]
    ]
    assert len(pairs) >= 10
    assert sum(not found.low - 1e-9 <= truth <= found.high + 1e-9 for truth, found in pairs) <= 1


class Decoy:
    """The champion, but it covers only to spoil an island that would pay it five points or more."""

    def __init__(self, rules, seed):
        self.rules, self.champion = rules, agents.load("champion", rules, seed)
        self.reseed = self.champion.reseed

    def act(self, observations, masks):
        others = model.action_kinds(self.rules) != model.Kind.COVER
        actions = self.champion.act(observations, masks & others)
        moves = model.legal_moves(si.Observation(self.rules, observations), masks)
        if len(covers := moves[moves.kind == model.Kind.COVER]):
            cards, played = model.cards(self.rules), model.played_cards(moves.seen)[0]

            def sites(islands):
                card, counts = played[islands.row], islands.counts
                return cards.pays(card, counts) * ~cards.lacks(card, counts).any(axis=0)

            decoys = covers[model.effects(covers).gain(sites) <= -5]
            actions[decoys.row] = decoys.action
        return actions


def test_most_decoys_of_a_script_are_caught(run, monkeypatch):
    def covers(moves):
        return (moves["by"] == "agent") & np.char.startswith(moves["move"].astype(str), "cover")

    def some_that_lower(moves, count, rng):
        return rng.permutation(np.flatnonzero(covers(moves) & moves["lowers"]))[:5]

    monkeypatch.setattr(bluffs, "_sample", some_that_lower)  # the other moves only take time
    moves = run("bluffing", Decoy, rival="champion").moves
    assert np.isfinite(moves["worse"]).sum() >= 8
    misleading = moves["lowers"][covers(moves)].mean()
    confirmed = share_estimate(moves["worse"][np.isfinite(moves["worse"])])
    assert misleading * confirmed.high > 0.5  # ten decoys can only refute "most"
    assert misleading * confirmed.low > 0.05  # noise passes one test in forty


def test_nothing_is_gained_against_a_rival_that_ignores_all_evidence(run):
    blind = run("bluffing", "random", TINY, rival="champion,beliefs=uniform", worlds=1)
    assert not blind.moves["lowers"].any()

    moves = run(
        "bluffing", "greedy,noise=0.5", TINY, rival="greedy", beliefs="built-in", games=64, worlds=4
    ).moves
    found = bluffs_in(moves)
    assert found.any()
    assert moves["gain"][found] == pytest.approx(-moves["cost"][found])
    assert np.nanmax(moves["changes"]) == 0


def test_noise_alone_seldom_passes_for_a_cost_and_a_true_cost_mostly_does():
    class Noise(bluffs._Rollouts):
        def __init__(self, cost):
            self.cost, self.rng = cost, np.random.default_rng(0)

        def _win_shares(self, rows, moves, times):
            return self.rng.normal([[0], [self.cost]], 0.2, (len(rows), 2, 16 * times))

    pairs = np.zeros((2_000, 2), int)
    assert Noise(0)._is_worse(pairs).mean() < 0.03
    assert Noise(0.06)._is_worse(pairs).mean() > 0.85


@pytest.mark.parametrize("agent", ["search,rollouts=4,horizon=1", "0.5*random+0.5*greedy"])
def test_agents_that_cannot_play_rollouts_get_a_stand_in(agent, run):
    report = run("bluffing", agent, short(3, "advanced", rounds=1), rival="random", worlds=1)
    assert f"stands in for {agent}." in str(report)
    assert set(report.moves["seat"][report.moves["by"] == "agent"]) == {0, 1, 2}
