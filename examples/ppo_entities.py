"""Self-play PPO on the view "entities", in one file that is meant to be copied and changed.

    python examples/ppo_entities.py [--minutes 20] [--seed 1] ...

The network knows no card. It embeds an island from its counts and the card's numbers, and scores a
move by the islands that it would remove and make. It needs torch beside the base install.
"""

import argparse
import time
from dataclasses import asdict, dataclass
from itertools import permutations

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, embedding_bag, mse_loss

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env import views
from small_islands_env.model import Kind, action_kinds


@dataclass
class Config:
    minutes: float = 20.0  # of CPU time; the learning rate falls to 0 over them
    seed: int = 1
    envs: int = 256  # one step of all of them is a minibatch
    steps: int = 32  # of each env, between updates
    epochs: int = 2
    learning_rate: float = 3e-3
    gae_lambda: float = 0.8  # there is no discount
    clip: float = 0.2
    entropy_coef: float = 0.02
    value_coef: float = 0.5
    rules_coef: float = 0.5  # of an auxiliary loss: what an island lacks, and what it pays
    games: int = 2_000  # against greedy, at the end


RULES = si.Rules(players=2)
TABLES = ("game", "seats", "cards", "hand", "market", "cells", "islands")
VIEW = views.make("entities", RULES).only(*TABLES)
KINDS, SPANS = action_kinds(RULES), si.layout(RULES).actions
PAIRS = np.array(list(permutations(range(3), 2)))  # of cards (play, keep) or resources (old, new)
PORT, HOUSES, SIZE, MY_HOUSE = 4, 6, 7, 8  # among the nine numbers that describe an island
ADDS = np.zeros((11, 9), np.float32)  # to an island: by the 6 covers, the 4 ports and a house
ADDS[range(6), PAIRS.T], ADDS[6:10, PORT], ADDS[10, [HOUSES, MY_HOUSE]] = [[-1], [1]], 1, 1
HASH = np.random.default_rng(0).integers(2**50, size=10)


def columns(tables, key, first, last=None):
    """One column of a table, or a run of them, by name."""
    at = VIEW.columns[key].index
    return tables[key][..., slice(at(first), at(last) + 1) if last else at(first)]


def regions_of(tables, key, rows, slots):
    """[N, 2, 9] The two regions of some tiles, as islands."""
    counts = np.zeros((len(rows), 2, 9), np.float32)
    printed = columns(tables, key, "a_flower", "b_spots")[rows, slots]
    corners = columns(tables, key, "ne", "nw")[rows, slots, :, None]
    counts[..., :HOUSES], counts[..., SIZE] = printed.reshape(-1, 2, 6), (corners == [1, 2]).any(1)
    return counts


def changes(tables, row, action, ports):
    """Yields moves [N], a weight, a card, and the islands [N, 9] that they make or remove.

    Card 0 is the played one, and 1 to 3 are on offer. `ports` [M] gets those for the seat's ship.
    """

    def of_kinds(first, last):
        (moves,) = ((action >= SPANS[first].start) & (action < SPANS[last].stop)).nonzero()
        return moves, row[moves], action[moves] - SPANS[first].start

    island, cells = columns(tables, "islands", "flower", "house_of_0"), tables["cells"].shape[1]
    moves, rows, pair = of_kinds("choose", "choose")
    at, region = columns(tables, "islands", "is_oldest")[rows].nonzero()
    for weight, slot in zip((1, 0.5), PAIRS[pair[at]].T, strict=True):
        yield moves[at], weight, 1 + slot, island[rows[at], region]

    moves, rows, slot = of_kinds("take", "take")
    yield moves, 1, 0, regions_of(tables, "market", rows, slot).sum(axis=1)

    moves, rows, number = of_kinds("place", "place")
    slot, rotation, cell = np.unravel_index(number, (3, 4, cells))
    made, edges = regions_of(tables, "hand", rows, slot), columns(tables, "hand", "north", "west")
    ports[moves] = made[..., PORT].sum(1) * columns(tables, "cells", "beside_own_ship")[rows, cell]
    met = columns(tables, "cells", "north_island", "west_island")[rows, cell].astype(int).T
    for edge, across in enumerate(met):
        (at,) = ((across > 0) & (met[:edge] != across).all(axis=0)).nonzero()
        letter = edges[rows[at], slot[at], (edge - rotation[at]) % 4].astype(int) - 1
        made[at, letter] += (joined := island[rows[at], across[at]])
        yield moves[at], -1, 0, joined
    at, letter = made[..., SIZE].nonzero()
    yield moves[at], 1, 0, made[at, letter]

    moves, rows, cell = of_kinds("ship", "ship")
    ports[moves] = columns(tables, "cells", "ship_ports")[rows, cell]

    moves, rows, number = of_kinds("cover", "house")
    option, region = np.divmod(number, island.shape[1])
    ports[moves] = ADDS[option, PORT] * columns(tables, "islands", "beside_own_ship")[rows, region]
    yield moves, -1, 0, island[rows, region]
    yield moves, 1, 0, island[rows, region] + ADDS[option]


