"""Compares the inferred name columns with each data set's names.json: `python benchmarks/name_columns.py DATA`."""

import argparse
import json
import random
import time
from pathlib import Path

from kbel_jax import Entity
from kbel_jax.index.build import naming_of
from kbel_jax.readers.kb import read_kb


def disguised(entities: list[Entity]) -> tuple[list[Entity], dict[str, str]]:
    """The KB with its columns renamed and shuffled and its rows shuffled, and each column's real name."""
    rng = random.Random(0)
    keys = sorted({key for entity in entities for key in entity.attributes})
    rng.shuffle(keys)
    place = {key: number for number, key in enumerate(keys)}
    renamed = [
        Entity(e.id, {f"col{place[key]}": e.attributes[key] for key in sorted(e.attributes, key=place.__getitem__)})
        for e in rng.sample(entities, len(entities))
    ]
    return renamed, {f"col{number}": key for key, number in place.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with one folder for each data set")
    results: dict[str, list[tuple[bool, bool, int, int]]] = {"plain": [], "disguised": []}
    for path in sorted(parser.parse_args().data.glob("*/names.json")):
        wanted, entities = set(json.loads(path.read_text("utf-8"))), list(read_kb(path.with_name("kb.jsonl.gz")))
        random.Random(1).shuffle(entities)  # As an index does, so that the first rows are a fair sample.
        for mode, (kb, real) in {"plain": (entities, {}), "disguised": disguised(entities)}.items():
            started = time.perf_counter()
            naming = naming_of(kb, [], None, path.parent.name)
            seconds = time.perf_counter() - started
            found = [real.get(part, part) for column in naming.columns for part in column]
            missing, extra = sorted(wanted - set(found)), sorted(set(found) - wanted)
            results[mode].append((found[0] in wanted, not missing and not extra, len(missing), len(extra)))
            print(f"{path.parent.name:18} {mode:9} {seconds:.2f} s  {found[0]}; missing {missing}; extra {extra}")
    for mode, rows in results.items():
        shown, same, lost, added = map(sum, zip(*rows, strict=True))
        print(f"{mode}: of {len(rows)} sets, {shown} show a name and {same} agree; {lost} missing, {added} extra")


if __name__ == "__main__":
    main()
