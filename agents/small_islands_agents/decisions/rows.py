"""From the actions of finished games to a row for each decision."""

import json
from collections.abc import Sequence

import numpy as np

from small_islands_agents.decisions.schema import rival_column
from small_islands_env import PHASES, Batch
from small_islands_env.engine.actions import KINDS
from small_islands_env.engine.constants import CHOOSE
from small_islands_env.engine.state import State
from small_islands_env.games import notation
from small_islands_env.model import win_shares
from small_islands_env.typing import Array, Index

Columns = dict[str, Array]


def tabulate(
    batch: Batch, history: Sequence[Index], first_game: int, deal: Index, agents: Array
) -> Columns:
    """Play the actions [G] of each step in newly dealt games. `agents` [G, seats] are names."""
    deals = [json.dumps(batch.deal(game), separators=(",", ":")) for game in range(len(batch))]
    tables, steps, rewards = batch._state.lookup, [], batch.rewards
    for number, actions in enumerate(history):
        games = np.flatnonzero(~batch.done)
        steps.append(_before_move(batch._state, games, actions[games], number))
        batch.step(actions)
        rewards[games] += batch.rewards[games]
    order = np.concatenate([step["game"] for step in steps]).argsort(kind="stable")
    rows = {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}

    game, seat, action = rows["game"], rows["seat"], rows["secret_action"]
    kind, secret = np.array(KINDS, object)[tables.actions.kind[action]], rows["phase"] == CHOOSE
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
        "reward": rewards[game, seat],
        "secret_hand": _spell(rows["secret_hand"], tables.tiles.names),
        **{name: _spell(rows[name], tables.cards.names) for name in cards},
        "secret_deal": np.where(
            rows["move_number"] == 0, np.array(deals, object)[game], np.array(None)
        ),
    }


def _before_move(state: State, games: Index, actions: Index, number: int) -> Columns:
    """With tiles and cards still as numbers."""
    seat, players = state.seat[games], state.rules.players
    pairs = zip(games.tolist(), actions.tolist(), strict=True)
    return {
        "game": games,
        "move_number": np.full(len(games), number),
        "round": state.round[games],
        "seat": seat,
        "phase": state.phase[games],
        "legal_moves": np.count_nonzero(state.legal[games], axis=1),
        "secret_move": np.array([notation.spell(state, *pair) for pair in pairs], object),
        "secret_action": actions,
        "secret_hand": state.hand[games, seat],
        "secret_cards": state.cards[games, seat].reshape(len(games), -1),
        "secret_played": state.played[games, seat],
        "secret_kept": state.kept[games, seat],
        "secret_discovery_points": state.discovery_values[games, seat].sum(axis=1),
        **{
            rival_column(place): state.played[games, (seat + place) % players]
            for place in range(1, players)
        },
    }


def _spell(numbers: Array, names: Sequence[str]) -> Array:
    """[N] The names in each row of numbers [N, k], with spaces between. 0 is nothing."""
    keys = np.ravel_multi_index(tuple(numbers.T), (len(names),) * numbers.shape[1])
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    texts = [" ".join(names[n] for n in row if n) for row in numbers[firsts].tolist()]
    return np.array(texts, object)[which]
