import bz2
import dataclasses
import datetime
import gzip
import json
import lzma
import random
import subprocess
import sys

import pandas as pd
import pytest
from xopen import xopen

from kbel_jax.errors import KbelError
from kbel_jax.readers.kb import KbOptions, read_kb
from kbel_jax.records import Entity

SHOPS = {"007": {"name": ("Acme",), "aka": ("ACME Inc.", "AC")}, "008": {"name": ("NA",), "size": ("1E5",)}}
SHOPS_CSV = "id,name,aka,size\n007,Acme,ACME Inc.|AC,\n008,NA,,1E5\n"
FLAT = [{"id": "007", "name": "Acme", "aka": ["ACME Inc.", "AC"]}, {"id": "008", "name": "NA", "size": "1E5"}]
NESTED = [{"id": row["id"], "attributes": {k: v for k, v in row.items() if k != "id"}} for row in FLAT]


def entities(source, **options):
    return {entity.id: dict(entity.attributes) for entity in read_kb(source, KbOptions(**options))}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("kb.csv", SHOPS_CSV),
        ("KB.TXT", SHOPS_CSV.replace(",", "\t")),
        ("kb.csv.gz", gzip.compress(SHOPS_CSV.encode())),
        ("kb.csv.bz2", bz2.compress(SHOPS_CSV.encode())),
        ("kb.xz", lzma.compress(lines(FLAT).encode())),
        ("kb.jsonl", lines(NESTED)),
        ("kb.jsonl", lines([NESTED[0], FLAT[1]])),
        ("kb.jsonl", lines([FLAT[0], NESTED[1]])),
        ("kb.jsonl", lines(NESTED).encode("utf-16")),
        ("kb.jsonl", "".join(json.dumps(record, indent=2) for record in NESTED)),
        ("kb.json", lines(FLAT)),
        ("kb.json", json.dumps(FLAT)),
        ("kb.json", json.dumps(NESTED, indent=1)),
        ("kb.json", json.dumps({"count": 2, "shops": FLAT}, indent=1)),
        ("kb.json", json.dumps({row["id"]: row["attributes"] for row in NESTED})),
    ],
)
def test_every_file_format_gives_the_same_entities(write, name, content):
    assert entities(write(name, content)) == SHOPS


def test_zstd_parquet_and_folders_of_parts(write, tmp_path):
    with xopen(tmp_path / "kb.csv.zst", "w", threads=0) as file:
        file.write(SHOPS_CSV)
    pd.DataFrame(FLAT, index=[5, 2]).to_parquet(tmp_path / "kb.parquet")
    write("kb.parquet.gz", gzip.compress((tmp_path / "kb.parquet").read_bytes()))
    for number, record in enumerate(FLAT):
        write(f"parts/{number}.jsonl", lines([record]))
    for name in ("kb.csv.zst", "kb.parquet", "kb.parquet.gz", "parts"):
        assert entities(tmp_path / name) == SHOPS


def test_in_memory_sources():
    records = [Entity(key, attributes) for key, attributes in SHOPS.items()]
    for source in (FLAT, NESTED, iter(FLAT), records, pd.DataFrame(FLAT), pd.DataFrame(FLAT).set_index("id")):
        assert entities(source) == SHOPS
    assert list(read_kb([Entity("1", {"name": ("A",)}, ("0",))])) == [Entity("1", {"name": ("A",)}, ("0",))]


def test_typed_values_read_as_a_person_would_type_them(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [1.0, 2.0],
            "count": pd.array([7, None], "Int64"),
            "share": pd.array([0.1, None], "float32"),
            "day": [datetime.datetime(2020, 1, 2), None],
            "open": [True, False],
        }
    )
    frame.to_parquet(tmp_path / "kb.parquet")
    first = {"count": ("7",), "share": ("0.1",), "day": ("2020-01-02",), "open": ("true",)}
    assert entities(frame) == entities(tmp_path / "kb.parquet") == {"1": first, "2": {"open": ("false",)}}


def test_json_numbers_stay_as_typed_and_lists_are_not_split_again(write):
    line = '{"id": 7, "attributes": {"a": 1.10, "b": [1E5, "x|y", " "], "c": "p|q", "d": NaN, "id": "z", "e": null}}'
    assert entities(write("kb.jsonl", line)) == {
        "7": {"a": ("1.10",), "b": ("1E5", "x|y"), "c": ("p|q",), "id": ("z",)}
    }
    assert entities([{"id": 1, "aka": ["x|y"]}]) == {"1": {"aka": ("x|y",)}}


