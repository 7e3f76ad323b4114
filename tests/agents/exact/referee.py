"""NashConv the slow and plain way: recursion over single games, with states named in words."""

from collections import defaultdict
from copy import deepcopy
from itertools import permutations, product

import numpy as np

import small_islands_env as si


def every_deal(rules):
    """Whole orders of everything, also of what is never drawn."""
    sample, choices = si.Game(rules).deal(), {}
    for key, value in sample.items():
        orders = [list(order) for order in permutations(value if key == "tiles" else value[0])]
        choices[key] = orders if key == "tiles" else list(product(orders, repeat=len(value)))
    return [dict(zip(choices, deal, strict=True)) for deal in product(*choices.values())]


def nash_conv(agent, rules):
    records = [{"format": 1, "rules": rules.to_dict(), "moves": []} for _ in every_deal(rules)]
    pairs = zip(records, every_deal(rules), strict=True)
    games = [(si.Game.from_record(r | {"deal": deal}), 1 / len(records)) for r, deal in pairs]
    return sum(best_value(agent, games, seat) for seat in (0, 1))


def best_value(agent, games, seat):
    """Of games with their chances, which the seat could not tell apart before the last move."""
    alike, total = defaultdict(list), 0.0
    for game, chance in games:
        alike[game.observe(seat).tobytes()].append((game, chance))
    for group in alike.values():
        first = group[0][0]
        if first.done:
            total += sum(c * np.sign(g.scores[seat] - g.scores[1 - seat]) for g, c in group)
        elif first.seat == seat:
            options = ([(after(g, a), c) for g, c in group] for a in np.flatnonzero(first.mask()))
            total += max(best_value(agent, option, seat) for option in options)
        else:
            following = []
            for game, chance in group:
                chances = agent.probabilities(game.observe()[None], game.mask()[None])[0]
                following += [(after(game, a), chance * chances[a]) for a in chances.nonzero()[0]]
            total += best_value(agent, following, seat)
    return total


def after(game, action):
    game = deepcopy(game)
    game.step(action)
    return game
