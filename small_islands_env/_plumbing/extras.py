"""Optional dependencies."""

import re
from importlib.util import find_spec
from pathlib import Path

from small_islands_env._plumbing.checks import InvalidInput

FOR_NETWORKS = ("torch", "numba", "safetensors")  # the part of `train` that a network plays with

_HOME = Path(__file__).parents[2]  # a checkout, or site-packages


class MissingExtra(InvalidInput, ImportError):
    """Something was asked for that needs a package which is not installed."""


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise one line that names the extra, unless all its modules are there."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                f"{purpose} needs {module}, from the extra '{extra}': "
                f"run pip install {_to_install(extra) or ' '.join(modules)}"
            )


def _to_install(extra: str) -> str:
    """No index holds this project, so outside a checkout the extra's own packages are named."""
    if (_HOME / "agents" / "small_islands_agents").is_dir():
        return f'-e "{_HOME}[{extra}]"'
    from importlib import metadata  # slow to import

    installed = metadata.distributions(name="small-islands")
    lines = next((project.requires for project in installed), None) or ()
    wanted = [line.partition(";")[0] for line in lines if re.search(f"== .{extra}.$", line)]
    return " ".join(f'"{requirement.strip()}"' for requirement in wanted)
