"""The option `reveal` shows played cards to the chosen seats, and changes nothing else."""

import numpy as np
import pytest

import small_islands_env as si
from support import play_randomly

TURNS = [si.PHASES.index(phase) for phase in ("turn", "place", "bonus")]


@pytest.mark.parametrize("backend", ["numpy", "numba"])
@pytest.mark.parametrize(
    ("players", "mode", "reveal"),
    [
        (2, "normal", [1]),
        (3, "advanced", [0, 2]),
        (4, "normal", [0, 1, 2, 3]),
        (1, "normal", [0]),
    ],
)
def test_only_the_chosen_seats_see_more_and_only_played_cards(players, mode, reveal, backend, rng):
    plain, rules = si.Rules(players, mode), si.Rules(players, mode, reveal=reveal)
    hidden, shown = si.Batch(plain, 3), si.Batch(rules, 3, backend=backend)
    while not shown.done.all():
        views = [si.Observation(plain, hidden.observe(seat)) for seat in range(players)]
        for seat in reveal:
            view = views[seat]
            for game in np.flatnonzero(np.isin(view.phase, TURNS)):
                for rival in range(1, players):
                    played = views[(seat + rival) % players].played[game]
                    view.revealed[game, rival, view.round[game]] = played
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


def test_a_record_notes_the_option_only_if_it_is_set():
    assert "reveal" not in si.Game().record()["rules"]
    game = play_randomly(si.Game(si.Rules(3, reveal="All")), 12)
    assert game.record()["rules"]["reveal"] == [0, 1, 2]
    again = si.Game.from_record(game.record())
    assert again.rules == si.Rules(3, reveal=(2, 1, 0, 0))
    assert np.array_equal(again.observe(), game.observe())


@pytest.mark.parametrize("reveal", [[2], [-1], [True], ["0"], "everyone", True, 2, None])
def test_other_values_are_refused(reveal):
    with pytest.raises(si.InvalidInput, match="reveal"):
        si.Rules(2, reveal=reveal)
