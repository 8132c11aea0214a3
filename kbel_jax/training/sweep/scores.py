"""A trained model's accuracy on a table's test sets, computed once and kept beside the model."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from kbel_jax import storage
from kbel_jax.cluster.hosts import on_first_host
from kbel_jax.errors import KbelError
from kbel_jax.inputs.entities import Regularisers
from kbel_jax.models.bundle import Model
from kbel_jax.training.data.candidates import Miner
from kbel_jax.training.data.datasets import NOT_IN_KB, Sample
from kbel_jax.training.data.prepared import Prepared, key_of
from kbel_jax.training.data.spelling import Spelling
from kbel_jax.training.paper.reranker import count_right
from kbel_jax.training.sweep.config import TestSet


def _score(model: Model, miner: Miner, test: TestSet, prepared: Prepared) -> dict[str, Any]:
    """In-KB accuracy, as in the paper. A gold id that the KB lacks counts as a miss."""
    assert model.reranker
    kb = prepared.kb(test.kb)
    split = Sample.of(test.corpus, 0, prepared).split(kb.entities)
    if not split.examples:
        raise KbelError(f"{test.corpus.path}: no mention has a gold entity in {test.kb.path}. Check the two paths.")
    candidates = miner(kb, split, test.candidates or model.linking.rerank_depth)
    mentions = len(split.examples) + split.counts["skipped"][NOT_IN_KB]
    right = count_right(model.reranker, Spelling(model.reranker, kb, Regularisers()), split.examples, candidates)
    is_gold, separators = candidates.is_gold(split.examples), model.reranker.entity_text(kb.schema).separators
    return {
        "accuracy": right / mentions,
        "retriever_accuracy": int(is_gold[:, 0].sum()) / mentions,
        "recall": int(is_gold.any(1).sum()) / mentions,
        "mentions": mentions,
        "attributes_with_a_separator": [
            name for name, token in separators.items() if token != model.reranker.tokenizer.sep
        ],
    }


def scores_of(folder: Path, tests: dict[str, TestSet], prepared: Prepared) -> dict[str, dict[str, Any]]:
    """`folder` holds the model."""
    path = folder.with_name("scores.json")
    scores: dict[str, Any] = on_first_host(lambda: json.loads(path.read_bytes()) if path.exists() else {})
    keys = {name: key_of(dataclasses.asdict(test)) for name, test in tests.items()}
    if missing := [name for name in tests if scores.get(name, {}).get("settings") != keys[name]]:
        model = Model.load(folder)
        miner = Miner(model, prepared)
        scores |= {name: _score(model, miner, tests[name], prepared) | {"settings": keys[name]} for name in missing}
        on_first_host(lambda: storage.write_json(path, scores))
    return {name: scores[name] for name in tests}
