"""The tables of docs/environment.md follow the code. Run this file to print them anew."""

from pathlib import Path

import small_islands_env as si
from small_islands_env.engine.blocks import COMPACT, fields
from small_islands_env.engine.observing import BLOCKS

PAGE = Path(__file__).parents[3] / "docs" / "environment.md"


def field_table(block):
    rows = ["| name | meaning |", "|---|---|"]
    for name, field in fields(block):
        shape = ",".join(map(str, field.format(COMPACT)[1]))
        rows.append(f"| `{name}{f'[{shape}]' * bool(shape)}` | {field.meaning} |")
    return "\n".join(rows) + "\n\n"


def test_the_page_lists_every_field():
    for block in BLOCKS.values():
        assert field_table(block) in PAGE.read_text(encoding="utf-8")


def test_the_page_gives_the_sizes_and_the_action_numbers():
    page, layout = PAGE.read_text(encoding="utf-8"), si.layout(si.Rules())
    assert f"| {layout.observation_size:,} | {layout.action_size:,} |" in page
    assert f"{si.env().state_space.shape[0]:,} bytes" in page
    for kind, span in layout.actions.items():
        assert f"| `{kind}` | {span.start} | {span.stop - span.start} |" in page


if __name__ == "__main__":
    print(*map(field_table, BLOCKS.values()), sep="")
