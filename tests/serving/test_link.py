import importlib.metadata
import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import jsonschema
import pytest

from kbel_jax import Linker
from kbel_jax.serving import limits
from kbel_jax.serving.batching import Batcher
from tests.servers import serving
from tests.toys import EXAMPLES

LINES = (EXAMPLES / "news.jsonl").read_bytes()
DOCUMENTS = [json.loads(line) for line in LINES.splitlines()]


def answers(document):
    return [(m["start"], m["entity"], pytest.approx(m["confidence"], abs=1e-4)) for m in document["mentions"]]


def test_concurrent_clients_get_the_commands_answers(client, kbel, served_index, loaded_once):
    expected = list(map(json.loads, kbel("link", EXAMPLES / "news.jsonl", "--index", served_index)[1].splitlines()))
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda document: client.post("/link", json=document).json(), DOCUMENTS * 10))
    assert list(map(answers, replies)) == list(map(answers, expected)) * 10


def test_the_answer_has_the_shape_of_the_request_and_of_the_openapi_page(client):
    listed = client.post("/link?top_k=2", json=[{"text": "😀 Okonta", "mine": 1}, {"text": ""}]).json()
    assert [(m["start"], m["entity"], len(m["candidates"])) for m in listed[0]["mentions"]] == [(2, "012", 2)]
    assert listed[0]["mine"] == 1 and listed[1]["mentions"] == []
    described = client.get("/openapi.json").json()["paths"]["/link"]["post"]["responses"]["200"]
    jsonschema.validate(listed, described["content"]["application/json"]["schema"])
    lines = client.post("/link", content=LINES).text.splitlines()
    assert [json.loads(line)["id"] for line in lines] == [document["id"] for document in DOCUMENTS]
    assert client.get("/healthz").json() == {"status": "ok", "entities": 17}


def test_the_server_reports_the_packages_version(client):
    reported = client.get("/openapi.json").json()["info"]["version"], client.get("/reconcile").json()["serviceVersion"]
    assert set(reported) == {importlib.metadata.version("kbel-jax")}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        (b'{"text": "\\ud800"}', 400, "not valid JSON"),
        (b"[" * 100_000, 400, "nested"),
        (b'{"text": "a"}\n{"text":', 400, "line 2"),
        ([{"text": "a"}, {"body": "b"}], 400, 'document 2: "text" is missing'),
        ({"text": "a", "mentions": [{"start": 0, "end": 9}]}, 400, "outside the text"),
        ([{"text": ""}] * (limits.DOCUMENTS + 1), 413, "documents"),
        ({"text": "a" * (limits.CHARACTERS + 1)}, 413, "characters"),
        ({"text": "a", "mentions": [{"start": 0, "end": 1}] * (limits.MENTIONS + 1)}, 413, "mentions"),
        ({"text": "Okonta. " * (limits.MENTIONS + 1)}, 413, "mentions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_cause(client, body, status, cause):
    reply = client.post("/link", content=body if isinstance(body, bytes) else json.dumps(body))
    assert reply.status_code == status and cause in reply.json()["detail"]


def test_a_bad_top_k_is_named(client):
    reply = client.post("/link?top_k=0", json={"text": "a"})
    assert reply.status_code == 400 and "top_k" in reply.json()["detail"]


@pytest.mark.parametrize("path", ["/link", "/reconcile"])
def test_a_large_body_is_refused_with_or_without_a_length(client, path, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 100)
    for content in (b" " * 101, iter([b" " * 60] * 2)):
        reply = client.post(path, content=content)
        assert reply.status_code == 413 and "bytes" in reply.json()["detail"]


def test_waiting_requests_share_a_batch_and_fail_alone():
    class Held:
        def link_all(self, mentions, top_k):
            batches.append(mentions)
            release.wait()
            return [1 / mention for mention in mentions]

    batcher, linker, batches, release = Batcher(), Held(), [], threading.Event()
    with ThreadPoolExecutor(8) as pool:
        first = pool.submit(batcher.link, linker, [1], 1)
        while not batches:
            time.sleep(0.01)
        waiting = [pool.submit(batcher.link, linker, mentions, 1) for mentions in ([2, 4], [0], [5])]
        while len(batcher._waiting) < len(waiting):
            time.sleep(0.01)
        release.set()
    assert sorted(batches[1]) == [0, 2, 4, 5]
    assert [first.result(), waiting[0].result(), waiting[2].result()] == [[1], [0.5, 0.25], [0.2]]
    assert isinstance(waiting[1].exception(), ZeroDivisionError)


def test_a_server_follows_updates_and_outlives_its_index(example_index, workspace):
    folder = shutil.copytree(example_index, "index")
    with serving("--index", folder) as url, httpx.Client(base_url=url, timeout=300, trust_env=False) as client:

        def found():
            return [m["entity"] for m in client.post("/link", json={"text": "Pelham Ocean Freight"}).json()["mentions"]]

        assert found() == []
        Linker.load(folder).update("changes.csv")
        assert found() == ["017"]
        shutil.rmtree(folder)
        assert found() == ["017"]
