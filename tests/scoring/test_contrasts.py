import dataclasses

import numpy as np
import pytest

from kbel_jax import Linker, Mention
from kbel_jax.linking.pipeline import Pipeline
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import RankerConfig
from kbel_jax.records import Entity
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import Candidates
from kbel_jax.scoring import evidence
from kbel_jax.scoring.pool import Pool
from kbel_jax.training.ranker.lexicon import compile_lexicon
from tests.scoring.contrasts import CONTRASTS, FREQUENCIES, OF_THE_KB, OPPOSITES, PARAPHRASES, ROWS
from tests.toys import STORED


def toy_linker():
    synsets = [Entity(word, {"name": (word,), "opposite": (opposite,)}) for word, opposite in OPPOSITES.items()]
    model = dataclasses.replace(
        Model.load(STORED / "tuned"), lexicon=compile_lexicon(FREQUENCIES, synsets, PARAPHRASES)
    )
    return Linker.from_kb([{"id": key} | row for key, row in ROWS.items()], model=model, name_columns=["name"])


@pytest.fixture(scope="module")
def linker():
    return toy_linker()


def value(linker, feature, text, key):
    """With the whole KB as the pool."""
    plain = text.replace("{", "").replace("}", "")
    mention = Mention(plain, text.index("{"), text.index("}") - 1) if "{" in text else Mention(text)
    rows = np.arange(len(ROWS))[None]
    candidates = Candidates(rows, linker.index.names.shown(rows)[..., None], np.zeros((*rows.shape, 1)))
    pool = Pool(Batch([mention], linker.index, linker.model), candidates, Pipeline(linker.index, linker.model).priors)
    names, entities = ((feature,), ()) if feature in evidence.OF_PAIRS else ((), (feature,))
    found = evidence.gather_evidence(pool, RankerConfig(name_features=names, entity_features=entities))
    return float(np.append(found.names, found.entities)[linker.index.entities.row(key)])


@pytest.mark.parametrize("feature", CONTRASTS)
def test_a_feature_tells_its_two_mentions_apart(linker, feature):
    key, text, pinned, other_text, *other_key = CONTRASTS[feature]
    assert value(linker, feature, text, key) == pytest.approx(pinned, abs=0.006)
    assert value(linker, feature, other_text, *other_key or [key]) < pinned - 0.05


@pytest.mark.parametrize(("feature", "pinned"), OF_THE_KB.items())
def test_a_feature_of_the_kb_has_its_pinned_value(linker, feature, pinned):
    assert value(linker, feature, "Paris", "paris") == pytest.approx(pinned, rel=0.01)
