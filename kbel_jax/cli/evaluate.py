"""Score links against labelled documents."""

import argparse
import json

from kbel_jax.cli import arguments
from kbel_jax.errors import KbelError
from kbel_jax.evaluation.metrics import Metrics, as_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="LABELLED", help='documents whose mentions have an "entity"')
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--top-k", type=int, default=32, metavar="K", help="the deepest recall to report (32)")
    arguments.add_linker_flags(parser)
    arguments.add_corpus_flags(parser)


def run(args: argparse.Namespace) -> None:
    from kbel_jax.evaluation.labels import checked_labels

    corpus, linker, metrics = arguments.open_corpus(args), arguments.open_linker(args), Metrics(args.top_k)
    for document, links in linker.link_documents(checked_labels(corpus, linker.index.entities), top_k=args.top_k):
        for span, link in zip(document.spans or (), links, strict=True):
            metrics.add(link, span.gold or ())
    arguments.report_reading(corpus)
    if not metrics.overall.count:
        raise KbelError(f'{corpus.name}: there are no labelled mentions. Add "mentions", each with its "entity".')
    results = metrics.named()
    print(json.dumps({name: value.as_dict() for name, value in results.items()}) if args.json else as_table(results))
