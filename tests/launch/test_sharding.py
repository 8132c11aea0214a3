import json

import pytest

from configs.tiny import DATA
from kbel_jax import Linker
from kbel_jax.models.weights import weights_of
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.training.export import trained_model
from kbel_jax.training.paper import recipe
from tests.runs import changed, launch, launch_on_two_hosts, losses, write_config


@pytest.mark.parametrize("layout", ["four devices", "two hosts"])
def test_a_sharded_run_gives_the_losses_and_the_model_of_one_device(toy, tmp_path, layout):
    config = changed(toy.config, {"shard_parameters": True, "folders.prepared": ""})
    flags = {"config": write_config(tmp_path / "config.py", config), "workdir": tmp_path / "run"}
    if layout == "four devices":
        assert "on 4 cpu device(s)" in launch("train", devices=4, **flags)[1]
    else:
        (_, first), (_, second) = launch_on_two_hosts("train", **flags)
        assert "on 2 cpu device(s)" in first and "training on" not in second
    assert losses(tmp_path / "run") == pytest.approx(losses(toy.workdir), abs=1e-4)
    expected, found = (weights_of(trained_model(run).reranker.network) for run in (toy.workdir, tmp_path / "run"))
    assert found["bert.words"] == pytest.approx(expected["bert.words"], abs=1e-4)


def test_packed_micro_batches_on_four_devices_give_the_losses_of_one(toy, tmp_path):
    # Entities far shorter than their rows, so that each device's share is packed.
    each = {"model.text.entity_tokens": 56, "batch_size": 32, "micro_batches": 2, "max_steps": 3}
    changes = {f"{stage}.{name}": value for stage in ("retriever", "reranker") for name, value in each.items()}
    config = changed(toy.config, changes | {"folders.prepared": str(tmp_path / "prepared")})
    recipe.run(config, tmp_path / "one")
    launch("train", devices=4, config=write_config(tmp_path / "config.py", config), workdir=tmp_path / "four")
    assert losses(tmp_path / "four") == pytest.approx(losses(tmp_path / "one"), abs=1e-4)


def test_two_hosts_index_and_link_as_one_does(toy, tmp_path):
    kb, documents, out = DATA / "people.kb.jsonl", DATA / "people.dev.jsonl", tmp_path / "linked.jsonl"
    launch_on_two_hosts("index", kb=kb, model=toy.model, out=tmp_path / "index")
    assert json.loads((tmp_path / "index" / "manifest.json").read_text())["encoded"] == 0  # The shares had it all.
    launch_on_two_hosts("link", input=documents, index=tmp_path / "index", model=toy.model, out=out, top_k=4)
    expected = Linker.from_kb(kb, model=toy.model).link_documents(read_corpus(documents), top_k=4)
    for line, (document, (link,)) in zip(out.read_text().splitlines(), expected, strict=True):
        found = json.loads(line)
        assert found["id"] == document.id
        scores = {candidate["id"]: candidate["score"] for candidate in found["mentions"][0]["candidates"]}
        assert scores == pytest.approx({candidate.id: candidate.score for candidate in link.candidates}, abs=1e-4)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index", "linked.jsonl"]


def test_the_first_hosts_error_reaches_the_second(toy, tmp_path):
    (tmp_path / "run").touch()
    config = write_config(tmp_path / "config.py", toy.config)
    for _, log in launch_on_two_hosts("train", status=2, config=config, workdir=tmp_path / "run"):
        assert "this is a file. Give --workdir a folder." in log
