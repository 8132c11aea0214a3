"""A mention in one script, and a KB in another."""

import dataclasses
from collections import Counter

import pytest

from kbel_jax import Linker, Mention
from kbel_jax.models.labels import Label, Labels
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.priors import Priors
from kbel_jax.retrieval.respelling import respell

PAIRS = {
    "Чайковский": "Tchaikovsky",
    "Шекспир": "Shakespeare",
    "Ηράκλειο": "Heraklion",
    "Μπέρμιγχαμ": "Birmingham",
    "محمد": "Muhammad",
    "يوسف": "Youssef",
    "लखनऊ": "Lucknow",
    "চট্টগ্রাম": "Chattogram",
    "とうきょう": "Tokyo",
    "マイクロソフト": "Microsoft",
    "워싱턴": "Washington",
    "서울": "Seoul",
    "北京": "Beijing",
    "თბილისი": "Tbilisi",
}


def linker_of(names, model):
    return Linker.from_kb([{"id": name, "name": name} for name in names], model=model)


@pytest.fixture(scope="module")
def latin(default_model):
    return linker_of(PAIRS.values(), default_model)


@pytest.mark.parametrize(("foreign", "name"), PAIRS.items())
def test_a_name_is_found_by_its_sound_both_ways(latin, default_model, foreign, name):
    assert latin.link(foreign).entity == name
    assert linker_of([foreign], default_model).link(name).entity == foreign


def test_a_link_keeps_the_mentions_own_text_and_offsets(latin):
    link = latin.link(Mention("Шекспир 그는 서울에서 산다", 11, 13))
    assert (link.entity, link.text, link.start, link.end) == ("Seoul", "서울", 11, 13)


def test_the_rest_of_the_row_chooses_among_namesakes(default_model):
    regions = ["Tver", "Chelyabinsk", "Yaroslavl"]
    rows = [{"id": region, "name": "Ivanovka", "region": region} for region in regions]
    linker = Linker.from_kb(rows, model=default_model, name_columns=["name"])
    mentions = [Mention(f"Ивановка | {region}", 0, 8) for region in ("Тверь", "Челябинск", "Ярославль")]
    assert [link.candidates[0].id for link in linker.link_all(mentions)] == regions


def test_offsets_follow_the_words(latin, default_model):
    text = "Да, Шекспир met とうきょうマイクロソフト in 서울에서."
    mentions = [
        Mention(text, start := text.index(s), start + len(s)) for s in ("Шекспир", "met", "マイクロソフト", "서울")
    ]
    moved = Batch(mentions, latin.index, default_model).mentions
    assert moved[0].text.startswith("Da, Shakespeare met Tokyo Microsoft in ")
    assert [one.surface for one in moved] == ["Shakespeare", "met", "Microsoft", moved[0].text.split()[-1][:-1]]


def test_what_the_kb_can_read_is_left_alone(default_model):
    linker = linker_of([*(f"Alder Lodge {name}" for name in PAIRS.values()), "Шекспир"], default_model)
    texts = ["Shakespere", "Шекспир", "TCRαβ and IL-1β", "Zürich", "5 €"]
    assert [one.text for one in respell([*texts, "Чайковский"], linker.index)] == [*texts, "Tchaikovsky"]


def test_a_word_like_none_of_the_kbs_is_nil(latin):
    assert (respell(["Владивосток"], latin.index)[0].text, latin.link("Владивосток").entity) == ("Vladivostok", None)


def test_the_ranker_is_told_how_loose_a_respelling_is(latin, pooled):
    found = [pooled(latin, text, ["mention_respelled"])["Tbilisi"] for text in ("Tbilisi", "Тбилиси", "Тбилис", "Омск")]
    assert [own.get("mention_respelled", 0) for own in found] == pytest.approx([0, 0.1, 0.25, 1], abs=0.01)


def test_labels_know_a_mention_in_its_own_script(latin, default_model):
    labels = Labels(Counter({Label("пекин", "Beijing", "Beijing"): 1}))
    batch = Batch([Mention("Пекин")], latin.index, dataclasses.replace(default_model, labels=labels))
    assert Priors(labels, latin.index).asked(batch)[1].tolist() == [0]