def prepare(tables, masks):
    """The network's input. A bag is a weighted sum of islands: each board, then each move."""
    size, (row, action) = len(masks), np.divmod(np.flatnonzero(masks), masks.shape[1])
    real, ports = columns(tables, "islands", "is_oldest").nonzero(), np.zeros(len(row), np.float32)
    parts = [(real[0] - size, 1, 0, columns(tables, "islands", "flower", "house_of_0")[real])]
    parts += changes(tables, row, action, ports)
    bag, weight, card = np.hstack([np.broadcast_arrays(*part[:3]) for part in parts])
    bag, counts = size + bag.astype(int), np.vstack([part[3] for part in parts])
    card = 4 * np.append(np.arange(size), row)[bag] + card.astype(int)
    counts[:, MY_HOUSE] = counts[:, MY_HOUSE] > 0
    keys = np.column_stack([counts, card]).astype(np.int64) @ HASH  # equal islands embed once
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    used, card = np.unique(card[first], return_inverse=True)
    faces = columns(tables, "cards", "at_least_flower", "size_9")[:, :3]
    played = (faces * columns(tables, "cards", "played")[:, :3, None]).sum(axis=1, keepdims=True)
    seats = columns(tables, "seats", "score", "has_ship")[:, :2].copy()
    seats[..., 0] = (seats[..., 0] - seats[:, ::-1, 0]) / 10
    group, order = row * len(Kind) + KINDS[action], bag.argsort(kind="stable")
    arrays = {
        "context": np.arcsinh(np.hstack([tables["game"][:, 0], seats.reshape(size, -1)])),
        "cards": np.arcsinh(np.hstack([played, faces]).reshape(4 * size, -1)[used]),
        "counts": np.minimum(counts[first], 12),
        "moves": np.column_stack([np.eye(len(Kind), dtype=np.float32)[KINDS[action]], ports / 2]),
        # Untrained, every kind of move is as likely as any other, however many moves it has.
        "prior": -np.log(np.bincount(group)[group], dtype=np.float32),
        "starts": bag[order].searchsorted(np.arange(size + len(row))),
        "weights": weight[order].astype(np.float32),
        "bags": which[order],
        "card": card,
        "row": row,
        "action": action,
        "real": which[: len(real[0])],  # for the auxiliary loss, as are the next two
        "lacks": columns(tables, "islands", "played_lacks")[real].clip(max=3).astype(int),
        "pays": columns(tables, "islands", "played_pays")[real] / 5,
    }
    return {key: torch.as_tensor(array) for key, array in arrays.items()}


