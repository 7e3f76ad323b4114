"""Check a component file, say which games it allows, and draw its tiles and cards on a sheet.

To begin a file of your own:  small-islands components --out mine.toml
To make a random set:         small-islands components --generate --seed 7 --out random.toml
"""

import argparse
from importlib import resources
from pathlib import Path
from typing import Any

from small_islands_app import outputs
from small_islands_app.cli import printable
from small_islands_env import MODES, InvalidInput, Rules, render
from small_islands_env._plumbing import checks, files
from small_islands_env.components import (
    BUILT_IN,
    FAMILIES,
    KNOBS,
    Components,
    generate_components,
    load_components,
    save_components,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "components", nargs="?", metavar="FILE", help=f"tiles and cards (default: {BUILT_IN[0]})"
    )
    parser.add_argument("--out", metavar="FILE", help="a sheet (.png, .svg), or the set (.toml)")
    group = parser.add_argument_group(
        "random sets", "N is a number or a range such as 8-19. WEIGHTS are like cape=2,bay=1."
    )
    group.add_argument("--generate", action="store_true", help="make a set instead of reading one")
    group.add_argument("--seed", type=int, help="(default: 0)")
    group.add_argument("--family", metavar="NAME", help=f"{', '.join(FAMILIES)} (default: mixed)")
    for name, (allowed, meaning) in KNOBS.items():
        weighs = isinstance(allowed[0], str)
        limits = ", ".join(allowed) if weighs else "{:g} to {:g}".format(*allowed)
        metavar = "WEIGHTS" if weighs else "N"
        group.add_argument(_flag(name), metavar=metavar, help=f"{meaning} ({limits})")


def run(arguments: argparse.Namespace) -> None:
    source, out = arguments.components or BUILT_IN[0], arguments.out
    kind = out is not None and outputs.kind_of(out, (*outputs.STILLS, ".toml"))
    outputs.check(out, inputs=[arguments.components])
    if kind == ".toml" and Path(out).expanduser().exists():
        raise InvalidInput(f"{out}: exists already, and may hold your work; choose another name")
    components = _generated(arguments) or load_components(source)
    players = {mode: _player_counts(components, mode) for mode in MODES}
    if not any(players.values()):
        with files.naming(source):
            Rules(mode=MODES[bool(components.deck("missions"))], components=components)  # says why
    print(f"{printable(components.name[:80])} is valid (fingerprint {components.fingerprint})")
    print(render.text(components), end="")
    for mode, counts in players.items():
        print(f"{mode} mode: {f'players {counts}' if counts else 'too few cards'}")
    if kind == ".toml" and source in BUILT_IN and not arguments.generate:  # with its comments
        original = resources.files("small_islands_env.components") / f"{source}.toml"
        files.write_whole(out, original.read_bytes())
    elif kind == ".toml":
        save_components(out, components)
    elif kind:
        outputs.write_still(out, render.svg(components))
    if kind:
        print(f"Wrote {printable(out)}")


def _generated(arguments: argparse.Namespace) -> Components | None:
    options = vars(arguments)
    given = {key: options[key] for key in ("seed", "family", *KNOBS) if options[key] is not None}
    if not arguments.generate:
        if given:
            raise InvalidInput(f"{_flag(next(iter(given)))}: needs --generate")
        return None
    if arguments.components:
        raise InvalidInput(
            f"--generate: reads no file such as {checks.show(arguments.components)}; "
            "choose the set with --seed and --family, and save it with --out"
        )
    return generate_components(**given | {key: _knob(given[key]) for key in KNOBS if key in given})


def _knob(text: str) -> Any:
    """A number, a range or weights. What is none of them stays text, for the knob to refuse."""
    if "=" in text:
        pairs = (pair.partition("=") for pair in text.lower().split(","))
        return {key.strip(): _knob(weight) for key, _, weight in pairs}
    try:
        ends = [float(end) if "." in end else int(end) for end in text.replace(",", "-").split("-")]
    except ValueError:
        return text
    return ends[0] if len(ends) == 1 else ends


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _player_counts(components: Components, mode: str) -> str:
    counts = []
    for players in range(1, 5):
        try:
            counts.append(str(Rules(players, mode, components).players))
        except InvalidInput:
            continue
    return ", ".join(counts)
