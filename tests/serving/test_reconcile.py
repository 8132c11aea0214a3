import json

import jsonschema
import pandas as pd
import pytest
import referencing

from kbel_jax.serving import limits

QUERIES = {
    "cork": {
        "query": "Halcyon",
        "type": "entity",
        "type_strict": "should",
        "properties": [{"pid": "city", "v": "Cork"}],
    },
    "bare": {"query": "Halcyon", "limit": 3},
    "name": {"query": "Société Générale des Verreries"},
    "id": {"query": "012"},
    "mixed": {"properties": [{"pid": "name", "v": ["Ironbark Mining", 1974, True, {"id": "x", "name": "Perth"}]}]},
    "blank": {"query": " "},
}
EXTEND = {"ids": ["002", "absent"], "properties": [{"id": "also known as"}, {"id": "absent"}, {"id": "city"}]}


def ask(client, field, value, path="/reconcile"):
    return client.post(path, data={field: json.dumps(value)})


def test_every_reply_fits_the_specifications_schema(client, shared):
    samples = shared / "formats" / "samples" / "reconciliation"
    schemas = {path.stem: json.loads(path.read_bytes()) for path in (samples / "schemas").iterdir()}
    draft = referencing.jsonschema.DRAFT7
    registry = referencing.Registry().with_resources((s["$id"], draft.create_resource(s)) for s in schemas.values())
    manifest, from_openrefine = (
        client.get("/reconcile").json(),
        (samples / "made-up-openrefine-queries.json").read_bytes(),
    )

    def follow(service, **params):
        return client.get(service["service_url"] + service["service_path"], params=params).json()

    for name, reply in [
        ("manifest", manifest),
        ("reconciliation-result-batch", ask(client, "queries", QUERIES).json()),
        ("reconciliation-result-batch", ask(client, "queries", json.loads(from_openrefine)).json()),
        ("data-extension-response", ask(client, "extend", EXTEND).json()),
        ("data-extension-property-proposal", follow(manifest["extend"]["propose_properties"], type="entity")),
        ("suggest-entities-response", follow(manifest["suggest"]["entity"], prefix="hal")),
        ("suggest-properties-response", follow(manifest["suggest"]["property"], prefix="c")),
        ("suggest-types-response", follow(manifest["suggest"]["type"], prefix="ent")),
    ]:
        assert "detail" not in reply and all(reply.values())
        jsonschema.Draft7Validator(schemas[name], registry=registry).validate(reply)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_a_client_from_pypi_reconciles_a_column(url, monkeypatch):
    reconciler = pytest.importorskip("reconciler")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    table = pd.DataFrame({"name": ["Halcyon", "Marlow & Finch", "Tres Ríos"], "city": ["Bergen", "Toronto", "Cartago"]})
    found = reconciler.reconcile(
        table["name"], "entity", property_mapping={"city": table["city"]}, reconciliation_endpoint=f"{url}/reconcile"
    )
    assert dict(zip(found["input_value"], found["id"], strict=True)) == {
        "Halcyon": "002",
        "Marlow & Finch": "005",
        "Tres Ríos": "013",
    }


def test_properties_are_context_and_only_a_sure_answer_is_a_match(client):
    reply = ask(client, "queries", QUERIES, "/reconcile/").json()
    results = {key: value["result"] for key, value in reply.items()}
    assert [results[key][0]["id"] for key in ("cork", "name", "id", "mixed")] == ["003", "006", "012", "015"]
    assert results["blank"] == [] and results["id"][0]["match"]
    assert {(c["id"], c["match"]) for c in results["bare"]} == {("001", False), ("002", False), ("003", False)}
    for result in results.values():
        assert result == sorted(result, key=lambda c: -c["score"]) and not any(c["match"] for c in result[1:])
    assert client.get("/reconcile", params={"queries": json.dumps(QUERIES)}).json() == reply


def test_every_row_of_an_extension_has_every_property(client):
    assert ask(client, "extend", EXTEND).json()["rows"] == {
        "002": {
            "also known as": [{"str": "Halcyon"}, {"str": "Halcyon Yards"}],
            "absent": [],
            "city": [{"str": "Bergen"}],
        },
        "absent": {"also known as": [], "absent": [], "city": []},
    }


def test_suggestions_follow_a_prefix_an_id_or_a_misspelling(client):
    def suggested(kind, prefix, **more):
        reply = client.get(f"/reconcile/suggest/{kind}", params={"prefix": prefix, "spell": "always", **more})
        return [one["id"] for one in reply.json()["result"]]

    assert sorted(halcyons := suggested("entity", "HALC")) == ["001", "002", "003"]
    assert suggested("entity", "HALC", cursor=1) == halcyons[1:]
    assert [suggested("entity", typed) for typed in ("societe g", "014", "Quilfeather", "")] == [
        ["006"],
        ["014"],
        ["008"],
        [],
    ]
    assert suggested("property", "co") == ["country"]


@pytest.mark.parametrize(
    ("field", "value", "status", "cause"),
    [
        ("queries", [], 400, "object"),
        ("queries", {"q0": {}}, 400, '"q0"'),
        ("queries", {"q0": {"query": 7}}, 400, "query"),
        ("queries", {"q0": {"query": "a", "limit": -1}}, 400, "limit"),
        ("queries", {str(n): {"query": "a"} for n in range(limits.QUERIES + 1)}, 413, "queries"),
        ("extend", {"ids": ["001"]}, 400, "properties"),
        ("extend", {"ids": ["1"] * 1000, "properties": [{"id": "a"}] * 1000}, 413, "cells"),
        ("query", {"query": "a"}, 400, '"queries"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_cause(client, field, value, status, cause):
    reply = ask(client, field, value)
    assert reply.status_code == status and cause in reply.json()["detail"]
