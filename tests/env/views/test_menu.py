import re
import zlib
from functools import cache

import gymnasium
import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from short_games import short
from small_islands_env import features, model, views
from small_islands_env.views.menu import PROMISE, SECTIONS, SLOTS
from support import ROOT, step_randomly

pytestmark = pytest.mark.slow
RULES = si.Rules(players=3, mode="advanced")


@cache
def played():
    """Games of random slots: their observations, masks and menus."""
    menu, batch, seen = views.make("menu", RULES), si.Batch(RULES, 6, seed=1, backend="numba"), []
    rng = np.random.default_rng(0)
    while not batch.done.all():
        seen.append((batch.observe(), batch.mask()))
        batch.step(menu.encode(*seen[-1]).decode(rng.integers(len(SLOTS), size=len(batch))))
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    return observations, masks, menu.encode(observations, masks)


def column(name):
    return played()[2].observations[:, views.make("menu").columns.index(name)]


def test_every_slot_is_legal_and_the_mask_hides_exactly_the_repeats():
    _, masks, menu = played()
    assert np.take_along_axis(masks, menu.actions, axis=1).all()
    assert menu.masks.any(axis=0).all()
    for actions, offered in zip(menu.actions, menu.masks, strict=True):
        assert sorted(actions[offered]) == sorted(set(actions))


def test_every_legal_kind_is_offered_in_its_own_slots():
    _, masks, menu = played()
    kinds = model.action_kinds(RULES)
    for name, section in SECTIONS.items():
        slots = [at for at, slot in enumerate(SLOTS) if slot.startswith(name)]
        legal = masks[:, np.isin(kinds, section.kinds)].any(axis=1)
        assert np.array_equal(menu.masks[:, slots[0]], legal)
        assert np.isin(kinds[menu.actions[:, slots][menu.masks[:, slots]]], section.kinds).all()
        for slot in slots:
            assert np.array_equal(column(f"{SLOTS[slot]}.offered"), menu.masks[:, slot])


def test_the_first_slots_hold_the_most_promising_placings_and_show_their_features():
    observations, masks, menu = played()
    placing = si.Observation(RULES, observations).phase == model.Phase.PLACE
    for at in np.flatnonzero(placing & menu.masks[:, 1])[::10]:
        found = features.extract(RULES, observations[at, None], masks[at, None])
        moves = found.moves.view(features.MOVE)[:, 0]
        promises = sum(weight * moves[name] for name, weight in PROMISE[model.Kind.PLACE].items())
        first, second = found.action.searchsorted(menu.actions[at, :2])
        assert promises[first] == pytest.approx(promises.max(), abs=1e-3)
        between = (promises > promises[second] + 1e-3) & (promises < promises[first] - 1e-3)
        assert not between.any()
        gains = moves["played_gain"]
        shown = column("move1.played_gain")[at], column("move2.played_gain")[at]
        wanted = np.clip([gains[first], gains[second] - gains[first]], -5, 5)
        assert shown == pytest.approx(wanted, abs=1e-5)


def test_version_1_stays_as_it_is():
    """A policy that was trained on it would misread any change."""
    view, batch = views.make("menu", RULES), si.Batch(RULES, 40, seed=2, backend="numba")
    menus = [view.encode(step_randomly(batch, 9).observe(), batch.mask()) for _ in range(12)]
    rows = np.concatenate([menu.observations for menu in menus])
    assert (view.version, zlib.crc32(" ".join(view.columns).encode())) == (1, 3914053710)
    figures = (rows @ (np.arange(128) % 7 + 1)).mean(), np.mean([menu.actions for menu in menus])
    assert figures == pytest.approx((78.9727, 641.903), rel=1e-4)


def test_a_learner_without_masks_plays_no_illegal_action():
    envs = gymnasium.make_vec("SmallIslands-v0", 8, rules=short(), view="menu", on_illegal="raise")
    envs.reset(seed=0)
    envs.action_space.seed(0)
    assert sum(envs.step(envs.action_space.sample())[2].sum() for _ in range(40)) >= 8


def test_it_does_not_play_the_game_for_the_learner():
    """benchmarks/menu.py plays every slot, for more games."""
    rng = np.random.default_rng(0)
    slots = agents.from_policy(lambda _, masks: rng.choice(2, len(masks)), "menu", si.Rules())
    assert (
        agents.match([slots, "greedy"], games=20, backend="numba").standings[0].win_share.high
        < 0.35
    )


def test_the_page_names_every_slot_column_and_feature():
    page = (ROOT / "docs" / "views.md").read_text(encoding="utf-8")
    names = {slot.rstrip("12345678") for slot in SLOTS}
    names |= {name.rpartition(".")[2].rstrip("1234") for name in views.make("menu").columns}
    for table in ("CONTEXT", "ISLAND", "MOVE"):
        names |= {*getattr(features, table).names, *getattr(features, f"MORE_{table}").names}
    names |= set(features.Features.__dataclass_fields__)
    assert [name for name in sorted(names) if not re.search(rf"[`.]{name}[`1]", page)] == []


def test_a_vector_env_with_the_menu_is_compiled_unless_told_otherwise():
    for options, wanted in (({}, "numba"), ({"backend": "numpy"}, "numpy")):
        envs = gymnasium.make_vec("SmallIslands-v0", 2, view="menu", **options)
        envs.reset()
        assert envs._batch.backend == wanted
