"""Checking tables with pydantic, in messages that name the place and the cause.

pydantic is slow to import, so `import small_islands_env` does not reach this module.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput

Place = Sequence[str | int]


class Table(BaseModel):
    """Frozen, and an unknown key gets "did you mean". Validators raise `InvalidInput`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _has_its_keys(cls, content: object) -> object:
        required = [key for key, field in cls.model_fields.items() if field.is_required()]
        return dict(checks.keys(content, "", cls.model_fields, required))


T = TypeVar("T", bound=Table)


def by(check: Callable[..., Any], *limits: Any) -> BeforeValidator:
    """One of `checks` as an annotation: `Annotated[int, by(checks.whole, 0, 20)]`."""
    return BeforeValidator(lambda value: check(value, "", *limits))


def dotted(place: Place) -> str:
    return ".".join(key for key in place if isinstance(key, str))


def validate(
    kind: type[T], content: object, entry: str, name: Callable[[Place], str] = dotted
) -> T:
    """`entry` is what a message calls the whole table, and `name` names a place in it."""
    try:
        return kind.model_validate(content)
    except ValidationError as errors:
        error = errors.errors()[0]
        ours = error.get("ctx", {}).get("error")
        wanted = error["msg"].replace("Input should be", "must be")
        cause = str(ours or f"{wanted}, not {checks.show(error['input'])}").removeprefix(": ")
        raise InvalidInput(f"{checks.show_path(name(error['loc']) or entry)}: {cause}") from None
