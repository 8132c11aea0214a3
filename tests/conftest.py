import os
import shutil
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


@pytest.fixture(scope="session")
def example_index(example_linker, tmp_path_factory):
    """Shared, so copy it before changing it."""
    example_linker.save(folder := tmp_path_factory.mktemp("example-index"))
    return folder


@pytest.fixture(scope="module")  # Playwright holds an event loop, which must not outlast its tests.
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab that reaches only files and loopback. `page.blocked` lists what else it was asked for."""
    with browser.new_context() as context:
        tab = context.new_page()
        tab.blocked = []
        tab.route(
            lambda url: not url.startswith(("file:", "http://127.0.0.1:")),
            lambda route: (tab.blocked.append(route.request.url), route.abort()),
        )
        yield tab


@pytest.fixture
def kbel(capfd):
    """Runs the command in this process, and gives its exit status, output and log."""
    from kbel_jax.cli.main import main

    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capfd.readouterr())

    return run


@pytest.fixture
def loaded_once(monkeypatch, default_model):
    """Gives every command the session's default model, which saves seconds of loading and tracing on each."""
    load = type(default_model).load
    monkeypatch.setattr(type(default_model), "load", lambda folder=None: load(folder) if folder else default_model)


@pytest.fixture
def workspace(tmp_path, monkeypatch, loaded_once):
    """The current folder, holding copies of the examples."""
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "work"))
    return Path.cwd()


@pytest.fixture(scope="session")
def tokenizer(tiny_bert):
    from kbel_jax.inputs.tokenizer import Tokenizer

    return Tokenizer((tiny_bert / "tokenizer.json").read_text())


@pytest.fixture(scope="session")
def paper_model(tiny_bert):
    """The paper's preset on an untrained toy BERT."""
    from kbel_jax.config import RerankerConfig, RetrieverConfig
    from kbel_jax.models.bundle import Model
    from kbel_jax.models.stages import RerankerStage, RetrieverStage

    return Model(
        retriever=RetrieverStage.from_backbone(RetrieverConfig(backbone=str(tiny_bert))),
        reranker=RerankerStage.from_backbone(RerankerConfig(backbone=str(tiny_bert)), ("name", "city")),
    )


@pytest.fixture(scope="session")
def lexical_model(tiny_bert):
    """A toy model that builds every part of an index, and links a name to itself."""
    from kbel_jax.config import LinkingConfig, RetrieverConfig
    from kbel_jax.models.bundle import Model
    from kbel_jax.models.stages import RetrieverStage

    config = RetrieverConfig(backbone=str(tiny_bert), unit="name", pooling="mean", shared=True, cosine=True)
    return Model(retriever=RetrieverStage.from_backbone(config), linking=LinkingConfig(lexical=True))


@pytest.fixture(scope="session")
def toy_run(tmp_path_factory):
    from tests.runs import Toy, quick_compilation

    with quick_compilation():
        return Toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="module")
def toy(toy_run):
    """Both stages, trained for a few steps and exported. The module then compiles as that run did."""
    from tests.runs import quick_compilation

    with quick_compilation():
        yield toy_run


def pytest_make_parametrize_id(val):
    """A file's bytes may hold the time, and parallel workers must give each test the same name."""
    return "bytes" if isinstance(val, bytes) else None
