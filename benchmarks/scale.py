"""kbel on generated inputs far larger than the real ones. It prints a line of JSON for each measurement.

python -m benchmarks.scale entities [--count 1000000]
python -m benchmarks.scale vectors [--count 5700000]
python -m benchmarks.scale documents
python -m benchmarks.scale recall --index INDEX --documents FILE
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.processes import kbel, peak_gb, run, show

SYLLABLES = [onset + vowel for onset in "b c d f g h k l m n p r s t v br st tr".split() for vowel in "aeiou"]  # noqa: SIM905
KINDS = ["Institute", "Works", "Mill", "School", "Trust", "Foods", "Bank", "Clinic", "Press", "Motors"]


def _write(path: Path, lines: Iterable[Any]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    return path


def _entities(count: int) -> Iterator[dict[str, str]]:
    rng = random.Random(0)
    words = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))).title() for _ in range(60_000)]
    for number in range(count):
        name = " ".join([*rng.choices(words, k=rng.randint(1, 2)), rng.choice(KINDS)])
        alias = {"alias": f"{name.split()[0]} {rng.choice(words)}"} if number % 4 == 0 else {}
        about = f"A {rng.choice(KINDS).lower()} founded by {rng.choice(words)} {rng.choice(words)}."
        yield {"id": f"E{number}", "name": name, **alias, "city": rng.choice(words[:5000]), "about": about}


def _document(entities: Iterable[dict[str, str]], rng: random.Random) -> dict[str, Any]:
    """About 100 characters a mention. A third of the mentions have a typo."""
    parts, mentions, length = [], [], 0
    for entity in entities:
        name = entity["name"][:3] + entity["name"][3 + (rng.random() < 0.33) :]
        parts.append(f"{name} of {entity['city']} said on Monday that its results for the year were as it had hoped. ")
        mentions.append({"start": length, "end": length + len(name), "entity": entity["id"]})
        length += len(parts[-1])
    return {"text": "".join(parts), "mentions": mentions}


def _built(count: int, scratch: Path) -> Path:
    index = scratch / f"index-{count}"
    built = kbel("index", _write(scratch / "kb.jsonl", _entities(count)), "--out", index)
    show(work=f"index {count:,} entities", seconds=built.seconds, peak_gb=built.peak_gb)
    return index


def entities(args: argparse.Namespace, scratch: Path) -> None:
    rng, asked = random.Random(1), list(_entities(1200))
    warm_up, timed = (
        _write(scratch / f"{name}.jsonl", (_document([entity], rng) for entity in part))
        for name, part in (("warm", asked[:200]), ("timed", asked[200:]))
    )
    for count in (50_000, args.count or 1_000_000):
        linked = run(sys.executable, "-m", "benchmarks.warm", "link", _built(count, scratch), warm_up, timed)
        rate = linked.result["mentions"] / linked.result["seconds"]
        show(work=f"link against {count:,} entities", mentions_per_second=rate, peak_gb=linked.peak_gb)


def documents(_: argparse.Namespace, scratch: Path) -> None:
    rng, index, asked = random.Random(1), _built(50_000, scratch), list(_entities(10_000))
    for count in (1000, 10_000):
        inputs = {
            "one document": [_document(asked[:count], rng)],
            "a document each": [_document([entity], rng) for entity in asked[:count]],
        }
        for shape, lines in inputs.items():
            file = _write(scratch / "documents.jsonl", lines)
            linked = kbel("link", file, "--index", index, "--out", scratch / "linked.jsonl")
            megabytes = sum(len(line["text"]) for line in lines) / 1e6
            show(work=f"{count:,} mentions, {shape}", text_mb=megabytes, seconds=linked.seconds, peak_gb=linked.peak_gb)


def _show_recall(search: Any, queries: np.ndarray, exact: Iterable[np.ndarray]) -> None:
    """`exact` has each query's 32nd best score. A vector that ties with it counts as found."""
    started = time.perf_counter()
    found = search.search(queries, 32)
    rate = len(queries) / (time.perf_counter() - started)
    recall = np.mean([(scores >= least - 1e-5).sum() / 32 for (_, scores), least in zip(found, exact, strict=True)])
    show(work=f"search {search.vectors.shape}", recall=f"{recall:.4f}", queries_per_second=rate, peak_gb=peak_gb())


def vectors(args: argparse.Namespace, scratch: Path) -> None:
    """Unit vectors around 20,000 centres, which themselves lie around 200."""
    from kbel_jax.index.dense import DenseSearch, build_shards

    count, size, rng = args.count or 5_700_000, 768, np.random.default_rng(0)
    centres = rng.standard_normal((200, size), np.float32).repeat(100, 0)
    centres += rng.standard_normal(centres.shape, np.float32)

    def draw(number: int) -> np.ndarray:
        drawn = centres[rng.integers(len(centres), size=number)] + 3 * (rng.random((number, size), np.float32) - 0.5)
        return drawn / np.linalg.norm(drawn, axis=1, keepdims=True)

    queries, best = draw(200), np.full((200, 32), -np.inf, np.float32)
    with (scratch / "vectors").open("wb") as file:
        for start, end in itertools.pairwise([*range(0, count, 20_000), count]):
            block = draw(end - start).astype(np.float16)
            file.write(block.data)
            best = np.partition(np.hstack([best, queries @ block.astype(np.float32).T]), -32)[:, -32:]
    stored, started = np.memmap(scratch / "vectors", np.float16, "r", shape=(count, size)), time.perf_counter()
    starts = build_shards(np.asarray(stored), scratch)
    show(work=f"build ScaNN over {count:,} vectors", seconds=time.perf_counter() - started, shards=len(starts))
    _show_recall(DenseSearch.open(np.asarray(stored), scratch, starts), queries, best.min(1))


def recall(args: argparse.Namespace, _: Path) -> None:
    """An index's own search beside exact search, for real mentions."""
    from kbel_jax import Linker
    from kbel_jax.index.dense import DenseSearch
    from kbel_jax.readers.corpus import read_corpus

    linker = Linker.load(args.index)
    index, retriever = linker.index, linker.model.retriever
    mentions = {m.surface: m for document in read_corpus(args.documents) for m in document.mentions()}
    queries = (index.sketch or retriever.encode_mentions)(retriever.mention_tokens(list(mentions.values())[:500]))
    exact = DenseSearch(index.dense.vectors, {}).search(queries, 32)
    _show_recall(index.dense, queries, [scores[-1] for _, scores in exact])


def main() -> None:
    tasks = {task.__name__: task for task in (entities, documents, vectors, recall)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--count", type=int)
    parser.add_argument("--index")
    parser.add_argument("--documents")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tasks[args.task](args, Path(scratch))


if __name__ == "__main__":
    main()
