"""Every request here goes to the test's own server. Only the headers name anything else."""

import pytest

from kbel_jax.serving.guard import Access

PATHS = ["/", "/healthz", "/reconcile", "/reconcile/suggest/entity?prefix=hal", "/reconcile/entity?id=001"]


@pytest.mark.parametrize(
    "origin", ["http://127.0.0.1:3333", "http://localhost", "http://[::1]:1", "https://app.example"]
)
def test_loopback_and_named_origins_may_read(client, origin):
    for path in PATHS:
        assert client.get(path, headers={"Origin": origin}).headers["access-control-allow-origin"] == origin
    asked = client.options("/link", headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
    assert (asked.status_code, asked.headers["access-control-allow-origin"]) == (200, origin)


@pytest.mark.parametrize(
    "origin",
    ["https://other.example", "null", "http://localhost.example", "http://localhost@x.example", "http://app.example"],
)
def test_other_origins_are_refused(client, origin):
    for method, path in [("POST", "/link"), ("OPTIONS", "/link"), *(("GET", path) for path in PATHS)]:
        reply = client.request(method, path, headers={"Origin": origin})
        assert reply.status_code == 403 and "access-control-allow-origin" not in reply.headers
        assert "--allow-origin" in reply.json()["detail"]


@pytest.mark.parametrize("host", ["other.example", "127.0.0.1.example:80", "localhost/x", "192.0.2.1"])
def test_other_hosts_are_refused(client, host):
    reply = client.get("/reconcile", headers={"Host": host, "Origin": f"http://{host}"})
    assert reply.status_code == 400 and "--allow-host" in reply.json()["detail"]


def test_there_is_no_jsonp(client):
    reply = client.get("/reconcile?callback=take")
    assert reply.status_code == 400 and "JSONP" in reply.json()["detail"]
    reply = client.get("/reconcile/suggest/entity?prefix=hal&callback=take")
    assert "take" not in reply.text and reply.headers["x-content-type-options"] == "nosniff"


def test_a_public_server_takes_addresses_but_only_the_names_given():
    access = Access.of("0.0.0.0", "0.0.0.0", ["KB.example"], [])
    assert [access.allows_host(host) for host in ("192.0.2.1:80", "kb.example:80", "other.example")] == [1, 1, 0]
    assert not access.allows_origin("http://192.0.2.1")
