"""Whether a sweep's rerankers find an entity's name by its place or by its separator. It prints lines of JSON.

python -m benchmarks.name_position --workdir W --data DATA/westeros --name "page title" --before Season Series

Each model scores the same candidates of `dev` three times: with the KB as it is, with the attributes of --before moved
ahead of the name, and with the name given the separator of the training KB's own.
"""

import argparse
import dataclasses
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks.processes import show
from kbel_jax.inputs.entities import Regularisers
from kbel_jax.models.bundle import Model
from kbel_jax.training.config import CorpusConfig, Folders, KbConfig
from kbel_jax.training.data.candidates import Miner
from kbel_jax.training.data.datasets import Sample
from kbel_jax.training.data.prepared import Prepared
from kbel_jax.training.data.spelling import Spelling
from kbel_jax.training.paper.reranker import count_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workdir", type=Path, required=True, help="of launch.sweep")
    parser.add_argument("--prepared", default="", help="the sweep's config.base.folders.prepared, if it had one")
    parser.add_argument("--data", required=True, help="a folder with kb.jsonl.gz and dev.jsonl.gz")
    parser.add_argument("--name", required=True, help="the attribute that holds this KB's names")
    parser.add_argument("--training-name", default="label", help="the same for the training KB")
    parser.add_argument("--before", nargs="+", required=True, help="attributes that say little about an entity")
    parser.add_argument("--rows", nargs="+", default=["attribute", "full"])
    args = parser.parse_args()
    prepared = Prepared(Folders(manual=args.data, prepared=args.prepared), args.workdir)
    kb = prepared.kb(KbConfig(path="kb.jsonl.gz"))
    split = Sample.of(CorpusConfig(path="dev.jsonl.gz", max_documents=200), 0, prepared).split(kb.entities)
    candidates = Miner(Model.load(args.workdir / "retriever" / "model"), prepared)(kb, split, 8)
    # Attributes that training never saw are ordered by their counts.
    moved = dataclasses.replace(kb, attributes=kb.attributes | dict.fromkeys(args.before, len(kb.entities) + 1))
    for row in args.rows:
        accuracies = defaultdict(list)
        for folder in sorted(args.workdir.glob(f"{row}/seed-*/model")):
            stage = Model.load(folder).reranker
            assert stage
            schema = tuple(args.name if name == args.training_name else name for name in stage.schema)
            marked = dataclasses.replace(stage, schema=schema)
            ways = {"as it is": (stage, kb), "name later": (stage, moved), "name marked": (marked, kb)}
            for way, spelled in ways.items():
                right = count_right(stage, Spelling(*spelled, Regularisers()), split.examples, candidates)
                accuracies[way].append(round(100 * right / len(split.examples), 1))
        for way, values in accuracies.items():
            show(row=row, kb=way, mentions=len(split.examples), mean=statistics.fmean(values), seeds=values)


if __name__ == "__main__":
    main()
