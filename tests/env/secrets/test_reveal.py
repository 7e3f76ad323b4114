"""`reveal` and `face_up` show played cards to some seats, and change nothing else."""

from dataclasses import replace

import numpy as np
import pytest

import small_islands_env as si
from support import play_randomly, step_randomly

TURNS = [si.PHASES.index(phase) for phase in ("turn", "place", "bonus")]


@pytest.mark.parametrize(
    ("players", "mode", "reveal", "face_up", "backend"),
    [
        (2, "normal", [1], [], "numpy"),
        (2, "normal", [], [1], "numba"),
        (3, "advanced", [0, 2], [2], "numba"),
        (4, "normal", [0, 1, 2, 3], [], "numba"),
        (1, "normal", [0], [0], "numba"),
    ],
)
def test_only_the_chosen_cards_show_to_the_chosen_seats(
    players, mode, reveal, face_up, backend, rng
):
    plain, rules = si.Rules(players, mode), si.Rules(players, mode, reveal=reveal, face_up=face_up)
    hidden, shown = si.Batch(plain, 3, backend="numba"), si.Batch(rules, 3, backend=backend)
    while not shown.done.all():
        views = [si.Observation(plain, hidden.observe(seat)) for seat in range(players)]
        for seat, view in enumerate(views):
            for game in np.flatnonzero(np.isin(view.phase, TURNS)):
                for place in range(players):
                    owner = (seat + place) % players
                    if owner in face_up or (place and seat in reveal):
                        view.revealed[game, place, view.round[game]] = views[owner].played[game]
        for seat, view in enumerate(views):
            assert np.array_equal(shown.observe(seat), view.rows)
        movers = [views[seat].rows[game] for game, seat in enumerate(shown.seat)]
        assert np.array_equal(shown.observe(), movers)
        assert np.array_equal(shown.mask(), hidden.mask())
        actions = si.random_actions(shown.mask(), rng)
        hidden.step(actions)
        shown.step(actions)


def test_imagined_games_keep_a_revealed_card_and_hide_it_from_the_others():
    rules = si.Rules(3, "advanced", reveal=[0])
    game = play_randomly(si.Game(rules), 15)
    worlds = si.Batch.imagine(rules, np.tile(game.observe(0), (50, 1)))
    assert (worlds.observe(0) == game.observe(0)).all()
    rival = si.Observation(rules, worlds.observe(1))
    assert (rival.played == si.Observation(rules, game.observe(1)).played).all()
    assert not rival.revealed.any()
    assert len(np.unique(rival.kept[:, 0])) > 1
    with pytest.raises(si.InvalidInput, match="reveal"):
        si.Batch.imagine(rules, play_randomly(si.Game(si.Rules(3, "advanced")), 15).observe(0))


def test_a_copy_of_a_batch_may_lay_cards_face_up_and_a_privileged_view_shows_all():
    plain = step_randomly(si.Batch(si.Rules(3), 4, backend="numba"), 12)
    for option in ({"face_up": [1]}, {"reveal": "all"}):
        rules = replace(plain.rules, **option)
        shown = step_randomly(si.Batch(rules, 4, backend="numba"), 12).observe(0)
        assert np.array_equal(plain.select(range(4), rules=rules).observe(0), shown)
    assert np.array_equal(plain.observe(0, privileged=True), shown)
    assert not np.array_equal(plain.observe(0), shown)
    assert np.array_equal(si.Batch.imagine(plain.rules, shown).observe(0, privileged=True), shown)
    with pytest.raises(si.InvalidInput, match="only in reveal and face_up"):
        plain.select([0], rules=si.Rules(2))


@pytest.mark.parametrize("option", ["reveal", "face_up"])
def test_a_record_notes_an_option_only_if_it_is_set(option):
    assert option not in si.Game().record()["rules"]
    game = play_randomly(si.Game(si.Rules(3, **{option: "All"})), 12)
    assert game.record()["rules"][option] == [0, 1, 2]
    again = si.Game.from_record(game.record())
    assert again.rules == si.Rules(3, **{option: (2, 1, 0, 0)})
    assert np.array_equal(again.observe(), game.observe())


@pytest.mark.parametrize("option", ["reveal", "face_up"])
def test_other_values_are_refused(option):
    for seats in ([2], [-1], [True], ["0"], "everyone", True, 2, None):
        with pytest.raises(si.InvalidInput, match=option):
            si.Rules(2, **{option: seats})
