"""Studies of one agent against another, by any belief model, and after a stop."""

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena import checkpoints
from small_islands_agents.beliefs import load_beliefs
from small_islands_agents.search import Search, rollouts
from small_islands_app.cli import main
from small_islands_train import study, train_beliefs
from small_islands_train.studies import figures
from small_islands_train.studies.estimates import as_share, mean, resampled
from small_islands_train.studies.report import Report
from support import DATA, step_randomly

pytestmark = pytest.mark.slow
RULES = si.Rules()


@pytest.fixture(autouse=True)
def undrawn(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(figures, "png", lambda figure: b"")


def run(name, agent, rules=None, **options):
    return study(name, agent, rules, **{"games": 8, "quiet": True, **options})


def summary(report):
    return {row["per round"]: row["value"].mean for row in report.tables["summary"]}


class Even:
    def __init__(self, rules):
        self.shape = rules.players - 1, len(si.layout(rules).cards)

    def predict(self, observations):
        return np.ones((len(observations), *self.shape))


def test_any_model_is_scored_on_the_same_moves_as_ours():
    rules = si.Rules(3, "advanced")

    class Borrowed:
        predict = staticmethod(load_beliefs("champion", rules).predict)

    ours, theirs = (run("leakage", "random", rules, beliefs=b) for b in ("champion", Borrowed()))
    assert summary(theirs) == pytest.approx(summary(ours), abs=1e-3)
    for own, other in zip(ours.tables["kinds"], theirs.tables["kinds"], strict=True):
        assert own["moves"] == other["moves"]
        assert other["bits a round"].mean == pytest.approx(own["bits a round"].mean, abs=1e-3)


def test_a_model_in_a_module_is_scored_on_the_agents_seat_alone():
    even = summary(alone := run("leakage", "random", beliefs=Even))
    assert even["bits unknown at the landing"] == pytest.approx(np.log2(12))
    paired = run("leakage", "random", beliefs=f"{__file__}:Even", rival="random,name=other")
    rounds = [report.tables["turns"][0]["rounds"] for report in (alone, paired)]
    assert rounds[1] == pytest.approx(rounds[0] / 2, abs=3)
    assert paired.to_dict()["rival"] == "other"


def test_search_imagines_by_any_model(monkeypatch):
    given, imagine = [], rollouts.imagine
    monkeypatch.setattr(rollouts, "imagine", lambda *args: given.append(args[3]) or imagine(*args))
    batch = step_randomly(si.Batch(RULES, 2), 14)
    Search(RULES, policy="random", rollouts=4, beliefs=Even).act(batch.observe(), batch.mask())
    assert set(given[0].ravel()) == {0, 1 / 12}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda n: np.ones((n, 37)), r"must return numbers of shape \[2, 1, 37\]"),
        (lambda n: -np.ones((n, 1, 37)), "must return probabilities"),
        (lambda n: np.full((n, 1, 37), np.nan), "must return probabilities"),
        (lambda n: n // 0, "it raised ZeroDivisionError"),
    ],
)
def test_a_faulty_model_is_named(answer, cause):
    class Faulty:
        def predict(self, observations):
            return answer(len(observations))

    with pytest.raises(si.InvalidInput, match=f"beliefs 'Faulty'.*{cause}"):
        agents.belief_model(Faulty(), RULES).predict(si.Batch(RULES, 2).observe())


class Lands:
    def __init__(self, eager):
        self.eager = eager

    def act(self, observations, masks):
        last = masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
        return last if self.eager else masks.argmax(axis=1)


def test_timing_counts_only_the_agents_turns_against_a_rival():
    tables = run("timing", Lands(eager=True), rival="random", games=12).tables
    assert {row["lands"].mean for row in tables["rounds"] if row["chances"]} == {1}
    assert [row["chances"] for row in tables["regret"]] == [4, 0]


class Hasty(agents.Player):
    def move(self, turn):
        return np.flatnonzero(turn.mask)[-1]


def test_a_player_can_be_studied():
    timing = run("timing", Hasty)
    assert timing.tables["rounds"][0]["lands"].mean == 1
    assert "Hasty has memory" in str(timing)
    assert [row["games"] for row in run("cards", Hasty).tables["keeping"]] == [8, 8]


class Stops:
    calls, limit = 0, None

    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, observations, masks):
        self.calls += 1
        if self.calls == self.limit:
            raise KeyboardInterrupt
        return si.random_actions(masks, self.rng)


@pytest.mark.parametrize("name", ["timing", "cards"])
def test_a_stopped_study_resumes_to_the_same_tables(name, monkeypatch, tmp_path):
    monkeypatch.setattr(checkpoints, "FIRST_SAVE", 0)
    unbroken, stopped, resumed = Stops(), Stops(), Stops()
    whole = run(name, unbroken)
    stopped.limit = unbroken.calls - 5
    with pytest.raises(KeyboardInterrupt, match="agent 'Stops' had been at work"):
        run(name, stopped, out="out")
    assert run(name, resumed, out="out", resume=True).to_dict() == whole.to_dict()
    assert resumed.calls < unbroken.calls / 2
    assert not list(tmp_path.glob("out/*.checkpoint"))


def test_an_agents_own_files_are_not_written_over(tmp_path, capsys):
    (tmp_path / "hidden").mkdir()
    weights = tmp_path / "hidden" / "agent.safetensors"
    weights.write_bytes((DATA / "formats" / "run-1" / "agent.safetensors").read_bytes())
    assert main(["study", "information", "hidden", "--out", "."]) == 2
    assert "hidden: is read by this command" in capsys.readouterr().err
    with pytest.raises(si.InvalidInput, match="is read by this command"):
        train_beliefs("hidden", weights)


def test_an_interval_is_shown_only_where_it_means_something():
    games = np.arange(6)
    cells = {
        "one": mean(np.ones(1), games[:1]),
        "three": mean(games[:3], games[:3]),
        "all alike": mean(np.ones(6), games),
        "resampled": resampled(lambda weights: weights[:1] / 2, games[:2])[0],
        "share": as_share(mean(games[:2] / 2, games[:2])),
    }
    assert "(" not in str(Report("", "", RULES, 0, {"": [cells]}, b"", ()))
    assert as_share(mean(np.array([1, 1, 1, 0.0]), games[:4]), 0).high == 1
