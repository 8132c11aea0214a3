import pytest

from configs.tiny import TINY
from kbel_jax.errors import KbelError
from kbel_jax.training.config import Folders
from kbel_jax.training.data.datasets import NOT_IN_KB, load_dataset, mentions_of
from kbel_jax.training.data.prepared import Prepared
from tests.runs import changed
from tests.toys import write_jsonl


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    prepared = Prepared(Folders(), tmp_path_factory.mktemp("prepared"))
    people = changed(TINY.datasets["people"], {"validation.path": ""})
    return lambda changes: load_dataset("people", changed(people, changes), prepared)


def documents(split):
    return {example.document for example in split.examples}


def gold_ids(dataset):
    return [dataset.kb.entities.id(example.gold[0]) for example in dataset.train.examples]


def test_a_larger_share_holds_a_smaller_one_and_neither_holds_what_is_held_out(load):
    small, large = (load({"held_out": 45, "share": share}) for share in (0.1, 0.5))
    assert (small.train.counts["documents"], large.train.counts["documents"]) == (10, 50)
    assert documents(small.train) < documents(large.train)
    assert documents(small.validation) == documents(large.validation)
    assert not documents(large.validation) & documents(large.train)


def test_a_cut_kb_keeps_the_gold_entities(load):
    whole, cut = (load({"train.max_documents": 5, "max_entities": most}) for most in (0, 10))
    assert (len(whole.kb.entities), len(cut.kb.entities)) == (24, 10)
    assert gold_ids(cut) == gold_ids(whole)
    assert cut.kb.skipped == {"entities beyond max_entities": 14}


def test_an_unknown_gold_id_is_refused_or_counted(load, tmp_path):
    mentions = [{"start": 2, "end": 6, "entity": entity} for entity in ("people/0", "nobody", None)]
    path = write_jsonl(tmp_path / "train.jsonl", [{"text": "𝄞 Vénn", "mentions": mentions}])
    with pytest.raises(KbelError, match='line 1, mention 2: the gold id "nobody" is not in the KB'):
        load({"train.path": str(path)})
    split = load({"train.path": str(path), "missing_gold": "skip"}).train
    assert split.counts["skipped"] == {NOT_IN_KB: 1, "NIL mentions": 1}
    assert [mention.surface for mention in mentions_of(split.examples)] == ["Vénn"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"text": "Venn"}], "line 1: there are no labels"),
        ([{"text": "Venn", "mentions": [{"start": 0, "end": 4, "entity": None}]}], "0 training mentions"),
    ],
)
def test_a_corpus_with_nothing_to_learn_is_refused(load, tmp_path, rows, message):
    with pytest.raises(KbelError, match=message):
        load({"train.path": str(write_jsonl(tmp_path / "train.jsonl", rows))})
