import dataclasses
import gzip
import json
import random
import shutil
import string

import numpy as np
import pytest
import safetensors.numpy

from kbel_jax import Linker, storage
from kbel_jax.config import LinkingConfig, RerankerConfig, RetrieverConfig, StageConfig, TextConfig
from kbel_jax.inputs.briefs import NAMES
from kbel_jax.models.bundle import Model
from kbel_jax.text.keys import word_keys
from kbel_jax.training.export import export
from kbel_jax.training.logs import read_metrics
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.ranker import recipe
from kbel_jax.training.ranker.careful.settings import CarefulTraining
from kbel_jax.training.ranker.catalogue import make_catalogue
from kbel_jax.training.ranker.directory import make_directory
from kbel_jax.training.ranker.fit import FitConfig
from kbel_jax.training.ranker.glossary import make_glossary
from kbel_jax.training.ranker.sources import SourceConfig, VariantConfig
from kbel_jax.training.ranker.token_vectors import TokenVectorsConfig, is_reserved
from kbel_jax.training.ranker.variants import Task
from kbel_jax.training.ranker.wordnet import read_wordnet
from kbel_jax.training.workdir import claimed
from tests.toys import STORED

WORDS = ["".join(random.Random(seed).choices(string.ascii_lowercase, k=7)) for seed in range(900)]
PROPER = [word.title() for word in WORDS[600:]]
QUICK = OptimizerConfig(learning_rate=0.02, bias_correction=True)


@pytest.fixture(scope="module")
def wordnet(tmp_path_factory):
    """Made-up synsets in WordNet's layout."""
    folder = tmp_path_factory.mktemp("wordnet")
    nouns = [
        f'{n:08} 05 n 02 {WORDS[n]} 0 {WORDS[n + 200]}_tree 0 001 @ {n // 9:08} n 0000 | a {WORDS[n + 400]}; "a use"  '
        for n in range(150)
    ]
    (folder / "data.noun").write_text("\n".join(["  1 The licence.", *nouns]))
    (folder / "data.adj").write_text("00000001 01 s 01 leafy(a) 0 001 \\ 00000003 n 0101 | of leaves  \n")
    for name in ("data.verb", "data.adv"):
        (folder / name).write_text("")
    return folder


def test_wordnet_reads_as_a_kb(wordnet):
    entities = {entity.id: dict(entity.attributes) for entity in read_wordnet(wordnet)}
    assert entities["a00000001"] == {
        "name": ("leafy",),
        "definition": ("of leaves",),
        "topic": ("01",),
        "related": (WORDS[3],),
    }
    assert entities["n00000002"]["synonyms"] == (f"{WORDS[202]} tree",)
    assert entities["n00000002"]["definition"] == (f"a {WORDS[402]}",)


@pytest.mark.parametrize("seed", range(5))
def test_generated_labels_name_entities_of_their_kb_or_nil(seed, wordnet):
    rng = random.Random(seed)
    glossary = make_glossary(read_wordnet(wordnet), 90, 20, rng)
    assert all(is_reserved(document.spans[0].gold[0]) for document in glossary.documents)
    for task in (Task(*make_catalogue(WORDS, 60, rng)), Task(*make_directory(WORDS, PROPER, 60, 40, rng)), glossary):
        smaller = task.without(0.3, rng)
        ids = {entity.id for entity in smaller.entities}
        for before, after in zip(task.documents, smaller.documents, strict=True):
            assert after.mentions()[0].surface.strip()
            assert after.spans[0].gold == tuple(gold for gold in before.spans[0].gold if gold in ids)
        piece = task.piece(rng)
        golds = {gold for document in piece.documents for gold in document.spans[0].gold}
        assert golds and golds <= {entity.id for entity in piece.entities}
        assert 0 < sum(not document.spans[0].gold for document in smaller.documents) < len(task.documents)


def tiny_cross_encoder(backbone):
    return CarefulTraining(
        steps=40,
        model=RerankerConfig(backbone=backbone, text=TextConfig(mention_tokens=12, entity_tokens=16)),
        teacher=RetrieverConfig(backbone=backbone, pooling="mean", shared=True, cosine=True),
        candidates=4,
        lists=4,
        taught=4,
        optimizer=OptimizerConfig(learning_rate=3e-3),
    )


def published_vectors(folder, tokenizer):
    """A Model2Vec folder, whose vocabulary has a word that the tokenizer lacks."""
    definition = json.loads(tokenizer.definition)
    vocabulary = definition["model"]["vocab"]
    vocabulary[WORDS[0]] = len(vocabulary)
    table = np.random.default_rng(0).normal(size=(len(vocabulary), 24)).astype(np.float32)
    folder.mkdir()
    (folder / "tokenizer.json").write_text(json.dumps(definition))
    safetensors.numpy.save_file({"embeddings": table}, folder / "model.safetensors")
    return StageConfig(backbone=str(folder))


