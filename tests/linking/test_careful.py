"""`--careful`, with an untrained toy as the cross-encoder."""

import dataclasses
import json
import pickle
import shutil

import numpy as np
import pytest

from kbel_jax import KbelError, Linker, Mention
from kbel_jax.config import CarefulConfig, RerankerConfig, TextConfig
from kbel_jax.inputs.briefs import NAMES
from kbel_jax.models import bundle
from kbel_jax.models.bundle import Model
from kbel_jax.models.careful import Careful
from kbel_jax.models.quantisation import quantised, restored
from kbel_jax.models.runner import Runner
from kbel_jax.models.stages import RerankerStage
from kbel_jax.models.weights import weights_of
from kbel_jax.scoring.careful import revised
from tests.linking.test_processes import python
from tests.toys import EXAMPLES, STORED

KB = EXAMPLES / "companies.csv"
DOUBTFUL, SURE = "Halcyon", "Okonta Pharmaceuticals"


@pytest.fixture(scope="module")
def stage(tiny_bert):
    text = TextConfig(num_separators=4, mention_tokens=24, entity_tokens=24)
    stage = RerankerStage.from_backbone(RerankerConfig(backbone=str(tiny_bert), text=text), (*NAMES, "city"))
    stage.network.weights[...] *= 200
    return stage


@pytest.fixture(scope="module")
def folder(stage, default_model, tmp_path_factory):
    base = tmp_path_factory.mktemp("careful")
    Careful(stage, CarefulConfig(below=0.9)).save(base / "reader")
    dataclasses.replace(default_model, careful=base / "reader").save(base / "model")
    shutil.rmtree(base / "reader")
    return base / "model"


@pytest.fixture(scope="module")
def careful(folder, example_index):
    return Linker.load(example_index, model=folder, careful=True)


@pytest.fixture
def read(monkeypatch):
    """The pairs that the cross-encoder is given."""
    pairs, call = [], Runner.__call__
    monkeypatch.setattr(Runner, "__call__", lambda runner, given: (pairs.extend(given), call(runner, given))[1])
    return pairs


def with_settings(linker, stage, folder, **settings):
    Careful(stage, CarefulConfig(**settings)).save(folder)
    return Linker(linker.index, dataclasses.replace(linker.model, careful=folder), careful=True)


def test_only_doubtful_mentions_are_read(careful, example_linker, read):
    assert (careful.link(SURE), read) == (example_linker.link(SURE), [])
    assert careful.link(DOUBTFUL) != example_linker.link(DOUBTFUL)
    assert read


def test_a_pair_has_the_marked_mention_and_then_the_name(careful, stage, read):
    careful.link(Mention("ask Halcyon", 4))
    ((halcyon,), pair) = stage.tokenizer.encode(["Halcyon"]), read[0]
    assert pair.ids[slice(*pair.mention)] == halcyon
    separator = stage.entity_text(NAMES).separators[NAMES[0]]
    assert pair.ids[pair.entity_start :][: 1 + len(halcyon)] == [separator, *halcyon]


@pytest.mark.parametrize(
    ("settings", "count"), [({"depth": 3}, 3), ({"tokens": 70}, 2), ({"tokens": 1}, 1), ({"least": 1.0}, 1)]
)
def test_the_budget_limits_what_is_read(settings, count, example_linker, stage, tmp_path, read):
    with_settings(example_linker, stage, tmp_path / "reader", **{"least": 1e-30} | settings).link(DOUBTFUL)
    assert len(read) == count


@pytest.mark.parametrize("nil_logit", [-50.0, 50.0])
def test_it_can_move_nil_both_ways(nil_logit, example_linker, stage, tmp_path):
    linker = with_settings(example_linker, stage, tmp_path / "reader", nil_logit=nil_logit, below=2.0, least=1e-30)
    assert [link.entity is None for link in linker.link_all([SURE, "Zzyzx Qoph"])] == [nil_logit > 0] * 2


def test_the_rest_keeps_its_proportions():
    earlier = np.array([[0.2, 0.4, 0.1, 0.2]])  # The last is NIL, and 0.1 is left for an entity that was not found.
    logits, config = np.array([[0, np.log(6), -np.inf]]), CarefulConfig(weight=1, earlier_weight=1, nil_logit=0)
    after = np.exp(revised(np.log(earlier), np.array([[1, 0, 2]]), logits, config))
    np.testing.assert_allclose(after, [[0.6, 0.2, 0.05, 0.1]])