def test_nested_values_get_dotted_names():
    record = {"id": "1", "at": {"city": "Ely", "geo": {"lat": 1.5}}, "staff": [{"name": "Al"}, {"name": "Bo"}]}
    assert entities([record]) == {"1": {"at.city": ("Ely",), "at.geo.lat": ("1.5",), "staff.name": ("Al", "Bo")}}


@pytest.mark.parametrize(
    ("text", "ids", "columns"),
    [
        ("name,ID\nAcme,5\nBolt,9\n", ["5", "9"], ["name"]),
        ("name,DiseaseID,ParentID\nFlu,M:1,M:7\nGout,M:2,M:8\n", ["M:1", "M:2"], ["name", "ParentID"]),
        ("sku,name\nAB-1,Acme\nAB-2,Bolt\n", ["AB-1", "AB-2"], ["sku", "name"]),
        ("Nummer,Firma\n007,Acme\n012,Bolt\n", ["007", "012"], ["Firma"]),
        (",id,name\n0,x7,Acme\n1,x9,Bolt\n", ["x7", "x9"], ["column 1", "name"]),
        ("id,capital\nFrance,Paris\nPeru,Lima\n", ["France", "Peru"], ["id", "capital"]),
        ("id\nA1\nB2\n", ["A1", "B2"], ["id"]),
        ("name\nAcme\n\nBolt\n", ["1", "2"], ["name"]),
        ("name\nAcme\n", ["1"], ["name"]),
        ("population,name\n81204,Ely\n60000,Rye\n", ["1", "2"], ["population", "name"]),
        ("price,name\n1.50,Nut\n$2.25,Bolt\n", ["1", "2"], ["price", "name"]),
        ("day,name\n2020-01-02,Nut\n2020-01-03,Bolt\n", ["1", "2"], ["day", "name"]),
        ("name,maker_id\nNut,7\nBolt,7\n", ["1", "2"], ["name", "maker_id"]),
        ("name,country code\nEly,GB\nLima,PE\n", ["1", "2"], ["name", "country code"]),
        ("name,zip code\nEly,10115\nRye,20095\n", ["1", "2"], ["name", "zip code"]),
    ],
)
def test_id_inference(write, text, ids, columns):
    found = entities(write("kb.csv", text))
    assert (list(found), list(found[ids[0]])) == (ids, columns)


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("x", ["a|b", "c", "d"], ("a", "b")),
        ("x", ["red; green", "blue; pink; grey"], ("red", "green")),
        ("x", ["Roma,Rom,Rim", "Wien,Vienne"], ("Roma", "Rom", "Rim")),
        ("x", ["['a, b', \"c's\"]", "[]"], ("a, b", "c's")),
        ("x", ['["\\ud83d\\ude00"]', '["b"]'], ("😀",)),
        ("Aliases", ["NYC, Gotham, Big Apple", "LA"], ("NYC", "Gotham", "Big Apple")),
        ("synonyms", ["one\ntwo", "three"], ("one", "two")),
        ("synonyms", ["Venn, Orla|O. Venn", "Dorrow, Kip"], ("Venn, Orla", "O. Venn")),
        ("x", ["Venn, Orla", "Dorrow, Kip"], None),
        ("aka", ["Acme, Inc.", "Bolt, Ltd"], None),
        ("x", ["1,200", "3,400"], None),
        ("x", ["Home | Acme", "Bolt", "Nut", "Screw"], None),
        ("x", ["Pell &amp; Marsh", "A &amp; B"], None),
        ("x", ["It lies on the coast; its port is the largest in the land.", "A town; it has a mill."], None),
    ],
)
def test_list_inference(header, cells, first):
    found = entities([{"id": number, header: cell} for number, cell in enumerate(cells)])
    assert found["0"][header] == (first or (cells[0],))


def test_notes_name_each_inference_and_its_flag(write):
    assert read_kb(write("kb.csv", SHOPS_CSV)).notes == [
        'Ids: column "id" (--id-column).',
        'Lists: "aka", split at "|" (--list-columns, --list-separator).',
    ]
    assert read_kb([{"name": "Acme"}]).notes == ["Ids: row numbers (--id-column)."]


def test_options_override_inference_and_survive_json(write):
    path = write("kb.csv", "id,Name,aka,tags\n5,Acme,a|b,x/y\n")
    assert list(entities(path, id_column="name")) == ["Acme"]
    assert entities(path, id_column="none", list_columns=())["1"]["aka"] == ("a|b",)
    assert entities(path, list_separator="/")["5"] == {"Name": ("Acme",), "aka": ("a|b",), "tags": ("x", "y")}
    assert entities([{"name": "a, b"}], list_columns=("name",)) == {"1": {"name": ("a", "b")}}
    options = KbOptions(list_columns=("a", "b"), sheet="x")
    assert KbOptions(**json.loads(json.dumps(dataclasses.asdict(options)))) == options


