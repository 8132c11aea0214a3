"""Add, change and delete entities in an index."""

import argparse
import logging

from kbel_jax.cli import arguments
from kbel_jax.errors import KbelError

_LISTED = 10

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="an index from `kbel index`")
    parser.add_argument("--upsert", metavar="KB", help="entities to add, or to put in place of those with their ids")
    parser.add_argument("--delete", nargs="+", action="extend", default=[], metavar="ID", help="ids to remove")
    arguments.add_kb_flags(parser, names=False)


def run(args: argparse.Namespace) -> None:
    if args.upsert is None and not args.delete:
        raise KbelError(f"{args.index}: there is nothing to change. Give --upsert KB, --delete ID, or both.")

    from kbel_jax.linking.linker import Linker

    linker = Linker.load(args.index, model=args.model)
    changes = linker.update(args.upsert, args.delete, **arguments.kb_options(args))
    encoded = f"; encoded {arguments.counted(changes.encoded, 'vector')}" if linker.model.retriever else ""
    log.info("%s: %s%s", args.index, arguments.counted(len(linker), "entity", "entities"), encoded)
    for kind in ("added", "changed", "unchanged", "deleted"):
        if ids := getattr(changes, kind):
            listed = ", ".join(f'"{key}"' for key in ids[:_LISTED]) + ", ..." * (len(ids) > _LISTED)
            log.info("  %s: %s (%s).", kind.capitalize(), listed, f"{len(ids):,}")
