import pytest

from small_islands_env.game.backends import BACKENDS


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param
