import os
from pathlib import Path

import pytest

from tests.toys import EXAMPLES, write_tiny_bert

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps tests out of the user's cache. Workers share one folder, and so share compiled programs."""
    base = tmp_path_factory.getbasetemp()
    os.environ["KBEL_CACHE"] = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the data sets in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("tiny-bert"))


@pytest.fixture(scope="session")
def default_model(private_cache):
    from kbel_jax.models.bundle import Model

    return Model.load()


@pytest.fixture(scope="session")
def example_linker(default_model):
    from kbel_jax import Linker

    return Linker.from_kb(EXAMPLES / "companies.csv", model=default_model)


@pytest.fixture
def kbel(capfd):
    """Runs the command in this process, and gives its exit status, output and log."""
    from kbel_jax.cli.main import main

    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capfd.readouterr())

    return run
