import grain
import jax
import numpy as np
import pytest

from kbel_jax.inputs.tokens import FIRST_SEPARATOR
from kbel_jax.models.weights import weights_of
from kbel_jax.training.batches import batch_stream
from kbel_jax.training.config import RerankerTraining
from kbel_jax.training.data.candidates import EMPTY, Candidates
from kbel_jax.training.data.datasets import load_dataset
from kbel_jax.training.data.prepared import Prepared
from kbel_jax.training.loop import train
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.paper import recipe, starts
from kbel_jax.training.paper.reranker import Mined, RerankerObjective
from kbel_jax.training.paper.retriever import RetrieverObjective
from kbel_jax.training.randomness import step_key
from tests.runs import changed, losses, write_backbone

EIGHT_MENTIONS = [(0, number) for number in range(0, 24, 3)]  # Of eight different surnames.


@pytest.fixture(scope="module")
def people(toy):
    return load_dataset("people", toy.config.datasets["people"], Prepared(toy.config.folders, toy.workdir))


@pytest.fixture(scope="module")
def steady(toy, tmp_path_factory):
    """The toy's config, without dropout."""
    folder = tmp_path_factory.mktemp("steady") / "bert"
    write_backbone(folder, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    return changed(toy.config, {f"{stage}.model.backbone": str(folder) for stage in ("retriever", "reranker")})


def neighbours(dataset):
    """Candidates: a wrong entity, the gold one, another wrong one and an empty place."""
    gold = np.array([example.gold for example in dataset.train.examples])
    rows = np.hstack([(gold + 1) % 24, gold, (gold + 2) % 24, np.full_like(gold, EMPTY)])
    return Candidates(rows, np.zeros(rows.shape, np.float32))


def objective_of(name, config, dataset, mined=None):
    schema = recipe.training_schema([dataset])
    if name == "retriever":
        return RetrieverObjective(starts.first_stage(config, schema).retriever, config, [dataset], mined)
    return RerankerObjective(starts.second_stage(config, schema), config, [dataset], [Mined(neighbours(dataset), None)])


@pytest.mark.parametrize("name", ["retriever", "reranker"])
def test_each_model_overfits_one_batch_in_float16_with_remat_and_accumulation(steady, people, name, tmp_path):
    savings = {"precision": "float16", f"{name}.remat": True, f"{name}.micro_batches": 2, f"{name}.freeze_words": True}
    objective = objective_of(name, changed(steady, savings), people)
    network, before = objective.stage.network, weights_of(objective.stage.network)
    batches = grain.MapDataset.source([objective.batch(EIGHT_MENTIONS, np.random.default_rng(0))] * 200)
    loop = changed(objective.loop, {"checkpoint_every": 0})
    train(
        network,
        objective.loss,
        batches,
        OptimizerConfig(learning_rate=2e-3, bias_correction=True, schedule="constant"),
        loop,
        workdir=tmp_path,
    )
    first, *rest = losses(tmp_path).values()
    assert objective.loop.loss_scaling and first > 1 and np.median(rest[-10:]) < 0.05
    unchanged = {key.rpartition(".")[2] for key, array in weights_of(network).items() if (array == before[key]).all()}
    assert "words" in unchanged and not unchanged & {"kernel", "separators", "positions"}


def test_accumulation_and_remat_keep_the_gradient_of_all_the_negatives(steady, people):
    def gradients(changes):
        objective = objective_of("retriever", changed(steady, changes), people)
        arguments = objective.stage.network, objective.batch(EIGHT_MENTIONS, np.random.default_rng(0)), step_key(0, 0)
        return jax.tree.leaves(jax.jit(jax.value_and_grad(objective.loss))(*arguments))

    whole, parts = gradients({}), gradients({"retriever.micro_batches": 4, "retriever.remat": True})
    for expected, found in zip(whole, parts, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(("name", "side"), [("retriever", "entities"), ("reranker", "pairs")])
def test_a_packed_step_is_the_padded_step(toy, people, name, side):
    changes = {f"{name}.micro_batches": 2, f"{name}.model.text.entity_tokens": 40}
    objective = objective_of(name, changed(toy.config, changes), people)
    step, batch = objective.step(), objective.batch([(0, m) for m in range(24)], np.random.default_rng(0))
    tokens = getattr(batch, side)
    assert tokens.kept.size < tokens.mask.size
    padded = batch._replace(**{side: tokens._replace(kept=None)})
    found, expected = (step(step.first_state(), step.place(one), 0, 1)[1] for one in (batch, padded))
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_repeated_gold_entity_is_no_negative_and_mined_ones_follow(toy, people):
    config = changed(toy.config, {"retriever.hard_negatives": 3})
    objective = objective_of("retriever", config, people, [neighbours(people)])
    batch = objective.batch([(0, 0), (0, 24)], np.random.default_rng(0))  # Two mentions of one entity.
    # Each has two wrong candidates, so its third negative is a filler.
    assert batch.allowed.astype(int).tolist() == [[1, 0, 1, 1, 0, 1, 1, 0], [0, 1, 1, 1, 0, 1, 1, 0]]


def test_a_gold_entity_that_was_not_retrieved_takes_the_last_place(people):
    examples = [people.train.examples[0]._replace(gold=gold) for gold in [(5,), (7, 2)]]
    candidates, inserted = Candidates(np.array([[1, 2, 3], [1, 2, 3]]), np.zeros((2, 3))).with_gold(examples)
    assert (candidates.rows.tolist(), inserted) == ([[1, 2, 5], [1, 2, 3]], 1)


def test_shuffle_and_oov_are_drawn_afresh_at_each_visit(toy, people):
    config = changed(toy.config, {"reranker.model.text.entity_tokens": 16, "reranker.max_steps": 0})
    objective = objective_of("reranker", changed(config, {"reranker.epochs": 400.0}), people)
    stream = batch_stream([(0, 0)], objective.batch, objective.settings, seed=0)
    spellings = np.concatenate([batch.pairs.ids[1::4] for batch in stream])  # Of the gold entity.
    separators = [tuple(ids[ids >= FIRST_SEPARATOR]) for ids in spellings]
    assert len({order for order in separators if len(order) == 3}) == 6
    assert np.mean([len(order) for order in separators]) / 3 == pytest.approx(0.7, abs=0.05)
    np.testing.assert_array_equal(stream[3].pairs.ids, stream[3].pairs.ids)


@pytest.mark.parametrize("size", [1, 4, 12])
def test_each_epoch_visits_every_example_in_its_own_order(size):
    settings = RerankerTraining(epochs=2, batch_size=size)
    visits = np.concatenate(list(batch_stream(range(6), lambda examples, _: examples, settings, seed=0))).tolist()
    assert sorted(visits[:6]) == sorted(visits[6:]) == list(range(6)) and visits[:6] != visits[6:]


def test_dropout_masks_are_fair_and_independent():
    @jax.jit
    def masks():
        keys = [step_key(0, 1), step_key(0, 2), step_key(1, 1), jax.random.fold_in(step_key(0, 1), 0)]
        keys = jax.numpy.stack([*keys, *jax.random.split(step_key(0, 1))])
        return jax.vmap(lambda key: jax.random.bernoulli(key, 0.9, (100_000,)))(keys)

    drawn = np.asarray(masks())
    np.testing.assert_allclose(drawn.mean(1), 0.9, atol=0.005)
    shifted = [np.roll(drawn[0], places) for places in (1, 2, 384, 768)]
    np.testing.assert_allclose(np.corrcoef([*drawn, *shifted]), np.eye(10), atol=0.015)
