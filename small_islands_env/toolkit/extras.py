"""Optional dependencies."""

from importlib.util import find_spec

from small_islands_env.toolkit.errors import InvalidInput

__all__ = ["FOR_NETWORKS", "require"]

FOR_NETWORKS = ("torch", "numba", "safetensors")  # the part of `train` that a network plays with


class MissingExtra(InvalidInput, ImportError):
    """Something was asked for that needs a package which is not installed."""


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise one line that names the extra, unless all its modules are there."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                f"{purpose} needs {module}, from the extra '{extra}': "
                f'run pip install ".[{extra}]" in the project\'s folder'
            )
