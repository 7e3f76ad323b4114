"""Run the library examples: each for a moment, or in full as a benchmark.

Their libraries' pins conflict with the project's, so they go into a virtual environment that
lies over the present one, and holds only what differs.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
ROOT = EXAMPLES.parent
REQUIREMENTS = {
    "sb3": [],
    "tianshou": ["tianshou>=2.1,<3"],
    "torchrl": ["torchrl>=0.15,<0.16"],
    "rllib": ["ray[rllib]>=2.61,<3"],  # and with it Gymnasium 1.2.2, the oldest that we support
}
BRIEF = ["--minutes", "0.02", "--games", "2"]
FULL = {"sb3": [["--seed", "0"], ["--seed", "1"], ["--seed", "2"], ["--no-masks"]]}


def overlay(folder: Path, requirements: list[str]) -> Path:
    """Returns the environment's Python."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, symlinks=os.name != "nt")
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    below = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    (packages / "below.pth").write_text(below, encoding="utf-8")
    if requirements:
        install = ["-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts"]
        subprocess.run(
            [python, *install, "-c", ROOT / "constraints.txt", *requirements], check=True
        )
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("libraries", nargs="*", help=f"by default: {' '.join(REQUIREMENTS)}")
    parser.add_argument("--full", action="store_true", help="with each example's own defaults")
    parser.add_argument("--test-envs", action="store_true", help="run tests/envs there too")
    parser.add_argument("--venvs", type=Path, default=ROOT / ".venv-examples", metavar="DIR")
    arguments = parser.parse_args()
    libraries = arguments.libraries or list(REQUIREMENTS)
    for library in set(libraries) - set(REQUIREMENTS):
        parser.error(f"{library!r} is unknown; choose from {', '.join(REQUIREMENTS)}")
    wanted = [requirement for library in libraries for requirement in REQUIREMENTS[library]]
    python = overlay(arguments.venvs.resolve(), wanted)

    commands = [
        [f"examples/train_{library}.py", *options]
        for library in libraries
        for options in (FULL.get(library, [[]]) if arguments.full else [BRIEF])
    ]
    if arguments.test_envs:
        commands.append(["-m", "pytest", "-q", "tests/envs"])
    failed = []
    for command in commands:
        print("==", *command, flush=True)
        if subprocess.run([python, *command], cwd=ROOT).returncode:
            failed.append(" ".join(command))
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
