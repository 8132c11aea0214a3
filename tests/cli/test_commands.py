import gzip
import io
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.toys import write_jsonl

pytestmark = pytest.mark.usefixtures("workspace")


def lines(out):
    return [json.loads(line) for line in out.splitlines()]


def answers(out):
    return [(mention["text"], mention["entity"]) for document in lines(out) for mention in document["mentions"]]


def test_help_imports_nothing_heavy():
    program = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import kbel_jax.__main__"
    done = subprocess.run([sys.executable, "-c", program, "link", "--help"], capture_output=True, text=True, check=True)
    assert "usage: kbel link" in done.stdout
    assert not {"jax", "numpy", "flax", "openpyxl", "fastapi", "spacy", "jinja2", "pyarrow"} & set(done.stdout.split())


def test_index_then_link_then_evaluate_after_a_move(kbel):
    status, out, log = kbel("index", "companies.csv", "--out", "first")
    assert (status, out) == (0, "")
    heading, *notes, search = log.splitlines()
    assert heading == "companies.csv: 16 entities; wrote first"
    assert [note.split(":")[0] for note in notes] == ["  Ids", "  Lists", "  Names"]
    assert all(re.search(r"\(--[a-z, -]+\)\.$", note) for note in notes)
    assert re.fullmatch(r"  Search: exact, over \d+ vectors\.", search)
    shutil.move("first", "moved")
    os.remove("companies.csv")

    status, out, _ = kbel("link", "news.labelled.jsonl", "--index", "moved", "--top-k", 3)
    assert status == 0
    assert [document["id"] for document in lines(out)] == [f"d{number}" for number in range(1, 8)]
    mentions = [(document["text"], mention) for document in lines(out) for mention in document["mentions"]]
    for text, mention in mentions:
        scores = [candidate["score"] for candidate in mention["candidates"]]
        assert mention["text"] == text[mention["start"] : mention["end"]]
        assert len(scores) == 3 and scores == sorted(scores, reverse=True) and 0 < mention["confidence"] <= 1
        assert mention["entity"] in (None, mention["candidates"][0]["id"])

    status, out, _ = kbel("evaluate", "news.labelled.jsonl", "--index", "moved", "--json", "--end-to-end")
    scores, right = json.loads(out), sum(mention["entity"] == mention["gold"] for _, mention in mentions)
    assert (status, scores["overall_accuracy"]["right"], scores["overall_accuracy"]["count"]) == (0, right, 12)
    assert scores["recall@32"]["count"] == scores["end_to_end_recall"]["count"] == 11
    assert scores["end_to_end_f1"]["value"] > 0.8


