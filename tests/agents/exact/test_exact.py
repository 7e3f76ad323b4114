import zlib
from dataclasses import replace

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from agents.exact import referee
from small_islands_agents.exact import tree
from small_islands_app.cli import main
from small_islands_env import openspiel
from small_islands_env.model import Kind, action_kinds
from support import DATA

TINY = si.Rules(components="tiny-1")
TWO_ISLANDS = si.Rules(components=DATA / "cases" / "two-islands.toml")
SAMPLE = DATA / "formats" / "solution-1.npz"


def variant(mode="normal", cards=2, tokens=(), **changes):
    """tiny-1 with other numbers, fewer cards and no tokens."""
    content = TINY.component_set.content() | {"bonus_tokens": list(tokens)}
    content["objectives"] = dict(list(content["objectives"].items())[-cards:])
    for key, value in changes.items():
        content[key] = content[key] | value if key in ("rules", "board", "tiles") else value
    return si.Rules(mode=mode, components=content)


class Whimsical:
    """Chances that depend on every byte that it sees, so on its secrets and on every order."""

    def probabilities(self, observations, masks):
        seeds = [zlib.crc32(row.tobytes()) for row in observations]
        weights = np.array([np.random.default_rng(s).random(masks.shape[1]) for s in seeds])
        weights = masks * weights**3
        return weights / weights.sum(axis=1, keepdims=True)

    def act(self, observations, masks):
        return self.probabilities(observations, masks).argmax(axis=1)


def land(*symbols, spots=0):
    return [{"corners": "NE", "symbols": list(symbols), "spots": spots}]


ONE_TILE = {"rules": {"navigation": 0}, "board": {"cells": ["0,1", "2,0"]}}
REFEREED = {
    "a market": variant(rules={"market": 2, "navigation": 1}, cards=3),
    "hands": variant(rules={"hand": 1}, tiles={"t3": land("leaf")}, board={"cells": ["0,1"]}),
    "a choice of card": variant(rules={"cards": 2, "navigation": 0}, cards=4, board={"cells": []}),
    "two rounds": variant(rules={"rounds": 2, "navigation": 0}, board={"cells": ["2,0", "5,0"]}),
    "a token, face up": replace(variant(tokens=["leaf"], **ONE_TILE), face_up=[1]),
    "discoveries": variant(
        "advanced",
        missions={"m1": {"more": ["flower", "leaf"]}, "m2": {"equal": "any"}},
        rewards={"r1": {"discovery": True}, "r2": {"plus": 2}},
        discovery_tokens=[1, 3],
        starting_tiles={
            "s1": land("temple", spots=2),
            "s2": land("flower", "fruit"),
            "s3": land(),
            "s4": land(),
        },
        board={"cells": ["2,0"]},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REFEREED)
def test_nash_conv_agrees_with_a_plain_recursion(name, monkeypatch):
    monkeypatch.setattr(tree, "_BATCH", 8)  # so that batches are split, as in a large game
    rules, expected = REFEREED[name], referee.nash_conv(Whimsical(), REFEREED[name])
    assert expected > 0.01
    assert agents.nash_conv(Whimsical(), rules) == pytest.approx(expected, abs=1e-9)
    assert agents.nash_conv(agents.solve(rules).agent, rules) < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize(("reveal", "value"), [([], 1 / 3), ([0], 5 / 6), ([1], 1 / 3)])
def test_two_islands_has_its_published_values(reveal, value):
    rules = replace(TWO_ISLANDS, reveal=reveal)
    assert agents.solve(rules).value == pytest.approx(value, abs=1e-6)
    assert len(tree.tree_of(rules).reward) == 6 * 12_480  # for the six orders of the market
    if not reveal:
        assert agents.nash_conv("random", rules) == pytest.approx(1.6288, abs=5e-5)


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["random", "greedy", "champion", "champion,sample=true"])
@pytest.mark.filterwarnings("ignore:.*other components")
def test_openspiel_finds_the_same_nash_conv(spec):
    from open_spiel.python.algorithms import exploitability

    game = openspiel.load_game(TINY)
    theirs = exploitability.nash_conv(game, openspiel.to_policy(game, spec))
    assert agents.nash_conv(spec, TINY) == pytest.approx(theirs, abs=1e-6)


def test_secrecy_is_worth_something_in_tiny_1_and_the_best_play_is_mixed():
    hidden, first, second = (agents.solve(replace(TINY, face_up=s)).value for s in ([], [0], [1]))
    assert (hidden, first, second) == pytest.approx((-1 / 18, -1 / 6, 1 / 3), abs=1e-6)
    # Against its best response, a pure strategy earns a whole number over the number of deals.
    assert abs(hidden * len(tree.deals(TINY)) - round(hidden * len(tree.deals(TINY)))) > 0.3


def test_a_seat_spends_a_token_in_tiny_1_that_it_would_not_with_its_card_face_up():
    def chance_to_cover_the_flower(rules):
        deal = {"tiles": ["t1", "t2"], "objectives": [["o3", "o1", "o2", "o4"]]}
        record = {"format": 1, "rules": rules.to_dict(), "deal": deal}
        game = si.Game.from_record(record | {"moves": ["take t1", "place t1 0,1 r1"]})
        agent = agents.load("equilibrium", rules)
        chances = agent.probabilities(game.observe()[None], game.mask()[None])[0]
        return chances[game.action("cover 0,0a flower leaf")]

    assert chance_to_cover_the_flower(TINY) > 0.3
    assert chance_to_cover_the_flower(replace(TINY, face_up=[0])) < 1e-3


