"""What all environments share: their options, their seeds, and what becomes of a masked action."""

import copy
import operator
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.utils.seeding import np_random

from small_islands_env import views
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.envs.display import Display
from small_islands_env.game.backends import random_actions
from small_islands_env.game.deals import Deal
from small_islands_env.game.game import Game
from small_islands_env.rules import KEYS, Rules
from small_islands_env.typing import Array, Bools, Bytes
from small_islands_env.views.view import Raw

Info = dict[str, Any]
_ASSIGNED = -1  # Gymnasium's `np_random_seed` once `np_random` was set by hand


class ResetNeeded(InvalidInput, gymnasium.error.ResetNeeded):
    """An environment was used while it has no game under way."""

    def __init__(self, message: str = "no game is under way: call reset() first") -> None:
        super().__init__(message)


class _NotYetSet(ResetNeeded, AttributeError):
    """Also an AttributeError, as libraries probe an environment with `hasattr`."""


class _SetByReset:
    """Stands in for an attribute until `reset` sets it, so that no step pays for an order check."""

    def __get__(self, env: object, kind: object = None) -> object:
        if env is None:
            return self
        raise _NotYetSet


SET_BY_RESET: Any = _SetByReset()


class Seeding:
    """Copies of a seeded environment go on alike. Copies of one never seeded each deal their own.

    Vectorizing wrappers copy, pickle or fork one environment, and expect different games.
    """

    def __init__(self) -> None:
        self._seeded = False
        self._process: int | None = None
        self._followed: object = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None}

    def restart(self, seed: int | None) -> int | None:
        """The seed to deal from at a reset with `seed`, or None to go on with the last one."""
        if seed is not None:
            self._seeded = True
        elif not self._seeded and self._process != os.getpid():
            seed = checks.seed(None)
        self._process = os.getpid()
        return seed

    def follow(self, env: Any, seed: int | None, *, auto: bool = False) -> int | None:
        """The same in Gymnasium, where `seed` seeds `env.np_random` and the deals follow that.

        An assigned generator has no seed, so each reset but an automatic one draws one from it.
        """
        if seed is not None and not (isinstance(seed, int) and 2**64 <= seed < 2**128):
            seed = checks.seed(seed)  # the larger ones are those that Gymnasium itself draws
        assigned = seed is None and env.np_random_seed == _ASSIGNED
        self._seeded |= assigned
        if (seed := self.restart(seed)) is not None:
            env._np_random, env._np_random_seed = np_random(seed)
        if env.np_random is self._followed and (auto or not assigned):
            return None
        self._followed, own = env.np_random, env.np_random_seed
        fits = own is not None and 0 <= own < 2**64
        return int(own if fits else env.np_random.integers(2**63))


class Environment:
    """Takes the options that every environment has. The rules come whole or by their keys."""

    _OPTIONS: Any = ("view", "reward", "backend", "on_illegal", "render_mode", "render_view")

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        view: str | views.View | type[views.View] = "bytes",
        reward: str = "win",
        backend: str | None = None,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **rule_keys: Any,
    ) -> None:
        for key in rule_keys:
            if key not in KEYS:
                hint = checks.suggest(key, (*KEYS, *self._OPTIONS))
                raise InvalidInput(f"unknown option {checks.show(key)}; {hint}")
            if rules is not None:
                raise InvalidInput(f"{key}: give either `rules` or its keys, not both")
        self.rules = Rules(**rule_keys) if rules is None else checks.instance(rules, "rules", Rules)
        self.view = views.make(view, self.rules)
        if backend is None:  # the menu needs Numba anyway, and the games are the same
            backend = "numba" if self.view.name == "menu" else "numpy"
        self._game_options: dict[str, Any] = {"reward": reward, "backend": backend}
        Game(self.rules, **self._game_options)  # refuses a wrong one now, not at the first reset
        self._lenient = checks.one_of(on_illegal, "on_illegal", ("raise", "random")) == "random"
        self.illegal_actions = 0  # masked ones that were replaced, since the environment was made
        self._display = Display(self.rules, render_mode, render_view)
        self.render_mode, self._seeding = render_mode, Seeding()

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _own_spaces(self) -> tuple[Any, Any]:
        """Copies of the spaces of observations and actions, as each space has a generator."""
        return copy.deepcopy((self.view.observation_space, self.view.action_space))

    def _stand_ins(self, masks: Bools, rng: np.random.Generator) -> Array:
        """[B] A legal action for each of the masks [B, A] that forbade the one given."""
        if not self.illegal_actions:
            warnings.warn(
                "a masked action was replaced by a random legal one. Give the action mask to your "
                "policy, or pass on_illegal='raise'. `illegal_actions` counts them from here on.",
                stacklevel=4,
            )
        self.illegal_actions += len(masks)
        return random_actions(masks, rng)


