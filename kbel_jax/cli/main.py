"""Parses the command line, and turns bad input into one message and exit status 2."""

import argparse
import gc
import importlib.metadata
import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence

from kbel_jax.cli import evaluate, index, link, serve, train, update
from kbel_jax.errors import KbelError
from kbel_jax.writers.terminal import printable

_COMMANDS = (index, link, evaluate, update, train, serve)
_BROKEN_PIPE = 141  # What a shell reports after SIGPIPE. Windows has no such signal to take the number from.


class _Printable(logging.Formatter):
    """Notes quote the user's files, which must not be able to steer the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kbel", description="Link mentions in text to any knowledge base (KB).")
    parser.add_argument("--version", action="version", version=f"kbel {importlib.metadata.version('kbel-jax')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
        module.add_arguments(command)
        command.add_argument("-q", "--quiet", action="store_true", help="print no progress or notes")
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    return run_command(lambda: args.run(args), quiet=args.quiet)


def program() -> int:
    """`main`, in a process that is kbel's alone."""
    # Imports and links make many objects and almost no cycles, so the collector is mostly a cost, also at exit.
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def run_command(command: Callable[[], object], *, quiet: bool) -> int:
    """Runs with the log on standard error, and returns the exit status."""
    log = logging.getLogger("kbel_jax")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.handlers[0].setFormatter(_Printable())
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has a code page, which lacks most scripts.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command()
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except KbelError as error:
        log.error("kbel: %s", error)
        return 2
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        log.error("kbel: %s%s. Check the path, its permissions and the free space.", place, error.strerror or error)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
