import pytest

from small_islands_agents.reports import charts
from small_islands_train import study


@pytest.fixture
def run(monkeypatch, tmp_path):
    """A small study in an empty folder. Drawing its figure would take most of the time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(charts, "png", lambda figure: b"")

    def small(name, agent, rules=None, **options):
        return study(name, agent, rules, **{"games": 8, "minutes": 0, "quiet": True, **options})

    return small
