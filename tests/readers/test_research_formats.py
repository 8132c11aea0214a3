import random
import shutil

import pytest

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus import CorpusOptions, read_corpus
from kbel_jax.readers.kb import read_kb
from kbel_jax.records import Entity

AIDA = "aida/AIDA-YAGO2-dataset.tsv"
DUMP = "wikidata/made-up-edge-cases.json"


def labels(source, **options):
    corpus = read_corpus(source, CorpusOptions(**options))
    return [(document.text[span.start : span.end], span.gold) for document in corpus for span in document.spans]


def test_aida_maps_by_title_then_by_freebase_id(samples):
    assert labels(samples / AIDA, wikidata=str(samples / DUMP)) == [
        ("Tarnwick", ("Q990000003",)),
        ("Kip Dorrow", ()),
        ("Pell & Marsh", ("Q990000004",)),
        ("Tarnwick", ("Q990000005",)),
        ("Up / Down", ("Q990000007",)),
        ("TARNWICK", ("Q990000003",)),
        ("GROSSMUEHLEN", ("Q990000006",)),
        ("Orla Venn", ("Q990000001",)),
    ]


def test_aida_splits_and_text(samples):
    train = list(read_corpus(samples / AIDA, CorpusOptions(split="train")))
    assert (train[1].id, train[1].text) == ('2 "', '" # 1 null NA " , sang Tarnwick \'s Up / Down')
    assert labels(samples / AIDA, split="dev") == [("TARNWICK", ("Tarnwick",)), ("GROSSMUEHLEN", ("Großmühlen",))]
    with pytest.raises(KbelError, match="--split"):
        labels(samples / AIDA, split="nonsense")


def test_a_mapping_file_comes_first_and_unmapped_is_not_nil(samples, write):
    mapping = str(write("map.tsv", "page_id\tqid\n90000003\tQ990000005\n90000006\tQ404\n"))
    found = labels(samples / AIDA, split="testa", mapping=mapping, wikidata=str(samples / DUMP))
    assert [gold for _, gold in found] == [("Q990000005",), ("Q990000006",)]  # The dump lacks Q404.
    corpus = read_corpus(samples / AIDA, CorpusOptions(mapping=str(write("map.csv", '"tarnwick,_New_Ardle",Q5\n'))))
    assert [span.gold for document in corpus for span in document.spans] == [None, (), None, ("Q5",), *[None] * 4]
    assert corpus.skipped == {"labels unmapped to Wikidata, whose mentions are left unlabelled": 6}


def test_aida_variants(samples, write):
    rows = [
        "-DOCSTART- (x)",
        "in\tO",
        "Gross\tB\tGross M\tOld\thttp://en.wikipedia.org/wiki/Old\t/m/0zzz6",
        "M\tB\tGross M\tnull",
        "C\tB\tC\tC\thttp://en.wikipedia.org/wiki/C++_%C3%A9?\t000",
        "G\tB\tG\tGro\\u00df_é",
    ]
    path = write("a.tsv", "\r\n".join(rows))
    assert labels(path) == [("Gross M", ("Old",)), ("C", ("C++ é?",)), ("G", ("Groß é",))]
    assert labels(path, wikidata=str(samples / DUMP))[0] == ("Gross M", ("Q990000006",))
    with pytest.raises(KbelError, match=r"line 2: this is AIDA-YAGO2-annotations\.tsv"):
        labels(write("a.tsv", "-DOCSTART- (1 EU)\n0\t--NME--\n"))


def test_zeshel(samples, write, tmp_path):
    folder = shutil.copytree(samples / "zeshel", tmp_path / "zeshel")
    write("zeshel/documents/other.json", '{"document_id": "C1", "title": "Venn", "text": "Venn A moon ."}\n')
    kb = list(read_kb(folder))
    assert [entity.attributes["world"] for entity in kb] == [("brellia",)] * 3 + [("other",)]
    expected = [("Tarnwick Light", 1), ("K . P . Dorrow", 2), ("Venn", 0), ("lighthouse", 1)]
    expected = [(text, (kb[row].id,)) for text, row in expected]
    assert labels(folder, split="test") == labels(folder / "mentions/test.json") == expected
    assert list(read_corpus(folder))[-1].spans[0].fields["tfidf_candidates"] == []
    with pytest.raises(KbelError, match=r'no split "val". Give --split one of "test"'):
        labels(folder, split="val")


def test_blink_labels_are_ids_of_their_kb(samples, write):
    entities = list(read_kb(samples / "blink/entity.jsonl"))
    assert entities[0] == Entity(
        "90000003", {"title": ("Tarnwick",), "text": ("Tarnwick is a port city.",)}, ("line:0",)
    )
    benchmark = labels(samples / "blink/benchmark_style.jsonl")
    assert benchmark == [("Orla Venn", ("90000001",)), ("TARNWICK", ("90000003",)), ("Pell & Marsh", None)]
    titles = {entity.former_ids: entity.attributes["title"][0] for entity in read_kb(samples / "zeshel")}
    linked = [titles[gold] for _, gold in labels(samples / "blink/zeshel_style_test.jsonl")]
    assert linked == ["Tarnwick Light", "Kip Dorrow (sailor)", "Orla Venn", "Tarnwick Light"]
    tails = ['"label_id": "E0000001"', '"label_id": "NIL1"', '"label": "t", "label_id": 1', '"label_id": -1']
    lines = "".join(f'{{"context_left": "a", "mention": "b", "context_right": "", {tail}}}\n' for tail in tails)
    assert [gold for _, gold in labels(write("m.jsonl", lines))] == [("E0000001",), (), ("line:1",), None]


