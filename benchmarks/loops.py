"""Random legal play in each environment, behind one interface.

`play(steps)` returns the number of moves made, and the seconds they took: first for the
environment alone (step, reset, observation and mask), then with the choice of actions as well.
"""

import random
from functools import partial
from time import perf_counter as clock

import numpy as np

import small_islands_env as si

GAME_LENGTH = 85  # about, under random play


class OurBatch:
    """The loop of `Batch.advance`. With `keep=False`, four calls that return fresh arrays."""

    def __init__(self, backend, size, keep=True):
        self.batch, self.keep = si.Batch(si.Rules(), size, seed=0, backend=backend), keep
        self.choose = partial(si.random_actions, rng=np.random.default_rng(0), backend=backend)
        self.observations, self.masks = self.batch.observe(), self.batch.mask()
        for step in range(GAME_LENGTH):  # games in lockstep would flatter both back ends
            self.play(1)
            self.batch.reset(np.arange(size) % GAME_LENGTH == step)
            self.masks = self.batch.mask()

    def play(self, steps):
        batch, alone, start = self.batch, 0.0, clock()
        for _ in range(steps):
            actions = self.choose(self.masks)
            chosen = clock()
            if self.keep:
                self.observations, self.masks, *_ = batch.advance(actions)
            else:
                batch.step(actions)
                batch.reset(batch.done)
                self.observations, self.masks = batch.observe(), batch.mask()
            alone += clock() - chosen
        return steps * len(batch), alone, clock() - start


class PgxBatch:
    """jit, vmap and auto-reset. With the choice, the whole loop is one compiled call."""

    def __init__(self, game, size, alone=True):
        import jax
        import pgx
        from pgx.experimental import auto_reset

        env = pgx.make(game)
        step_all = jax.vmap(auto_reset(env.step, env.init))

        def choose(key, mask):  # faster than Pgx's own `act_randomly`
            counts = mask.cumsum(axis=1)
            nth = (jax.random.uniform(key, (size,)) * counts[:, -1]).astype(int)
            return (counts <= nth[:, None]).sum(axis=1)

        def step(state, key, actions):
            key, fresh = jax.random.split(key)
            return step_all(state, actions, jax.random.split(fresh, size)), key

        def loop(state, key, steps):
            def once(_, carried):
                return step(*carried, choose(carried[1], carried[0].legal_action_mask))

            return jax.lax.fori_loop(0, steps, once, (state, key))

        self.size, self.alone, self.wait = size, alone, jax.block_until_ready
        self.choose, self.step = jax.jit(choose), jax.jit(step, donate_argnums=0)
        self.loop = jax.jit(loop, donate_argnums=0)
        self.key = jax.random.key(0)
        self.state = jax.jit(jax.vmap(env.init))(jax.random.split(self.key, size))
        self.play(2)

    def play(self, steps):
        start = clock()
        self.state, self.key = self.wait(self.loop(self.state, self.key, steps))
        whole = clock() - start
        alone = sum(self._step_alone() for _ in range(steps)) if self.alone else whole
        # XLA can run the whole loop faster than separate calls run the steps; Pgx gets the better.
        return steps * self.size, min(alone, whole), whole

    def _step_alone(self):
        actions = self.wait(self.choose(self.key, self.state.legal_action_mask))
        start = clock()
        self.state, self.key = self.wait(self.step(self.state, self.key, actions))
        return clock() - start


class Replayed:
    """A step of one game is too short to time apart, so the same games are played again."""

    seed = 0

    def play(self, games):
        self.seed += 1
        actions, uniform = [], random.Random(self.seed).random

        def choose(legal):
            actions.append(action := self.pick(legal, uniform()))
            return action

        start = clock()
        self.run(games, choose)
        whole, recorded = clock() - start, iter(actions)
        start = clock()
        self.run(games, partial(next, recorded))
        return len(actions), clock() - start, whole


class AEC(Replayed):
    """The loop of PettingZoo's documentation. The steps by which agents leave are not counted."""

    def __init__(self, env):
        self.env = env
        self.play(1)

    def pick(self, mask, share):
        legal = mask.view(np.bool_).nonzero()[0]
        return int(legal[int(share * len(legal))])

    def run(self, games, choose):
        env = self.env
        for game in range(games):
            env.reset(seed=self.seed * games + game)
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                env.step(None if terminated or truncated else choose(observation["action_mask"]))


class OpenSpielGo(Replayed):
    def __init__(self):
        from open_spiel.python import rl_environment

        self.env = rl_environment.Environment("go", board_size=9)
        self.play(1)

    def pick(self, legal, share):
        return legal[int(share * len(legal))]

    def run(self, games, choose):
        for _ in range(games):
            step = self.env.reset()
            while not step.last():
                seen = step.observations
                step = self.env.step([choose(seen["legal_actions"][seen["current_player"]])])


def our_aec(backend):
    return AEC(si.env(backend=backend))


def pettingzoo_connect_four():
    from pettingzoo.classic import connect_four_v3

    return AEC(connect_four_v3.env())
