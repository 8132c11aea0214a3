"""Small stand-ins that let tests run the real code in moments and offline."""

import json
import string
from pathlib import Path

import numpy as np
import safetensors.numpy
import tokenizers

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
STORED = Path(__file__).resolve().parent / "fixtures" / "stored-by-0.1.0"
MARKUP = '<img src="x"> &amp; <i>'  # Text that a page must show as it is.


def write_tiny_bert(folder, hidden=32, layers=2, seed=0):
    """A random BERT in Hugging Face's layout, whose tokenizer spells words letter by letter."""
    pieces = string.ascii_lowercase + string.digits
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces, *string.punctuation]
    vocabulary += ["the", *(f"##{piece}" for piece in pieces)]
    tokenizer = tokenizers.BertWordPieceTokenizer({piece: number for number, piece in enumerate(vocabulary)})
    shapes = {
        "embeddings.word_embeddings.weight": (len(vocabulary), hidden),
        "embeddings.position_embeddings.weight": (512, hidden),
        "embeddings.token_type_embeddings.weight": (2, hidden),
    }
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        dense = {f"attention.self.{part}": (hidden, hidden) for part in ("query", "key", "value")}
        dense |= {"attention.output.dense": (hidden, hidden), "intermediate.dense": (2 * hidden, hidden)}
        for part, shape in (dense | {"output.dense": (hidden, 2 * hidden)}).items():
            shapes |= {f"{layer}.{part}.weight": shape, f"{layer}.{part}.bias": shape[:1]}
    rng = np.random.default_rng(seed)
    tensors = {name: rng.normal(0, 0.1, shape) for name, shape in shapes.items()}
    for norm in norms:
        tensors |= {f"{norm}.weight": rng.normal(1, 0.05, hidden), f"{norm}.bias": rng.normal(0, 0.05, hidden)}
    config = {"model_type": "bert", "vocab_size": len(vocabulary), "hidden_size": hidden, "num_hidden_layers": layers}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(
        json.dumps(config | {"num_attention_heads": 2, "intermediate_size": 2 * hidden})
    )
    safetensors.numpy.save_file({k: v.astype(np.float32) for k, v in tensors.items()}, folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path
