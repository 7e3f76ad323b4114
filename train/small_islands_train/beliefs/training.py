"""From an agent to a belief file."""

from collections.abc import Sequence

from small_islands_agents import Spec
from small_islands_agents.beliefs import Beliefs, save_belief_network
from small_islands_agents.toolkit import enter
from small_islands_env import InvalidInput, Rules
from small_islands_env.envs import Entrant
from small_islands_env.toolkit import checks, files
from small_islands_train.beliefs.fitting import fit
from small_islands_train.beliefs.rounds import Rounds, watch_selfplay
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.runtime.process import tuned
from small_islands_train.runtime.progress import Pace, progress_bar

GAMES, LEAST_GAMES, MOST_GAMES = 4_000, 8, 50_000  # a game's features take 60 to 200 kB


def train_beliefs(
    agent: Spec,
    out: files.PathLike,
    rules: Rules | Sequence[Rules] | None = None,
    games: int = GAMES,
    seed: int = 0,
    *,
    quiet: bool = False,
) -> Beliefs:
    """Learn to read an agent's cards from so many games against itself, and save the model.

    rules: one set-up, or several that share the games. The model that is returned has the first.
    """
    given = [rules or Rules()] if not isinstance(rules, list | tuple) else rules
    setups = [checks.instance(r, "rules", Rules) for r in checks.items(given, "rules", 1, 64)]
    games = checks.whole(games, "games", LEAST_GAMES * len(setups), MOST_GAMES)
    seed = checks.whole(seed, "seed", 0, 2**32 - 1)
    for setup in setups:
        check_rivals(setup)
        if setup.component_set.fingerprint != setups[0].component_set.fingerprint:
            raise InvalidInput("rules: all must have the same components")
    files.check_writable(out)
    players = [enter(agent, setup, seed) for setup in setups]
    with tuned(), progress_bar(quiet) as bar:
        pace, each = Pace(bar), games // len(setups)
        sets = [rounds_to_learn(*p, each, seed, pace) for p in zip(players, setups, strict=True)]
        network = fit(sets, seed, pace)
    save_belief_network(out, network, setups)
    return Beliefs(network, setups[0])


def rounds_to_learn(
    agent: Entrant, rules: Rules, games: int, seed: int, pace: Pace, share: float = 1
) -> Rounds:
    chunks = pace.chunks(f"games to learn from ({rules.players}, {rules.mode})", games, share)
    return landed(watch_selfplay(agent, rules, chunks, TRAINING_SEEDS + seed))


def landed(parts: Sequence[Rounds]) -> Rounds:
    if not parts:
        raise InvalidInput("no round of these games ended with a landing")
    return Rounds.joined(parts)


def check_rivals(rules: Rules) -> None:
    if rules.solo:
        raise InvalidInput("players: must be from 2 to 4, as the automaton has no cards")
