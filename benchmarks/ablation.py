"""Refits the default ranker without one kind of evidence or of training data, and scores it on unseen KBs' dev splits.

python -m benchmarks.ablation --workdir W --data DATA [--steps 3000] [--sources]

W is a run of configs/default.py. Each row fits one member, so rows compare with each other and not with the model.
--sources leaves out each source in turn instead, and also scores that source's own dev split.
"""

import argparse
import dataclasses
import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kbel_jax import Linker
from kbel_jax.config import from_dict
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.models.ranker import Ranker, RankerConfig
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.scoring.evidence import features_of
from kbel_jax.scoring.features import conflicts, context, forms, kb
from kbel_jax.training.ranker import fit
from kbel_jax.training.ranker.examples import Examples, collect_examples, joined
from kbel_jax.training.ranker.network import untrained
from kbel_jax.training.ranker.recipe import DefaultConfig, Job
from kbel_jax.training.ranker.sources import DataSet
from kbel_jax.training.ranker.variants import thinned
from kbel_jax.training.workdir import read_manifest

MENTIONS = 1200
EVIDENCE = {
    "conflicts and forms of words": "|".join(features_of(conflicts, forms)),
    "sentences, fields and fuller names": "|".join(features_of(context)),
    "token vectors": "similarity|meant|unmet|swap",
    "BM25": "bm25",
    "the kind of KB": "|".join(features_of(kb)),
}
LESSONS = {"twins": "twins", "taxonomies and glossaries": "taxonomy|glossary", "any generated task": "^(?!real)"}


def dev_examples(folder: Path, job: Job) -> Examples:
    index = Linker.from_kb(folder / "kb.jsonl.gz", model=job.model).index
    labelled = list(checked_labels(read_corpus(folder / "dev.jsonl.gz"), index.entities))
    return collect_examples(index, job.model, thinned(labelled, MENTIONS, MENTIONS, random.Random(0)), job.features)


def blanked(examples: Examples, features: RankerConfig, pattern: str) -> Examples:
    kept = [
        [not re.search(pattern, name) for name in names] for names in (features.name_features, features.entity_features)
    ]
    return examples._replace(names=examples.names * np.array(kept[0]), entities=examples.entities * np.array(kept[1]))


def figures(ranker: Ranker, dev: Examples) -> tuple[float, float]:
    answers = fit.log_probabilities(ranker, dev).argmax(1)
    return fit.in_kb_accuracy(ranker, dev), dev.targets[np.arange(dev.size), answers].mean()


def rows(workdir: Path, data: Path, steps: int, by_source: bool) -> Iterator[list[str]]:
    config = from_dict(DefaultConfig, read_manifest(workdir)["config"])
    job = Job(config, workdir)
    parts = list(job.examples.training(job.sources))
    origins = [(source.name, lesson) for source in job.sources for lesson in source.lessons]
    seen = {source.name for source in config.sources}
    unseen = [dev_examples(path.parent, job) for path in sorted(data.glob("*/kb.*")) if path.parent.name not in seen]

    def fitted(examples: Examples, seed: int = 0) -> Ranker:
        return fit.fitted(untrained(job.features, seed), examples, dataclasses.replace(config.fit, steps=steps), seed)

    def without(pattern: str, field: int) -> Ranker:
        kept = (part for part, origin in zip(parts, origins, strict=True) if not re.search(pattern, origin[field]))
        return fitted(joined(list(kept)))

    def row(name: str, ranker: Ranker, sets: list[Examples] = unseen) -> list[str]:
        return [name, *(f"{100 * mean:.1f}" for mean in np.mean([figures(ranker, dev) for dev in sets], 0))]

    yield row("Everything", whole := fitted(joined(parts)))
    if by_source:
        for source in (source for source in job.sources if isinstance(source, DataSet)):
            ranker, own = without(f"^{source.name}$", 0), job.examples.validation(source)
            scores = " to ".join(f"{100 * fit.in_kb_accuracy(one, own):.1f}" for one in (whole, ranker))
            yield row(f"Without `{source.name}`, whose own dev goes from {scores}", ranker)
        return
    yield row("Everything, another seed", fitted(joined(parts), 1))
    for name, pattern in EVIDENCE.items():
        sets = [blanked(dev, job.features, pattern) for dev in unseen]
        yield row(f"Without {name}", fitted(blanked(joined(parts), job.features, pattern)), sets)
    for name, pattern in LESSONS.items():
        yield row(f"Without {name}", without(pattern, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--sources", action="store_true")
    args = parser.parse_args()
    print("| | In-KB | With NIL |\n|---|---|---|")
    for cells in rows(args.workdir, args.data, args.steps, args.sources):
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
