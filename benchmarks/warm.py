"""kbel's side of the comparisons of encoders. Each prints one line of JSON.

python -m benchmarks.warm speed BACKBONE FILE
python -m benchmarks.warm states BACKBONE FILE
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from kbel_jax.config import RerankerConfig, TextConfig
from kbel_jax.inputs.tokens import Tokens, pad
from kbel_jax.models.bert import Compute
from kbel_jax.models.pretrained import load_pretrained, locate
from kbel_jax.models.stages import RerankerStage


def _sequences(file: str) -> list[Tokens]:
    return [Tokens(**sequence) for sequence in json.loads(Path(file).read_bytes())]


def speed(backbone: str, file: str) -> float:
    """Tokens a second through the cross-encoder."""
    sequences = _sequences(file)
    score = RerankerStage.from_backbone(RerankerConfig(backbone=backbone, text=TextConfig(style="sep"))).score
    score(sequences)
    started = time.perf_counter()
    score(sequences)
    return sum(len(sequence.ids) for sequence in sequences) / (time.perf_counter() - started)


def states(backbone: str, file: str) -> float:
    """The largest difference from the hidden states that the peer wrote beside `file`."""
    theirs = np.load(Path(file).with_suffix(".npy"))
    batch = pad(_sequences(file), theirs.shape[1])
    return float(np.abs(load_pretrained(locate(backbone).folder)[0](batch, Compute()) - theirs)[batch.mask].max())


if __name__ == "__main__":
    print(json.dumps({"speed": speed, "states": states}[sys.argv[1]](*sys.argv[2:])))
