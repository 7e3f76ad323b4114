"""What a file of decisions holds. docs/data.md describes the columns."""

import json
from typing import TYPE_CHECKING

from small_islands_env import InvalidInput, Rules, layout
from small_islands_env._plumbing import checks, extras, files

if TYPE_CHECKING:
    import pyarrow as pa

DECISIONS_FORMAT = 1
_KEY = b"small_islands.decisions"
_TYPES = {
    "game": "int32",
    "deal": "int32",
    "move_number": "int16",
    "round": "int8",
    "seat": "int8",
    "agent": "string",
    "phase": "string",
    "kind": "string",
    "move": "string",
    "action": "int16",
    "legal_moves": "int16",
    "final_score": "int32",
    "win_share": "float64",
    "reward": "float64",
    "secret_move": "string",
    "secret_action": "int16",
    "secret_hand": "string",
    "secret_cards": "string",
    "secret_played": "string",
    "secret_kept": "string",
    "secret_discovery_points": "int16",
}


def require_pyarrow() -> None:
    extras.require("data", "A table of decisions", "pyarrow")


def rival_column(place: int) -> str:
    return f"secret_rival_{place}_played"


def schema_for(rules: Rules) -> "pa.Schema":
    import pyarrow as pa

    rivals = {rival_column(place): "string" for place in range(1, rules.players)}
    types = {**_TYPES, **rivals, "secret_deal": "string"}
    # No seed: it would give away every deal in a copy without the secret columns.
    heading = {
        "format": DECISIONS_FORMAT,
        "layout": layout(rules).version,
        "rules": rules.to_dict(),
    }
    return pa.schema(types.items(), {_KEY: json.dumps(heading)})


def rules_of(schema: "pa.Schema") -> Rules:
    """The rules in a file's heading, if this release can read the file."""
    if _KEY not in (schema.metadata or {}):
        raise InvalidInput("is a Parquet file, but not one that `arena --decisions` wrote")
    with files.naming("heading"):
        content = files.parse_json(schema.metadata[_KEY].decode(errors="replace"))
    heading = checks.mapping(content, "heading")
    checks.version(heading.get("format"), "format", DECISIONS_FORMAT)
    checks.keys(heading, "heading", heading, ("layout", "rules"))
    rules = Rules.from_dict(heading["rules"])
    if heading["layout"] != (ours := layout(rules).version):
        raise InvalidInput(
            f"its actions are numbered for layout {checks.show(heading['layout'])}, "
            f"and this release has layout {ours}"
        )
    return rules