class Network(nn.Module):
    def __init__(self, example, width=64):
        super().__init__()
        card, context, move = (example[key].shape[1] for key in ("cards", "context", "moves"))
        self.counts, self.card = nn.Linear(9, width), nn.Linear(card, 2 * width)
        self.island = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.rules = nn.Linear(width, 5)  # whether it lacks 0, 1, 2 or more things; and its pay
        self.effect = nn.Sequential(nn.Linear(width + 8, 32), nn.ReLU())
        layers = nn.Linear(context + 32, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
        self.position, self.value = nn.Sequential(*layers), nn.Linear(128, 1)
        self.from_position, self.from_change = nn.Linear(128, 32), nn.Linear(32, 32)
        self.from_move, self.logit = nn.Linear(move, 32), nn.Linear(32, 1)

    def forward(self, x):
        """Log-probabilities of the moves [M], values [B], and the auxiliary loss."""
        size, row, real = len(x["context"]), x["row"], x["real"]
        scale, shift = self.card(x["cards"]).index_select(0, x["card"]).chunk(2, dim=1)
        island = self.island(self.counts(x["counts"] / 2) * (1 + scale) + shift)
        lacks, pays = self.rules(island).split([4, 1], dim=1)
        rules_loss = cross_entropy(lacks[real], x["lacks"]) + mse_loss(pays[real, 0], x["pays"])
        chances, free = lacks.detach().softmax(dim=1), 1 - x["counts"][:, MY_HOUSE, None]
        effect = self.effect(torch.cat([island, chances, 2 * chances * pays.detach() * free], 1))
        bags = embedding_bag(
            x["bags"], effect, x["starts"], mode="sum", per_sample_weights=x["weights"]
        )
        board, change = bags.split([size, len(row)])
        position = self.position(torch.cat([x["context"], board / 4], dim=1))
        hidden = self.from_position(position).index_select(0, row) + self.from_change(change)
        logits = 5 * self.logit((hidden + self.from_move(x["moves"])).relu())[:, 0] + x["prior"]
        logits = logits - highest(logits.detach(), row)[row]
        totals = torch.zeros(size).index_add(0, row, logits.clamp(min=-50).exp())
        return logits - totals.log().index_select(0, row), self.value(position)[:, 0], rules_loss


def highest(scores, row):
    """[B] The highest of each position's scores [M]."""
    return torch.zeros(row[-1] + 1).scatter_reduce(0, row, scores, "amax", include_self=False)


def sample_moves(logits, row):
    """[B] Places in the list of moves, drawn by the Gumbel trick."""
    scores = logits - torch.empty_like(logits).exponential_().clamp(min=1e-20).log()
    is_best = scores == highest(scores, row)[row]
    return highest(torch.arange(len(row)) * is_best.float(), row).long()


def add_advantages(steps, gae_lambda):
    """GAE for each seat alone. It is NaN where the seat's next decision is beyond the rollout."""
    next_value = np.full(steps[0]["rewards"].shape, np.nan, np.float32)  # [envs, seats]
    next_advantage, envs = np.zeros_like(next_value), np.arange(len(next_value))
    for step in reversed(steps):
        next_value[step["done"]] = next_advantage[step["done"]] = 0
        next_value += step["rewards"]
        mover, values = (envs, step["seat"]), step["values"].numpy()
        advantage = next_value[mover] - values + gae_lambda * next_advantage[mover]
        next_value[mover], next_advantage[mover] = values, np.nan_to_num(advantage)
        step["advantages"] = torch.as_tensor(advantage)


def ppo_loss(network, step, config):
    log_probs, values, rules_loss = network(step["input"])
    advantage = step["advantages"][known := step["advantages"].isfinite()]
    value_loss = mse_loss(values[known], step["values"][known] + advantage)
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    ratio = (log_probs[step["chosen"]] - step["log_probs"]).exp()[known]
    clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
    loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
    entropy = log_probs.clamp(min=-50).exp() @ (step["input"]["prior"] - log_probs) / len(values)
    loss += config.value_coef * value_loss + config.rules_coef * rules_loss
    return loss - config.entropy_coef * entropy


def train(config):
    torch.manual_seed(config.seed)
    # Matches deal from seeds below 2**63, so the final games are new.
    batch = si.Batch(RULES, config.envs, 2**63 + config.seed, reward="margin")
    rng = np.random.default_rng(config.seed)
    for step in range(80):  # so that every minibatch has games in every round
        batch.step(si.random_actions(batch.mask(), rng))
        batch.reset(batch.done | (np.arange(config.envs) % 80 == step))

    def observe():
        return prepare(VIEW.encode(batch.observe(), masks := batch.mask()).observations, masks)

    network = Network(observe())
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    start, played = time.process_time(), 0
    while (progress := (time.process_time() - start) / (60 * config.minutes)) < 1:
        steps, scores = [], []
        for _ in range(config.steps):
            x, seat = observe(), batch.seat
            with torch.no_grad():
                log_probs, values, _ = network(x)
            chosen = sample_moves(log_probs, x["row"])
            batch.step(x["action"][chosen].numpy())
            steps.append({"input": x, "seat": seat, "chosen": chosen, "values": values})
            steps[-1].update(
                log_probs=log_probs[chosen], rewards=batch.rewards / 10, done=batch.done
            )
            scores += batch.scores[batch.done].ravel().tolist()
            batch.reset(batch.done)

        add_advantages(steps, config.gae_lambda)
        steps = [step for step in steps if step["advantages"].isfinite().sum() > config.envs / 4]
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - progress)
        for _ in range(config.epochs):
            for at in rng.permutation(len(steps)):
                optimizer.zero_grad()
                ppo_loss(network, steps[at], config).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
        played += config.steps * config.envs
        print(f"{progress:4.0%}  {played:,} steps, score {np.mean(scores or 0):.1f}", flush=True)
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in asdict(Config()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    config = Config(**vars(parser.parse_args()))
    torch.set_num_threads(1)
    network = train(config)

    @torch.no_grad()
    def policy(tables, masks):
        x = prepare(tables, masks)
        sharpened = x["prior"] + 3 * (network(x)[0] - x["prior"])
        return x["action"][sample_moves(sharpened, x["row"])].numpy()

    learner = agents.from_policy(policy, VIEW, RULES)
    mine = agents.match([learner, "greedy"], RULES, config.games, seed=1001).standings[0]
    wins = f"{mine.win_share.mean:.1%} ({mine.win_share.low:.1%} to {mine.win_share.high:.1%})"
    print(f"Against greedy: wins {wins} of {mine.games:,} games, score {mine.score.mean:.1f}")


if __name__ == "__main__":
    main()
