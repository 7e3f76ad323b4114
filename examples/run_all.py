"""Run the library examples, each in a virtual environment of its own, as their pins conflict.

python examples/run_all.py [--venvs DIR] [tianshou] [torchrl] [rllib]
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
ROOT = EXAMPLES.parent
TORCH = "torch==2.13.0"
REQUIREMENTS = {
    "tianshou": ["tianshou>=2.1,<3"],
    "torchrl": ["torchrl>=0.15,<0.16"],
    "rllib": ["ray[rllib]>=2.61,<3", "gymnasium==1.2.2", "pytest"],
}
# Where Gymnasium is the oldest that the project supports, the environments' tests run too.
FURTHER = {"rllib": ["-m", "pytest", "-q", "tests/envs"]}


def run(library: str, folder: Path) -> None:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    install = ["-m", "pip", "install", "--quiet", TORCH, *REQUIREMENTS[library], "-e", ROOT]
    for arguments in (install, [EXAMPLES / f"train_{library}.py"], FURTHER.get(library)):
        if arguments:
            subprocess.run([python, *arguments], cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("libraries", nargs="*", help=f"by default: {' '.join(REQUIREMENTS)}")
    parser.add_argument("--venvs", type=Path, default=ROOT / ".venv-examples", metavar="DIR")
    arguments = parser.parse_args()
    for library in set(arguments.libraries) - set(REQUIREMENTS):
        parser.error(f"{library!r} is unknown; choose from {', '.join(REQUIREMENTS)}")
    failed = []
    for library in arguments.libraries or REQUIREMENTS:
        print(f"== {library}", flush=True)
        try:
            run(library, arguments.venvs.resolve() / library)
        except subprocess.CalledProcessError:
            failed.append(library)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
