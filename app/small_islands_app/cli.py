"""The `small-islands` command."""

import argparse
import importlib
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import NoReturn

PROGRAM = "small-islands"

# Each is a module in commands/, imported only when it is run. `run` may return an exit status.
COMMANDS = {
    "train": "train an agent from a recipe",
    "exploit": "find a best response to an agent, to see how beatable it is",
    "solve": "solve a small game exactly, and save its equilibrium as an agent",
    "sweep": "train a recipe with several settings and seeds, and compare them",
    "arena": "play a match, a tournament or the benchmark",
    "study": "measure how an agent hides, reads and times its cards",
    "beliefs": "train a model that reads an agent's card from its play",
    "play": "play against agents in the browser",
    "replay": "show a recorded game as a page, a film or a picture",
    "advise": "rank the moves in a position of a record",
    "components": "check a component file, and draw its tiles and cards",
}

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"error: {message} (see {self.prog} --help)")
        raise SystemExit(BAD_INPUT)


class Signalled(KeyboardInterrupt):
    """A request to end, which is treated as Ctrl-C is."""

    def __init__(self, number: int) -> None:
        self.number = number


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has every character
    try:
        with warnings.catch_warnings(), _ending_gently():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt as error:
        say("; ".join(["interrupted", *getattr(error, "__notes__", ())]))
        return 128 + error.number if isinstance(error, Signalled) else INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails
        return PIPE_CLOSED
    except (ValueError, OSError) as error:
        from small_islands_env import InvalidInput

        if not isinstance(error, InvalidInput | OSError):
            raise  # a fault of ours, so its traceback is wanted
        say("; ".join([f"error: {error}", *getattr(error, "__notes__", ())]))
        return BAD_INPUT
    return status


def say(message: str) -> None:
    """One line on stderr, whatever characters a user's text brings along."""
    print(f"{PROGRAM}: {printable(message)}", file=sys.stderr)


def printable(text: str) -> str:
    """Text with its line breaks and terminal codes spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@contextmanager
def _ending_gently() -> Iterator[None]:
    """A scheduler's SIGTERM, or a closed terminal's SIGHUP, lets a command save its work."""

    def interrupt(number: int, _: object) -> None:
        raise Signalled(number)

    with ExitStack() as undo:
        for number in (s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP")):
            on_main_thread = threading.current_thread() is threading.main_thread()
            if on_main_thread and signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
                undo.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


def _run(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        return _overview(words)
    name = words[0]
    command = importlib.import_module(f"small_islands_app.commands.{name}")
    parser = Parser(
        f"{PROGRAM} {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    nested = any(action.nargs == argparse.PARSER for action in parser._actions)
    wants_help = not {"-h", "--help"}.isdisjoint(words)  # intermixed parsing hides some defaults
    parse = parser.parse_args if nested or wants_help else parser.parse_intermixed_args
    status: int | None = command.run(parse(words[1:]))
    return status or 0


def _overview(words: list[str]) -> int:
    parser = Parser(
        PROGRAM,
        description="Train, compare and study agents for the board game Small Islands.",
        epilog=f"{PROGRAM} COMMAND --help describes a command.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {version(PROGRAM)}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if words and not words[0].startswith("-"):
        from small_islands_env._plumbing import checks

        checks.one_of(words[0], "command", COMMANDS)
    parser.parse_args(words[:1])
    parser.print_help()
    return 0
