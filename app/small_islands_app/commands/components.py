"""Check a component file, say which games it allows, and draw its tiles and cards on a sheet.

To begin a file of your own:  small-islands components --out mine.toml
"""

import argparse
from importlib import resources
from pathlib import Path

from small_islands_app import outputs, pictures
from small_islands_app.cli import printable
from small_islands_env import MODES, InvalidInput, Rules, render
from small_islands_env.components import BUILT_IN, Components, load_components
from small_islands_env.toolkit import files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "components",
        nargs="?",
        default=BUILT_IN[0],
        metavar="FILE",
        help="tiles and cards (default: %(default)s)",
    )
    parser.add_argument(
        "--out", metavar="FILE", help="a sheet (.png, .svg), or a copy of the built-in set (.toml)"
    )


def run(arguments: argparse.Namespace) -> None:
    source, out = arguments.components, arguments.out
    kind = out is not None and pictures.kind_of(out, (*pictures.STILLS, ".toml"))
    outputs.check(out)
    components = load_components(source)
    players = {mode: _player_counts(components, mode) for mode in MODES}
    if not any(players.values()):
        with files.naming(source):
            Rules(mode=MODES[bool(components.deck("missions"))], components=components)  # says why
    print(f"{printable(components.name[:80])} is valid (fingerprint {components.fingerprint})")
    print(render.text(components), end="")
    for mode, counts in players.items():
        print(f"{mode} mode: {f'players {counts}' if counts else 'too few cards'}")
    if kind == ".toml":
        _copy_built_in(source, out)
    elif kind:
        pictures.write_still(out, render.svg(components))
    if kind:
        print(f"Wrote {printable(out)}")


def _player_counts(components: Components, mode: str) -> str:
    counts = []
    for players in range(1, 5):
        try:
            counts.append(str(Rules(players, mode, components).players))
        except InvalidInput:
            continue
    return ", ".join(counts)


def _copy_built_in(name: str, out: str) -> None:
    if name not in BUILT_IN:
        raise InvalidInput(
            "--out: only a built-in set is written as .toml; yours is a file already"
        )
    if Path(out).expanduser().exists():
        raise InvalidInput(f"{out}: exists already, and may hold your work; choose another name")
    original = resources.files("small_islands_env.components") / f"{name}.toml"
    files.write_whole(out, original.read_bytes())
