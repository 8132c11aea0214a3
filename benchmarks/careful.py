"""Speed and accuracy with and without `--careful`, on a sample of each labelled set.

python -m benchmarks.careful DATA SET... [--split dev] [--mentions 400] [--model FOLDER]
"""

import argparse
import random
import statistics
import time
from pathlib import Path

from kbel_jax import Document, Linker
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.training.ranker.variants import thinned


def measured(linker: Linker, documents: list[Document]) -> tuple[float, float, float]:
    """In-KB accuracy, overall accuracy, and mentions a second on a second pass, when every shape is compiled."""
    list(linker.link_documents(documents))
    started = time.perf_counter()
    linked = list(linker.link_documents(documents))
    seconds = time.perf_counter() - started
    pairs = [(link, span.gold) for one, links in linked for link, span in zip(links, one.spans or (), strict=True)]
    in_kb = statistics.fmean(link.candidates[0].id in gold for link, gold in pairs if gold)
    overall = statistics.fmean(link.entity in (gold or [None]) for link, gold in pairs)
    return 100 * in_kb, 100 * overall, len(pairs) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--mentions", type=int, default=400)
    parser.add_argument("--model")
    args, rows = parser.parse_args(), []

    def show(name: str, figures: list[float]) -> None:
        print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)

    print("| Set | In-KB | Careful | Overall | Careful | Mentions a second | Careful |\n" + "|---" * 7 + "|")
    for name in args.sets:
        plain = Linker.from_kb(args.data / name / "kb.jsonl.gz", model=args.model)
        labelled = checked_labels(read_corpus(args.data / name / f"{args.split}.jsonl.gz"), plain.index.entities)
        documents = thinned(list(labelled), args.mentions, args.mentions, random.Random(0))
        both = [measured(linker, documents) for linker in (plain, Linker(plain.index, plain.model, careful=True))]
        rows.append([figure for pair in zip(*both, strict=True) for figure in pair])
        show(name, rows[-1])
    show("Mean", [statistics.fmean(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
