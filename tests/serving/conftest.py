import contextlib
from unittest import mock

import pytest

from tests.servers import serving
from tests.toys import EXAMPLES, MARKUP

httpx = pytest.importorskip("httpx")
pytest.importorskip("fastapi")


@pytest.fixture(scope="session")
def served_index(default_model, tmp_path_factory):
    """The example KB, and an entity with markup in its values and an address's punctuation in its id."""
    from kbel_jax import Linker

    folder = tmp_path_factory.mktemp("served")
    linker = Linker.from_kb(EXAMPLES / "companies.csv", model=default_model, out=folder)
    linker.update({"id": "a/b?c=1&d+#e", "name": f"Zorvex {MARKUP}", "also known as": "Zorvex", MARKUP: MARKUP})
    return folder


@pytest.fixture(scope="session")
def url(served_index, default_model):
    with contextlib.ExitStack() as stack:
        with mock.patch.object(type(default_model), "load", lambda _: default_model):
            address = stack.enter_context(serving("--index", served_index, "--allow-origin", "https://app.example"))
        yield address


@pytest.fixture(scope="session")
def client(url):
    with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
        yield client
