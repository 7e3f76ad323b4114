"""From the actions of finished games to a row for each decision."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from small_islands_agents.decisions.schema import rival_column
from small_islands_env import PHASES, Batch, Observation, layout
from small_islands_env.model import Moves, Phase, action_kinds, win_shares
from small_islands_env.typing import Array, Index

Columns = dict[str, Array]


def replay(batch: Batch, history: Sequence[Index]) -> Iterator[Moves]:
    """Play the actions [G] of each step, yielding first the moves of the unfinished games."""
    for actions in history:
        games = np.flatnonzero(~batch.done)
        yield Moves(Observation(batch.rules, batch.observe()), games, actions[games])
        batch.step(actions)


def tabulate(
    batch: Batch, history: Sequence[Index], first_game: int, deal: Index, agents: Array
) -> Columns:
    """Play the actions [G] of each step in newly dealt games. `agents` [G, seats] are names."""
    deals = [json.dumps(batch.deal(game), separators=(",", ":")) for game in range(len(batch))]
    rules, steps, rewards = batch.rules, [], batch.rewards
    for number, moves in enumerate(replay(batch, history)):
        steps.append(_before(batch, moves, number))
        rewards += batch.rewards
    order = np.concatenate([step["game"] for step in steps]).argsort(kind="stable")
    rows = {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}

    game, seat, action = rows["game"], rows["seat"], rows["secret_action"]
    kind = np.array(list(layout(rules).actions), object)[action_kinds(rules)[action]]
    secret = rows["phase"] == Phase.CHOOSE
    cards = ["secret_cards", "secret_played", "secret_kept"]
    cards += map(rival_column, range(1, batch.rules.players))
    return {
        **rows,
        "game": first_game + game,
        "deal": deal[game],
        "agent": agents[game, seat],
        "phase": np.array(PHASES, object)[rows["phase"]],
        "kind": kind,
        "move": np.where(secret, kind, rows["secret_move"]),
        # Its number tells whether the seat plays the card that it carried over.
        "action": np.ma.masked_array(action, secret),
        "final_score": batch.scores[game, seat],
        "win_share": win_shares(batch.scores)[game, seat],
        "reward": (rewards + batch.rewards)[game, seat],
        "secret_hand": _spell(rows["secret_hand"], layout(rules).tiles),
        **{name: _spell(rows[name], layout(rules).cards) for name in cards},
        "secret_deal": np.where(rows["move_number"], np.array(None), np.array(deals, object)[game]),
    }


def _before(batch: Batch, moves: Moves, number: int) -> Columns:
    """With tiles and cards still as numbers."""
    seen, games, players = moves.seen, moves.row, batch.rules.players
    rivals = {n: batch.observe((batch.seat + n) % players) for n in range(1, players)}
    return {
        "game": games,
        "move_number": np.full(len(games), number),
        "round": seen.round[games],
        "seat": batch.seat[games],
        "phase": seen.phase[games],
        "legal_moves": np.count_nonzero(batch.mask(), axis=1)[games],
        "secret_move": np.array(moves.notation(), object),
        "secret_action": moves.action,
        "secret_hand": seen.hand[games],
        "secret_cards": seen.cards[games].reshape(len(games), -1),
        "secret_played": seen.played[games],
        "secret_kept": seen.kept[games],
        "secret_discovery_points": seen.discovery_values[games].sum(axis=1),
        **{rival_column(n): Observation(seen.rules, o).played[games] for n, o in rivals.items()},
    }


def _spell(numbers: Array, names: Sequence[str]) -> Array:
    """[N] The names in each row of numbers [N, k], with spaces between. 0 is nothing."""
    keys = np.ravel_multi_index(tuple(numbers.T), (len(names),) * numbers.shape[1])
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    texts = [" ".join(names[n] for n in row if n) for row in numbers[firsts].tolist()]
    return np.array(texts, object)[which]
