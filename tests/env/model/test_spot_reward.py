"""The reward part `per = { spot = n }`, which no code above the env package knows of."""

from types import SimpleNamespace

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env import model, render
from small_islands_env.model import Count, Kind
from support import standard_content, step_randomly


def paying_by(per, **options):
    content = standard_content()
    for card in content["objectives"].values():
        card["reward"] = {"per": per, "plus": 1}
    return si.Rules(components=content, **options)


@pytest.mark.parametrize("backend", si.BACKENDS)
def test_a_house_pays_for_the_spots_that_were_free_and_never_less_than_nothing(backend):
    rules = paying_by({"Spot": 3}, players=4, house_spots=False)
    batch, rng, rooms = si.Batch(rules, 32, backend=backend), np.random.default_rng(0), []
    while not batch.done.all():
        before, actions, seat = batch.observe(), si.random_actions(batch.mask(), rng), batch.seat
        moves = model.Moves(si.Observation(rules, before), np.arange(32), actions)
        moves = moves[moves.kind == Kind.HOUSE]
        batch.step(actions)
        counts = model.islands(moves.seen, moves.row, moves.region).counts
        room = counts[Count.SPOTS] - counts[Count.HOUSES]
        house = moves.seen.houses_built[moves.row, 0]
        paid = si.Observation(rules, batch.observe(seat)).house_points[moves.row, 0, house]
        assert (paid == 1 + 3 * room.clip(0)).all()
        rooms += room.tolist()
    assert min(rooms) < 0 < 3 < max(rooms)


@pytest.mark.filterwarnings("ignore:.*was trained on other components")
@pytest.mark.parametrize("name", ["greedy", "champion"])
def test_agents_place_tiles_for_it(name):
    rules = paying_by({"spot": 2})
    batch, placing = step_randomly(si.Batch(rules, 300, backend="numba"), 30), []
    for _ in range(6):
        placing += list(step_randomly(batch, 1).observe()[batch.phase == model.Phase.PLACE])
    batch = si.Batch.imagine(rules, placing)
    seen, cards = si.Observation(rules, placing), model.cards(rules)

    def pay(islands):
        card = seen.played[islands.row, 0]
        ready = ~cards.lacks(card, islands.counts).any(axis=0) & ~islands.has_house[0]
        return cards.pays(card, islands.counts) * ready

    def mean_gain(agent):
        moves = model.Moves(seen, np.arange(len(seen)), agent.act(seen.rows, batch.mask()))
        return model.effects(moves).gain(pay).mean()

    unaware = agents.load(name, paying_by({"port": 2}))
    assert mean_gain(agents.load(name, rules)) > mean_gain(unaware) + 0.2


def test_the_champion_beats_itself_playing_for_another_reward():
    # Only its `act`, or the match would tell it the true rules.
    unaware = SimpleNamespace(act=agents.load("champion", paying_by({"port": 2})).act)
    result = agents.match(["champion", unaware], paying_by({"spot": 2}), games=400, backend="numba")
    assert result.standings[0].win_share.low > 0.5


def test_it_has_words():
    game = si.Game(paying_by({"spot": 2}))
    for _ in range(3):
        game.play(game.legal_moves()[0])
    assert "per free spot" in render.text(game)


def test_a_mission_cannot_ask_for_spots():
    content = standard_content()
    content["missions"]["m01"] = {"at_least": {"spot": 1}}
    with pytest.raises(si.InvalidInput, match="'spot' is unknown"):
        si.Rules(components=content)


def test_it_changes_the_fingerprint_of_its_own_sets_alone():
    assert si.Rules().component_set.fingerprint == "04bd14179ca70f7c"
    assert len({paying_by({"spot": n}).component_set.fingerprint for n in (0, 1, 2)}) == 3
    assert paying_by({"spot": 0}).component_set == paying_by({}).component_set
