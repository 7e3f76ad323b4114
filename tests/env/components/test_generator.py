import hashlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_app.cli import main
from small_islands_env.components import (
    FAMILIES,
    GENERATOR_VERSION,
    generate_components,
    load_components,
    save_components,
)
from support import ROOT, odd_rules, standard_content

STANDARD = load_components("standard-1")
DECKS = ("objectives", "missions", "rewards")


def regions(components):
    return [r for tile in components.starting_tiles + components.tiles for r in tile.regions]


def test_a_version_of_the_generator_never_changes():
    sets = [generate_components(s, family) for family in FAMILIES for s in (0, 1, 2**64 - 1)]
    digest = hashlib.sha256("".join(c.name + c.fingerprint for c in sets).encode()).hexdigest()
    assert (GENERATOR_VERSION, digest[:16]) == (1, "16596aa9316439f6")


@pytest.mark.slow
def test_every_family_suits_every_game_and_has_the_standard_layout():
    sets = [generate_components(seed) for seed in range(100)]
    assert {c.name.split("/")[1] for c in sets} == set(FAMILIES) - {"mixed"}
    assert len({c.fingerprint for c in sets}) == len(sets)
    for components in sets:
        si.Rules(4, "normal", components), si.Rules(4, "advanced", components)
        assert si.layout(si.Rules(1, components=components)).action_size == 2569
    rewards = [card.reward for c in sets for card in c.cards if card.reward]
    for part in ("plus", "scarcest", "commonest", "size", "discovery", "per_spot"):
        assert any(getattr(reward, part) for reward in rewards)
    assert {n for reward in rewards for n in reward.per} == set(range(21))
    shapes = {tuple(len(r.corners) for r in tile.regions) for c in sets for tile in c.tiles}
    assert shapes == {(), (1,), (2,), (3,), (4,), (1, 1)}


def test_the_fullest_set_of_a_family_still_has_the_standard_layout():
    for seed in range(5):
        fullest = generate_components(seed, "extreme", tiles=56, spots=3, symbols=3, discoveries=12)
        assert si.layout(si.Rules(components=fullest)).action_size == 2569


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES[1:])
def test_greedy_builds_and_lands_in_every_family(family):
    rules = si.Rules(components=generate_components(0, family))
    batch, greedy = si.Batch(rules, 4, backend="numba"), agents.load("greedy", rules)
    while not batch.done.all():
        batch.step(greedy.act(batch.observe(), batch.mask()))
    seen = si.Observation(rules, batch.observe())
    assert seen.ships[:, 0].all()
    assert seen.houses_built[:, :2].mean() >= 1


def test_the_named_families_change_what_they_say_and_nothing_else():
    faces = Counter(tile.regions for tile in STANDARD.tiles)
    for family, count in (("30-tiles", 30), ("17-tiles", 17)):
        made = generate_components(3, family)
        assert Counter(tile.regions for tile in made.tiles) <= faces
        assert (len(made.tiles), made.cards) == (count, STANDARD.cards)
    for family, low, high in (("new-objectives", 1, 3), ("large-rewards", 8, 19)):
        made = generate_components(3, family)
        assert (made.tiles, len(made.deck("objectives"))) == (STANDARD.tiles, 12)
        rates = {n for card in made.deck("objectives") for n in card.reward.per} - {0}
        assert len(rates) > 1
        assert rates <= set(range(low, high + 1))
    assert generate_components(3, "30-tiles", tiles=56).fingerprint == STANDARD.fingerprint


def test_new_cards_can_go_to_the_objectives_alone():
    for decks, changed in (("objectives", {"objectives"}), ("all", {*DECKS})):
        made = generate_components(3, "large-rewards", new_decks={decks: 1})
        cards = [
            [[(c.mission, c.reward) for c in s.deck(d)] for s in (made, STANDARD)] for d in DECKS
        ]
        assert {d for d, (new, old) in zip(DECKS, cards, strict=True) if new != old} == changed


