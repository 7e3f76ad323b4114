"""Policy-space response oracles (PSRO) on a ladder.

Each round trains a best response to the Nash mixture of the pool, and adds it to the pool. The
ladder plays the new pairs and solves the cross-table again. The game is small enough to give each
mixture's exact NashConv, which is 0 for an equilibrium. Run it again to go on after a stop.
"""

import argparse
from pathlib import Path

import small_islands_agents as agents
import small_islands_env as si
from small_islands_train import train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=12)
parser.add_argument("--steps", type=int, default=40_000, help="of training for each response")
parser.add_argument("--games", type=int, default=2_000, help="for each pair of the ladder")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default=Path("runs/psro"))
arguments = parser.parse_args()

rules, folder = si.Rules(components="tiny-1"), arguments.out / "ladder"
pool = agents.ladder(folder, ["random"], rules, arguments.games, arguments.seed, backend="numba")
print(f"{len(pool.names)} in the pool: NashConv {agents.nash_conv(pool.mixture_spec, rules):.3f}")

for number in range(len(pool.names), arguments.rounds + 1):
    best_response = {
        "opponents": list(pool.mixture),  # one of them is drawn for each game
        "opponent_weights": list(pool.mixture.values()),
        "opponent_share": 1.0,
        "steps": arguments.steps,
        "components": "tiny-1",
        "margin_weight": 0,  # only winning counts
        "win_weight": 1,
        "games": 128,  # many small updates, as the games are short
        "segment": 8,
        "minibatch": 256,
        "seed": 1_000 * arguments.seed + number,
        "evaluations": 0,
        "final_games": 0,
    }
    run = arguments.out / f"response-{number}"
    outcome = train("quick", run, best_response, resume=run.exists(), quiet=True)
    if outcome.stopped_by:
        raise SystemExit("Stopped, and saved.")
    pool = agents.ladder(folder, [outcome.agent], backend="numba")
    nash_conv = agents.nash_conv(pool.mixture_spec, rules)
    print(f"{len(pool.names)} in the pool: NashConv {nash_conv:.3f}", flush=True)

print(f"The mixture: {pool.mixture_spec}\nThe ratings: {folder / 'ratings.png'}")