def test_rows_that_are_not_entities_are_counted(write):
    kb = read_kb(write("kb.csv", "id,name,price\n1,Total,3\nid,name,price\n2,Bolt,4\nTotal,,7\n"))
    for _ in range(2):
        assert [entity.id for entity in kb] == ["1", "2"]
        assert kb.skipped == {"repeats of the header": 1, "rows of totals": 1}


def test_repeated_columns_keep_all_their_cells(write):
    assert entities(write("kb.csv", "id,aka,aka\n1,xx,yy\n")) == {"1": {"aka": ("xx", "yy")}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("kb.csv", "id,name\nA,x\nB,y\nA,z\n", 'kb.csv, line 4: id "A" already appears on line 2. .*--id-column'),
        ("kb.csv", "sku,name\nA1,x\nB1,y\nA1,z\n", 'line 4: id "A1" already appears on line 2'),
        ("kb.jsonl", lines(NESTED + NESTED), 'line 3: id "007" already appears on line 1'),
        ("kb.json", json.dumps(FLAT + FLAT), 'item 3: id "007" already appears on item 1'),
        ("kb.csv", "id,name\n1,x\n,y\n", 'line 3: the id, "id", is empty'),
        ("kb.csv", "id,name\n", "the KB is empty"),
        ("kb.jsonl", "\n", "the KB is empty"),
        ("kb.json", "[]", "the KB is empty"),
        ("kb.json", "{}", "the KB is empty"),
        ("kb.jsonl", lines(NESTED) + '{"id": "9"\n' + lines(FLAT), "line 3, column 11: not valid JSON"),
        ("kb.jsonl", lines(NESTED) + "[1]\n", "line 3: found list where an entity should be"),
        ("kb.jsonl", lines(NESTED) + '{"attributes": {}}\n', 'line 3: "id" is missing'),
        ("kb.jsonl", '{"id": "1", "name": "\\ud83d"}', r"line 1: \\ud83d is a lone surrogate"),
        ("kb.jsonl", lines(NESTED).encode() + b'{"id": "\xe9"}\n', "line 3: byte 0xE9 .* Save the file as UTF-8"),
        ("kb.jsonl", '{"a": ' * 100_000, "too deep"),
        ("kb.csv.gz", gzip.compress(SHOPS_CSV.encode())[:-12], "cut short or damaged"),
        ("kb.csv.zst", b"plain", "cut short or damaged"),
        ("kb.parquet", b"PAR1 broken", "not a readable Parquet file"),
        ("kb.owl", "<?xml version='1.0'?><rdf/>", "only XML KB"),
    ],
)
def test_bad_files_are_refused_with_the_place_and_cause(write, name, content, message):
    with pytest.raises(KbelError, match=message):
        entities(write(name, content))


def test_bad_sources_and_options_are_refused(write, tmp_path):
    path = write("kb.csv", SHOPS_CSV)
    for source, options, message in [
        (tmp_path / "missing.csv", {}, "missing.csv: no such file"),
        (tmp_path, {}, "this folder is not a KB"),
        (path, {"id_column": "key"}, 'no column "key". Give --id-column one of "id", "name"'),
        (path, {"list_columns": ("x",)}, "--list-columns"),
        (path, {"format": "yaml"}, "--kb-format"),
        (7, {}, "cannot read"),
        (["Acme"], {}, "row 1: found str"),
        ([], {}, "the KB is empty"),
    ]:
        with pytest.raises(KbelError, match=message):
            entities(source, **options)


@pytest.mark.parametrize("seed", range(20))
def test_inference_does_not_depend_on_row_order(seed):
    rng = random.Random(seed)
    rows = [
        {"key": f"K{number}", "x": rng.choice("|;, ").join(rng.choices(["ab", "cd ef"], k=rng.randint(1, 3)))}
        for number in range(rng.randint(1, 40))
    ]
    assert entities(rows) == entities(rng.sample(rows, len(rows)))


def test_readers_import_nothing_heavy(write):
    code = (
        "import sys, kbel_jax.readers.corpus; from kbel_jax.readers.kb import read_kb; list(read_kb(sys.argv[1]));"
        "assert not {'jax', 'numpy', 'pandas', 'pyarrow', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write("kb.csv", SHOPS_CSV)], check=True)


def test_untouched_public_tables(shared):
    products = entities(shared / "data/abt_buy/raw/abt.csv")
    assert (len(products), products["1"]["price"]) == (1076, ("399",))
    diseases = entities(shared / "data/ncbi_disease/raw/CTD_diseases.tsv.gz")
    assert len(diseases) == 11865
    assert diseases["MESH:C538288"]["Synonyms"][0] == "Chromosome 10, 10p- Partial"
