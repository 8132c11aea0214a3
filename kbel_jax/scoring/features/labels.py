"""What a fine-tuned model's labels say about each candidate."""

import numpy as np
from rapidfuzz import fuzz, process

from kbel_jax.arrays import Groups
from kbel_jax.scoring.pool import Pool

_SCALE = 3.0  # Their weights start from zero and get few steps, so these features speak louder than the others.


def labels_for(pool: Pool) -> np.ndarray:
    """The share of this wording's labels that name the candidate."""
    priors, (_, wordings) = pool.priors, pool.wordings
    return _SCALE * priors.counts(wordings, pool.rows) / (priors.totals[wordings] + 0.5)


def labels_against(pool: Pool) -> np.ndarray:
    """The share that name something else, or NIL."""
    totals = pool.priors.totals[pool.wordings[1]]
    return _SCALE * totals / (totals + 0.5) - labels_for(pool)


def labels_of_entity(pool: Pool) -> np.ndarray:
    """How many labels name the candidate, under any wording."""
    candidates, _, counts = pool.priors.of_row.of(pool.rows)
    return _SCALE * np.tanh(np.log1p(Groups(candidates, len(pool.rows)).sum(counts)) / 1.5)


def labels_alike(pool: Pool) -> np.ndarray:
    """How like the mention the closest of those wordings is."""
    candidates, wordings, _ = pool.priors.of_row.of(pool.rows)
    ours, theirs = pool.wordings[0][candidates], pool.priors.wordings[wordings]
    likeness = process.cpdist(ours, theirs, scorer=fuzz.token_sort_ratio, dtype=np.float32) / 100
    return _SCALE * Groups(candidates, len(pool.rows)).max(likeness) ** 2
