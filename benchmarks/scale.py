"""kbel on generated inputs far larger than the real ones. It prints a line of JSON for each measurement.

python -m benchmarks.scale entities [--count 1000000]
python -m benchmarks.scale documents
python -m benchmarks.scale column [--count 200000]
"""

import argparse
import csv
import json
import os
import random
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.processes import kbel, run, show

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


def _mistyped(name: str, rng: random.Random) -> str:
    """A third of the time."""
    return name[:3] + name[3 + (rng.random() < 0.33) :]


def _document(entities: Iterable[dict[str, str]], rng: random.Random) -> dict[str, Any]:
    """About 100 characters a mention."""
    parts, mentions, length = [], [], 0
    for entity in entities:
        name = _mistyped(entity["name"], rng)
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
        linked = run(sys.executable, "benchmarks/warm_linking.py", _built(count, scratch), warm_up, timed)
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


def column(args: argparse.Namespace, scratch: Path) -> None:
    """Each row takes one of 5,000 values at random. The KB of 100,000 entities is indexed within the time."""
    rng, rows = random.Random(1), args.count or 200_000
    kb = _write(scratch / "kb.jsonl", _entities(100_000))
    named = [(_mistyped(entity["name"], rng), entity["city"]) for entity in _entities(5000)]
    for shape, width in {"the column alone": 1, "beside a city, a number and an amount": 4}.items():
        with (scratch / "rows.csv").open("w", newline="") as file:
            cells = ([*rng.choice(named), f"INV-{number}", rng.randrange(10**5) / 100] for number in range(rows))
            csv.writer(file).writerows(row[:width] for row in [["supplier", "city", "invoice", "amount"], *cells])
        os.environ["KBEL_CACHE"] = str(scratch / shape)
        linked = kbel("link", file.name, "--column", "supplier", "--kb", kb, "--out", scratch / "linked.csv")
        show(work=f"{rows:,} rows, {shape}", seconds=linked.seconds, peak_gb=linked.peak_gb)


def main() -> None:
    tasks = {task.__name__: task for task in (entities, documents, column)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--count", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tasks[args.task](args, Path(scratch))


if __name__ == "__main__":
    main()
