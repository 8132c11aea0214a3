"""Refits the default ranker without one kind of evidence or of training data, and scores it on unseen KBs' dev splits.

python -m benchmarks.ablation --workdir W --data DATA [--steps 3000]

W is a run of configs/default.py. Each row fits one member, so rows compare with each other and not with the model.
"""

import argparse
import dataclasses
import random
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed import UNSEEN
from kbel_jax import Linker
from kbel_jax.config import from_dict
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Ranker, RankerConfig
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.training.ranker import fit
from kbel_jax.training.ranker.examples import Examples, collect_examples, joined
from kbel_jax.training.ranker.fit import in_kb_accuracy
from kbel_jax.training.ranker.network import untrained
from kbel_jax.training.ranker.recipe import DefaultConfig, Job
from kbel_jax.training.ranker.sources import SourceExamples
from kbel_jax.training.ranker.variants import thinned
from kbel_jax.training.workdir import read_manifest

MENTIONS = 1200
EVIDENCE = {
    "similarity of vectors": "^similarity",
    "the rest of the record and the document": "_near|_beside|in_document|telling|conflict|value|record|unexplained",
    "the meaning of single words": "meant|unmet|swap",
    "prominence": "citations|magnitude|name_count",
    "codes and digits": "code|digits",
}


def without_synonyms(linker: Linker) -> Linker:
    """With one name for each entity, most mentions become paraphrases."""
    dropped = {attribute for column in linker.index.naming.columns[1:] for attribute in column}
    entities = [
        dataclasses.replace(e, attributes={a: values for a, values in e.attributes.items() if a not in dropped})
        for e in linker.index.entities
    ]
    return Linker.from_kb(entities, model=linker.model)


def dev_examples(folder: Path, model: Model, features: RankerConfig, *, synonyms: bool = True) -> Examples:
    linker = Linker.from_kb(folder / "kb.jsonl.gz", model=model)
    linker = linker if synonyms else without_synonyms(linker)
    labelled = list(checked_labels(read_corpus(folder / "dev.jsonl.gz"), linker.index.entities))
    return collect_examples(linker.index, model, thinned(labelled, MENTIONS, MENTIONS, random.Random(0)), features)


def blanked(examples: Examples, features: RankerConfig, pattern: str) -> Examples:
    kept = [
        [not re.search(pattern, name) for name in names] for names in (features.name_features, features.entity_features)
    ]
    return examples._replace(names=examples.names * np.array(kept[0]), entities=examples.entities * np.array(kept[1]))


def rows(workdir: Path, data: Path, steps: int) -> Iterator[list[str]]:
    config = from_dict(DefaultConfig, read_manifest(workdir)["config"])
    job = Job(config, workdir)
    features = job.features
    parts = {name: list(source.training()) for name, source in job.examples.items()}
    unseen = [dev_examples(data / name, job.model, features) for name in UNSEEN]
    unseen.append(dev_examples(data / "ncbi_disease", job.model, features, synonyms=False))

    def fitted(examples: Examples, seed: int = 0) -> Ranker:
        return fit.fitted(untrained(features, seed), examples, dataclasses.replace(config.fit, steps=steps), seed)

    def row(name: str, ranker: Ranker, sets: list[Examples] = unseen, note: str = "") -> list[str]:
        scores = [in_kb_accuracy(ranker, dev) for dev in sets]
        scores.insert(len(UNSEEN), statistics.fmean(scores[: len(UNSEEN)]))
        return [name, *(f"{100 * score:.1f}" for score in scores), note]

    everything = joined([part for source in parts.values() for part in source])
    labels = [(name, number == 0) for name, source in parts.items() for number in range(len(source))]
    sizes = [part.size for source in parts.values() for part in source]
    origin, is_first = (np.repeat(column, sizes) for column in zip(*labels, strict=True))
    whole = fitted(everything)
    yield row("Everything", whole)
    yield row("Everything, another seed", fitted(everything, 1))
    for name, pattern in EVIDENCE.items():
        sets = [blanked(dev, features, pattern) for dev in unseen]
        yield row(f"Without {name}", fitted(blanked(everything, features, pattern)), sets)
    sources = {name: source for name, source in job.examples.items() if isinstance(source, SourceExamples)}
    yield row("Without generated examples", fitted(everything.take(is_first & np.isin(origin, list(sources)))))
    for name in parts:
        ranker, note = fitted(everything.take(origin != name)), ""
        if name in sources:
            own = sources[name].validation()
            note = " to ".join(f"{100 * in_kb_accuracy(one, own):.1f}" for one in (whole, ranker))
        yield row(f"Without `{name}`", ranker, note=note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=3000)
    args = parser.parse_args()
    print(f"| | {' | '.join(UNSEEN)} | Mean | Paraphrases | On that source's dev |\n{'|---' * 8}|")
    for cells in rows(args.workdir, args.data, args.steps):
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
