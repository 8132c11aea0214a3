"""Link the mentions in documents to a KB."""

import argparse
import json
import sys
from pathlib import Path

from kbel_jax.cli import arguments
from kbel_jax.linking.output import linked_document
from kbel_jax.storage import replacing_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help='documents, or "-" for standard input')
    parser.add_argument("--out", type=Path, metavar="FILE", help="where to write, instead of standard output")
    parser.add_argument("--top-k", type=int, default=32, metavar="K", help="candidates listed for a mention (32)")
    arguments.add_linker_flags(parser)
    arguments.add_corpus_flags(parser)


def run(args: argparse.Namespace) -> None:
    corpus = arguments.open_corpus(args)
    linked = arguments.open_linker(args).link_documents(corpus, top_k=args.top_k)
    lines = (json.dumps(linked_document(*pair), ensure_ascii=False).encode() + b"\n" for pair in linked)
    if args.out is None:
        sys.stdout.buffer.writelines(lines)
    else:
        with replacing_file(args.out) as temporary, temporary.open("wb") as out:
            out.writelines(lines)
    arguments.report_reading(corpus)
