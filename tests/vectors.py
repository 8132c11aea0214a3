"""Vectors to search, and what a search should find."""

import numpy as np


def clustered(count, seed, size=32, spread=0.7):
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(size=(40, size))
    vectors = centres[rng.integers(40, size=count)] + spread * rng.normal(size=(count, size))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def recall(search, queries):
    """The share of each query's 10 nearest vectors that the search finds."""
    nearest = np.argsort(-queries @ search.vectors.astype(np.float32).T)[:, :10]
    found = zip(search.search(queries, 10), nearest, strict=True)
    return np.mean([len(set(numbers) & set(best)) / 10 for (numbers, _), best in found])
