"""A Ray cluster of two nodes on loopback, one of which can be killed."""

import os
import secrets
import threading
import time
from contextlib import contextmanager
from unittest import mock

import pytest

from small_islands_agents.workers import private_cluster

# So that a dead node is given up after a few seconds.
HEALTH_CHECKS = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 300,
    "health_check_failure_threshold": 5,
}


class TwoNodes:
    """Each node has one CPU."""

    def __init__(self, cluster):
        cluster.add_node(include_dashboard=False, no_monitor=True, _system_config=HEALTH_CHECKS)
        self._cluster, self._second = cluster, cluster.add_node()
        self.address, self.second_id = cluster.address, self._second.node_id

    @contextmanager
    def killing_second_once(self, condition):
        def kill():
            deadline = time.monotonic() + 120
            while not condition() and time.monotonic() < deadline:
                time.sleep(0.05)
            self._cluster.remove_node(self._second, allow_graceful=False)

        (killer := threading.Thread(target=kill, daemon=True)).start()
        yield
        killer.join()


def throwaway_token():
    """Keeps Ray from reading or writing a token in the home folder."""
    return mock.patch.dict(os.environ, RAY_AUTH_TOKEN=secrets.token_hex(32))


@contextmanager
def two_nodes():
    pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    with throwaway_token(), private_cluster():
        cluster = Cluster()
        try:
            yield TwoNodes(cluster)
        finally:
            cluster.shutdown()
