import pytest

from kbel_jax import Mention
from kbel_jax.linking.pipeline import Pipeline
from kbel_jax.models.ranker import RankerConfig
from kbel_jax.retrieval.batch import Batch
from kbel_jax.scoring import evidence
from kbel_jax.scoring.pool import Pool


@pytest.fixture(scope="session")
def pooled():
    """The ids in a mention's pool, best first, each with those of `features` that are not 0 for it."""

    def pool_of(linker, mention, features=(), conditions=()):
        pipeline = Pipeline(linker.index, linker.model, conditions)
        batch = Batch([Mention(mention) if isinstance(mention, str) else mention], linker.index, linker.model)
        pool = Pool(batch, pipeline.retrieve(batch), pipeline.priors)
        found = evidence.gather_evidence(pool, RankerConfig(name_features=(), entity_features=tuple(features)))
        return {
            linker.index.entities.id(row): {name: value for name, value in zip(features, own, strict=True) if value}
            for row, own in zip(pool.rows, found.entities[0].tolist(), strict=False)
        }

    return pool_of
