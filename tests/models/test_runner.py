import random

import numpy as np

from kbel_jax.config import RetrieverConfig
from kbel_jax.inputs.tokens import Tokens, pad
from kbel_jax.models.bert import Compute
from kbel_jax.models.retriever import Retriever
from kbel_jax.models.runner import Runner
from kbel_jax.models.stages import RetrieverStage


def test_results_keep_their_order_whatever_the_batch_and_shapes_are_few(tiny_bert):
    network = RetrieverStage.from_backbone(RetrieverConfig(backbone=str(tiny_bert), pooling="mean")).network
    shapes = []

    def method(module, batch, compute):
        shapes.append(batch.ids.shape)
        return Retriever.entities(module, batch, compute)

    rng, run = random.Random(0), Runner(network, method, "float32")
    sequences = [Tokens(rng.choices(range(5, 40), k=rng.randint(17, 32))) for _ in range(200)]
    expected = network.entities(pad(sequences, 32), Compute())
    for count in (200, 1, 37, 90):
        np.testing.assert_allclose(run(sequences[:count]), expected[:count], atol=1e-5)
    assert len(set(shapes)) <= 7  # Three lengths in two batch sizes, and the lone sequence.
    assert run([]).shape == (0, 32)
