import numpy as np

import small_islands_env as si
from support import SETUPS, odd_rules


def test_every_legal_action_survives_notation(rng):
    kinds = set()
    for rules in [si.Rules(*setup) for setup in SETUPS] + odd_rules()[:12]:
        game = si.Game(rules, seed=3)
        while not game.done:
            actions = np.flatnonzero(game.mask()).tolist()
            moves = {game.move(action): action for action in actions}
            assert len(moves) == len(actions)  # no two are spelled alike
            assert sorted(moves) == game.legal_moves()
            # `action` spells every legal move to find one, so each kind is sampled.
            samples = {move.split()[0]: move for move in rng.permutation(list(moves)).tolist()}
            assert all(game.action(move) == moves[move] for move in samples.values())
            kinds |= set(samples)
            game.step(rng.choice(actions))
    assert kinds == set(si.layout(si.Rules()).actions)
