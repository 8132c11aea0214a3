"""Bad input gets status 2 and one message with the file, the place, the cause and the fix. Nothing is lost."""

import json
import shlex
import shutil
import socket
import sys

import pytest

from kbel_jax.models.bundle import DEFAULT

GOOD = '{"text": "Okonta", "mentions": [{"start": 0, "end": 6, "entity": "012"}]}\n'
FILES = {
    "twice.csv": "id,name\n7,Acme\n8,Bolt\n7,Crane\n",
    "empty.csv": "id,name\n",
    "nameless.csv": "id,also known as,city\n003,Halcyon,Galway\n",
    "offsets.jsonl": GOOD + GOOD.replace("6", "60"),
    "broken.jsonl": GOOD + GOOD + '{"text": "cut\n',
    "unknown.jsonl": GOOD + GOOD.replace("012", "999"),
    "keep/thesis.txt": "years of work",
    "old.jsonl": "earlier results",
    "old.html": "earlier report",
}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


@pytest.fixture
def refused(kbel, workspace, example_index):
    shutil.copytree(example_index, "index")
    (workspace / "keep").mkdir()
    for name, content in FILES.items():
        (workspace / name).write_text(content)

    def run(command, *expected):
        before = snapshot(workspace)
        status, out, log = kbel(*shlex.split(command), "--quiet")
        assert (status, out, len(log.splitlines())) == (2, "", 1), log
        assert log.startswith("kbel: ") and all(words in log for words in expected), log
        assert snapshot(workspace) == before

    return run


@pytest.mark.parametrize(
    "case",
    [
        ("index twice.csv --out index", "twice.csv, line 4", '"7" already appears on line 2', "--id-column"),
        ("index empty.csv --out new", "empty.csv", "empty", "at least one"),
        ("index companies.csv --out new --name-columns nom", "companies.csv", "'nom'", "--name-columns"),
        ("index companies.csv --out keep", "keep", "not a kbel index", "--out"),
        ("index companies.csv --out old.jsonl", "old.jsonl", "not a kbel index", "--out"),
        ("link offsets.jsonl --index index --out old.jsonl", "offsets.jsonl, line 2, mention 1", "60", "code points"),
        ("link broken.jsonl --index index", "broken.jsonl, line 3", "JSON"),
        ("link absent.txt --index index", "absent.txt", "no such file", "Check the path"),
        ("link notes.txt --kb absent.csv", "absent.csv", "no such file"),
        ("link notes.txt --index keep", "keep", "not a kbel index", "kbel index KB"),
        ("link notes.txt --index index --model keep", "keep", "not a kbel model", "--model"),
        ("link notes.txt --index index --id-column name", "index", "`kbel index`"),
        ("link notes.txt --index index --top-k 0", "--top-k", "from 1"),
        ("link notes.txt --index index --where land=France", '"land"', "country"),
        ("link notes.txt --index index --where country=Mars", "country=Mars", "--where"),
        ("link notes.txt --index index --out out.pdf", "out.pdf", ".xlsx"),
        ("link notes.txt --index index --out keep", "keep", "folder"),
        ("link notes.txt --index index --out index/manifest.json", "inside the index"),
        ("link notes.txt --kb companies.csv --out companies.csv", "is the KB", "--out"),
        ("link news.jsonl --index index --out news.jsonl", "is the input", "--out"),
        ("link invoices.csv --index index", "invoices.csv", "--column"),
        ("link invoices.csv --index index --column vendor", '"vendor"', '"supplier"'),
        ("link invoices.csv --index index --column supplier --input-header-row 99", "line 99", "--input-header-row"),
        ("evaluate unknown.jsonl --index index --out old.html", "unknown.jsonl, line 2, mention 1", '"999"', "null"),
        ("evaluate news.jsonl --index index", "news.jsonl, line 1, mention 1", "no label"),
        ("evaluate notes.txt --index index", "notes.txt", "no labels"),
        ("update index", "nothing to change", "--upsert"),
        ("update index --upsert changes.csv --delete 16", '"16"', "as the KB does"),
        ("update index --upsert changes.csv --delete 003", '"003"', "both"),
        ("update index --upsert twice.csv", "twice.csv, line 4"),
        ("update index --upsert nameless.csv", "nameless.csv", "whole entity"),
        ("update index --upsert invoices.csv", "invoices.csv", 'no column "id"'),
        ("update keep --delete 1", "keep", "not a kbel index"),
        ("serve --index index --port 0 --allow-origin example.org", "--allow-origin", "https://"),
    ],
    ids=lambda case: case[0],
)
def test_refused(refused, case):
    refused(*case)


@pytest.mark.parametrize("pattern", ["manifest.json", "data-*/entities.jsonl", "data-*/clusters.vectors.npy"])
def test_a_damaged_index(refused, workspace, pattern):
    (path,) = (workspace / "index").glob(pattern)
    path.write_bytes(path.read_bytes()[:-40])
    refused("link notes.txt --index index", "index: ", "damaged", "kbel index KB")


def test_an_unreachable_model_hub(refused, workspace, monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError("Name or service not known")

    monkeypatch.setattr("huggingface_hub.snapshot_download", unreachable)
    manifest = json.loads((DEFAULT / "manifest.json").read_bytes())
    manifest["retriever"] = {"config": {"backbone": "made-up/backbone"}, "bert": None, "separators": []}
    (workspace / "model").mkdir()
    (workspace / "model" / "manifest.json").write_text(json.dumps(manifest))
    refused("link notes.txt --kb companies.csv --model model", "made-up/backbone", "not known", "connection")


def test_a_port_in_use(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused(f"serve --index index --port {taken.getsockname()[1]}", "cannot listen", "--port")


def test_serving_without_its_extra(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "kbel_jax.serving.server", raising=False)
    monkeypatch.delattr("kbel_jax.serving.server", raising=False)
    refused("serve --index index --port 0", "uvicorn", "kbel-jax[serve]")