def test_compact_1_is_what_the_manual_says():
    rules = si.Rules(components="compact-1")
    assert tree.is_small(rules)
    assert tree.log_size(rules) > 7
    assert rules.numbers.cards > 1
    assert len(rules.component_set.tiles) > max(rules.numbers.market, rules.numbers.navigation)


@pytest.mark.parametrize("spec", ["greedy", "random,noise=0.5", "0.7*greedy+0.3*random"])
def test_the_best_response_earns_in_the_arena_what_the_tree_says(spec):
    response = agents.best_response(spec, TINY)
    assert response.nash_conv == pytest.approx(agents.nash_conv(spec, TINY))
    standing = agents.match([response.agent, spec], TINY, games=4_000).standings[0]
    for share, value in zip(standing.by_seat, response.values, strict=True):
        assert share.mean == pytest.approx((1 + value) / 2, abs=0.03)


def test_a_best_response_can_be_measured_too():
    response = agents.best_response("equilibrium", TINY)
    assert response.values == pytest.approx((-1 / 18, 1 / 18), abs=1e-6)
    assert agents.nash_conv(response.agent, TINY) > 0.05  # it is pure


def test_a_mixture_is_drawn_once_a_game():
    once = agents.nash_conv("0.5*greedy+0.5*random", TINY)
    assert abs(once - agents.nash_conv("greedy,noise=0.5", TINY)) > 0.01


def test_the_equilibrium_knows_its_values():
    agent, batch = agents.load("equilibrium", TINY), si.Batch.from_deals(TINY, tree.deals(TINY))
    log_probs, values = agent.evaluate(batch.observe(), batch.mask())
    assert values.mean() == pytest.approx(-1 / 18, abs=1e-5)
    assert np.exp(log_probs).sum(axis=1) == pytest.approx(1)


def test_the_equilibrium_builds_wherever_it_can_also_after_a_rivals_mistakes():
    agent, batch, rng = (
        agents.load("equilibrium", TINY),
        si.Batch(TINY, 500),
        np.random.default_rng(0),
    )
    is_house, offers = action_kinds(TINY) == Kind.HOUSE, 0
    while not batch.done.all():
        live, masks = ~batch.done, batch.mask()
        chances = agent.probabilities(batch.observe()[live], masks[live])
        may_build = masks[live][:, is_house].any(axis=1)
        assert (chances[may_build][:, is_house].sum(axis=1) > 0.99).all()
        offers += may_build.sum()
        batch.step(si.random_actions(masks, rng))
    assert offers > 100


@pytest.mark.parametrize("spec", ["ismcts", "greedy,houses=ismcts", "0.5*greedy+0.5*ismcts"])
def test_an_agent_whose_chances_cannot_be_read_is_refused_by_name(spec):
    with pytest.raises(si.InvalidInput, match=r"ismcts.*chances of its moves cannot be read"):
        agents.nash_conv(spec, TINY)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda chances: chances * 2, "sum to 1"),
        (lambda chances: chances * np.nan, "sum to 1"),
        (lambda chances: chances[:, :5], "numbers of shape"),
        (lambda chances: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_wrong_probabilities_are_refused(spoil, cause):
    class Spoiled(Whimsical):
        def probabilities(self, observations, masks):
            return spoil(masks / masks.sum(axis=1, keepdims=True))

    with pytest.raises(si.InvalidInput, match=f"'Spoiled' failed.*{cause}"):
        agents.nash_conv(Spoiled(), TINY)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (si.Rules(), r"too large.*about 10\^2\d\d histories"),
        (si.Rules(3, components="tiny-1"), "two players, not 3"),
        (variant(tiles={f"x{n}": land() for n in range(6)}, tokens=["any"]), r"about [\d,]+ hist"),
    ],
)
def test_a_game_that_cannot_be_solved_is_refused_with_its_size(rules, cause):
    assert not tree.is_small(rules)
    with pytest.raises(si.InvalidInput, match=cause):
        agents.solve(rules)


def test_the_size_is_estimated_well():
    assert 10 ** tree.log_size(TINY) == pytest.approx(tree.tree_of(TINY).histories, rel=0.1)


def test_the_commands_solve_save_and_measure(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert main(["solve", "--components", "tiny-1"]) == 0
    assert "-0.0556" in capsys.readouterr().out
    assert main(["exploit", "runs/equilibrium-2.npz", "--components", "tiny-1", "--exact"]) == 0
    assert "NashConv: 0.0000" in capsys.readouterr().out
    assert main(["solve", "--components", "tiny-1", "--out", "mine.txt"]) == 2
    assert main(["solve"]) == 2


def test_the_stored_sample_is_still_an_equilibrium():
    assert agents.nash_conv(SAMPLE, TINY) < 1e-5


@pytest.mark.parametrize("rules", [si.Rules(), replace(TINY, face_up=[0]), TWO_ISLANDS])
def test_a_solution_plays_only_the_game_that_it_solves(rules):
    with pytest.raises(si.InvalidInput, match="solves another game"):
        agents.load(SAMPLE, rules)


@pytest.mark.parametrize("keep", [0, 10, 2_000, -30])
def test_a_cut_file_is_refused(keep, tmp_path):
    (tmp_path / "cut.npz").write_bytes(SAMPLE.read_bytes()[:keep])
    with pytest.raises(si.InvalidInput, match=r"cut\.npz: is damaged"):
        agents.load(tmp_path / "cut.npz", TINY)
