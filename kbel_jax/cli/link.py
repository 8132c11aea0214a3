"""Link the mentions in text, documents or a table's column to a KB."""

import argparse
import shutil
import sys
from pathlib import Path

from kbel_jax.cli import arguments, inputs, outputs
from kbel_jax.errors import KbelError
from kbel_jax.linking.output import TOP_K, check_top_k

_PIPE_SIZE = (120, 24)  # Columns and lines, where no terminal gives them.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help='text, JSON Lines, a table, a folder, or "-" for standard input')
    parser.add_argument("--column", metavar="NAME", help="the input is a table, and this column holds the mentions")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--out", type=Path, metavar="FILE", help="a .jsonl, .json, .csv, .tsv, .xlsx or .html to write")
    output.add_argument(
        "--output-format", choices=("table", "jsonl"), help="what to print (a table at a terminal, jsonl in a pipe)"
    )
    parser.add_argument("--top-k", type=int, default=TOP_K, metavar="K", help="candidates listed for a mention (32)")
    arguments.add_linker_flags(parser)
    arguments.add_corpus_flags(parser, tables=True)


def run(args: argparse.Namespace) -> None:
    from kbel_jax.storage import replacing_file
    from kbel_jax.writers import files, json_lines, terminal

    check_top_k(args.top_k)
    if args.out == Path("-"):
        args.out = None
    if args.out:
        outputs.check_out(args)
        files.check_format(args.out, Path(args.input))
    if args.column is None and arguments.table_options(args):
        raise KbelError(f"{args.input}: these flags are for a table. Name its column of mentions with --column.")
    corpus = arguments.open_corpus(args) if args.column is None else inputs.open_table(args)
    documents, total = inputs.read_ahead(args, corpus)
    linker, unit = arguments.open_linker(args), "document" if args.column is None else "row"
    printed = args.output_format or ("table" if sys.stdout.isatty() else "jsonl")
    progress = inputs.Progress(total, unit)
    linked = progress.of(linker.stream_documents(documents, top_k=args.top_k, ordinary_words=args.ordinary_words))
    if args.out is None and printed == "table":
        from tqdm import tqdm

        for line in terminal.table_lines(linked, shutil.get_terminal_size(_PIPE_SIZE).columns, unit):
            tqdm.write(line, sys.stdout)  # Around the progress bar.
    elif args.out is None:
        json_lines.write_json_lines(linked, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        with replacing_file(args.out) as temporary:
            if args.out.suffix.lower() in files.REPORT_SUFFIXES:
                from kbel_jax.review.report import render_report
                from kbel_jax.review.review import Review

                review = Review(linked, unit=unit)
                temporary.write_text(render_report(review, linker, args.input), "utf-8", "replace")
            else:
                files.write_file(linked, corpus, temporary, args.out)
    arguments.report_reading(corpus, f"{progress}; wrote {args.out}" if args.out else str(progress))
