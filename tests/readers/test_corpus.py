import gzip
import io
import json
import os
import random
import sys

import pytest

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus import CorpusOptions, parse_document, read_corpus
from kbel_jax.readers.sources import MAX_CHARACTERS
from kbel_jax.records import Document, Span

DOCUMENTS = [{"id": "d1", "text": "😀 Acme", "mentions": [{"start": 2, "end": 6}]}, {"text": "a\u2028b"}]
LINES = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS)
EXPECTED = [("d1", "😀 Acme", (Span(2, 6),)), (None, "a\u2028b", None)]


def documents(source, **options):
    return [(document.id, document.text, document.spans) for document in read_corpus(source, CorpusOptions(**options))]


def test_labels_and_unknown_keys():
    labels = [{}, {"entity": None}, {"entity": 7}, {"entity": ["007", 8], "type": "ORG"}]
    obj = {"id": 3, "text": "ab", "url": "u", "mentions": [{"start": 0, "end": 2} | label for label in labels]}
    spans = (Span(0, 2), Span(0, 2, ()), Span(0, 2, ("7",)), Span(0, 2, ("007", "8"), {"type": "ORG"}))
    assert parse_document(obj, "here") == Document(3, "ab", spans, {"url": "u"}, "here")
    assert parse_document({"text": "", "mentions": []}, "here").spans == ()


@pytest.mark.parametrize(
    ("obj", "message"),
    [
        ("text", "is not a document"),
        ({"body": "x"}, '"text" is missing from the keys \\["body"\\]'),
        ({"text": 5}, '"text" is 5, not a string'),
        ({"text": "\ud83d"}, "lone surrogate"),
        ({"text": "x", "note": ["\udc00"]}, "lone surrogate"),
        ({"text": "x", "mentions": {}}, "not a list"),
        ({"text": "x", "Mentions": []}, 'Rename it to "mentions"'),
        ({"text": "x", "mentions": [[0, 1]]}, "mention 1: .* is not a mention"),
    ]
    + [
        ({"text": "abc", "mentions": [{"start": 0, "end": 1} | mention]}, message)
        for mention, message in [
            ({"start": "0"}, '"start" is "0"'),
            ({"end": 1.0}, '"end" is 1.0'),
            ({"end": True}, '"end" is true'),
            ({"end": 4}, "0 to 4 lie outside the text of 3 characters"),
            ({"start": -1}, "lie outside"),
            ({"start": 1}, "empty or reversed"),
            ({"entity": 1.5}, '"entity" is 1.5'),
            ({"entity": [None]}, '"entity" is'),
            ({"entity": ""}, '"entity" is ""'),
        ]
    ],
)
def test_bad_documents_are_refused(obj, message):
    with pytest.raises(KbelError, match=f"^here.*{message}"):
        parse_document(obj, "here")


def test_too_long_a_text_is_refused(write):
    text = "x" * (MAX_CHARACTERS + 1)
    for read in (lambda: parse_document({"text": text}, "here"), lambda: documents(write("a.txt", text))):
        with pytest.raises(KbelError, match="more than 20,000,000 characters"):
            read()


@pytest.mark.parametrize("seed", range(5))
def test_any_json_value_gives_a_document_or_a_message(seed):
    rng = random.Random(seed)

    def value(depth):
        scalars = [None, True, 0, 1, -1, 10**30, 1.5, "", "ab", "\ud800"]
        if not depth or rng.random() < 0.5:
            return rng.choice(scalars)
        keys = rng.sample(["id", "text", "mentions", "start", "end", "entity"], rng.randint(0, 4))
        return rng.choice([{key: value(depth - 1) for key in keys}, [value(depth - 1) for _ in keys]])

    for _ in range(500):
        try:
            parse_document(rng.choice([value(3), {"text": "ab", "mentions": [value(2)]}]), "here").mentions()
        except KbelError as error:
            assert str(error).startswith("here")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", LINES),
        ("d.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("d.jsonl", LINES.encode("utf-16")),
        ("d.jsonl.gz", gzip.compress(LINES.encode())),
        ("d.json", json.dumps(DOCUMENTS)),
        ("d", json.dumps(DOCUMENTS, indent=2)),
    ],
)
def test_json_documents_from_a_file_or_standard_input(write, monkeypatch, name, content):
    path = write(name, content)
    assert documents(path) == EXPECTED
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert documents("-") == EXPECTED


def test_a_pipe_is_read_a_line_at_a_time(monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        os.set_blocking(reading, False)  # Reading ahead then fails the test, where it would have hung it.
        pipe.write(b'{"text": "one"}\n')
        stream = iter(read_corpus("-"))
        assert next(stream).text == "one"
        pipe.write(b'{"text": "two"}\n')
        assert next(stream).place == "standard input, line 2"


@pytest.mark.parametrize("first", [True, False])
def test_a_broken_line_is_named_on_standard_input(monkeypatch, first):
    text = '{"text": "x"\n' + LINES if first else LINES + '{"text": "x"\n'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    with pytest.raises(KbelError, match=f"standard input, line {1 if first else 3}.*not valid JSON"):
        documents("-")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text_is_kept_exactly(write, monkeypatch, encoding):
    text = "[1] Café “Acme”\r\n\r\n  end\r"
    assert documents(write("a.txt", text, encoding)) == [("a.txt", text, None)]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
    assert documents("-") == [(None, text, None)]


def test_a_folder_gives_its_texts_in_order_and_counts_the_rest(write, tmp_path):
    for name in ("b.md", "a/c.TXT", "empty.txt", ".hidden.txt", ".git/x.txt", "links.jsonl"):
        write(name, "" if "empty" in name else name)
    corpus = read_corpus(tmp_path)
    assert [(d.id, d.text) for d in corpus] == [("a/c.TXT", "a/c.TXT"), ("b.md", "b.md"), ("empty.txt", "")]
    assert corpus.skipped == {"files that are not .txt or .md": 1}
    assert documents(write("only/d.jsonl", LINES).parent) == EXPECTED


def test_what_is_not_a_corpus_is_refused(write, tmp_path):
    for source, options, message in [
        (tmp_path / "missing.jsonl", {}, "no such file"),
        (write("t.csv", "a,b\n"), {}, "--column"),
        (write("a.pdf", "%PDF-1.7"), {}, "binary file"),
        (write("pictures/a.png", "x").parent, {}, "no documents"),
        (write("d.jsonl", LINES), {"split": "test"}, "--split"),
        (write("d.jsonl", LINES), {"format": "nif"}, "--input-format"),
    ]:
        with pytest.raises(KbelError, match=message):
            documents(source, **options)