def test_the_recipe_trains_a_model_that_links_a_new_kb(wordnet, lexical_model, tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "word_frequencies", lambda: {"lodge": 4.0})
    start = published_vectors(tmp_path / "published", tokenizer)
    entities, documents = make_directory(WORDS, PROPER, 80, 160, random.Random(0))
    lines = [
        {"text": d.text, "mentions": [{"start": 0, "end": len(d.text), "entity": d.spans[0].gold[0]}]}
        for d in documents
    ]
    files = {"kb": [{"id": e.id, "attributes": e.attributes} for e in entities], "train": lines[40:], "dev": lines[:40]}
    (tmp_path / "bodies").mkdir()
    for name, rows in files.items():
        (tmp_path / "bodies" / f"{name}.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    variant = VariantConfig(size=60, real=20, generated=120, copies=2)
    few = VariantConfig(size=10, generated=20)
    config = recipe.DefaultConfig(
        folders=recipe.Folders(data=str(tmp_path), wordnet=str(wordnet)),
        retriever=lexical_model.retriever.network.config,
        linking=LinkingConfig(candidates=24, lexical=True),
        sources=(
            SourceConfig(name="bodies", real=60, synonyms=True, variants=(variant,), twins=(few,), registers=(few,)),
        ),
        taxonomies=(dataclasses.replace(few, enciphered=True),),
        glossaries=(VariantConfig(size=60, generated=10),),
        token_vectors=TokenVectorsConfig(starts=(start,), size=16, steps=30, batch_size=32, optimizer=QUICK),
        width=16,
        fit=FitConfig(steps=150, batch_size=16),
        careful=tiny_cross_encoder(lexical_model.retriever.network.config.backbone),
    )
    # The cross-encoder trains elsewhere, with nothing but the lists.
    recipe.run(config, tmp_path / "work", "lists")
    shutil.copytree(tmp_path / "work" / "lists", tmp_path / "elsewhere" / "lists")
    recipe.run(
        dataclasses.replace(config, folders=recipe.Folders(data="", wordnet="")), tmp_path / "elsewhere", "careful"
    )
    shutil.copytree(tmp_path / "elsewhere" / "careful" / "model", tmp_path / "work" / "careful" / "model")
    recipe.run(config, tmp_path / "work")
    export(tmp_path / "work", tmp_path / "model")
    steps = read_metrics(tmp_path / "work")
    assert "careful" not in {step["stage"] for step in steps}
    steps += read_metrics(tmp_path / "elsewhere")
    for stage in ("token_vectors", "ranker", "careful"):
        losses = [step["loss"] for step in steps if step["stage"] == stage]
        assert sum(losses[-8:]) < sum(losses[:8])
    linker = Linker.from_kb(
        [{"id": name, "name": f"{name} Lodge"} for name in ("Alder", "Birch", "Cedar", "Hazel")],
        model=Model.load(tmp_path / "model"),
    )
    assert [link.candidates[0].id for link in linker.link_all(["birch lodge", "Hazel"])] == ["Birch", "Hazel"]
    assert linker.model.token_vectors.words == [WORDS[0]]
    assert linker.model.lexicon.frequency[word_keys(["lodge", "lodg"])].tolist() == pytest.approx([0.5, 0], abs=0.01)
    assert linker.model.careful_reader().stage.schema[:3] == (*NAMES, "name")


def test_a_run_of_format_version_2_keeps_its_token_vectors(tmp_path):
    config = recipe.DefaultConfig(
        folders=recipe.Folders(data=""), retriever=RetrieverConfig(), linking=LinkingConfig(), sources=()
    )
    former = dataclasses.asdict(config) | {"validation_mentions": 500}
    former["sketch"], former["linking"]["sketch_above"] = former.pop("token_vectors"), 40_000
    storage.write_manifest(tmp_path, "workdir", 2, {"config": former, "stages": {}})
    shutil.copytree(STORED / "tuned", tmp_path / "model")
    shutil.copytree(STORED / "tuned", tmp_path / "sketch")
    (tmp_path / "ranker" / "checkpoints" / "2000").mkdir(parents=True)
    export(tmp_path, tmp_path / "exported")
    assert Model.load(tmp_path / "exported").ranker.config == Model.load(STORED / "tuned").ranker.config
    with claimed(tmp_path, config):
        kept = (tmp_path / "token_vectors" / "token_vectors.safetensors").read_bytes()
    assert kept == (STORED / "tuned" / "sketch.safetensors").read_bytes()
    assert [path.name for path in sorted(tmp_path.glob("[mr]*/"))] == ["model.version-2", "ranker.version-2"]


def test_a_run_of_format_version_3_sets_aside_what_read_other_features(tmp_path):
    config = recipe.DefaultConfig(
        folders=recipe.Folders(data=""), retriever=RetrieverConfig(), linking=LinkingConfig(), sources=()
    )
    later = ("careful", "taxonomies", "wordnet_twins", "whole_name_bias", "long_mention_bias")
    former = {name: value for name, value in dataclasses.asdict(config).items() if name not in later}
    former["token_vectors"]["taught"] = 120_000
    del former["token_vectors"]["starts"]
    storage.write_manifest(tmp_path, "workdir", 3, {"config": former, "stages": {}})
    for folder in ("token_vectors/checkpoints/1500", "examples/wordnet", "ranker/checkpoints/2000"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "token_vectors" / "token_vectors.safetensors").write_bytes(b"finished")
    with claimed(tmp_path, config):
        assert (tmp_path / "token_vectors" / "token_vectors.safetensors").read_bytes() == b"finished"
    assert {path.name for path in tmp_path.glob("*/")} == {"token_vectors", "examples.version-3", "ranker.version-3"}
    assert not (tmp_path / "token_vectors" / "checkpoints").exists()
