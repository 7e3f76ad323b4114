"""The only use of Ray's private modules: no option of Ray gives this guarantee."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# Despite its name, the first setting keeps Ray on loopback on Linux too.
_SETTINGS = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def private_cluster() -> Iterator[None]:
    """A Ray cluster that is started in here listens on loopback and contacts no other host."""
    from ray._private import node, ray_constants

    # Even with statistics and dashboard off, the API server asks the clouds' metadata addresses
    # where it is running. Tasks do not need it.
    patches = [
        (node.Node, "start_api_server", lambda *_, **__: None),
        (ray_constants, "ENABLE_RAY_CLUSTER", False),
    ]
    with ExitStack() as undo:
        # A name that Ray has dropped fails here, before anything starts.
        for owner, name, value in patches:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        undo.callback(os.environ.update, {k: v for k, v in os.environ.items() if k in _SETTINGS})
        for key, setting in _SETTINGS.items():
            undo.callback(os.environ.pop, key, None)
            os.environ[key] = setting
        yield
