import json
import os
import signal

import grain
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from kbel_jax.errors import KbelError
from kbel_jax.models.weights import weights_of
from kbel_jax.training.checkpoints import read_progress, read_weights, saved_steps
from kbel_jax.training.logs import read_metrics
from kbel_jax.training.loop import LoopConfig, Terminated, checkpoint_folder, train
from kbel_jax.training.optimizer import OptimizerConfig, bert_adam, schedule

FAST = OptimizerConfig(learning_rate=0.03)
TRUTH = np.array([[1.0], [-2.0], [0.5]], np.float32)


def line():
    return nnx.Linear(3, 1, rngs=nnx.Rngs(0))


def squared_error(module, batch, key):
    return ((module(batch) - batch @ TRUTH) ** 2).mean()


def noisy_error(module, batch, key):
    return squared_error(module, batch + 0.1 * jax.random.normal(key, batch.shape), key)


def batches(steps):
    return grain.MapDataset.source(np.random.default_rng(0).normal(size=(steps, 8, 3)).astype(np.float32))


def losses(workdir):
    return [(row["step"], row["loss"]) for row in read_metrics(workdir)]


def test_any_module_learns_without_a_workdir():
    module = line()
    assert train(module, squared_error, batches(150), FAST).finished
    np.testing.assert_allclose(module.kernel[...], TRUTH, atol=0.05)


def test_validation_picks_the_weights_and_their_checkpoint_is_kept(tmp_path):
    scores, seen = iter([0.2, 0.9, 0.5, 0.1]), []

    def validate(module):
        seen.append(weights_of(module))
        return {"score": next(scores), "a later figure": len(seen)}

    module = line()
    progress = train(module, squared_error, batches(8), FAST, steps_per_epoch=2, validate=validate, workdir=tmp_path)
    folder = checkpoint_folder(tmp_path, "model")
    assert (progress.best_step, saved_steps(folder)) == (4, [4, 8])
    assert list(read_progress(folder).best.items()) == [("score", 0.9), ("a later figure", 2)]
    np.testing.assert_array_equal(module.kernel[...], seen[1]["kernel"])
    np.testing.assert_array_equal(read_weights(folder, 4)["kernel"], seen[1]["kernel"])
    assert [row.get("validation/score") for row in read_metrics(tmp_path)][:4] == [None, 0.2, None, 0.9]
    assert list((tmp_path / "tensorboard" / "model").glob("events.out.tfevents.*"))
    again = line()
    train(again, squared_error, batches(8), FAST, steps_per_epoch=2, validate=validate, workdir=tmp_path)
    np.testing.assert_array_equal(again.kernel[...], module.kernel[...])


def test_sigterm_saves_and_the_run_resumes_with_the_same_losses(tmp_path):
    def interrupt(module):
        os.kill(os.getpid(), signal.SIGTERM)
        return {"score": 0}

    train(line(), noisy_error, batches(9), FAST, steps_per_epoch=3, workdir=tmp_path / "whole")
    with pytest.raises(Terminated):
        train(line(), noisy_error, batches(9), FAST, steps_per_epoch=3, validate=interrupt, workdir=tmp_path / "cut")
    assert read_progress(checkpoint_folder(tmp_path / "cut", "model")).step == 4
    with (tmp_path / "cut" / "metrics.jsonl").open("a") as lines:
        lines.write('{"stage": "model", "step": 5, "loss": 1}\n{"stage": "mo')
    train(line(), noisy_error, batches(9), FAST, steps_per_epoch=3, workdir=tmp_path / "cut")
    assert losses(tmp_path / "cut") == losses(tmp_path / "whole")


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_checkpoint(tmp_path):
    poisoned = batches(9).map_with_index(lambda index, batch: batch * np.float32("nan") if index == 5 else batch)
    with pytest.raises(KbelError, match="step 6: the loss is not finite"):
        train(line(), squared_error, poisoned, FAST, LoopConfig(checkpoint_every=2), workdir=tmp_path)
    folder = checkpoint_folder(tmp_path, "model")
    assert saved_steps(folder) == [4]
    assert np.isfinite(read_weights(folder, 4)["kernel"]).all()


def test_a_newer_checkpoint_is_refused(tmp_path):
    train(line(), squared_error, batches(1), FAST, workdir=tmp_path)
    path = checkpoint_folder(tmp_path, "model") / "1" / "_CHECKPOINT_METADATA"
    metadata = json.loads(path.read_text())
    metadata["custom_metadata"]["format_version"] = 99
    path.write_text(json.dumps(metadata))
    with pytest.raises(KbelError, match="format version 99"):
        train(line(), squared_error, batches(1), FAST, workdir=tmp_path)


def test_micro_batches_give_the_update_of_the_whole_batch():
    whole, parts = line(), line()
    train(whole, squared_error, batches(5), FAST)
    train(parts, squared_error, batches(5), FAST, LoopConfig(micro_batches=4))
    np.testing.assert_allclose(parts.kernel[...], whole.kernel[...], atol=1e-5)


def test_loss_scaling_backs_off_from_overflow_and_then_learns(tmp_path):
    def in_float16(module, batch, key):
        predicted = jnp.dot(batch.astype(jnp.float16), module.kernel[...].astype(jnp.float16))
        return ((predicted.astype(jnp.float32) - batch @ TRUTH) ** 2).sum()

    module = line()
    train(module, in_float16, batches(150), FAST, LoopConfig(loss_scaling=True), workdir=tmp_path)
    first, second, *_ = read_metrics(tmp_path)
    assert "gradient_norm" not in first and second["loss_scale"] == first["loss_scale"] / 2
    np.testing.assert_allclose(module.kernel[...], TRUTH, atol=0.05)


def test_the_rate_warms_up_over_a_tenth_of_the_first_epoch_and_then_falls():
    rates = np.asarray(schedule(OptimizerConfig(), 400, 100)(np.arange(400)))
    np.testing.assert_allclose(rates[:10], np.linspace(2e-6, 2e-5, 10), rtol=1e-5)
    np.testing.assert_allclose(rates[9:], np.linspace(2e-5, 0, 392)[:-1], rtol=1e-4)
    constant = schedule(OptimizerConfig(schedule="constant", warmup_epochs=0), 400, 100)(np.arange(400))
    np.testing.assert_allclose(constant, 2e-5)


@pytest.mark.parametrize("seed", range(3))
def test_bert_adam_has_no_bias_correction_and_decays_only_matrices(seed):
    rng = np.random.default_rng(seed)
    weights = {"matrix": rng.normal(size=(2, 2)).astype(np.float32), "bias": rng.normal(size=2).astype(np.float32)}
    optimizer = bert_adam(OptimizerConfig(learning_rate=0.1, schedule="constant", warmup_epochs=0), 3, 3)
    state, first, second = optimizer.init(weights), dict.fromkeys(weights, 0), dict.fromkeys(weights, 0)
    for _ in range(3):
        gradients = {name: rng.normal(size=w.shape).astype(np.float32) for name, w in weights.items()}
        updates, state = optimizer.update(gradients, state, weights)
        for name, gradient in gradients.items():
            first[name], second[name] = 0.9 * first[name] + 0.1 * gradient, 0.999 * second[name] + 0.001 * gradient**2
            decay = 0.01 * weights[name] if name == "matrix" else 0
            expected = -0.1 * (first[name] / (np.sqrt(second[name]) + 1e-6) + decay)
            np.testing.assert_allclose(updates[name], expected, rtol=1e-3)
