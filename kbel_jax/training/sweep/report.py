"""A table's results, as JSON, as text and as a plot."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kbel_jax import storage
from kbel_jax.training.sweep.plot import dot_plot

Result = dict[str, Any]  # Of one run on one test set.

_SAVED = ("variant", "seed", "test_set", "accuracy", "share")


def _grouped(results: Sequence[Result]) -> dict[str, dict[str, list[Result]]]:
    """By test set, and then by the label of a row."""
    groups: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        share = f" ({100 * result['share']:g}%)" if "share" in result else ""
        groups[result["test_set"]][result["variant"] + share].append(result)
    return groups


def _percentages(runs: Sequence[Result]) -> list[float]:
    return [100 * run["accuracy"] for run in runs]


def write_results(results: Sequence[Result], out: Path, name: str) -> None:
    storage.write_json(out / f"{name}.json", [{k: result[k] for k in _SAVED if k in result} for result in results])
    panels = {
        test_set: {label: _percentages(runs) for label, runs in rows.items()}
        for test_set, rows in _grouped(results).items()
    }
    with storage.replacing_file(out / f"{name}.svg") as temporary:
        temporary.write_text(dot_plot(panels), encoding="utf-8")


def as_table(results: Sequence[Result]) -> str:
    """Accuracy in percent, as the mean ± the sample standard deviation over seeds."""
    lines = []
    for test_set, rows in _grouped(results).items():
        first, width = next(iter(rows.values()))[0], max(map(len, rows))
        lines.append(
            f"{test_set}: {first['mentions']:,} mentions; the retriever's recall is {100 * first['recall']:.1f}, "
            f"and its accuracy {100 * first['retriever_accuracy']:.1f}"
        )
        lines.append(f"  {'':{width}}  {'accuracy':>12}  seeds  attributes with a separator")
        for label, runs in rows.items():
            values, separators = _percentages(runs), len(runs[0]["attributes_with_a_separator"])
            spread = f"{statistics.stdev(values):.1f}" if len(values) > 1 else "-"
            lines.append(
                f"  {label:{width}}  {statistics.fmean(values):5.1f} ± {spread:>4}  {len(runs):5}  {separators}"
            )
    return "\n".join(lines)
