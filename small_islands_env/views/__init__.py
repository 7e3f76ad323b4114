"""Views: observations and masks as a learner's input, and its choices as the game's actions."""

from importlib import import_module

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.rules import Rules
from small_islands_env.views.text import describe, primer
from small_islands_env.views.view import Encoded, View

__all__ = ["NAMES", "Encoded", "View", "describe", "make", "primer"]

# A module is imported only when its view is asked for, as it may need Numba.
_BUILT_IN = {"bytes": "view:Raw", "menu": "menu:Menu", "entities": "entities:Entities"}
NAMES = tuple(_BUILT_IN)


def make(view: str | View | type[View] = "bytes", rules: Rules | None = None) -> View:
    """The view of that name or class, for `rules`. A `View` is returned as it is."""
    if isinstance(view, View):
        if rules is not None and view.rules.component_set != rules.component_set:
            raise InvalidInput("view: it was made for other components than these")
        return view
    rules = Rules() if rules is None else rules
    if isinstance(view, type) and issubclass(view, View):
        return view(rules)
    module, name = _BUILT_IN[checks.word(view, "view", NAMES)].split(":")
    made: View = getattr(import_module(f"{__name__}.{module}"), name)(rules)
    return made
