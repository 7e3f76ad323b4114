"""The public model, held against what the games really do."""

import copy
from functools import cache

import numpy as np
import pytest

import small_islands_env as si
from small_islands_env import model, render
from small_islands_env.model import Count, Kind, Phase
from support import odd_rules, play_randomly, random_variant, step_randomly

VARIANTS = [random_variant(seed) for seed in range(5)]
RULES = [si.Rules(2), si.Rules(4, "advanced"), si.Rules(1), *odd_rules()[::9]]
RULES += VARIANTS
each_rules = pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))


@cache
def game_by_step(rules):
    """Two random games: a copy before each step, and the actions played."""
    batch, rng, steps = si.Batch(rules, 2, seed=3, backend="numba"), np.random.default_rng(0), []
    while not batch.done.any():
        steps.append((copy.copy(batch), si.random_actions(batch.mask(), rng)))
        batch.step(steps[-1][1])
    return steps


def tried(batch):
    """Every legal move, and the mover's observation after it in the true game."""
    moves = model.legal_moves(si.Observation(batch.rules, batch.observe()), batch.mask())
    played = batch.select(moves.row)
    played.step(moves.action)
    return moves, si.Observation(batch.rules, played.observe(batch.seat[moves.row]))


def test_the_names_match_the_layout():
    rules = si.Rules()
    assert [phase.name.lower() for phase in Phase] == list(si.PHASES)
    for name, span in si.layout(rules).actions.items():
        assert (model.action_kinds(rules)[span] == Kind[name.upper()]).all()
    assert model.tiles(rules)[5].name == "t01"
    assert model.tiles(rules).counts[:, 5, 0].tolist() == [1, 0, 0, 0, 2, 1, 0, 1]
    assert model.cards(rules)[9].reward.plus == 6


@pytest.mark.parametrize("rules", [r for r in RULES if not r.solo], ids=lambda r: r.summary())
def test_effects_are_what_the_moves_really_do(rules):
    for batch, _ in game_by_step(rules)[::5]:
        moves, real = tried(batch)
        effects = model.effects(moves)
        counts = moves.seen.islands[moves.row].astype(int)
        move, old = (effects.effect[:, None] == effects.old_effect).nonzero()
        counts[move, :, effects.old.number[old]] -= effects.old.counts.T[old]
        assert (
            real.island_of[move, effects.old.number[old]]
            == effects.new.number[effects.becomes[old]]
        ).all()
        move, new = (effects.effect[:, None] == effects.new_effect).nonzero()
        counts[move, :, effects.new.number[new]] += effects.new.counts.T[new]
        assert (counts == real.islands).all()
        made = model.islands(real, move, effects.new.number[new])
        assert (made.has_house == effects.new.has_house[:, new]).all()
        tiles = effects.gain(lambda islands: islands.counts[Count.SIZE])
        assert (tiles == (counts - moves.seen.islands[moves.row])[:, Count.SIZE].sum(axis=1)).all()


@each_rules
def test_the_position_after_a_move_is_the_real_one_but_for_what_it_uncovers(rules):
    for batch, _ in game_by_step(rules)[::9]:
        moves, real = tried(batch)
        foreseen = si.Observation(rules, model.after(moves))
        assert (foreseen.hand == real.hand)[real.phase != Phase.CHOOSE].all()
        assert (foreseen.rows == real.rows)[moves.kind == Kind.TAKE].all()
        if not rules.solo:  # the automaton's answer hangs on its secret expedition
            assert (foreseen.islands == real.islands).all()


def test_the_position_after_an_illegal_move_is_refused():
    seen = si.Observation(si.Rules(), si.Game().observe())
    with pytest.raises(si.IllegalMove, match="not legal"):
        model.after(model.Moves(seen, [0], [0]))


@each_rules
def test_house_sites_and_their_pay_are_those_of_the_scoring(rules):
    scorings = [b for b, _ in game_by_step(rules) if (b.phase == Phase.HOUSE).any()]
    for batch in scorings:
        moves, real = tried(batch.select(batch.phase == Phase.HOUSE))
        builds, sites = moves.kind == Kind.HOUSE, model.house_sites(moves.seen)
        assert sites.number.tolist() == moves.region[builds].tolist()
        pay = model.cards(rules).pays(model.played_cards(moves.seen)[1][sites.row], sites.counts)
        assert (real.house_points[builds, 0, real.houses_built[builds, 0] - 1] == pay).all()
    assert scorings or rules.components != "standard-1"


@each_rules
def test_what_an_island_lacks_is_enough_and_all_needed(rules):
    cards, rng = model.cards(rules), np.random.default_rng(0)
    counts = rng.integers(4, size=(8, 300, 1))
    counts[Count.SIZE] += 1
    counts[Count.HOUSES] = np.minimum(counts[Count.HOUSES], counts[Count.SPOTS])
    missions = cards.decks[0][None]
    lacks = cards.lacks(missions, counts)
    assert cards.meets(missions, counts + lacks).all()
    assert not cards.lacks(missions, counts + lacks).any()
    assert (cards.meets(missions, counts) == ~lacks[:5].any(axis=0)).all()
    for symbol in range(5):
        fewer = counts + lacks
        fewer[symbol] -= 1
        assert not (cards.meets(missions, fewer) & (lacks[symbol] > 0)).any()


