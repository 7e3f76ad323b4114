"""Neural fictitious self-play (Heinrich and Silver, 2016) as an algorithm of your own.

One network learns a best response to another, which imitates all best responses so far. That
average is the agent. The kit adds the run folder, checkpoints, curves, evaluation and sweeps:

    small-islands train examples/own_algorithm.toml
    small-islands sweep examples/own_algorithm.toml --vary exploration=0.05,0.2
"""

import numpy as np
import torch

import small_islands_env as si
from small_islands_agents.network import NetworkAgent, extract
from small_islands_train import Recipe, Run


class NFSPRecipe(Recipe):
    games: int = 128  # in each iteration
    learning_rate: float = 0.003
    exploration: float = 0.1  # the share of the responder's moves that are random
    reservoir: int = 16_000  # its decisions that the average imitates
    minibatch: int = 256


def learn(recipe: NFSPRecipe, run: Run) -> None:
    rules = recipe.setups[0]
    average, responder = run.new_network(), run.new_network()
    optimizer = torch.optim.Adam([*average.parameters(), *responder.parameters()])
    reservoir: dict[str, torch.Tensor] = {}
    run.begin(average, responder=responder, optimizer=optimizer, reservoir=reservoir)

    while run.running:
        rng = np.random.default_rng(run.seed)
        games = si.Batch(rules, recipe.games, run.seed, backend=recipe.backend)
        seen, masks, best, played, rewards = play(games, average, responder, recipe, rng)
        remember(reservoir, recipe.reservoir, rng, seen=seen, masks=masks, best=best)

        # A move's value is the position's, plus its log-probability less the mean of all moves'.
        log_probs, baselines, values = forward(responder, rules, seen, masks, played)
        response_loss = (values + log_probs - baselines - torch.tensor(rewards)).square().mean()
        drawn = rng.integers(len(reservoir["best"]), size=recipe.minibatch)
        sample = (reservoir[name][drawn].numpy() for name in ("seen", "masks", "best"))
        imitation_loss = -forward(average, rules, *sample)[0].mean()

        optimizer.param_groups[0]["lr"] = recipe.learning_rate * (1 - run.progress)
        optimizer.zero_grad()
        (response_loss + imitation_loss).backward()
        optimizer.step()
        losses = {"loss/response": response_loss.item(), "loss/imitation": imitation_loss.item()}
        run.advance(len(played), losses)


def play(games, average, responder, recipe, rng):
    """Whole games, with the responder in one seat. Returns its decisions and their outcomes."""
    rules, decisions = games.rules, []
    own_seat = rng.integers(rules.players, size=len(games))
    rival = NetworkAgent(average, rules, int(rng.integers(2**32)), sample=True, frozen=True)
    critic = NetworkAgent(responder, rules, frozen=True)
    outcome = np.zeros(len(games), np.float32)
    while not games.done.all():
        seen, masks = games.observe(), games.mask()
        own, others = ~games.done & (games.seat == own_seat), ~games.done & (games.seat != own_seat)
        actions = si.random_actions(masks, rng)
        actions[others] = rival.act(seen[others], masks[others])
        best = critic.evaluate(seen[own], masks[own])[0].argmax(axis=1)
        explores = rng.random(len(best)) < recipe.exploration
        actions[own] = np.where(explores, actions[own], best)
        decisions.append((seen[own], masks[own], best, actions[own], np.flatnonzero(own)))
        games.step(actions)
        outcome += games.rewards[np.arange(len(games)), own_seat]
    *columns, game = map(np.concatenate, zip(*decisions, strict=True))
    return *columns, outcome[game]


def remember(reservoir, size, rng, **columns):
    """Keep an even sample of all decisions so far."""
    count, new = int(reservoir.get("count", 0)), len(columns["best"])
    room = min(max(size - count, 0), new)
    places = rng.integers(count + np.arange(room, new) + 1)
    for name, column in columns.items():
        rows = torch.tensor(column)
        if room:
            reservoir[name] = torch.cat([reservoir.get(name, rows[:0]), rows[:room]])
        reservoir[name][places[places < size]] = rows[room:][places < size]
    reservoir["count"] = torch.tensor(count + new)


def forward(network, rules, seen, masks, actions):
    """For each position: the action's log-probability, the mean of all moves', and the value."""
    features = extract(rules, seen, masks)
    log_probs, values, _ = network(features)
    position = torch.tensor(features.position)
    totals = torch.zeros(len(seen)).index_add(0, position, log_probs)
    chosen = features.action == actions[features.position]
    return log_probs[chosen], totals / position.bincount(), values[:, 0]