def test_every_knob_is_obeyed():
    made = generate_components(
        5,
        "17-tiles",
        tiles=60,
        shapes={"strait": 1},
        symbols=2,
        symbol_mix={"leaf": 1, "temple": 1},
        spots=0.5,
        cards=(30, 32),
        demand=2,
        points=7,
        bonus_tokens=1,
        discoveries=24,
    )
    parts = regions(made)
    flower, fruit, leaf, temple, port = np.sum([region.symbols for region in parts], axis=0)
    assert (len(parts), sum(region.spots for region in parts)) == (128, 64)
    assert (flower, fruit, port, leaf + temple) == (0, 0, 0, 256)
    assert (len(made.bonus_tokens), len(made.discovery_tokens)) == (1, 24)
    assert 30 <= len(made.deck("rewards")) <= 32
    for card in made.deck("objectives"):  # they ask and pay only for what there is
        assert 1 <= sum(card.mission.at_least) == sum(card.mission.at_least[2:4]) <= 2
        assert {*card.reward.per[2:4], card.reward.per_spot} <= {0, 7}
        assert sum(card.reward.per) == sum(card.reward.per[2:4])
    half = generate_components(5, "30-tiles", new_cards=0.5, new_tiles=0.5, points=20, spots=4)
    assert sum(tile.regions in {t.regions for t in STANDARD.tiles} for tile in half.tiles) == 15
    assert sum(c.reward in {c.reward for c in STANDARD.cards} for c in half.deck("objectives")) == 6


@pytest.mark.parametrize(
    "knobs",
    [{"symbols": 0, "spots": 0}, {"shapes": {"sea": 1}}, {"symbol_mix": {"port": 1}, "symbols": 4}],
)
def test_barren_tiles_still_make_a_valid_set(knobs):
    for seed in range(3):
        si.Game(si.Rules(4, "advanced", generate_components(seed, "new-all", **knobs)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tile": 30}, "did you mean 'tiles'"),
        ({"tiles": 16}, "tiles: must be from 17 to 60, not 16"),
        ({"points": (9, 3)}, "the lower end comes first"),
        ({"spots": float("nan")}, "spots: must be a number from 0 to 4"),
        ({"shapes": {"cap": 1}}, "did you mean 'cape'"),
        ({"shapes": {"cape": 0}}, "needs a weight above 0"),
        ({"points": 5, "new_cards": 0}, "points: has no effect with new_cards = 0"),
        ({"family": "17tiles"}, "did you mean '17-tiles'"),
        ({"seed": -1}, "seed: must be from 0"),
    ],
)
def test_a_wrong_knob_is_refused_by_name(options, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        generate_components(**options)


def test_any_set_is_saved_as_it_is(tmp_path):
    named = standard_content() | {"name": 'Île "小"\\\n\x7f🏝'}
    others = [rules.component_set for rules in odd_rules()[:8]]
    for source in ["standard-1", named, generate_components(1, "extreme"), *others]:
        save_components(tmp_path / "set.toml", source)
        assert load_components(tmp_path / "set.toml").content() == load_components(source).content()


def test_the_command_makes_the_same_set(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = "components --generate --seed 7 --family small --points 8-19 --shapes cape=2,bay=0.5"
    assert main([*words.split(), "--out", "set.toml"]) == 0
    made = generate_components(7, "small", points=(8, 19), shapes={"cape": 2, "bay": 0.5})
    assert load_components("set.toml") == made
    for words, cause in {
        "--generate --out set.toml": "exists already",
        "--tiles 30": "--tiles: needs --generate",
        "--generate 7": "choose the set with --seed",
        "--generate --tiles many": "tiles: must be a whole number, not 'many'",
    }.items():
        assert main(["components", *words.split()]) == 2
        assert cause in capsys.readouterr().err
    assert load_components(Path("set.toml")) == made


def test_the_manual_lists_every_family():
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    assert [name for name in FAMILIES if f"| `{name}`" not in page] == []
