"""Run the library examples: each for a moment, or in full as a benchmark.

Their libraries' pins conflict with the project's, so they go into a virtual environment that
lies over the present one, and holds only what differs. "lowest" is a second one, with the lowest
versions that pyproject.toml allows of the base install and of OpenSpiel.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
ROOT = EXAMPLES.parent
REQUIREMENTS = {
    "sb3": [],
    "tianshou": ["tianshou>=2.1,<3"],
    "torchrl": ["torchrl>=0.15,<0.16"],
    "rllib": ["ray[rllib]>=2.61,<2.62"],
}
BRIEF = ["--minutes", "0.02", "--games", "2"]
FULL = {"sb3": [["--seed", "0"], ["--seed", "1"], ["--seed", "2"], ["--no-masks"]]}
LOWEST = [
    ["examples/train_openspiel.py", "--seconds", "1"],
    ["-m", "pytest", "-q", "-m", "not slow"]
    + [f"tests/env/{part}" for part in ("components", "envs", "openspiel", "plumbing", "render")]
    + ["tests/agents/arena/test_statistics.py", "tests/agents/test_workers.py"],
]


def lowest_versions() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    claimed = project["dependencies"] + project["optional-dependencies"]["openspiel"]
    return [requirement.split(",")[0].replace(">=", "==") for requirement in claimed]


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
    known = [*REQUIREMENTS, "lowest"]
    parser.add_argument("libraries", nargs="*", help=f"by default: {' '.join(known)}")
    parser.add_argument("--full", action="store_true", help="with each example's own defaults")
    parser.add_argument("--venvs", type=Path, default=ROOT / ".venv-examples", metavar="DIR")
    arguments = parser.parse_args()
    asked, venvs = arguments.libraries or known, arguments.venvs.resolve()
    for library in set(asked) - set(known):
        parser.error(f"{library!r} is unknown; choose from {', '.join(known)}")

    libraries = [library for library in asked if library in REQUIREMENTS]
    wanted = [requirement for library in libraries for requirement in REQUIREMENTS[library]]
    python = overlay(venvs / "libraries", wanted)
    commands = [
        [python, f"examples/train_{library}.py", *options]
        for library in libraries
        for options in (FULL.get(library, [[]]) if arguments.full else [BRIEF])
    ]
    if "lowest" in asked:
        python = overlay(venvs / "lowest", [*lowest_versions(), "dm-tree"])
        commands += [[python, *command] for command in LOWEST]
    failed = []
    for python, *command in commands:
        print("==", *command, flush=True)
        if subprocess.run([python, *command], cwd=ROOT).returncode:
            failed.append(" ".join(command))
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
