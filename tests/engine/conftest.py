import pytest

from small_islands_env.games.backends import BACKENDS


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param
