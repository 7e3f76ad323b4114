import json

import numpy as np
import pytest

import small_islands_env as si
from small_islands_train import Report
from small_islands_train.studies.report import mean, percentage, share
from support import DATA


def test_a_share_never_seen_still_has_an_interval_and_nothing_seen_has_none():
    games = np.arange(50)
    assert 0.05 < share(np.zeros(50), games).high < 0.1
    assert share(np.zeros(50), games, games < 0) is None


def test_an_interval_is_shown_only_where_it_means_something():
    games = np.arange(6)
    cells = {
        "one": mean(np.ones(1), games[:1]),
        "three": mean(games[:3], games[:3]),
        "all alike": mean(np.ones(6), games),
        "share": percentage(mean(games[:2] / 2, games[:2])),
    }
    assert "(" not in str(Report("", "", si.Rules(), 0, {"": [cells]}))
    assert percentage(mean(np.array([1, 1, 1, 0.0]), games[:4]), 0).high == 1


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_report_opens_whole(version):
    stored = json.loads((file := DATA / "formats" / f"study-{version}.json").read_text())
    again = Report.load(file).to_dict()
    assert all(again[key] == stored[key] for key in stored.keys() - {"format", "release"})


def test_what_format_1_called_a_lead_in_points_opens_as_a_margin(tmp_path):
    stored = json.loads((DATA / "formats" / "study-1.json").read_text())
    row = {"lead": "0 to 1", "lead_in_points": 2, "lead_in_points_low": 1, "lead_in_points_high": 3}
    (tmp_path / "old.json").write_text(json.dumps(stored | {"tables": {"seats": [row]}}))
    (opened,) = Report.load(tmp_path / "old.json").tables["seats"]
    assert (list(opened), opened["margin in points"].high) == (["lead", "margin in points"], 3)


def test_another_file_is_refused():
    with pytest.raises(si.InvalidInput, match="is no report of a study"):
        Report.load(DATA / "formats" / "record-1.json")
