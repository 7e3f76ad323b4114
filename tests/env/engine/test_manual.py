"""The tables of docs/environment.md follow the code."""

from pathlib import Path

import small_islands_env as si

PAGE = Path(__file__).parents[3] / "docs" / "environment.md"


def test_the_page_gives_the_sizes_and_the_action_numbers():
    page, layout = PAGE.read_text(encoding="utf-8"), si.layout(si.Rules())
    assert f"| {layout.observation_size:,} | {layout.action_size:,} |" in page
    assert f"{si.env().state_space.shape[0]:,} bytes" in page
    for kind, span in layout.actions.items():
        assert f"| `{kind}` | {span.start} | {span.stop - span.start} |" in page
