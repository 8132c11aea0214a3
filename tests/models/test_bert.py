import json
import shutil

import jax
import numpy as np
import pytest
import safetensors.numpy
import scipy.special
from flax import nnx

from kbel_jax import KbelError
from kbel_jax.inputs.tokens import FIRST_SEPARATOR, Tokens, pad
from kbel_jax.models.bert import Compute, Dense
from kbel_jax.models.packing import packed
from kbel_jax.models.pretrained import load_pretrained, locate

PAIR = Tokens([2, 7, 8, 3, 9, 10, 3], (1, 2), 4)


def reference(folder, tokens):
    """BERT as its paper describes it, in float64, straight from the checkpoint's own tensors."""
    w = {name: t.astype(np.float64) for name, t in safetensors.numpy.load_file(folder / "model.safetensors").items()}

    def norm(x, name):
        return (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True) * w[f"{name}.weight"] + w[f"{name}.bias"]

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    places = np.arange(len(tokens.ids))
    rows = {"word": tokens.ids, "position": places, "token_type": (places >= tokens.entity_start).astype(int)}
    x = norm(sum(w[f"embeddings.{table}_embeddings.weight"][i] for table, i in rows.items()), "embeddings.LayerNorm")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (np.split(dense(x, f"{layer}.attention.self.{part}"), 2, -1) for part in ("query", "key", "value"))
        heads = np.hstack([scipy.special.softmax(q[h] @ k[h].T / 4, -1) @ v[h] for h in range(2)])
        x = norm(x + dense(heads, f"{layer}.attention.output.dense"), f"{layer}.attention.output.LayerNorm")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(x + dense(wide * scipy.special.ndtr(wide), f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
    return x


@pytest.fixture
def bert(tiny_bert):
    return load_pretrained(tiny_bert)[0]


@pytest.fixture
def copy(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "copy")


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 3e-2), ("float16", 5e-3)])
def test_hidden_states_match_a_plain_reference_despite_padding(bert, tiny_bert, precision, tolerance):
    hidden = bert(pad([PAIR], 12, rows=2), Compute(precision=precision))
    np.testing.assert_allclose(hidden[0, :7], reference(tiny_bert, PAIR), atol=tolerance)


def test_the_first_row_alone_is_the_same(bert, tiny_bert):
    hidden = bert(pad([PAIR], 8), Compute(remat=True), first_only=True)
    np.testing.assert_allclose(hidden[0], reference(tiny_bert, PAIR)[:1], atol=1e-5)


def assert_same_gradients(bert, *functions):
    found, expected = (jax.tree.leaves(jax.jit(jax.value_and_grad(function))(bert)) for function in functions)
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=2e-4, rtol=1e-4)


def test_the_first_row_alone_has_the_same_gradients(bert):
    batch, towards = pad([PAIR, Tokens([2, 5, 3])], 8), jax.random.normal(jax.random.key(1), (2, 32))
    assert_same_gradients(
        bert,
        lambda bert: (bert(batch, Compute(), first_only=True)[:, 0] * towards).sum(),
        lambda bert: (bert(batch, Compute())[:, 0] * towards).sum(),
    )


@pytest.mark.parametrize(("groups", "first_only"), [(1, True), (2, False)])
def test_packing_changes_neither_states_nor_gradients_nor_dropout(bert, groups, first_only):
    rng = np.random.default_rng(groups)
    batch = pad([Tokens(rng.integers(30, size=length).tolist()) for length in rng.integers(1, 25, 24)], 32)
    towards = (rng.normal(size=(24, 32, 32)) * batch.mask[..., None])[:, : 1 if first_only else None] / 8

    def loss(batch):
        return lambda bert: (bert(batch, Compute(), jax.random.key(0), first_only=first_only) * towards).sum()

    assert packed(batch, groups).kept.size < batch.mask.size
    assert_same_gradients(bert, loss(packed(batch, groups)), loss(batch))


def test_packed_batches_come_in_few_sizes():
    batches = [packed(pad([Tokens([1] * length)] * 64, 64)) for length in range(1, 65)]
    assert {batch.kept.shape for batch in batches[:60]} == {(1, 256 * sixteenths) for sixteenths in range(1, 16)}
    assert all(batch.kept is None for batch in batches[60:])


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 5e-2)])
def test_a_dense_layer_has_the_gradients_of_a_product(precision, tolerance):
    dense, rng = Dense(3, 5, nnx.Rngs(0)), np.random.default_rng(0)
    x, above = rng.normal(size=(4, 3)).astype("f"), rng.normal(size=(4, 5)).astype("f")
    of_dense, of_x = jax.grad(lambda dense, x: (dense(x, precision) * above).sum(), (0, 1))(dense, x)
    np.testing.assert_allclose(of_dense.kernel[...], x.T @ above, atol=tolerance)
    np.testing.assert_allclose(of_x, above @ dense.kernel[...].T, atol=tolerance / 50)


def test_the_mention_embedding_is_added_to_the_mention_only(bert):
    before = bert.embed(pad([PAIR], 7))
    bert.mention[...] = jax.random.normal(jax.random.key(0), (32,))
    assert (abs(bert.embed(pad([PAIR], 7)) - before).max(-1)[0] > 0).tolist() == [0, 1, 0, 0, 0, 0, 0]


def test_separators_extend_the_embedding_table(bert):
    bert.add_separators(100, 1.0, nnx.Rngs(0))
    assert float(bert.separators[...].std()) == pytest.approx(1, abs=0.05)
    bert.separators[...] = bert.separators[...].at[5].set(bert.words[...][9])
    as_separator, as_word, other = bert.embed(pad([Tokens([i]) for i in (FIRST_SEPARATOR + 5, 9, FIRST_SEPARATOR)], 1))
    np.testing.assert_array_equal(as_separator, as_word)
    assert abs(other - as_word).max() > 0.1


def test_dropout_needs_a_key(bert):
    plain, dropped = (bert(pad([PAIR], 8), Compute(), key) for key in (None, jax.random.key(0)))
    assert abs(plain - dropped).max() > 0.01


def test_older_checkpoints_load(copy, tiny_bert):
    tensors = safetensors.numpy.load_file(copy / "model.safetensors")
    older = {
        "bert." + n.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): t
        for n, t in tensors.items()
    }
    safetensors.numpy.save_file(older, copy / "model.safetensors")
    vocabulary = json.loads((copy / "tokenizer.json").read_text())["model"]["vocab"]
    (copy / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    (copy / "tokenizer.json").unlink()
    bert, tokenizer = load_pretrained(copy)
    np.testing.assert_allclose(bert(pad([PAIR], 7), Compute())[0], reference(tiny_bert, PAIR), atol=1e-5)
    assert [tokenizer.spell(token) for token in tokenizer.encode(["Ab"])[0]] == ["a", "##b"]


def test_a_missing_tensor_is_refused(copy):
    tensors = safetensors.numpy.load_file(copy / "model.safetensors")
    del tensors["encoder.layer.1.output.dense.bias"]
    safetensors.numpy.save_file(tensors, copy / "model.safetensors")
    with pytest.raises(KbelError, match=r"layer\.1\.output\.dense\.bias is missing"):
        load_pretrained(copy)


def test_another_architecture_is_refused(copy):
    (copy / "config.json").write_text('{"model_type": "roberta"}')
    with pytest.raises(KbelError, match="model_type is 'roberta'"):
        load_pretrained(copy)


def test_an_unreachable_hub_is_named(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(KbelError, match="example/absent: this is not a folder, and the model hub did not supply it"):
        locate("example/absent")
