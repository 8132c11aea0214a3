import numpy as np
import pytest

from kbel_jax import Entity
from kbel_jax.config import TextConfig
from kbel_jax.inputs.entities import EntityText, Regularisers, by_frequency, count_attributes
from kbel_jax.inputs.tokens import FIRST_SEPARATOR

ENTITY = Entity("1", {"born": ("c",), "job": ("b", "e"), "name": ("a",)})
TRAINING, OWN = ("name", "job"), ("born", "job", "name")


def spelled(tokenizer, tokens):
    return " ".join(f"[K{i - FIRST_SEPARATOR}]" if i >= FIRST_SEPARATOR else tokenizer.spell(i) for i in tokens.ids)


def spell(tokenizer, entity=ENTITY, training=TRAINING, own=OWN, **settings):
    return spelled(tokenizer, EntityText(tokenizer, TextConfig(**settings), training, own)([entity])[0])


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("concatenation", "[CLS] a b , e c [SEP]"),
        ("sep", "[CLS] [SEP] a [SEP] b , e [SEP] c [SEP]"),
        ("attribute", "[CLS] [K0] a [K1] b , e [SEP] c [SEP]"),
    ],
)
def test_styles_follow_the_training_order_with_unseen_attributes_last(tokenizer, style, expected):
    assert spell(tokenizer, style=style) == expected


def test_a_kb_keeps_its_own_most_frequent_attributes(tokenizer):
    assert spell(tokenizer, max_attributes=2) == "[CLS] [K1] b , e [SEP] c [SEP]"


def test_only_the_most_frequent_training_attributes_have_separators(tokenizer):
    assert spell(tokenizer, num_separators=1) == "[CLS] [K0] a [SEP] b , e [SEP] c [SEP]"


def test_attribute_names_match_exactly_unless_folded(tokenizer):
    entity, schemas = Entity("1", {"DateOfBirth": ("x",)}), (("date of birth",), ("DateOfBirth",))
    assert spell(tokenizer, entity, *schemas) == "[CLS] [SEP] x [SEP]"
    assert spell(tokenizer, entity, *schemas, fold_attribute_names=True) == "[CLS] [K0] x [SEP]"


def test_a_long_entity_is_cut_and_still_closed(tokenizer):
    assert spell(tokenizer, entity_tokens=5) == "[CLS] [K0] a [K1] [SEP]"


def test_a_literal_separator_stays_text(tokenizer):
    assert spell(tokenizer, Entity("1", {"name": ("[SEP]",)})) == "[CLS] [K0] [ s ##e ##p ] [SEP]"


def test_schema_counts_entities_not_values():
    entities = [Entity("1", {"tags": ("a", "b", "c"), "name": ("x",)}), Entity("2", {"name": ("y",)})]
    assert by_frequency(count_attributes(entities)) == ("name", "tags")


def test_regularisers_hide_separators_at_their_rate_and_keep_values_with_theirs(tokenizer):
    text, rng = EntityText(tokenizer, TextConfig(), TRAINING, OWN), np.random.default_rng(0)
    (fields,) = text.fields([ENTITY])
    both = Regularisers(oov_rate=0.3, shuffle=True)
    draws = [spelled(tokenizer, text.regularised(fields, both, rng)) for _ in range(2000)]
    assert np.mean(["[SEP] a" in draw for draw in draws]) == pytest.approx(0.3, abs=0.03)
    assert np.mean([draw.split()[2] == "a" for draw in draws]) == pytest.approx(1 / 3, abs=0.03)
    assert all("[K1] b , e" in draw or "[SEP] b , e" in draw for draw in draws)
    assert text.regularised(fields, Regularisers(), rng) == text.join(fields)


@pytest.mark.parametrize("style", ["concatenation", "sep", "attribute"])
@pytest.mark.parametrize("length", range(3, 11))
def test_a_shuffle_after_the_cut_keeps_the_same_tokens(tokenizer, style, length):
    text = EntityText(tokenizer, TextConfig(style=style, entity_tokens=length), TRAINING, OWN)
    (fields,), rng = text.fields([ENTITY]), np.random.default_rng(0)
    draws = [text.regularised(fields, Regularisers(shuffle=True, cut_first=True), rng).ids for _ in range(20)]
    assert all(sorted(draw) == sorted(text.join(fields).ids) for draw in draws)
    assert length < 6 or len(set(map(tuple, draws))) > 1


def test_the_first_attribute_may_be_kept_out_of_the_shuffle(tokenizer):
    text, rng = EntityText(tokenizer, TextConfig(style="concatenation"), TRAINING, OWN), np.random.default_rng(0)
    (fields,), narrow = text.fields([ENTITY]), Regularisers(shuffle=True, first_stays=True)
    draws = {spelled(tokenizer, text.regularised(fields, narrow, rng)) for _ in range(20)}
    assert draws == {"[CLS] a b , e c [SEP]", "[CLS] a c b , e [SEP]"}
