"""The usual pipeline, in sentence-transformers. It runs in the peers' environment, and prints one line of JSON.

pipeline.py settings FILE            the fastest settings for the pairs and names in FILE
pipeline.py rerank FILE SETTINGS     seconds to score each set's pairs
pipeline.py embed FILE SETTINGS      embeds a list of names
pipeline.py first FILE SETTINGS      loads both models and scores one mention
"""

import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

Settings = dict[str, Any]


def _options(settings: Settings) -> Settings:
    return {"dtype": getattr(torch, settings["dtype"]), "attn_implementation": settings["attention"]}


def _encoder(settings: Settings) -> Callable[..., Any]:
    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", model_kwargs=_options(settings)).encode


def _reranker(settings: Settings) -> Callable[..., Any]:
    return CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", max_length=128, model_kwargs=_options(settings)).predict


def _seconds(apply: Callable[..., Any], inputs: list[Any], batch: int) -> float:
    apply(inputs[:batch], batch_size=batch)
    started = time.perf_counter()
    apply(inputs, batch_size=batch)
    return time.perf_counter() - started


def _fastest(load: Callable[[Settings], Callable[..., Any]], inputs: list[Any], batches: tuple[int, ...]) -> Settings:
    timed = []
    for dtype, attention in itertools.product(("float32", "bfloat16"), ("eager", "sdpa")):
        settings: Settings = {"dtype": dtype, "attention": attention}
        apply = load(settings)
        for batch in batches:
            timed.append((_seconds(apply, inputs, batch), settings | {"batch": batch}))
            if timed[-1][0] > 2 * min(seconds for seconds, _ in timed):
                break
    return min(timed, key=lambda trial: trial[0])[1]


def main(task: str, file: str, chosen: str = "{}") -> Any:
    data, settings = json.loads(Path(file).read_bytes()), json.loads(chosen)
    if task == "settings":
        return {
            "rerank": _fastest(_reranker, data["pairs"], (4, 16, 32)),
            "embed": _fastest(_encoder, data["names"], (64, 256)),
        }
    if task == "rerank":
        predict = _reranker(settings["rerank"])
        return {name: _seconds(predict, pairs, settings["rerank"]["batch"]) for name, pairs in data.items()}
    if task == "embed":
        return _seconds(_encoder(settings["embed"]), data, settings["embed"]["batch"])
    _encoder(settings["embed"])([data[0][0]])
    return _reranker(settings["rerank"])(data).tolist()


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
