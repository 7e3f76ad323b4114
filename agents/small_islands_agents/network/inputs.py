"""Running any network: the kit's own, or a module that follows the protocol in docs/training.md."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_agents.network.model import Network, Output, bounded, log_softmax_by
from small_islands_env import InvalidInput, Observation, Rules, layout, views
from small_islands_env.features import (
    FEATURES_VERSION,
    Features,
    extract_distinct,
    extract_moves,
    move_prior,
)
from small_islands_env.model import action_kinds, legal_moves
from small_islands_env.typing import Array, Index

FEATURES, ENTITIES = VIEWS = ("features", "entities")


@dataclass(frozen=True)
class Inputs:
    """B positions with M moves in all, as one network reads them."""

    view: Features | Mapping[str, Array]
    size: int  # B
    position: Index  # [M] each move's position
    action: Index  # [M]
    prior: Array  # [M] added to the network's logits

    @classmethod
    def from_masks(
        cls,
        network: nn.Module,
        rules: Rules,
        observations: Array,
        masks: Array,
        privileged_cards: Array | None = None,
    ) -> Self:
        """The arguments are those of `extract`."""
        moves = legal_moves(Observation(rules, observations), masks)
        return cls.from_moves(
            network, rules, moves.seen.rows, moves.row, moves.action, privileged_cards
        )

    @classmethod
    def from_moves(
        cls,
        network: nn.Module,
        rules: Rules,
        observations: Array,
        position: Index,
        action: Index,
        privileged_cards: Array | None = None,
        *,
        beliefs: Array | None = None,
    ) -> Self:
        """The arguments are those of `extract_moves`."""
        if view_of(network) == FEATURES:
            seen = observations, position, action, privileged_cards
            version = features_version(network)
            return cls.from_features(extract_moves(rules, *seen, version=version, beliefs=beliefs))
        size, view = len(observations), _entities(rules, tuple(getattr(network, "tables", ())))
        masks = np.zeros((size, layout(rules).action_size), np.bool_)
        masks[position, action] = True
        prior = move_prior(size, position, action_kinds(rules)[action])
        return cls(view.encode(observations, masks).observations, size, position, action, prior)

    @classmethod
    def distinct(
        cls,
        network: nn.Module,
        rules: Rules,
        observations: Array,
        position: Index,
        action: Index,
        privileged_cards: Array | None = None,
        *,
        beliefs: Array | None = None,
    ) -> tuple[Self, Index]:
        """Like `extract_distinct`. Another network may tell any moves apart, so it gets all."""
        seen = observations, position, action, privileged_cards
        if type(network) is not Network:
            return cls.from_moves(network, rules, *seen, beliefs=beliefs), np.arange(len(action))
        features, rows = extract_distinct(
            rules, *seen, version=network.features_version, beliefs=beliefs
        )
        return cls.from_features(features), rows

    @classmethod
    def from_features(cls, features: Features) -> Self:
        size = len(features.context)
        return cls(features, size, features.position, features.action, features.prior)

    def run(self, network: nn.Module) -> Output:
        """The log-probability of each move, and the values of each position."""
        if not hasattr(network, "view"):  # like `Network`, it adds the prior and normalizes
            assert isinstance(self.view, Features)
            output = network(replace(self.view, prior=self.prior))
            return output if isinstance(output, Output) else Output(*output)
        device = next(network.parameters()).device
        position = torch.as_tensor(self.position, device=device)
        public = told = as_tensors(self.view, device)
        if isinstance(told, Features):  # so that no policy can come to rely on the rivals' cards
            public = replace(told, privileged=0 * told.privileged)
        answer, extras = network(public), None
        if isinstance(answer, tuple | list) and len(answer) == 3 and isinstance(answer[2], Mapping):
            *answer, extras = answer
        if not isinstance(self.action, Tensor):  # in an export, this would fix the sizes
            self._check(answer, network)
        logits, values = (part.float() for part in answer)
        if logits.ndim == 2:
            logits = logits[position, torch.as_tensor(self.action, device=device)]
        logits = logits + torch.as_tensor(self.prior, device=device)
        critic: Any = getattr(network, "privileged_values", None)
        return Output(
            log_softmax_by(position, logits, self.size),
            bounded(values),
            bounded(critic(told) if critic else values),
            extras,
        )

    def _check(self, answer: Any, network: nn.Module) -> None:
        parts = answer if isinstance(answer, tuple | list) else [answer]
        found = [list(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts]
        moves: list[Any] = [len(self.action)]
        if not isinstance(self.view, Features):  # any width that holds the legal actions
            width = found[0][-1] if found and isinstance(found[0], list) and found[0] else 0
            moves = [self.size, width if width > self.action.max(initial=0) else "actions"]
        if found != [moves, [self.size, 2]]:
            raise InvalidInput(
                f"{type(network).__name__}.forward must return logits "
                f"[{', '.join(map(str, moves))}] and values "
                f"{[self.size, 2]} for these positions, not {', '.join(map(str, found))}"
            )


@lru_cache(maxsize=16)
def _entities(rules: Rules, tables: tuple[str, ...]) -> views.View:
    view: Any = views.make(ENTITIES, rules)
    chosen: views.View = view.only(*tables) if tables else view
    return chosen


def refuse_memory(network: nn.Module) -> None:
    if hasattr(network, "new_memory"):
        raise InvalidInput(
            f"{type(network).__name__} has `new_memory`, but a network is run on single positions "
            "and would get no memory; enter a recurrent one with `from_policy`"
        )


def view_of(network: nn.Module) -> str:
    return getattr(network, "view", FEATURES)


def features_version(network: nn.Module) -> int:
    return getattr(network, "features_version", FEATURES_VERSION)


def as_tensors(view: Features | Mapping[str, Array], device: torch.device | str) -> Any:
    arrays = vars(view) if isinstance(view, Features) else view
    tensors: Any = {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}
    return Features(**tensors) if isinstance(view, Features) else tensors


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Without gradients, dropout and the like."""
    training = [module for module in network.modules() if module.training]
    for module in training:
        module.training = False
    try:
        with torch.no_grad():
            yield
    finally:
        for module in training:
            module.training = True
