"""The one progress bar."""

from rich import progress
from rich.console import Console


def progress_bar(quiet: bool, label: str = "") -> progress.Progress:
    return progress.Progress(
        *[progress.TextColumn(label)] * bool(label),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        disable=quiet,
        refresh_per_second=2,
    )
