"""Each feature's values, as release 0.1.0 computed them one mention at a time. Stored models depend on them."""

import dataclasses
import json
from collections import Counter

import numpy as np
import pytest

from kbel_jax import KbelError, Linker, Mention
from kbel_jax.models.bundle import Model
from kbel_jax.models.labels import Label, Labels
from kbel_jax.models.ranker import RankerConfig
from kbel_jax.models.token_vectors import UNIT
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.by_name import ByName
from kbel_jax.retrieval.priors import Priors
from kbel_jax.retrieval.protocol import Candidates
from kbel_jax.scoring import evidence
from kbel_jax.scoring.features import identifiers, meaning
from kbel_jax.scoring.pool import Pool
from tests.scoring.contrasts import CONTRASTS, OF_THE_KB
from tests.toys import STORED

TASK, PINNED = (json.loads((STORED / name).read_text()) for name in ("features.json", "features.pinned.json"))
OF_NAMES, OF_ENTITIES = evidence.OF_PAIRS | evidence.OF_NAMES, evidence.OF_ENTITIES | evidence.OF_MENTIONS
LATER = ("record_similarity", "context_similarity")  # Added since that release.
# Pinned beside the retrieval that they report on, in tests/retrieval.
ELSEWHERE = (*evidence.features_of(identifiers), "mention_respelled")
# Vectors are rounded to int8 now.
TOLERANCES = dict.fromkeys([*evidence.features_of(meaning), "similarity", "similarity_gap"], 0.02)
TOLERANCES["similarity_best"] = 0.06


@pytest.fixture(scope="module")
def pool():
    labels = Labels(Counter({Label(*label): count for *label, count in TASK["labels"]}))
    model = dataclasses.replace(Model.load(STORED / "tuned"), labels=labels)
    linker = Linker.from_kb(TASK["kb"], model=model, name_columns=["name", "synonyms"])
    mentions = [Mention(m.replace("{", "").replace("}", ""), m.index("{"), m.index("}") - 1) for m in TASK["mentions"]]
    batch, dense = (
        Batch(mentions, linker.index, model),
        ByName(linker.index, linker.scope, model.encoder.encode_phrases),
    )
    rows = np.vectorize(linker.index.entities.row)(PINNED["ids"])
    names = np.vectorize(list(linker.index.names.texts).index)(PINNED["names"])
    candidates = Candidates(rows, names, dense.similarities(dense.encode(batch), rows, names))
    return Pool(batch, candidates, Priors(labels, linker.index))


@pytest.mark.parametrize("feature", PINNED["values"])
def test_a_feature_has_its_pinned_values(pool, feature):
    names, entities = ((feature,), ()) if feature in OF_NAMES else ((), (feature,))
    found = evidence.gather_evidence(pool, RankerConfig(name_features=names, entity_features=entities))
    values, pinned = np.append(found.names, found.entities), PINNED["values"][feature]
    assert values.tolist() == pytest.approx(pinned, abs=TOLERANCES.get(feature, 0.001))
    assert len(set(pinned)) > 1 or feature == "is_encoded"


def test_every_feature_says_what_it_means_in_a_line():
    assert {len(function.__doc__.splitlines()) for function in (OF_NAMES | OF_ENTITIES).values()} == {1}


def test_the_record_is_compared_with_the_mention_and_with_its_surroundings(pool):
    mention, record = "Ashford", "town 1200 Norland Ashford (Norland)"
    around = "The ferry left , Norland, and sailed for a long while on to Quenn."
    vectors = pool.batch.model.token_vectors.encode_phrases([mention, around, record]) / UNIT
    found = evidence.gather_evidence(pool, RankerConfig(name_features=(), entity_features=LATER)).entities
    assert found[8, PINNED["ids"][8].index("t2")] == pytest.approx(vectors[:2] @ vectors[2] * [1, 2], abs=1e-3)


def test_every_feature_is_pinned():
    assert {*PINNED["values"], *LATER, *ELSEWHERE, *CONTRASTS, *OF_THE_KB} == (OF_NAMES | OF_ENTITIES).keys()


def test_a_feature_from_a_later_release_is_named(pool):
    with pytest.raises(KbelError, match="reads the feature 'aura'"):
        evidence.gather_evidence(pool, RankerConfig(name_features=("aura",), entity_features=()))