@pytest.mark.parametrize("rules", RULES[:2], ids=lambda r: r.summary())
def test_ship_points_add_up_to_those_scored_at_the_end(rules):
    batch, rng = si.Batch(rules, 12, backend="numba"), np.random.default_rng(0)
    totals, games = np.zeros((12, 4), int), np.arange(12)
    while not batch.done.all():
        actions = si.random_actions(batch.mask(), rng)
        moves = model.Moves(si.Observation(rules, batch.observe()), games, actions)
        for seat in range(rules.players):  # a rival's tile counts for the ship too
            theirs = si.Observation(rules, batch.observe())
            theirs.own_ship[:, 0] = si.Observation(rules, batch.observe(seat)).own_ship[:, 0]
            counts = (moves.kind != Kind.SHIP) | (batch.seat == seat)
            totals[:, seat] += model.ship_points(model.Moves(theirs, games, actions)) * counts
        batch.step(actions)
    assert totals.any()
    assert (totals == si.Observation(rules, batch.observe(0)).ship_points).all()


def test_placings_of_a_tile_in_hand_are_its_legal_moves():
    batch = step_randomly(si.Batch(si.Rules(), 20), 31)
    batch = batch.select(batch.phase == Phase.PLACE)
    seen = si.Observation(batch.rules, batch.observe())
    placings, which = model.placings(seen, np.arange(len(seen)).repeat(3), seen.hand.ravel())
    assert placings.notation() == model.legal_moves(seen, batch.mask()).notation()
    assert (seen.hand.ravel()[which] == placings.tile).all()


@pytest.mark.parametrize("rules", RULES[:2] + VARIANTS, ids=lambda r: r.summary())
def test_the_history_lists_the_moves_of_the_round(rules):
    made, last_round = [], 0
    for step, (batch, actions) in enumerate(game_by_step(rules)):
        seen = si.Observation(rules, batch.observe(0)[0])
        if seen.phase[0] == Phase.CHOOSE or seen.round[0] != last_round:
            made, last_round = [], seen.round[0]
        if step % 3 == 0:
            past = model.History(seen).moves
            columns = past.seat, past.kind, past.tile, past.token, past.region
            listed = list(zip(*columns, strict=True))
            if rules in VARIANTS:  # where a held token often has no use, which counts as a pass
                listed, made = ([m for m in ms if m[1] != Kind.PASS] for ms in (listed, made))
            assert listed == made
        move = model.Moves(si.Observation(rules, batch.observe()[0]), [0], actions[:1])
        declines_house = seen.phase[0] == Phase.HOUSE and move.kind[0] == Kind.PASS
        if move.kind[0] != Kind.CHOOSE and not declines_house:
            made.append((batch.seat[0], move.kind[0], move.tile[0], move.token[0], move.region[0]))


@each_rules
def test_the_history_has_the_islands_of_every_earlier_moment(rules):
    batches = [batch for batch, _ in game_by_step(rules)]
    then = si.Observation(rules, np.stack([batch.observe(0)[0] for batch in batches]))
    then = si.Observation(rules, then.rows[model.in_turns(then.phase)])
    history = model.History(si.Observation(rules, batches[-1].observe(0)[0]))
    rows, moments = np.zeros(len(then), int), model.now(then)
    counts, has_house = history.islands(rows, moments)
    width, real = counts.shape[2], model.islands(then)
    assert (counts.transpose(1, 0, 2) == then.islands[..., :width]).all()
    assert (history.island_of(rows, moments) == then.island_of[:, :width]).all()
    assert (has_house[real.row, :, real.number] == real.has_house.T).all()


@each_rules
def test_no_round_follows_one_that_is_sure_to_be_the_last(rules):
    seen = si.Observation(rules, np.stack([b.observe()[0] for b, _ in game_by_step(rules)]))
    last = model.is_last_round(seen)
    assert (seen.round[last] == seen.round[-1]).all()
    assert last[seen.round == rules.numbers.rounds - 1].all()


def test_lead_is_against_the_best_rival_and_margin_against_their_mean():
    scores = np.array([[10, 4, 10], [9, 3, 0]])
    assert model.leads(scores).tolist() == [[0, -6, 0], [6, -6, -9]]
    assert model.margins(scores).tolist() == [[3, -6, 3], [7.5, -1.5, -6]]
    assert model.win_shares(scores).tolist() == [[0.5, 0, 0.5], [1, 0, 0]]


def test_masks_that_do_not_fit_are_refused():
    batch = si.Batch(si.Rules(), 3)
    seen, masks = si.Observation(batch.rules, batch.observe()), batch.mask()
    with pytest.raises(si.InvalidInput, match=r"shape \[3, 2569\], not \[2, 2569\]"):
        model.legal_moves(seen, masks[:2])
    masks[1] = False
    moves = model.legal_moves(seen, masks)
    with pytest.raises(si.InvalidInput, match="row 1 allows no action"):
        moves.best(np.zeros(len(moves)))


@each_rules
def test_an_imagined_game_can_be_printed_drawn_and_played_on(rules):
    real = play_randomly(si.Game(rules), 20)
    game = si.Game.imagine(rules, real.observe(), seed=1)
    assert str(game) == str(real)
    assert game.legal_moves() == real.legal_moves()
    assert render.svg(game, "all").startswith("<svg")
    assert play_randomly(copy.copy(game)).done
    with pytest.raises(si.InvalidInput, match="no record"):
        copy.copy(game).record()


def test_only_one_observation_becomes_a_game():
    with pytest.raises(si.InvalidInput, match="must be one, not 2"):
        si.Game.imagine(si.Rules(), si.Batch(si.Rules(), 2).observe())
