"""Format 2: the tables [rules] and [board]."""

import re
import tomllib
from importlib import resources

import pytest

import small_islands_env as si
from small_islands_env.components import BUILT_IN, load_components, save_components
from support import DATA, standard_content, variant_rules

SAMPLE = DATA / "formats" / "components-2.toml"
PLACES = {"s1": "0,0 r0", "s2": "1,0 r3", "s3": "3,0 r0", "s4": "4,0 r3"}
FINGERPRINTS = ["04bd14179ca70f7c", "716750448b4ca59e", "42fadb9843fb5ef7", "d127396e4af89be6"]
LIMITS = {
    "rounds": (1, 4),
    "navigation": (0, 12),
    "hand": (0, 2),
    "market": (1, 3),
    "cards": (1, 3),
    "houses": (1, 8),
    "houses_per_round": (1, 4),
}


def changed(**tables):
    return load_components(SAMPLE).content() | tables


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_file_is_clean_as_it_stands(name):
    text = (resources.files("small_islands_env.components") / f"{name}.toml").read_text()
    assert load_components(text).content() == tomllib.loads(text)
    assert load_components(text) == load_components(name)


def test_the_built_in_sets_and_the_sample_never_change():
    sources = [*BUILT_IN, SAMPLE]
    assert [load_components(source).fingerprint for source in sources] == FINGERPRINTS


@pytest.mark.parametrize("key", LIMITS)
def test_each_number_has_its_limits(key):
    least, most = LIMITS[key]
    for value in (least, most):
        assert getattr(load_components(changed(rules={key: value})).numbers, key) == value
    for value in (least - 1, most + 1):
        with pytest.raises(si.InvalidInput, match=f"rules.{key}: must be from {least} to {most}"):
            load_components(changed(rules={key: value}))


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"format": 1}, "needs format = 2"),
        ({"rules": {"round": 2}}, "rules: unknown key 'round'; did you mean 'rounds'?"),
        ({"rules": {"port_tokens": 1}}, "rules.port_tokens: must be true or false"),
        ({"rules": {"hand": 2, "cards": 1}}, "tiles: has 3"),
        ({"board": {"cells": ["0,21"]}}, "board.cells: must be from -20 to 20, not 21"),
        ({"board": {"cells": ["0,1", "0, 1"]}}, "board.cells: '0,1' appears twice"),
        ({"board": {"cells": [[0, 1]]}}, 'must be text like "2,-1"'),
        (
            {"board": {"tiles": PLACES | {"s1": "0,0"}}},
            'board.tiles.s1: must be text like "2,-1 r0"',
        ),
        ({"board": {"tiles": PLACES | {"s5": "9,9 r0"}}}, "board.tiles: unknown key 's5'"),
        ({"board": {"tiles": {"s1": "0,0 r0"}}}, "board.tiles: the key 's2' is missing"),
        ({"board": {"tiles": PLACES | {"s3": "0,0 r0"}}}, "s1 and s3 both lie on 0,0"),
        ({"board": {"tiles": PLACES | {"s2": "1,0 r0"}}}, "s2 does not fit beside s1"),
        ({"starting_tiles": {f"s{n}": [] for n in range(13)}}, "1 to 12 entries, not 13"),
        ({"starting_tiles": {"s1": []}, "board": {}}, "exactly 4 entries, not 1"),
    ],
)
def test_a_wrong_variant_is_refused(tables, cause):
    with pytest.raises(si.InvalidInput, match=re.escape(cause)):
        si.Rules(components=changed(**tables))


def test_cells_may_be_typed_freely_and_in_any_order():
    typed = {"cells": [" 2, 0", "+3,1", "0,1"], "tiles": PLACES | {"s2": "1, 0  R3"}}
    assert load_components(changed(board=typed)) == load_components(SAMPLE)


def test_without_the_tables_format_2_means_what_format_1_does():
    content = standard_content() | {"format": 2}
    assert si.Rules(1, components=content).component_set == si.Rules().component_set
    with pytest.raises(si.InvalidInput, match="solo"):
        si.Rules(1, components=content | {"rules": {}})


def test_variants_are_saved_as_they_are_and_have_fingerprints_of_their_own(tmp_path):
    sets = [rules.component_set for rules in variant_rules()[:12]]
    assert len({components.fingerprint for components in sets}) == len(sets)
    for components in sets:
        save_components(tmp_path / "set.toml", components)
        assert load_components(tmp_path / "set.toml").content() == components.content()
