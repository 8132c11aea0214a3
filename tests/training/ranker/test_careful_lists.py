import numpy as np
import pytest

from kbel_jax.config import RerankerConfig, TextConfig
from kbel_jax.inputs.briefs import NAMES, brief, brief_tokens
from kbel_jax.inputs.names import Naming
from kbel_jax.inputs.tokens import FIRST_SEPARATOR, Tokens, pad, pair
from kbel_jax.models.stages import RerankerStage
from kbel_jax.records import Document, Entity, Span
from kbel_jax.training.ranker.careful.fit import Batches
from kbel_jax.training.ranker.careful.lists import Lists, Sides, paired
from kbel_jax.training.ranker.careful.mining import mine
from kbel_jax.training.ranker.careful.settings import CarefulTraining
from kbel_jax.training.ranker.careful.teacher import Teacher, as_mentions, names_only
from kbel_jax.training.ranker.variants import Task

CLS, SEP, COMMA, NAME, CITY = 2, 3, 9, FIRST_SEPARATOR, FIRST_SEPARATOR + 2
RECORDS = [Tokens([CLS, NAME, 20, 21, CITY, 22, SEP, 23, SEP]), Tokens([CLS, NAME, 24, SEP])]
MENTIONS = [Tokens([CLS, 30, SEP], (1, 2)), Tokens([CLS, 31, 32, 33, SEP], (2, 4))]


@pytest.fixture(scope="module")
def stage(tiny_bert):
    config = RerankerConfig(backbone=str(tiny_bert), text=TextConfig(mention_tokens=16, entity_tokens=40))
    return RerankerStage.from_backbone(config, (*NAMES, "city"))


def unpadded(sides):
    return [ids[:length] for ids, length in zip(sides.ids.tolist(), sides.lengths, strict=True)]


def test_training_reads_the_pairs_that_linking_does():
    ours, theirs = paired(Sides.of(MENTIONS, 5), Sides.of(RECORDS, 9)), pad(list(map(pair, MENTIONS, RECORDS)), 13)
    np.testing.assert_array_equal(ours[:4], theirs[:4])


def test_records_as_names_and_as_mentions():
    records = Sides.of(RECORDS, 10)
    assert unpadded(names_only(records, SEP)) == [[CLS, NAME, 20, 21, SEP], RECORDS[1].ids]
    mentions = as_mentions(records, SEP, COMMA, 12)
    assert unpadded(mentions) == [[CLS, 20, 21, COMMA, 22, COMMA, 23, SEP], [CLS, 24, SEP]]
    assert mentions.marks.tolist() == [[1, 3], [1, 2]]


def test_the_name_comes_first_and_a_long_attribute_leaves_room(stage):
    cells = {"notes": ("x" * 90,), "size": ("9",), "title": ("Cork",), "aka": ("Lee", "Rebel")}
    entity = brief(Entity("1", cells), Naming((("title",), ("aka",))), ["Lee", "cork"])
    (tokens,) = brief_tokens(stage.entity_text((*NAMES, *cells)), [entity])
    spelled = [stage.tokenizer.spell(t).lstrip("#") if t < NAME else f"<{t - NAME}>" for t in tokens.ids]
    assert "".join(spelled) == f"[CLS]<0>cork<1>lee[SEP]{'x' * 18}[SEP]9[SEP]"


def test_mined_lists_hold_the_answer_and_survive_a_file(stage, default_model, tmp_path):
    names = ["oak", "oak lodge", "oak farm", "oak hall", "zinc"]
    documents = [Document(None, "oak", (Span(0, 3, gold),)) for gold in (("oak",), ("zinc",), ())]
    task = Task([Entity(name, {"name": (name,)}) for name in names], documents)
    Lists.joined(list(mine(stage, default_model, [task, task], 3))).save(tmp_path / "lists.npz")
    lists = Lists.load(tmp_path / "lists.npz")
    assert (lists.gold.sum(1).tolist(), len(lists.records.ids)) == ([1, 1, 0] * 2, 4)
    answers = unpadded(lists.records.take(lists.candidates[lists.gold]))
    assert [ids[1:-1] for ids in answers] == [[NAME, *ids] for ids in stage.tokenizer.encode(["oak", "zinc"] * 2)]


@pytest.mark.parametrize("is_taught", [False, True])
@pytest.mark.parametrize("rate", [0.0, 1.0])
def test_attribute_oov_spares_the_names(rate, is_taught):
    mentions, records, both = Sides.of(MENTIONS, 9), Sides.of(RECORDS, 9), np.array([[0, 1]] * 4)
    teacher = Teacher(Sides.joined([mentions, as_mentions(records, SEP, COMMA, 9)]), records, np.eye(4), both)
    lists, config = Lists(mentions, records, both[:2], both[:2] > 0), CarefulTraining(oov_rate=rate)
    ids = Batches(lists, np.array([1, 2]), teacher if is_taught else None, SEP, config, 0)[0].pairs.ids
    assert ((ids == NAME).any(1).all(), CITY in ids) == (True, rate == 0)
