"""Build an index of a KB."""

import argparse

from kbel_jax.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kb", metavar="KB", help="a table or ontology")
    parser.add_argument("--out", required=True, metavar="FOLDER", help="a new folder, or an index to replace")
    arguments.add_kb_flags(parser)


def run(args: argparse.Namespace) -> None:
    arguments.open_linker(args, out=args.out)
