"""Fine-tune the model on your own labels."""

import argparse
from pathlib import Path

from kbel_jax import storage
from kbel_jax.cli import arguments
from kbel_jax.evaluation.metrics import figure_cells


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="LABELLED", help='documents whose mentions have an "entity"')
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="a new folder, or a model to replace")
    parser.add_argument("--seed", type=int, default=0, help="picks the held-out documents (0)")
    arguments.add_source_flags(parser)
    arguments.add_kb_flags(parser)
    arguments.add_corpus_flags(parser)


def run(args: argparse.Namespace) -> None:
    storage.check_replaceable(args.out, "model")
    corpus = arguments.open_corpus(args)
    linker = arguments.open_linker(args)

    from kbel_jax.training.ranker.finetune import fine_tune

    outcome = fine_tune(linker, corpus, args.seed % 2**32)
    arguments.report_reading(corpus)
    before, after = outcome.before.metrics.named(), outcome.after.metrics.named()
    held = arguments.counted(outcome.before.metrics.overall.count, "mention")
    print(f"Trained on {outcome.trained_on:,} mentions. Held out {held} in {len(outcome.held_out):,} of the documents:")
    print(f"{'':18}{'before':>8}{'after':>8}")
    for name in ("in_kb_accuracy", "nil_accuracy", "overall_accuracy"):
        print(f"{name:18}{figure_cells(before[name])[0]:>8}{figure_cells(after[name])[0]:>8}")
    print(f"{'brier_score':18}{outcome.before.brier:8.3f}{outcome.after.brier:8.3f}")
    outcome.model.save(args.out)
    if outcome.improved:
        print(f"Wrote the tuned model to {args.out}. Use it with --model.")
    else:
        print(f"Tuning scored worse, so {args.out} holds the model unchanged. More labels may help.")
