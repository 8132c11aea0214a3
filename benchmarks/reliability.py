"""Plots how often an answer is right against its confidence, on the unseen KBs.

python -m benchmarks.reliability --data DATA --out docs/images/reliability.png
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.speed import UNSEEN
from kbel_jax import Linker
from kbel_jax.evaluation.metrics import is_right
from kbel_jax.evaluation.scoring import Scoring
from kbel_jax.readers.corpus import read_corpus

FEWEST = 15  # Mentions in a bin that is drawn.


def answers(folder: Path) -> np.ndarray:
    """[mentions, 2]: the confidence, and whether the answer is right."""
    linked = Scoring(Linker.from_kb(folder / "kb.jsonl.gz")).score(read_corpus(folder / "sample.jsonl.gz"))
    pairs = [pair for document, links in linked for pair in zip(links, document.spans or (), strict=True)]
    return np.array([(link.confidence, is_right(link, span.gold or ())) for link, span in pairs])


def curve(rows: np.ndarray) -> np.ndarray:
    bins = np.minimum(rows[:, 0] * 10, 9).astype(int)
    return np.array([rows[bins == number].mean(0) for number in range(10) if (bins == number).sum() >= FEWEST]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    sets = {name: answers(args.data / name) for name in UNSEEN}
    together = np.concatenate(list(sets.values()))
    figure = Figure((6, 6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    top.plot([0, 1], [0, 1], ":", color="grey", label="perfect calibration")
    for name, rows in sets.items():
        top.plot(*curve(rows), ".-", linewidth=1, alpha=0.7, label=name)
    top.plot(*curve(together), "o-", color="black", label="all four")
    top.set(ylabel="Share of answers that are right, NIL included", xlim=(0, 1), ylim=(0, 1.02))
    top.legend(loc="upper left")
    bottom.hist(together[:, 0], np.linspace(0, 1, 11), color="grey", rwidth=0.9)
    bottom.set(xlabel="Confidence", ylabel="Mentions")
    figure.savefig(args.out, dpi=110)


if __name__ == "__main__":
    main()
