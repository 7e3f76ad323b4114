"""From an agent to a belief file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from small_islands_agents.arena.playing import Contestant, Plan
from small_islands_agents.arena.store import Games
from small_islands_agents.beliefs.model import load_beliefs, save_belief_network
from small_islands_agents.interfaces.belief_model import BeliefModel
from small_islands_agents.loading import Spec, files_of
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env.components import generate_components
from small_islands_train.beliefs.fitting import fit
from small_islands_train.beliefs.rounds import RoundRecorder, Rounds
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.studies.job import AGENT, Job, Pairing, working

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
    workers: int | str = 0,
    quiet: bool = False,
) -> BeliefModel:
    """Learn to read an agent's cards from so many games against itself, and save the model.

    rules: one set-up, or several that share the games. The model that is returned has the first.
    generated: a family of random sets for half of the games. The model then reads any set.
    """
    given = rules if checks.is_list(rules) else [rules or Rules()]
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
    watched = [Contestant.of(agent, setup) for setup in setups][:1]  # each set-up is checked
    pairing = Pairing(Plan(setups[0], TRAINING_SEEDS + seed, watched, backend="numba"))
    with working(pairing, games, workers, quiet) as job:
        elsewhere = games // 2 if generated else 0
        each = (games - elsewhere) // len(setups)
        sets = [rounds_to_learn(job, pairing.changed(rules=setup), each) for setup in setups]
        if generated:
            shared, sizes = (pairing, setups, generated), (GAMES_A_SET, GAMES_A_SET)
            found = job.map(
                "games on generated sets", elsewhere, 1, _on_a_set, *shared, sizes=sizes
            )
            sets += [Rounds.joined(parts) for parts in found if parts]
        network = fit(sets, seed, job)
    identity = job.agent.identity
    about = {"agent": identity.name, "fingerprint": identity.fingerprint, "status": "finished"}
    sizes_and_sets = {"games": games, "seed": seed, "any_components": bool(generated)}
    save_belief_network(out, network, setups, about | sizes_and_sets)
    return load_beliefs(Path(out), setups[0])


def rounds_to_learn(job: Job, pairing: Pairing, games: int, time_share: float = 1) -> Rounds:
    stage = f"games to learn from ({pairing.rules.players}, {pairing.rules.mode})"
    parts = [part for some in job.map(stage, games, time_share, _watch, pairing) for part in some]
    if not parts:
        raise InvalidInput("no round of these games ended with a landing")
    return Rounds.joined(parts)


def rounds_in(games: Games, pairing: Pairing) -> list[Rounds]:
    """The agent's rounds, in parts."""
    batch = pairing.plan.opening(games)
    recorder = RoundRecorder(batch)
    for actions in games.actions:
        recorder.watch(actions, games.deal, games.seating == AGENT)
        batch.step(actions)
    return recorder.rounds(np.random.default_rng([pairing.plan.seed, games.deal[0]]))


def _watch(deals: range, pairing: Pairing) -> list[Rounds]:
    return rounds_in(pairing.play(deals, "rounds"), pairing)


def _on_a_set(deals: range, pairing: Pairing, setups: Sequence[Rules], family: str) -> list[Rounds]:
    number, seed = deals.start // GAMES_A_SET, pairing.plan.seed - TRAINING_SEEDS
    components = generate_components(TRAINING_SEEDS + seed * MOST_GAMES + number, family)
    rules = replace(setups[number % len(setups)], components=components)
    return _watch(deals, pairing.changed(rules=rules))


def check_unread(outputs: Iterable[files.PathLike], specs: Iterable[object]) -> None:
    """Refuse to write a file, or into a folder, that one of these agents is read from."""
    inputs = [file.resolve() for spec in specs for file in files_of(spec)]
    for output in outputs:
        if any(file.is_relative_to(Path(output).expanduser().resolve()) for file in inputs):
            raise InvalidInput(f"{output}: is read by this command; choose another place to write")


def check_rivals(rules: Rules) -> None:
    if rules.solo:
        raise InvalidInput("players: must be from 2 to 4, as the automaton has no cards")