def test_the_cache_is_reused_until_the_kb_changes(kbel, workspace, monkeypatch):
    kb, words = workspace / "companies.csv", ["link", "note.txt", "--kb", "companies.csv"]
    (workspace / "note.txt").write_text("Zenobixa Pharmaceuticals and Okonta Pharma")
    assert answers(kbel(*words)[1]) == [("Okonta Pharma", "012")]
    with monkeypatch.context() as patch:
        patch.setattr("kbel_jax.index.sources.index_kb", lambda *_: pytest.fail("indexed again"))
        assert kbel(*words)[0] == 0
    before = kb.stat()
    kb.write_bytes(kb.read_bytes().replace(b"Vantablue Semiconductors", b"Zenobixa Pharmaceuticals"))
    os.utime(kb, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert kb.stat().st_size == before.st_size
    assert answers(kbel(*words)[1]) == [("Zenobixa Pharmaceuticals", "014"), ("Okonta Pharma", "012")]


def test_raw_text_comes_from_a_file_a_folder_standard_input_or_json(kbel, workspace, example_index, monkeypatch):
    text = "🚢 Cafe\u0301 news\r\n\r\nQuillfeather insures Tres Ri\u0301os.\r\n"
    (workspace / "texts" / "deep").mkdir(parents=True)
    (workspace / "texts" / "deep" / "a.txt").write_bytes(text.encode())
    (workspace / "texts" / "photo.png").touch()
    write_jsonl(workspace / "raw.jsonl", [{"text": text, "mine": [1]}, {"text": text, "mentions": []}])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
    for source, name in [("texts/deep/a.txt", "a.txt"), ("-", None), ("raw.jsonl", None), ("texts", "deep/a.txt")]:
        status, out, log = kbel("link", source, "--index", example_index, "-q")
        assert (status, lines(out)[0].get("id"), lines(out)[0]["text"]) == (0, name, text)
        assert answers(out) == [("Quillfeather", "008"), ("Tres Ri\u0301os", "013")]
        assert ("Skipped: files that are not .txt or .md (1)." in log) if source == "texts" else log == ""


def test_the_extension_picks_the_format(kbel, workspace, example_index):
    piped = lines(kbel("link", "news.jsonl", "--index", example_index)[1])
    for name in ("out.json", "new/out.jsonl.gz", "out.tsv"):
        assert kbel("link", "news.jsonl", "--index", example_index, "--out", name)[:2] == (0, "")
    assert json.loads((workspace / "out.json").read_bytes()) == piped
    assert lines(gzip.decompress((workspace / "new/out.jsonl.gz").read_bytes())) == piped
    assert (workspace / "out.tsv").read_text().splitlines()[1].startswith("d1\t0\t7\tHalcyon\t002\tHalcyon Marine\t")


def test_a_terminal_gets_a_table(kbel, example_index, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    header, _, first, *rest = kbel("link", "news.jsonl", "--index", example_index)[1].splitlines()
    assert header.split() == ["document", "span", "mention", "id", "name", "confidence"]
    assert re.fullmatch(r"d1 +0-7 +Halcyon +002 +Halcyon Marine +[01]\.\d\d", first)
    assert len(rest) == 11


def test_the_output_format_overrides_the_terminal(kbel, example_index, monkeypatch):
    words = ["link", "news.jsonl", "--index", example_index, "--output-format"]
    assert kbel(*words, "table")[1].splitlines()[2].split()[:4] == ["d1", "0-7", "Halcyon", "002"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert len(lines(kbel(*words, "jsonl")[1])) == 7


def test_a_table_survives_a_pipe_with_a_narrow_code_page(kbel, example_index, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "ascii"))
    assert kbel("link", "news.jsonl", "--index", example_index, "--output-format", "table")[0] == 0
    assert rb"Soci\xe9t\xe9" in pipe.getvalue()


def test_where_filters_before_the_top_k(kbel, example_index):
    where = ["--where", "country=FRANCE", "--where", "country=Kenya", "--where", "City=lyon"]
    _, out, log = kbel("link", "news.jsonl", "--index", example_index, "--top-k", 1, *where)
    assert "keeps 1 of 16" in log
    assert {c["id"] for d in lines(out) for m in d["mentions"] for c in m["candidates"]} == {"006"}


def test_update_says_what_it_did_and_links_follow(kbel, example_index):
    shutil.copytree(example_index, "mine")
    status, _, log = kbel("update", "mine", "--upsert", "changes.csv", "--delete", "015", "016")
    assert status == 0
    assert log.splitlines()[1:] == ['  Added: "017" (1).', '  Changed: "003" (1).', '  Deleted: "015", "016" (2).']
    linked = dict(answers(kbel("link", "news.jsonl", "--index", "mine")[1]))
    assert linked["Pelham Ocean Freight"] == "017" and linked["Ironbark"] not in ("015", "016")


def test_an_upsert_that_leaves_columns_out_says_what_was_lost(kbel, workspace, example_index):
    shutil.copytree(example_index, "mine")
    (workspace / "short.csv").write_text("id,name,industry,country,about\n003,Halcyon Foods,food,Ireland,Dairy.\n")
    status, _, log = kbel("update", "mine", "--upsert", "short.csv", "--quiet")
    assert status == 0 and 'lost "also known as", "city".' in log