def test_no_link_depends_on_its_batch(careful):
    asked = [DOUBTFUL, SURE, "Ironbark", "Marine", "\x00", "Halcyon " * 200]
    for together, alone in zip(careful.link_all(asked), map(careful.link, asked), strict=True):
        assert (together.entity, together.confidence) == (alone.entity, pytest.approx(alone.confidence, abs=1e-3))


def test_it_survives_pickling_filters_and_updates(careful, folder):
    assert pickle.loads(pickle.dumps(careful)).link(DOUBTFUL) == careful.link(DOUBTFUL)
    both = [Linker.from_kb(KB, model=folder, careful=flag) for flag in (True, False)]
    for linker in both:
        linker.update({"id": "new", "name": "Halcyon Toys", "country": "Ireland"})
    first, second = (linker.where({"country": "Ireland"}).link(DOUBTFUL) for linker in both)
    assert first.confidence != second.confidence


def test_without_it_the_weights_are_not_read_nor_jax_imported(folder, tmp_path):
    broken = shutil.copytree(folder, tmp_path / "model")
    (broken / "careful" / "layers.safetensors").write_bytes(b"cut short")
    program = "import sys, kbel_jax; kbel_jax.Linker.from_kb(sys.argv[1], model=sys.argv[2]).link('Halcyon')"
    assert python(f"{program}; print('jax' in sys.modules)", KB, broken) == "False"
    with pytest.raises(KbelError, match="cross-encoder is damaged"):
        Linker.from_kb(KB, model=broken, careful=True)


def test_an_earlier_model_uses_the_shipped_one(folder, monkeypatch):
    monkeypatch.setattr(bundle, "DEFAULT", folder)
    both = (Linker.from_kb(KB, model=STORED / "tuned", careful=flag) for flag in (True, False))
    first, second = (list(linker.link_all([DOUBTFUL, "Marine"])) for linker in both)
    assert first != second


def test_a_model_of_format_version_3_opens(folder, example_index, example_linker, tmp_path):
    former = shutil.copytree(folder, tmp_path / "model", ignore=shutil.ignore_patterns("careful"))
    manifest = json.loads((former / "manifest.json").read_text()) | {"format_version": 3}
    del manifest["careful"]
    (former / "manifest.json").write_text(json.dumps(manifest))
    assert Linker.load(example_index, model=former).link(DOUBTFUL) == example_linker.link(DOUBTFUL)


def test_a_saved_model_holds_no_copy_of_the_shipped_one(folder, monkeypatch, tmp_path):
    monkeypatch.setattr(bundle, "DEFAULT", shipped := shutil.copytree(folder, tmp_path / "shipped").resolve())
    for target in (tmp_path / "tuned", shipped):
        Model.load().save(target)
        assert (target / "careful").exists() == (target == shipped)


def test_the_papers_model_refuses_it(paper_model):
    with pytest.raises(KbelError, match="Leave out --careful"):
        Linker.from_kb(KB, model=paper_model, careful=True)


@pytest.mark.parametrize("command", ["link", "evaluate"])
def test_the_flag_reaches_the_linker(command, kbel, folder, tmp_path, read):
    path = tmp_path / "asked.jsonl"
    path.write_text(json.dumps({"text": DOUBTFUL, "mentions": [{"start": 0, "end": 7, "entity": "003"}]}))
    for flags in ([], ["--careful"]):
        assert kbel(command, path, "--kb", KB, "--model", folder, *flags)[0] == 0
        assert bool(read) == bool(flags)


def test_stored_weights_are_near_the_trained_ones(stage, folder):
    stored = weights_of(Careful.load(folder / "careful").stage.network)
    for name, weights in weights_of(stage.network).items():
        assert np.abs(stored[name] - weights).max() <= np.abs(weights).max() / (29 if name == "bert.words" else 250)


def test_quantising_takes_the_bits_asked_for_and_is_stable():
    matrix = np.random.default_rng(0).normal(size=(5, 16)) * np.arange(5)[:, None]
    once = quantised("m", matrix, 6)
    assert once["m.bits"].nbytes == matrix.size * 6 / 8
    np.testing.assert_array_equal(quantised("m", restored(once)["m"], 6)["m.bits"], once["m.bits"])