def test_a_users_own_json_is_not_taken_for_blink(write):
    (entity,) = read_kb(write("kb.jsonl", '{"entity_id": "1", "title": "Aa", "text": "Bb", "city": "Ely"}\n'))
    assert entity.attributes["city"] == ("Ely",)


def test_pubtator(samples):
    path = samples / "pubtator/made-up-edge-cases.txt"
    assert labels(path, id_prefix="MESH:") == [
        ("Venn syndrome", ()),
        ("Knee and hip stiffness", ("MESH:D900001", "MESH:D900002")),
        ("β-dye", ("MESH:D900003",)),
        ("exposure", ()),
    ]
    corpus = read_corpus(path)
    assert [(document.id, document.text[:22]) for document in corpus] == [
        ("99000001", "Venn syndrome | a case"),
        ("99000002", "Title only "),
    ]
    assert corpus.skipped == {"relations": 1}


def test_obo(samples, write):
    kb = read_kb(samples / "obo/made-up-edge-cases.obo")
    attributes = {
        "name": ("Venn blue",),
        "def": ('A "bright" dye: wow ! really.',),
        "synonym": ("VB", "harbour blue", "old blue"),
        "is_a": ("dye",),
        "part of": ("dye",),
    }
    assert list(kb)[1:] == [Entity("MU:0000002", attributes, ("MU:0000003", "MU:0000009"))]
    assert kb.skipped == {"obsolete terms": 1}
    stanzas = [
        "id: A:1\nis_obsolete: true\nreplaced_by: A:2",
        "id: A:2\nis_obsolete: true\nreplaced_by: A:3\nreplaced_by: A:1",
        'id: A:3\nname: "Big" N-{2-yl} ! note\nis_a: X:9 ! outside\nproperty_value: mass "1.0 ! g" xsd:string',
        "id: A:4",
        "id: A:5\nname: split\nis_obsolete: true\nreplaced_by: A:3\nreplaced_by: A:4",
    ]
    assert list(read_kb(write("a.obo", "".join(f"[Term]\n{stanza}\n" for stanza in stanzas)))) == [
        Entity("A:3", {"name": ('"Big" N-{2-yl}',), "is_a": ("X:9",), "mass": ("1.0 ! g",)}, ("A:1", "A:2", "A:5")),
        Entity("A:4", {"id": ("A:4",)}, ("A:5",)),
    ]


def test_untouched_public_files(shared):
    assert len(list(read_kb(shared / "data/craft_cl/raw/CL.obo"))) == 2068
    found = labels(shared / "data/ncbi_disease/raw/NCBItestset_corpus.txt")
    assert (len(found), found[0]) == (960, ("copper toxicosis", ("OMIM:215600",)))


@pytest.mark.parametrize(
    ("read", "root", "pattern"),
    [
        (read_kb, "tac/tac_kbp_ref_know_base", "**/*.xml"),
        (read_kb, "wikidata/made-up-edge-cases.json", ""),
        (read_kb, "obo/made-up-edge-cases.obo", ""),
        (read_kb, "blink/entity.jsonl", ""),
        (read_kb, "zeshel", "documents/*"),
        (read_corpus, "tac/entity_linking/data/2012", "**/*.*"),
        (read_corpus, "zeshel", "*/*"),
        (read_corpus, AIDA, ""),
        (read_corpus, "blink/benchmark_style.jsonl", ""),
        (read_corpus, "pubtator/made-up-edge-cases.txt", ""),
    ],
)
def test_damaged_files_give_sound_records_or_a_message(samples, tmp_path, read, root, pattern):
    rng = random.Random(0)
    source = shutil.copytree(samples, tmp_path / "samples") / root
    for _ in range(60):
        path = rng.choice(sorted(source.glob(pattern))) if pattern else source
        whole = path.read_bytes()
        start = rng.randrange(len(whole))
        filler = rng.choice([b"", b"\n", b"\t", b'"', b"9", b"\xff", b"\0", b"<", b"|"])
        path.write_bytes(whole[:start] + filler + whole[start + rng.choice([0, 1, 9, len(whole)]) :])
        try:
            for record in read(source):
                if isinstance(record, Entity):
                    assert record.id and all(values and all(values) for values in record.attributes.values())
                else:
                    assert all(0 <= span.start < span.end <= len(record.text) for span in record.spans or ())
        except KbelError as error:
            assert str(tmp_path) in str(error)
        path.write_bytes(whole)


@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n"])
@pytest.mark.parametrize("name", [AIDA, "pubtator/made-up-edge-cases.txt", "blink/benchmark_style.jsonl"])
def test_line_endings_do_not_change_the_mentions(samples, write, name, ending):
    text = (samples / name).read_text(encoding="utf-8")
    assert labels(write(name, text.replace("\n", ending))) == labels(samples / name)
