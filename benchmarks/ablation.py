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
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from flax import nnx

from benchmarks.speed import UNSEEN
from kbel_jax import Linker
from kbel_jax.config import from_dict
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Ranker, RankerConfig
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.training.ranker.examples import Examples, all_features, collect_examples, joined
from kbel_jax.training.ranker.fit import fit, in_kb_accuracy, log_probabilities
from kbel_jax.training.ranker.recipe import DefaultConfig, Job
from kbel_jax.training.ranker.tasks import SourceExamples
from kbel_jax.training.ranker.variants import thinned
from kbel_jax.training.workdir import read_manifest

MENTIONS = 1200
EVIDENCE = {
    "similarity of vectors": "^similarity|is_read",
    "the rest of the record and the document": "_near|_beside|in_document|telling|conflict|value|record|unexplained",
    "prominence": "citations|magnitude|name_count",
    "codes and digits": "code|digits",
}


class Dev(NamedTuple):
    unread: Examples
    read: Examples

    def cascade(self, ranker: Ranker, below: float) -> np.ndarray:
        first = log_probabilities(ranker, self.unread)
        return np.where(np.exp(first.max(1, keepdims=True)) < below, log_probabilities(ranker, self.read), first)

    def accuracy(self, ranker: Ranker, below: float) -> float:
        best, targets = self.cascade(ranker, below)[:, :-1].argmax(1), self.read.targets
        return float(targets[np.arange(len(best)), best][~targets[:, -1]].mean())


def dev_examples(folder: Path, model: Model, features: RankerConfig, cache: Path) -> Dev:
    paths = [cache / f"{folder.name}-{state}.safetensors" for state in Dev._fields]
    if not all(path.exists() for path in paths):
        linker = Linker.from_kb(folder / "kb.jsonl.gz", model=model)
        labelled = list(checked_labels(read_corpus(folder / "dev.jsonl.gz"), linker.index.entities))
        documents = thinned(labelled, MENTIONS, MENTIONS, random.Random(0))
        cache.mkdir(exist_ok=True)
        for read, path in enumerate(paths):
            safetensors.numpy.save_file(collect_examples(linker, documents, features, read)._asdict(), path)
    return Dev(*(Examples(**safetensors.numpy.load_file(path)) for path in paths))


def blanked(examples: Examples, features: RankerConfig, pattern: str) -> Examples:
    kept = [
        [not re.search(pattern, name) for name in names] for names in (features.name_features, features.entity_features)
    ]
    return examples._replace(names=examples.names * np.array(kept[0]), entities=examples.entities * np.array(kept[1]))


def rows(workdir: Path, data: Path, steps: int) -> Iterator[list[str]]:
    config = from_dict(DefaultConfig, read_manifest(workdir)["config"])
    job, below = Job(config, workdir), config.linking.read_below
    features = dataclasses.replace(all_features(job.model), width=config.width)
    parts = {name: list(source.training()) for name, source in job.examples.items()}
    unseen = [dev_examples(data / name, job.model, features, workdir / "unseen") for name in UNSEEN]

    def fitted(examples: Examples, seed: int = 0) -> Ranker:
        ranker = Ranker(features, nnx.Rngs(seed))
        fit(ranker, examples, dataclasses.replace(config.fit, steps=steps), seed)
        return ranker

    def row(name: str, ranker: Ranker, sets: list[Dev] = unseen, below: float = below, note: str = "") -> list[str]:
        scores = [dev.accuracy(ranker, below) for dev in sets]
        return [name, *(f"{100 * score:.1f}" for score in [*scores, statistics.fmean(scores)]), note]

    everything = joined([part for source in parts.values() for part in source])
    whole = fitted(everything)
    yield row("Everything", whole)
    yield row("Everything, another seed", fitted(everything, 1))
    yield row("Never reading a sketched KB's names", whole, below=0)
    yield row("Always reading them", whole, below=2)
    for name, pattern in EVIDENCE.items():
        sets = [Dev(*(blanked(state, features, pattern) for state in dev)) for dev in unseen]
        yield row(f"Without {name}", fitted(blanked(everything, features, pattern)), sets)
    sources = {name: source for name, source in job.examples.items() if isinstance(source, SourceExamples)}
    yield row("Without generated examples", fitted(joined([parts[name][0] for name in sources])))
    for name in parts:
        ranker, note = fitted(joined([part for other in parts if other != name for part in parts[other]])), ""
        if name in sources:
            own = sources[name].validation(config.validation_mentions)
            note = " to ".join(f"{100 * in_kb_accuracy(one, own):.1f}" for one in (whole, ranker))
        yield row(f"Without `{name}`", ranker, note=note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=3000)
    args = parser.parse_args()
    print(f"| | {' | '.join(UNSEEN)} | Mean | On that source's dev |\n{'|---' * 7}|")
    for cells in rows(args.workdir, args.data, args.steps):
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