class OneGame(Environment):
    """Plays one game at a time: after a seed, those of a `Batch` with that seed, in order."""

    metadata: dict[str, Any]
    game: Game = SET_BY_RESET

    def __init__(self, rules: Rules | None = None, **options: Any) -> None:
        super().__init__(rules, **options)
        self._seed = self._dealt = 0
        self._raw = type(self.view) is Raw  # the default pays for no detour
        self._last: tuple[bytes, views.Encoded] | None = None  # so that a step need not encode

    def render(self) -> Any:
        """By default as the learner's `seat` sees it, or without one, the seat to move."""
        return self._display.render(self.game, self.metadata["render_fps"], vars(self).get("seat"))

    def close(self) -> None:
        self._display.close()

    def _repr_svg_(self) -> str | None:
        return self._display.svg(vars(self).get("game"), vars(self).get("seat"))

    def _asked_deal(self, options: Mapping[str, Any] | None) -> Deal | None:
        """The deal in a reset's options, checked before the reset changes anything."""
        deal = None if options is None else checks.mapping(options, "options").get("deal")
        if deal is not None:
            Game(self.rules, deal=deal)
        return deal

    def _deal(self, seed: int | None, deal: Deal | None) -> None:
        if seed is not None:
            self._seed, self._dealt = seed, 0
        self.game = Game(self.rules, self._seed, index=self._dealt, deal=deal, **self._game_options)
        self._dealt += 1

    def _show(self, observation: Bytes, mask: Bools) -> tuple[Any, Bools]:
        """One position's observation and mask, in the view's terms."""
        if self._raw:
            return observation, mask
        encoded = self._encode(observation, mask)
        return encoded.row(0), encoded.masks[0].copy()

    def _mask(self, seat: int | None = None) -> Bools:
        mask = self.game.mask(seat)
        return mask if self._raw else self._encode(self.game.observe(seat), mask).masks[0].copy()

    def _play(self, choice: Any, rng: np.random.Generator) -> bool:
        """Returns whether the choice was replaced. One outside the action space never is."""
        game, excused = self.game, False
        action = choice if self._raw else self._decode(choice)
        if self._lenient and not isinstance(action, bool):
            with suppress(TypeError):  # the game says what is wrong with anything but a number
                mask = game.mask()
                excused = 0 <= operator.index(action) < len(mask) and not mask[int(action)]
        game.step(self._stand_ins(game.mask()[None], rng)[0] if excused else action)
        return excused

    def _decode(self, choice: Any) -> Any:
        number = np.asarray([choice if hasattr(choice, "__index__") else None])
        if number.shape != (1,) or number.dtype.kind not in "iu":
            raise IllegalMove(f"an action is a whole number, not {checks.show(choice)}")
        return self._encode(self.game.observe(), self.game.mask()).decode(number)[0]

    def _encode(self, observation: Bytes, mask: Bools) -> views.Encoded:
        position = observation.tobytes() + mask.tobytes()
        if self._last is not None and self._last[0] == position:
            return self._last[1]
        encoded = self.view.encode(observation[None], mask[None])
        if mask.any():
            self._last = position, encoded
        return encoded
