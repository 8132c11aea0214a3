"""Exact search beside ScaNN, which needs Python 3.13. It prints a line of JSON for each measurement.

python -m benchmarks.search generated --count 5700000 --size 768
python -m benchmarks.search index INDEX DOCUMENTS
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.processes import run, show
from kbel_jax.index.approximate import ScannSearch, build_shards, has_scann
from kbel_jax.index.dense import DenseSearch

QUERIES, NEAREST, BLOCK = 512, 32, 20_000


def generated(args: argparse.Namespace, folder: Path) -> None:
    """Unit vectors around 20,000 centres, which themselves lie around 200."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((200, args.size), np.float32).repeat(100, 0)
    centres += rng.standard_normal(centres.shape, np.float32)

    def draw(count: int) -> np.ndarray:
        drawn = centres[rng.integers(len(centres), size=count)] + 3 * (rng.random((count, args.size), np.float32) - 0.5)
        return drawn / np.linalg.norm(drawn, axis=1, keepdims=True)

    np.save(folder / "queries.npy", draw(QUERIES))
    vectors = np.lib.format.open_memmap(folder / "vectors.npy", "w+", np.float16, (args.count, args.size))
    for start in range(0, args.count, BLOCK):
        vectors[start : start + BLOCK] = draw(min(BLOCK, args.count - start))


def index(args: argparse.Namespace, folder: Path) -> None:
    """The default model's vectors of an index's names, and of real mentions."""
    from kbel_jax import Linker
    from kbel_jax.models.token_vectors import UNIT
    from kbel_jax.readers.corpus import read_corpus

    linker = Linker.load(args.index)
    surfaces = dict.fromkeys(m.surface for document in read_corpus(args.documents) for m in document.mentions())
    encode = linker.model.encoder.encode_phrases
    np.save(folder / "queries.npy", encode(list(surfaces)[:QUERIES]).astype(np.float32) / UNIT)
    np.save(folder / "vectors.npy", encode(list(linker.index.names.texts)).astype(np.float16) / UNIT)


def _load(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    return np.asarray(np.load(folder / "vectors.npy", mmap_mode="r")), np.load(folder / "queries.npy")


def _scan(folder: Path) -> None:
    """Saves each query's 32nd best score, found by NumPy alone. A vector that ties with it counts as found."""
    vectors, queries = _load(folder)
    best = np.full((len(queries), NEAREST), -np.inf, np.float32)
    for start in range(0, len(vectors), BLOCK):
        scores = queries @ vectors[start : start + BLOCK].astype(np.float32).T
        best = np.partition(np.hstack([best, scores]), -NEAREST)[:, -NEAREST:]
    np.save(folder / "least.npy", best.min(1))


def _timed(search: DenseSearch, queries: np.ndarray, least: np.ndarray) -> dict[str, float | str]:
    def seconds(asked: np.ndarray) -> float:
        started = time.perf_counter()
        search.search(asked, NEAREST)
        return time.perf_counter() - started

    found = [scores for _, scores in search.search(queries, NEAREST)]  # This also compiles.
    return {
        "recall": f"{np.mean(found >= least[:, None] - 1e-5):.4f}",
        "queries_per_second": len(queries) / statistics.median(seconds(queries) for _ in range(3)),
        "one_query_ms": 1000 * statistics.median(seconds(query[None]) for query in queries[:9]),
    }


def step(name: str, folder: Path) -> None:
    """Each runs in a process of its own."""
    (vectors, queries), shards = _load(folder), folder / "shards.json"
    if name == "build ScaNN":
        shards.write_text(json.dumps(build_shards(vectors, folder)))
    else:
        finder = ScannSearch.open(vectors, folder, json.loads(shards.read_text())) if name == "ScaNN" else None
        print(json.dumps(_timed(DenseSearch(vectors, finder), queries, np.load(folder / "least.npy"))))


def compare(folder: Path) -> None:
    _scan(folder)
    shape = _load(folder)[0].shape
    for name in ("exact", "build ScaNN", "ScaNN"):
        done = run(sys.executable, "-m", "benchmarks.search", "step", name, folder)
        figures = done.result if done.output else {"seconds": done.seconds}
        show(work=name, vectors=shape, **figures, peak_gb=done.peak_gb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tasks = parser.add_subparsers(dest="task", required=True)
    made_up, real, inner = map(tasks.add_parser, ("generated", "index", "step"))
    made_up.add_argument("--count", type=int, default=1_000_000)
    made_up.add_argument("--size", type=int, default=768)
    real.add_argument("index")
    real.add_argument("documents")
    inner.add_argument("name")
    inner.add_argument("folder", type=Path)
    args = parser.parse_args()
    if not has_scann():
        parser.error("ScaNN is not installed. Run this on Python 3.13 on Linux.")
    if args.task == "step":
        return step(args.name, args.folder)
    with tempfile.TemporaryDirectory() as scratch:
        (generated if args.task == "generated" else index)(args, Path(scratch))
        compare(Path(scratch))


if __name__ == "__main__":
    main()
