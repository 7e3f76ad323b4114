"""What every training recipe says, whatever its algorithm."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, Self

from small_islands_agents import SKILLS, load
from small_islands_agents.network import Shape
from small_islands_env import BACKENDS, InvalidInput, Rules
from small_islands_env._plumbing import checks, files

RECIPE_FORMAT = 1
EACH = "each"
TRAINING_SEEDS = 2**63  # deals for training have seeds from here on; matches have lower ones


def between(default: float, least: float, most: float, word: str | None = None) -> Any:
    """A numeric key of a recipe, with its limits, and a word that it may be instead."""
    return field(default=default, metadata={"limits": (least, most), "word": word})


@dataclass(frozen=True)
class Recipe:
    """The keys that all algorithms share. docs/training.md describes each."""

    # These say where and for how long a run goes on, so they may change when it is resumed.
    CHANGEABLE: ClassVar[tuple[str, ...]] = (
        *("steps", "minutes", "backend", "device", "threads", "workers", "address"),
        *("evaluations", "evaluation_games", "final_games", "checkpoint_seconds"),
    )

    format: int = between(RECIPE_FORMAT, 1, RECIPE_FORMAT)
    algorithm: str = "ppo"
    seed: int = between(0, 0, 2**32 - 1)

    players: tuple[int, ...] = (2,)  # every pairing of players and mode gets an equal share
    mode: tuple[str, ...] = ("normal",)
    components: str | Mapping[str, Any] = "standard-1"
    house_spots: bool = True
    difficulty: str = "medium"
    reveal: tuple[int, ...] | str = ()  # as in `Rules`, or "each": one seat, in turn

    steps: int = between(1_000_000, 0, 10**13)  # the learner's moves; 0 to go by `minutes` alone
    minutes: float = between(0.0, 0, 10**6)  # stop early after this long; 0 for never

    island_width: int = Shape.island_width
    island_layers: int = Shape.island_layers
    position_width: int = Shape.position_width
    position_layers: int = Shape.position_layers
    move_width: int = Shape.move_width
    move_layers: int = Shape.move_layers
    features_version: int = Shape.features_version

    rival: str = "greedy"  # whom the learner is measured against
    evaluations: int = between(5, 0, 10_000)  # matches during the run
    evaluation_games: int = between(200, 1, 10**6)
    final_games: int = between(2_000, 0, 10**6)
    checkpoint_seconds: float = between(20.0, 0, 10**6)

    backend: str = "numba"
    device: str = "cpu"
    threads: int = between(1, 1, 1_024)

    # The keys that `--set` replaced, by which `--resume` tells them from another recipe's.
    overridden: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        for key in fields(self):
            if key.name not in ("components", "reveal"):  # `Rules` checks these
                value = _checked(key.name, getattr(self, key.name), key.default, key.metadata)
                object.__setattr__(self, key.name, value)
        if not isinstance(self.reveal, str):
            object.__setattr__(self, "reveal", _checked("reveal", self.reveal, (0,), {}))
        checks.one_of(self.backend, "backend", BACKENDS)
        if not self.steps and not self.minutes:
            raise InvalidInput("steps and minutes: with both 0 the run would never end")
        checks.count(self.players, "players", 1, 16)
        checks.count(self.mode, "mode", 1, 4)
        for players in self.players:
            checks.whole(players, "players", 1, 4)
        _ = self.setups, self.shape  # each checks its own keys

    @cached_property  # so that a component file is read once
    def setups(self) -> list[Rules]:
        """The rules to train under. Matches are played under the first."""
        return [
            Rules(players, mode, self.components, self.house_spots, self.difficulty, reveal)
            for players, mode in product(self.players, self.mode)
            for reveal in ([[s] for s in range(players)] if self.reveal == EACH else [self.reveal])
        ]

    @property
    def shape(self) -> Shape:
        return Shape(**{key.name: getattr(self, key.name) for key in fields(Shape)})

    @property
    def learned_skills(self) -> tuple[tuple[str, ...], str]:
        """What the network decides, and who decides the rest."""
        return SKILLS, "greedy"

    @property
    def any_components(self) -> bool:
        """Whether the network learns from many component sets."""
        return False

    @property
    def inputs(self) -> dict[str, tuple[str, ...]]:
        """The agents and files that the run reads, by key."""
        return {"rival": (self.rival,)}

    def settled(self, *, fresh: bool) -> Self:
        """With all that depends on this machine or on other files filled in."""
        return self

    def check_needs(self, *, fresh: bool) -> None:
        """Raise if something that the recipe names is missing, before a run folder is touched."""
        with files.naming("rival"):
            load(self.rival, self.setups[0])

    def resolved(self) -> dict[str, Any]:
        """Every key, with the components written out unless they are built in."""
        content = {key.name: getattr(self, key.name) for key in fields(self)}
        return content | {"components": self.setups[0].to_dict()["components"]}


def _checked(name: str, value: Any, default: object, metadata: Mapping[str, Any]) -> object:
    """A key's value, if it is of its default's kind. One item may stand for a list of one."""
    least, most = metadata.get("limits", (0, 2**63))
    if isinstance(value, str) and value.lower() == metadata.get("word"):
        return value.lower()
    if default is MISSING:
        return dict(checks.mapping(value, name))
    if isinstance(default, tuple):
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_checked(name, item, default[0] if default else "", {}) for item in items)
    if isinstance(default, bool):
        return checks.flag(value, name)
    if isinstance(default, int):
        is_whole = isinstance(value, float) and value.is_integer()  # as in steps = 2e6
        return checks.whole(int(value) if is_whole else value, name, least, most)
    if isinstance(default, float):
        return checks.number(value, name, least, most)
    if not isinstance(value, str):
        raise InvalidInput(f"{name}: must be text, not {checks.show(value)}")
    return value
