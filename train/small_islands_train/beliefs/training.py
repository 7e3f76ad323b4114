"""From an agent to a belief file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from small_islands_agents import Spec
from small_islands_agents.arena.playing import enter
from small_islands_agents.beliefs.model import load_beliefs, save_belief_network
from small_islands_agents.interfaces.belief_model import Beliefs
from small_islands_agents.loading import files_of
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.progress import progress_bar
from small_islands_env.components import generate_components
from small_islands_train.beliefs.fitting import fit
from small_islands_train.beliefs.rounds import Rounds, watch
from small_islands_train.process import tuned
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.selfplay import Pairing
from small_islands_train.studies.pace import Pace

GAMES, LEAST_GAMES, MOST_GAMES = 4_000, 8, 50_000  # a game's features take 60 to 200 kB
GAMES_A_SET = 48


def train_beliefs(
    agent: Spec,
    out: files.PathLike,
    rules: Rules | Sequence[Rules] | None = None,
    games: int = GAMES,
    seed: int = 0,
    *,
    generated: str = "",
    quiet: bool = False,
) -> Beliefs:
    """Learn to read an agent's cards from so many games against itself, and save the model.

    rules: one set-up, or several that share the games. The model that is returned has the first.
    generated: a family of random sets for half of the games. The model then reads any set.
    """
    given = [rules or Rules()] if not isinstance(rules, list | tuple) else rules
    setups = [checks.instance(r, "rules", Rules) for r in checks.items(given, "rules", 1, 64)]
    games = checks.whole(games, "games", LEAST_GAMES * len(setups), MOST_GAMES)
    seed = checks.whole(seed, "seed", 0, 2**32 - 1)
    for setup in setups:
        check_rivals(setup)
        if setup.component_set.fingerprint != setups[0].component_set.fingerprint:
            raise InvalidInput("rules: all must have the same components")
    if generated:
        generate_components(TRAINING_SEEDS, generated)
        if hasattr(agent, "act") and not isinstance(agent, type):
            raise InvalidInput("generated: needs an agent's name, file or factory, for each set")
    files.check_writable(out)
    check_unread([out], [agent])
    players = [Pairing(enter(agent, setup, seed)) for setup in setups]
    with tuned(), progress_bar(quiet) as bar:
        elsewhere = games // 2 if generated else 0
        pace, each = Pace(bar), (games - elsewhere) // len(setups)
        sets = [rounds_to_learn(*p, each, seed, pace) for p in zip(players, setups, strict=True)]
        if generated:
            sets += _on_generated_sets(agent, setups, generated, elsewhere, seed, pace)
        network = fit(sets, seed, pace)
    save_belief_network(out, network, setups, {"any_components": bool(generated)})
    return load_beliefs(Path(out), setups[0])


def _on_generated_sets(
    agent: Spec, setups: Sequence[Rules], family: str, games: int, seed: int, pace: Pace
) -> list[Rounds]:
    sets = []
    for number, chunk in enumerate(pace.chunks("games on generated sets", games, 1, GAMES_A_SET)):
        components = generate_components(TRAINING_SEEDS + seed * MOST_GAMES + number, family)
        rules = replace(setups[number % len(setups)], components=components)
        pairing = Pairing(enter(agent, rules, seed))
        if parts := watch(pairing, rules, chunk, TRAINING_SEEDS + seed)[0]:
            sets.append(Rounds.joined(parts))
    return sets


def rounds_to_learn(
    pairing: Pairing, rules: Rules, games: int, seed: int, pace: Pace, share: float = 1
) -> Rounds:
    chunks = pace.chunks(f"games to learn from ({rules.players}, {rules.mode})", games, share)
    return landed(
        [p for games in chunks for p in watch(pairing, rules, games, TRAINING_SEEDS + seed)[0]]
    )


def landed(parts: Sequence[Rounds]) -> Rounds:
    if not parts:
        raise InvalidInput("no round of these games ended with a landing")
    return Rounds.joined(parts)


def check_unread(outputs: Iterable[files.PathLike], specs: Iterable[object]) -> None:
    """Refuse to write a file, or into a folder, that one of these agents is read from."""
    inputs = [file.resolve() for spec in specs for file in files_of(spec)]
    for output in outputs:
        if any(file.is_relative_to(Path(output).expanduser().resolve()) for file in inputs):
            raise InvalidInput(f"{output}: is read by this command; choose another place to write")


def check_rivals(rules: Rules) -> None:
    if rules.solo:
        raise InvalidInput("players: must be from 2 to 4, as the automaton has no cards")
