"""The measure of leakage finds nothing where there is nothing, and a card that is spelled out."""

import numpy as np
import pytest

import small_islands_env as si
from small_islands_agents.beliefs import load_beliefs

pytestmark = pytest.mark.slow


class Hasty:
    """Picks its card at random and ignores it: any move will do, but it lands as soon as it may."""

    def __init__(self, rules, seed):
        self.rules, self.rng = rules, np.random.default_rng(seed)
        self.takes = si.layout(rules).actions["take"]

    def act(self, observations, masks):
        masks[masks[:, self.takes.stop :].any(axis=1), self.takes] = False
        return si.random_actions(masks, self.rng)


class Signaller(Hasty):
    """Its three takes of a round are its card's number in base 3, by the tiles' age."""

    def act(self, observations, masks):
        actions, seen = super().act(observations, masks), si.Observation(self.rules, observations)
        for row in np.flatnonzero(masks[:, self.takes].all(axis=1)):
            taken = (seen.taken_at[row, 0] > seen.round_began[row, seen.round[row]]).sum()
            by_age = np.lexsort([seen.market[row], seen.offered_at[row, seen.market[row]]])
            actions[row] = self.takes.start + by_age[int(seen.played[row, 0]) // 3**taken % 3]
        return actions


def summary(report):
    return {row["per round"]: row["value"].mean for row in report.tables["summary"]}


def test_an_agent_that_ignores_its_card_leaks_nothing(run):
    bits = summary(run("leakage", Hasty, games=100))
    assert abs(bits["bits unknown at the round's first turn"] - np.log2(9)) < 0.1
    assert abs(bits["bits given away by play"]) < 0.05


def test_an_agent_that_signals_its_card_leaks_nearly_all(run):
    bits = summary(run("leakage", Signaller, games=250))
    assert bits["bits unknown at the round's first turn"] > 3
    assert bits["bits given away by play"] > 0.9 * bits["bits unknown at the round's first turn"]


def test_the_named_models_read_the_champion_in_their_order(run):
    names = "uniform", "built-in", "champion", "privileged"
    reports = [run("leakage", "champion", games=12, beliefs=name, out=name) for name in names]
    uniform, built_in, learned, true = (summary(r)["bits unknown at the landing"] for r in reports)
    assert uniform == pytest.approx(np.log2(9))
    assert uniform - 0.5 > built_in > learned > true == 0
    assert reports[2].identities["beliefs"]["resolved"] == "champion-2"
    assert len({report.identities["beliefs"]["fingerprint"] for report in reports}) == 4


def test_any_model_is_scored_on_the_same_moves_as_ours(run):
    rules = si.Rules(3, "advanced")

    class Borrowed:
        predict = staticmethod(load_beliefs("champion", rules).predict)

    ours, theirs = (run("leakage", Hasty, rules, beliefs=b).moves for b in ("champion", Borrowed()))
    assert theirs["bits_unknown"] == pytest.approx(ours["bits_unknown"], abs=2e-3)


class Even:
    def __init__(self, rules):
        self.shape = rules.players - 1, len(si.layout(rules).cards)

    def predict(self, observations):
        return np.ones((len(observations), *self.shape))


def test_against_a_rival_the_rows_are_the_agents_own_moves(run):
    report = run("leakage", "random", beliefs=f"{__file__}:Even", rival="random,name=other")
    moves = report.moves
    assert summary(report)["bits unknown at the landing"] == pytest.approx(np.log2(12))
    assert report.to_dict()["rival"] == "other"
    assert (moves["seat"] == moves["game"] % 2).all()
    for kind, move in zip(moves["kind"], moves["move"], strict=True):
        assert move.startswith(kind) or (kind in ("start", "pass") and not move)
