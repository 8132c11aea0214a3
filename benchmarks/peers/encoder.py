"""A BERT in PyTorch, ONNX Runtime and OpenVINO. It runs in the peers' environment, and prints one line of JSON.

encoder.py speed BACKBONE FILE     tokens a second on the sequences in FILE, for each runtime at its best batch size
encoder.py states BACKBONE FILE    writes their float32 hidden states beside FILE
"""

import functools
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel

Batch = dict[str, np.ndarray]
Runtime = Callable[[Batch], Any]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def _padded(sequences: list[dict[str, Any]]) -> Batch:
    ids, mask, segment = np.zeros((3, len(sequences), max(len(s["ids"]) for s in sequences)), np.int64)
    for row, sequence in enumerate(sequences):
        length = len(sequence["ids"])
        ids[row, :length], mask[row, :length] = sequence["ids"], 1
        segment[row, sequence["entity_start"] or length : length] = 1
    return dict(zip(INPUTS, (ids, mask, segment), strict=True))


class FirstState(torch.nn.Module):
    def __init__(self, backbone: str, **options: Any) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(backbone, add_pooling_layer=False, **options).eval()

    def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any) -> Any:
        states = self.bert(input_ids=input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids)
        return states.last_hidden_state[:, 0]


def _in_torch(model: torch.nn.Module, batch: Batch) -> Any:
    with torch.inference_mode():
        return model(**{name: torch.from_numpy(array).to(DEVICE) for name, array in batch.items()}).cpu()


def _runtimes(backbone: str, folder: Path, example: Batch) -> Iterator[tuple[str, Runtime]]:
    for dtype in ("float32", "bfloat16"):
        for attention in ("eager", "sdpa"):
            model = FirstState(backbone, dtype=getattr(torch, dtype), attn_implementation=attention).to(DEVICE)
            yield f"PyTorch {dtype}", functools.partial(_in_torch, model)
    if DEVICE != "cpu":
        return
    import onnxruntime
    import openvino
    from onnxruntime.quantization import QuantType, quantize_dynamic

    plain, small = folder / "model.onnx", folder / "int8.onnx"
    torch.onnx.export(
        FirstState(backbone, attn_implementation="eager").eval(),
        tuple(map(torch.from_numpy, example.values())),
        plain,
        input_names=list(INPUTS),
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUTS},
        dynamo=False,
    )
    quantize_dynamic(plain, small, weight_type=QuantType.QInt8, op_types_to_quantize=["MatMul"])
    yield "ONNX Runtime int8", functools.partial(onnxruntime.InferenceSession(small).run, None)
    yield "OpenVINO", openvino.compile_model(plain, "CPU")  # It picks bfloat16 where the processor has it.


def _rate(runtime: Runtime, sequences: list[dict[str, Any]], size: int) -> float:
    batches = [_padded(sequences[start : start + size]) for start in range(0, len(sequences), size)]
    runtime(batches[0])
    started = time.perf_counter()
    for batch in batches:
        runtime(batch)
    return sum(len(sequence["ids"]) for sequence in sequences) / (time.perf_counter() - started)


def main(task: str, backbone: str, file: str) -> Any:
    sequences = json.loads(Path(file).read_bytes())
    if task == "states":
        batch = {name: torch.from_numpy(array) for name, array in _padded(sequences).items()}
        with torch.inference_mode():
            np.save(Path(file).with_suffix(".npy"), FirstState(backbone).bert(**batch).last_hidden_state.numpy())
        return None
    sequences.sort(key=lambda sequence: len(sequence["ids"]))  # The least padding.
    sizes, rates = (1, 4, 16) if DEVICE == "cpu" else (64, 256), dict[str, float]()
    middle = sequences[(len(sequences) - sizes[-1]) // 2 :][: sizes[-1]]
    for name, runtime in _runtimes(backbone, Path(file).parent, _padded([sequences[0], sequences[-1]])):
        trials = {sizes[0]: _rate(runtime, middle[: 2 * sizes[0]], sizes[0])}
        if trials[sizes[0]] < max(rates.values(), default=0) / 4:  # Emulated bfloat16 would take minutes.
            rates[name] = max(rates.get(name, 0), trials[sizes[0]])
            continue
        trials |= {size: _rate(runtime, middle, size) for size in sizes[1:]}
        rates[name] = max(rates.get(name, 0), _rate(runtime, sequences, max(trials, key=trials.__getitem__)))
    return rates


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
