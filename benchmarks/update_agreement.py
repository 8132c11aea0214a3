"""How often an updated index gives the answers of one built afresh.

    python benchmarks/update_agreement.py DATA/westeros/kb.jsonl.gz DATA/westeros/dev.jsonl.gz

The first index is of a stale KB: 5% of the entities are missing, 5% have other values, and 5% more are duplicates.
"""

import argparse
import dataclasses
import random
import time

from kbel_jax import Entity, Linker
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.readers.kb import read_kb


def outdated(entity: Entity) -> Entity:
    values = {name: tuple(f"former {value}" for value in cell) for name, cell in entity.attributes.items()}
    return dataclasses.replace(entity, attributes=values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kb")
    parser.add_argument("documents")
    parser.add_argument("--mentions", type=int, default=2000, help="compare at most this many")
    args = parser.parse_args()
    entities = list(read_kb(args.kb))
    shuffled, share = random.Random(0).sample(entities, len(entities)), len(entities) // 20
    changed, kept = shuffled[share : 2 * share], shuffled[2 * share :]
    extra = [Entity(f"duplicate-{entity.id}", entity.attributes) for entity in kept[:share]]
    updated = Linker.from_kb([*kept, *map(outdated, changed), *extra])

    start = time.perf_counter()
    changes = updated.update(shuffled[: 2 * share], [entity.id for entity in extra])
    middle = time.perf_counter()
    rebuilt = Linker.from_kb(entities, model=updated.model)
    end = time.perf_counter()

    mentions = [mention for document in read_corpus(args.documents) for mention in document.mentions()][: args.mentions]
    pairs = list(zip(updated.link_all(mentions), rebuilt.link_all(mentions), strict=True))
    rows = {
        "Entities": f"{len(entities):,}",
        "Added, changed, deleted": f"{len(changes.added):,}, {len(changes.changed):,}, {len(changes.deleted):,}",
        "Seconds: update, rebuild": f"{middle - start:.1f}, {end - middle:.1f}",
        "Same answer": f"{sum(ours.entity == theirs.entity for ours, theirs in pairs):,} of {len(pairs):,}",
        "Largest change in confidence": f"{max(abs(a.confidence - b.confidence) for a, b in pairs):.4f}",
    }
    print("| Measure | Result |\n|---|---|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")


if __name__ == "__main__":
    main()
