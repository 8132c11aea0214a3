"""Linking through each interface, beside an earlier release and a trigram matcher. It prints a table.

python -m benchmarks.linking --data DATA --earlier OLD/bin --peer "PEERS/bin/python fast_peer.py"

OLD is an environment that has the earlier release, with its `serve` extra. Each side runs in turn, in its own process.
"""

import argparse
import dataclasses
import gzip
import itertools
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from benchmarks.processes import ROOT, run, served

SETS = ("westeros", "ncbi_disease", "ror_affiliations", "abt_buy", "usda_ingredients", "wdc_products")
SINGLES = 100  # Mentions that are timed one at a time.
RUNS, PATIENCE = 7, 10  # A command counts its best of this many runs, or of those that start within these seconds.


@dataclasses.dataclass(frozen=True)
class Side:
    programs: Path
    scratch: Path

    def __post_init__(self) -> None:
        self.scratch.mkdir()

    def best(self, *words: object, fresh: bool = False) -> float:
        """Seconds. With `fresh`, no index is cached."""
        times: list[float] = []
        while len(times) < RUNS and sum(times) < PATIENCE:
            if fresh:
                shutil.rmtree(self.scratch / "indexes", ignore_errors=True)
            times.append(run(self.programs / "kbel", "link", *words, "--out", self.scratch / "out.jsonl").seconds)
        return min(times)

    def example(self) -> float:
        words = "examples/news.jsonl", "--kb", "examples/companies.csv"
        run(self.programs / "kbel", "link", *words)  # Fills the caches.
        return self.best(*words)

    def measure(self, folder: Path) -> dict[str, float]:
        kb, test = folder / "kb.jsonl.gz", folder / "test.jsonl.gz"
        documents = map(json.loads, gzip.decompress(test.read_bytes()).splitlines())
        singles = [{"text": one["text"], "mentions": [mention]} for one in documents for mention in one["mentions"]]
        (one := self.scratch / "one.jsonl").write_text(json.dumps(singles[0]))
        first = self.best(one, "--kb", kb, fresh=True)
        start, whole = self.best(one, "--kb", kb), self.best(test, "--kb", kb)
        warm = run(self.programs / "python", ROOT / "benchmarks" / "warm_linking.py", kb, folder / "dev.jsonl.gz", test)
        with served([self.programs / "kbel"], "--kb", kb) as url, httpx.Client(base_url=url, trust_env=False) as client:
            posts = [_post_seconds(client, body) for body in singles[:SINGLES]]
        return {
            "python": len(singles) / warm.result["seconds"],
            "command": (len(singles) - 1) / (whole - start),
            "whole": len(singles) / whole,
            "first": 1 / first,
            "one": 1 / warm.result["single_seconds"],
            "post": 1 / statistics.median(posts),
        }


def _post_seconds(client: httpx.Client, body: object) -> float:
    started = time.perf_counter()
    client.post("/link", json=body).raise_for_status()
    return time.perf_counter() - started


def _rate(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}"


# Every measure is a rate, so that its harmonic mean over the sets is that of the mean time.
MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "python": ("Python, warm, mentions/s", _rate),
    "command": ("Command, less its start, mentions/s", _rate),
    "whole": ("Command, with its start, mentions/s", _rate),
    "first": ("New KB to first link, s", lambda rate: f"{1 / rate:.1f}"),
    "one": ("One mention, `linker.link`, ms", lambda rate: f"{1000 / rate:.1f}"),
    "post": ("One mention, `POST /link`, ms", lambda rate: f"{1000 / rate:.1f}"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="a folder for each data set")
    parser.add_argument("--earlier", type=Path, required=True, help="the folder with the earlier release's programs")
    parser.add_argument("--peer", required=True, help="the command of the trigram matcher that comes with the data")
    parser.add_argument("--sets", nargs="+", default=SETS)
    args = parser.parse_args()
    folders = [args.data.resolve() / name for name in args.sets]
    examples, figures = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, programs in {"kbel": Path(sys.executable).parent, "earlier": args.earlier.absolute()}.items():
            side = Side(programs, Path(scratch, name))
            os.environ["KBEL_CACHE"] = str(side.scratch)
            examples[name], figures[name] = side.example(), list(map(side.measure, folders))
    peer = [run(*shlex.split(args.peer), folder).result["mentions_per_s"] for folder in folders]

    header = ["Work", "Side", *(f"`{name}`" for name in args.sets), "Mean", "Ratio"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for measure, (title, shown) in MEASURES.items():
        rows = {name: [one[measure] for one in sets] for name, sets in figures.items()}
        rows |= {"trigrams": peer} if measure == "python" else {}
        for label, (name, rates) in zip(itertools.chain([title], itertools.repeat("")), rows.items(), strict=False):
            mean = statistics.harmonic_mean(rates)
            ratio = "" if name == "kbel" else f"{statistics.harmonic_mean(rows['kbel']) / mean:.3g}"
            print(f"| {label} | {name} | {' | '.join(map(shown, [*rates, mean]))} | {ratio} |")
    print(f"\nThe bundled example takes {examples['kbel']:.2f} s, and the earlier release {examples['earlier']:.2f} s.")


if __name__ == "__main__":
    main()
