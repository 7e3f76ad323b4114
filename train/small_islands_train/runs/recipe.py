"""What every training recipe says, and the algorithm that it names."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import product
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast

from pydantic import BeforeValidator, Field, model_validator

from small_islands_agents import factories
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.network.model import Shape
from small_islands_agents.workers import AUTO, MAX_WORKERS
from small_islands_env import BACKENDS, InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.validation import Table, by, dotted, validate

RECIPE_FORMAT = 1
ALGORITHMS = {
    "ppo": "small_islands_train.ppo:learn",
    "sb3": "small_islands_train.sb3.trainer:learn",
}
EACH = "each"
TRAINING_SEEDS = 2**63  # deals for training have seeds from here on; matches have lower ones
SHAPE_KEYS = tuple(inspect.signature(Shape).parameters)


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _whole(value: object, least: int = -(2**63), most: int = 2**63 - 1) -> int:
    is_whole = isinstance(value, float) and value.is_integer()  # as in 2e6
    return checks.whole(int(cast(float, value)) if is_whole else value, "", least, most)


def _workers(value: object) -> object:
    return AUTO if _lowered(value) == AUTO else _whole(value, 0, MAX_WORKERS)


def _algorithm(value: object) -> str:
    if isinstance(value, str) and factories.is_reference(value):
        return value
    return checks.word(value, "algorithm", [*ALGORITHMS, "module:function"])


T = TypeVar("T")
Whole = Annotated[int, BeforeValidator(lambda value: _whole(value))]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Word = Annotated[str, BeforeValidator(_lowered)]
Many = Annotated[tuple[T, ...], BeforeValidator(lambda v: list(v) if checks.is_list(v) else [v])]


class Recipe(Table):
    """The keys that all algorithms share. An algorithm's own keys are fields of a subclass."""

    # These say where and for how long a run goes on, so they may change when it is resumed.
    CHANGEABLE: ClassVar[tuple[str, ...]] = (
        *("steps", "minutes", "backend", "device", "threads", "workers", "address"),
        *("evaluations", "evaluation_games", "final_games", "checkpoint_seconds", "keep_every"),
    )

    format: int = RECIPE_FORMAT
    algorithm: Annotated[str, BeforeValidator(_algorithm)] = "ppo"
    seed: Whole = Field(0, ge=0, lt=2**32)

    # Every pairing of players and mode gets an equal share of the games.
    players: Many[Whole] = (2,)
    mode: Many[Word] = ("normal",)
    components: Any = "standard-1"
    house_spots: Annotated[bool, by(checks.flag)] = True
    difficulty: Word = "medium"
    reveal: Many[Whole] | Word = ()  # as in `Rules`, or "each": one seat, in turn
    face_up: Many[Whole] | Word = ()

    steps: Whole = Field(1_000_000, ge=0, le=10**13)  # the learner's moves; 0 to go by `minutes`
    minutes: Number = Field(0.0, ge=0, le=10**6)  # stop early after this long; 0 for never

    island_width: Whole = Shape.island_width
    island_layers: Whole = Shape.island_layers
    position_width: Whole = Shape.position_width
    position_layers: Whole = Shape.position_layers
    move_width: Whole = Shape.move_width
    move_layers: Whole = Shape.move_layers
    features_version: Whole = Shape.features_version

    rival: str = "greedy"  # whom the learner is measured against
    evaluations: Whole = Field(5, ge=0, le=10_000)  # matches during the run
    evaluation_games: Whole = Field(200, ge=1, le=10**6)
    final_games: Whole = Field(2_000, ge=0, le=10**6)
    checkpoint_seconds: Number = Field(20.0, ge=0, le=10**6)
    keep_every: Whole = Field(0, ge=0, le=10**13)  # steps between kept agent files; 0 for none

    backend: Annotated[str, by(checks.word, BACKENDS)] = "numba"
    device: str = "cpu"
    threads: Whole = Field(1, ge=1, le=1_024)
    workers: Annotated[int | str, BeforeValidator(_workers)] = 0  # processes, this one included
    address: str = ""  # of a Ray cluster

    overridden: Many[str] = ()  # the keys that `--set` replaced

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if not self.steps and not self.minutes:
            raise InvalidInput("steps and minutes: with both 0 the run would never end")
        checks.count(self.players, "players", 1, 16)
        checks.count(self.mode, "mode", 1, 4)
        for players in self.players:
            checks.whole(players, "players", 1, 4)
        _ = self.setups, self.shape  # each checks its own keys
        return self

    @cached_property
    def setups(self) -> list[Rules]:
        """The rules to train under. Matches are played under the first."""
        shared = self.components, self.house_spots, self.difficulty
        return [
            Rules(players, mode, *shared, reveal, self.face_up)
            for players, mode in product(self.players, self.mode)
            for reveal in ([[s] for s in range(players)] if self.reveal == EACH else [self.reveal])
        ]

    @property
    def shape(self) -> Shape:
        return Shape(**{key: getattr(self, key) for key in SHAPE_KEYS})

    @property
    def learned_skills(self) -> tuple[tuple[str, ...], str]:
        """What the network decides, and who decides the rest."""
        return SKILLS, "greedy"

    @property
    def any_components(self) -> bool:
        """Whether the network learns from many component sets."""
        return False

    @property
    def useful_workers(self) -> int:
        """The most that "auto" may choose."""
        return MAX_WORKERS

    @property
    def inputs(self) -> dict[str, tuple[str, ...]]:
        """The agents and files that the run reads, by key."""
        return {"rival": (self.rival,)}

    @property
    def ignored(self) -> dict[str, str]:
        """The keys that would have no effect, and why."""
        reasons = {} if 1 in self.players else {"difficulty": "only a solo game has one"}
        return reasons | ({"rival": "a solo game has none"} if self.players[0] == 1 else {})

    @classmethod
    def migrated(cls, content: dict[str, Any]) -> dict[str, Any]:
        """The content of an earlier release's file, in today's keys."""
        return content

    def settled(self, *, fresh: bool) -> Self:
        """With all that depends on other files filled in."""
        return self

    def check_needs(self, *, fresh: bool) -> None:
        """Raise if something that the recipe names is missing, before a run folder is touched."""

    def changed(self, **keys: Any) -> Self:
        given = {key: getattr(self, key) for key in self.model_fields_set}
        return validate(type(self), given | keys, "recipe")

    def resolved(self) -> dict[str, Any]:
        """Every key in plain values, with the components written out unless they are built in."""
        components = self.setups[0].to_dict()["components"]
        plain = self.model_copy(update={"components": components})
        return plain.model_dump(mode="json", exclude_none=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker finds named code for itself, except what a script or a notebook defines."""
        content = self.resolved()
        names = re.findall(r"\b__main__:(\w+)", repr(content))
        return _received, (content, {n: getattr(sys.modules["__main__"], n) for n in names})


def _received(content: Mapping[str, Any], script: Mapping[str, object]) -> Recipe:
    vars(sys.modules["__main__"]).update(script)
    return build(content, "recipe")


def algorithm(name: object) -> tuple[Callable[..., object], type[Recipe]]:
    """The function `learn(recipe, run)`, and the class that annotates its `recipe`."""
    name = _algorithm(name)
    with files.naming("algorithm"):
        learn: Any = factories.find(ALGORITHMS.get(name, name))
    try:
        signature = inspect.signature(learn, eval_str=True)
        first = signature.parameters[next(iter(signature.bind("recipe", "run").arguments))]
    except (NameError, TypeError, ValueError) as error:
        raise InvalidInput(f"algorithm: {name} must take (recipe, run): {error}") from None
    own = isinstance(first.annotation, type) and issubclass(first.annotation, Recipe)
    return learn, first.annotation if own else Recipe


def build(content: Mapping[str, Any], source: str) -> Recipe:
    with files.naming(source):
        checks.version(content.get("format", RECIPE_FORMAT), "format", RECIPE_FORMAT)
        _, kind = algorithm(content.get("algorithm", "ppo"))
    return validate(kind, content, source, lambda at: f"{source}: {dotted(at[:1])}" * bool(at))
