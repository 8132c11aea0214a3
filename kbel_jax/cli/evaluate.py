"""Score links against labelled documents."""

import argparse
import collections
import json
from pathlib import Path

from kbel_jax.cli import arguments, inputs, outputs
from kbel_jax.errors import KbelError
from kbel_jax.evaluation.metrics import as_json, as_table
from kbel_jax.linking.output import TOP_K, check_top_k


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="LABELLED", help='documents whose mentions have an "entity"')
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--out", type=Path, metavar="FILE", help="also write a report (.html) or the scores (.json)")
    parser.add_argument(
        "--end-to-end", action="store_true", help="also find the mentions, and report precision, recall and F1"
    )
    parser.add_argument("--top-k", type=int, default=TOP_K, metavar="K", help="the deepest recall to report (32)")
    arguments.add_linker_flags(parser)
    arguments.add_corpus_flags(parser)


def run(args: argparse.Namespace) -> None:
    from kbel_jax.storage import replacing_file
    from kbel_jax.writers.files import REPORT_SUFFIXES

    check_top_k(args.top_k)
    wants_report = args.out and args.out.suffix.lower() in REPORT_SUFFIXES
    if args.out:
        outputs.check_out(args)
        if not wants_report and args.out.suffix.lower() != ".json":
            raise KbelError(f"{args.out}: the extension of --out picks the format. End the name with .html or .json.")
    corpus = arguments.open_corpus(args)

    from kbel_jax.evaluation.labels import Labelled

    documents, total = inputs.read_ahead(args, Labelled(corpus, corpus.name))
    linker = arguments.open_linker(args)

    from kbel_jax.evaluation.scoring import Scoring
    from kbel_jax.review.report import render_report
    from kbel_jax.review.review import Review

    scoring = Scoring(linker, args.top_k, end_to_end=args.end_to_end, ordinary_words=args.ordinary_words)
    linked = inputs.Progress(total, "document").of(scoring.score(documents))
    if wants_report:
        content = render_report(Review(linked, labelled=True), linker, args.input, scoring.figures())
    else:
        collections.deque(linked, maxlen=0)
        content = json.dumps(as_json(scoring.figures()), indent=1) + "\n"
    arguments.report_reading(corpus)
    if args.out:
        with replacing_file(args.out) as temporary:
            temporary.write_text(content, "utf-8", "replace")
    print(json.dumps(as_json(scoring.figures())) if args.json else as_table(scoring.figures()))
