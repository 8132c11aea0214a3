import shutil

import pytest

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus import CorpusOptions, read_corpus
from kbel_jax.readers.corpus.tac import read_tac
from kbel_jax.readers.corpus.tac.mentions import locate
from kbel_jax.readers.kb import read_kb


def marked(text, start, end):
    return f"{text[:start]}[{text[start:end]}]{text[end:]}"


def summary(corpus):
    return [
        (span.fields["query_id"], document.text[span.start : span.end], span.fields["link"], span.fields["type"])
        for document in corpus
        for span in document.spans
    ]


def test_reference_kb(samples):
    kb = {entity.id: entity.attributes for entity in read_kb(samples / "tac/tac_kbp_ref_know_base")}
    assert list(kb) == [f"E000000{number}" for number in range(1, 7)]
    assert kb["E0000001"]["cityofbirth"] == ("Tarnwick, Brellia",)
    assert kb["E0000001"]["clubs"] == ("Tarnwick Rovers", "→ Großmühlen (loan)")
    assert kb["E0000001"]["dateofbirth"] == ("4 May 1974 (1974-05-04) (age 34)",)
    assert kb["E0000002"]["name"] == ("Orla Venn (chemist)", "Orla Venn")
    assert kb["E0000004"]["wiki text"] == ("Pell & Marsh (P&M) is a dye maker with < 500 staff.",)


def test_one_part_with_odd_facts(write):
    xml = (
        "<?xml version='1.0' encoding='utf8'?><knowledge_base><entity id='E1' name='É &amp;amp; B' type='UKN'><facts>"
        "<fact name='a'>1</fact><fact name='b'/><fact name='a'>2</fact></facts><wiki_text/></entity>\n"
    )
    kb = read_kb(write("part.xml", xml + "</knowledge_base>"))
    assert [entity.attributes for entity in kb] == [{"name": ("É & B",), "a": ("1", "2")}]
    assert kb.skipped == {"facts with no name or no value": 1}
    with pytest.raises(KbelError, match="line 2: not valid XML"):
        list(read_kb(write("part.xml", xml)))


@pytest.mark.parametrize(
    ("year", "split", "count", "first"),
    [
        (2009, "eval", 2, ("EL1", "Venn", "E0000002", "PER")),
        (2010, "eval", 9, ("EL000001", "P&M", "E0000004", "ORG")),
        (2010, "training", 3, ("EL00001", "Orla Venn", "E0000001", "PER")),
        (2011, "eval", 2, ("EL_00001", "Tarnwick", "E0000005", "GPE")),
        (2012, "eval", 3, ("EL_ENG_00001", "Orla Venn", "E0000001", "PER")),
    ],
)
def test_each_year(samples, year, split, count, first):
    corpus = read_tac(samples / "tac", year, split)
    found = summary(corpus)
    assert (len(found), found[0], corpus.skipped) == (count, first, {})
    rule = "mentions at their offsets" if year == 2012 else "mentions found as a whole word"
    assert corpus.adjusted == {rule: count}
    assert summary(read_corpus(corpus.queries_file)) == found
    assert summary(read_corpus(samples / "tac", CorpusOptions(year=year, split=split))) == found


def test_nil_keeps_its_cluster_and_a_whole_word_beats_an_earlier_part(samples):
    venn, guild = read_tac(samples / "tac", 2009)
    assert venn.id == "AFP_ENG_20990101.0001.LDC2099T99"
    assert "chemist, [Venn], thanked" in marked(venn.text, venn.spans[0].start, venn.spans[0].end)
    assert (guild.spans[0].gold, guild.spans[0].fields["link"]) == ((), "NIL0001")


def test_no_query_is_dropped(samples, tmp_path):
    folder = shutil.copytree(samples / "tac/entity_linking/data/2010/eval", tmp_path / "eval")
    sources = folder / "source_documents"
    (sources / "eng-NG-99-000002-00000002.xml").unlink()
    (sources / "AFP_ENG_20990101.0001.LDC2099T99.xml").rename(sources / "afp_eng_20990101.0001.sgm")
    links = next(folder.glob("*.tab"))
    links.write_text("query_id\tlink\n" + links.read_text().replace("EL000001", "EL999999"))
    corpus = read_tac(tmp_path, 2010)
    documents = list(corpus)
    assert [len(documents), documents[0].spans[0].gold, documents[-1].text] == [9, None, "Kip Dorrow"]
    assert corpus.skipped == {
        "source documents that are missing, leaving the name alone": 2,
        "gold links with no query": 1,
    }


def test_a_missing_year_lists_what_there_is(samples):
    with pytest.raises(KbelError, match="no files of queries match 2013 eval; there are 2009 eval, 2010 eval"):
        read_tac(samples / "tac", 2013)


DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'


@pytest.mark.parametrize(
    ("raw", "name", "offsets", "expected", "rule"),
    [
        ("<P>Ab &amp; Ab</P>", "Ab", (12, 13), "Ab & [Ab]", "at their offsets"),
        ("<P>Ab\r\nAb</P>", "Ab", (7, 9), "Ab [Ab]", "another end"),
        (DECLARATION + "<P>Ab Ab</P>", "Ab", (6, 7), "Ab [Ab]", "shifted"),
        ("<P>Ab Ab</P>", "Ab", (42, 43), "[Ab] Ab", "shifted"),
        ("<P>Ab xxxx Ab</P>", "Ab", (9, 10), "Ab xxxx [Ab]", "nearest"),
        ('<post author="Kip">Hi Kip</post>', "Kip", (14, 16), "[Kip] Hi Kip", "at their offsets"),
        ("<P>Vennerby</P>", "Venn", None, "[Venn]erby", "part of a word"),
        ("<P>Avenn VENN</P>", "Venn", None, "Avenn [VENN]", "another case"),
        ("<P>P&amp;amp;M</P>", "P&M", None, "[P&amp;M]", "whole word"),
        ("<P>a < b, Orla&#160;\nVenn</P>", "Orla Venn", None, "a < b, [Orla Venn]", "whole word"),
        ('<QUOTE PREVIOUSPOST="\n> "Kip" said\n">Yes', "Kip", None, '> "[Kip]" said Yes', "inside markup"),
        ("<DOCID> x </DOCID><P>Hello</P>", "Kip", None, "[Kip] Hello", "not found"),
        ("", "Kip", (0, 2), "[Kip]", "not found"),
    ],
)
def test_placing_a_mention(raw, name, offsets, expected, rule):
    located = locate(raw, name, offsets)
    assert marked(*located[:3]) == expected
    assert rule in located.rule
