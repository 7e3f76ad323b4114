"""From `Components` to a file."""

import json
from typing import Any

import tomli_w

from small_islands_env._plumbing import files
from small_islands_env.components.load import Source, load_components


def save_components(path: files.PathLike, components: Source) -> None:
    """Write any set as a component file, with a line for each tile and card."""
    content = load_components(components).content()
    text = tomli_w.dumps({key: content.pop(key) for key in ("format", "name")})
    for key, value in sorted(content.items(), key=lambda item: isinstance(item[1], dict)):
        text += f"\n[{key}]\n" * isinstance(value, dict)
        entries = value if isinstance(value, dict) else {key: value}
        text += "".join(f"{name} = {_inline(entry)}\n" for name, entry in entries.items())
    files.write_whole(path, text)


def _inline(value: Any) -> str:
    """tomli_w would spread a tile over ten lines. All keys and words here are plain ASCII."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(part)}" for key, part in value.items()) + " }"
    return f"[{', '.join(map(_inline, value))}]" if isinstance(value, list) else json.dumps(value)
