"""Rules as OpenSpiel's parameters, which must survive in a game's name: no commas, no brackets."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.rules import Rules

DEFAULTS = {**Rules().to_dict(), "reveal": "none", "reward": "win"}
REWARDS = ("win", "margin")
_WHOLE_SET = "base64:"


def rules_from(parameters: Mapping[str, Any]) -> Rules:
    options = {key: value for key, value in parameters.items() if key != "reward"}
    if options["components"].startswith(_WHOLE_SET):
        try:
            text = base64.urlsafe_b64decode(
                options["components"][len(_WHOLE_SET) :] + "=="
            ).decode()
        except ValueError:
            raise InvalidInput(f"components: {checks.show(options['components'])} is cut") from None
        options["components"] = checks.mapping(files.parse_json(text), "components")
    if re.fullmatch(r"seats(_\d)+", options["reveal"]):
        options["reveal"] = [int(seat) for seat in options["reveal"].split("_")[1:]]
    return Rules(**options)


def parameters_of(rules: Rules) -> dict[str, Any]:
    """A set that is not built in is written out, so a saved state does not need its file."""
    parameters = rules.to_dict()
    if not isinstance(parameters["components"], str):
        text = json.dumps(parameters["components"]).encode()
        parameters["components"] = _WHOLE_SET + base64.urlsafe_b64encode(text).decode().rstrip("=")
    parameters["reveal"] = "_".join(["seats", *map(str, rules.reveal)]) if rules.reveal else "none"
    return parameters
