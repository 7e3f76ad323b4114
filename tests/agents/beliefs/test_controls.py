"""The measure of leakage finds nothing where there is nothing, and a card that is spelled out."""

import numpy as np

import small_islands_env as si
from small_islands_train import study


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


def bits(agent):
    summary = study("leakage", agent, games=250, minutes=0, quiet=True).tables["summary"]
    values = {row["per round"]: row["value"].mean for row in summary}
    return values["bits unknown at the round's first turn"], values["bits given away by play"]


def test_an_agent_that_ignores_its_card_leaks_nothing():
    unknown, leaked = bits(Hasty)
    assert abs(unknown - np.log2(9)) < 0.1
    assert abs(leaked) < 0.05


def test_an_agent_that_signals_its_card_leaks_nearly_all():
    unknown, leaked = bits(Signaller)
    assert unknown > 3
    assert leaked > 0.9 * unknown
