"""The menu's two bounds: it does not play the game for a learner, and it does not cap one."""

import argparse

import numpy as np

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env import model, views

RULES = si.Rules(players=2)
MENU = views.make("menu", RULES)


class Held:
    """An agent that may play only what the menu offers."""

    def __init__(self, agent):
        self.agent, self.reseed = agent, agent.reseed

    def act(self, observations, masks):
        offered = np.zeros_like(masks)
        np.put_along_axis(offered, MENU.encode(observations, masks).actions, True, axis=1)
        return self.agent.act(observations, offered)


class FirstOfKind(Held):
    """The agent chooses the kind of move, and the menu's ranking chooses the move."""

    def act(self, observations, masks):
        menu, kinds = MENU.encode(observations, masks), model.action_kinds(RULES)
        wanted = kinds[self.agent.act(observations, masks)]
        return menu.decode((menu.masks & (kinds[menu.actions] == wanted[:, None])).argmax(axis=1))


def report(name, agent, rival, games, seed):
    result = agents.match({name: agent, rival: rival}, RULES, games, seed, backend="numba")
    wins = result.standings[0].win_share
    share = f"{wins.mean:.1%} ({wins.low:.1%} to {wins.high:.1%})"
    print(f"{name}: {share} of {result.games:,} games against {rival}", flush=True)


def always(slot):
    return agents.from_policy(lambda _, masks: np.full(len(masks), slot), MENU, RULES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2_000, help="for the champion")
    parser.add_argument("--slot-games", type=int, default=200, help="for each fixed slot")
    parser.add_argument("--seed", type=int, default=1_000_002)
    options = parser.parse_args()
    games, seed, rng = options.games, options.seed, np.random.default_rng(options.seed)

    held = Held(agents.load("champion-2", RULES))
    report("champion held to the menu", held, "champion-2", games, seed)
    first = FirstOfKind(agents.load("champion-2", RULES))
    report("the first slot of the champion's kind", first, "greedy", 2 * options.slot_games, 3)
    for slot in range(MENU.action_space.n):
        report(f"slot {slot}", always(slot), "greedy", options.slot_games, seed)
    drawn = agents.from_policy(lambda _, masks: si.random_actions(masks, rng), MENU, RULES)
    report("a random slot", drawn, "greedy", options.slot_games, seed)


if __name__ == "__main__":
    main()
