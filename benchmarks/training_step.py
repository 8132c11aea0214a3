"""A whole training step of the reranker, in kbel and in PyTorch, on the same weights and examples.

python benchmarks/training_step.py --peer-python PYTHON_WITH_TORCH_AND_TRANSFORMERS

A step copies a batch to the device, and runs the forward and backward passes with dropout, clipping and Adam on every
weight. Each side runs in a process of its own, tries its ways of going fast, and counts its best. One JSON object is
printed. Both sides use a GPU if they find one; show them only one.

Part of kbel's rate is work that it leaves out. Its last layer computes only the [CLS] row, and Hugging Face's computes
all of them. It packs its batch, and PyTorch pads each micro-batch to its longest pair. Padding counts for neither.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from processes import peak_gb

SEPARATORS = 100
FILE = "examples.npz"


def timed(step: Callable[[], float], steps: int) -> dict[str, float]:
    """`step` returns its loss, and so waits for the device. The first call compiles, and the second warms up."""
    seconds = []
    for _ in range(steps + 2):
        start = time.perf_counter()
        if not np.isfinite(step()):
            raise SystemExit("the loss is not finite, so there is nothing to time")
        seconds.append(time.perf_counter() - start)
    return {"seconds": statistics.median(seconds[2:]), "first_step_seconds": seconds[0]}


def _sequences(args: argparse.Namespace, vocabulary: int) -> list[Any]:
    """Those of --pairs, or else random tokens that fill their rows, with a separator at every eighth of the entity."""
    from kbel_jax.inputs.tokens import FIRST_SEPARATOR, Tokens

    if args.pairs:
        return [Tokens(**one) for one in json.loads(Path(args.pairs).read_bytes())]
    rng, half = np.random.default_rng(0), args.tokens // 2
    ids = rng.integers(vocabulary, size=(args.mentions * args.candidates, args.tokens))
    ids[:, half::8] = FIRST_SEPARATOR + ids[:, half::8] % SEPARATORS
    return [Tokens(row, (half // 2, half // 2 + 3), half) for row in ids.tolist()]


def kbel_side(args: argparse.Namespace) -> dict[str, Any]:
    """Leaves the examples, the new weights and their scores in `args.folder`, for the peer."""
    import jax

    from kbel_jax.config import RerankerConfig, TextConfig
    from kbel_jax.inputs.tokens import FIRST_SEPARATOR, pad
    from kbel_jax.models.bert import Compute
    from kbel_jax.models.packing import packed
    from kbel_jax.models.pretrained import locate
    from kbel_jax.models.stages import RerankerStage
    from kbel_jax.training.config import RerankerTraining, TrainConfig
    from kbel_jax.training.paper.reranker import Batch, RerankerObjective

    stage = RerankerStage.from_backbone(RerankerConfig(backbone=args.backbone))
    network, device = stage.network, jax.local_devices()[0]
    assert network.bert.separators is not None
    sequences = _sequences(args, network.bert.config.vocab_size)
    # kbel pads real pairs to the preset's full length, as its training does.
    pairs = pad(sequences, 2 * TextConfig.entity_tokens if args.pairs else args.tokens)
    gold = np.random.default_rng(0).integers(len(sequences) // args.mentions, size=args.mentions)
    is_gold = gold[:, None] == np.arange(len(sequences) // args.mentions)
    examples = {name: getattr(pairs, name) for name in ("mask", "mention", "segment")}
    examples |= {"ids": pairs.ids % FIRST_SEPARATOR, "is_separator": pairs.ids >= FIRST_SEPARATOR, "gold": gold}
    with jax.default_matmul_precision("highest"):
        scores = jax.jit(lambda network, part: network.scores(part, Compute()))(
            network, jax.tree.map(lambda array: array[:2], pairs)
        )
    new = {"separators": network.bert.separators[...], "weights": network.weights[...], "scores": scores}
    np.savez(args.folder / FILE, backbone=str(locate(args.backbone).folder), **examples, **new)

    def attempt(parts: int) -> tuple[str, dict[str, float]]:
        config = TrainConfig(datasets={}, reranker=RerankerTraining(micro_batches=parts), precision=args.precision)
        objective = RerankerObjective(stage, config, [], [])
        step = objective.step()
        state, numbers = step.first_state(), iter(range(args.steps + 2))

        def one() -> float:
            nonlocal state
            batch = Batch(packed(pairs, parts), is_gold, np.zeros(is_gold.shape, np.float32))
            state, report = step(state, step.place(batch), 0, next(numbers))
            return float(report.loss)

        return objective.compute.precision, timed(one, args.steps)

    attempts = {f"{parts} micro-batches": attempt(parts) for parts in args.micro_batches}
    return {
        "version": f"jax {jax.__version__}",
        "device": device.device_kind,
        "tokens": int(pairs.mask.sum()),
        "precision": next(iter(attempts.values()))[0],
        "peak_bytes": (device.memory_stats() or {}).get("peak_bytes_in_use") or round(1e9 * peak_gb()),
        "attempts": {name: times for name, (_, times) in attempts.items()},
    }


def _run(command: list[Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    huge_pages = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"} | dict(os.environ)  # As docs/training.md advises.
    done = subprocess.run([*command, json.dumps(settings)], stdout=subprocess.PIPE, env=huge_pages, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]} {command[1]} failed. Its log above says why.")
    side: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    best = min(side["attempts"], key=lambda name: side["attempts"][name]["seconds"])
    return {"tokens_per_second": side["tokens"] / side["attempts"][best]["seconds"], "best": best, **side}


def read_settings(text: str) -> argparse.Namespace:
    settings = json.loads(text)
    return argparse.Namespace(**settings | {"folder": Path(settings["folder"])})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has torch and transformers")
    parser.add_argument("--backbone", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    parser.add_argument("--mentions", type=int, default=4, help="in a step")
    parser.add_argument("--pairs", help="a file of real pairs, a mention after another, as benchmarks.speed writes it")
    parser.add_argument("--candidates", type=int, default=8, help="for each mention, without --pairs")
    parser.add_argument("--tokens", type=int, default=128, help="of each random pair, without --pairs")
    parser.add_argument("--steps", type=int, default=5, help="timed for each way, of which the median counts")
    parser.add_argument("--micro-batches", type=int, nargs="+", help="counts to try; by default 1, and one a mention")
    parser.add_argument("--precision", default="auto", choices=["auto", "float32", "bfloat16", "float16"])
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile, which takes minutes")
    parser.add_argument("--kbel-side", type=read_settings, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.kbel_side:
        print(json.dumps(kbel_side(args.kbel_side)))
        return
    args.micro_batches = args.micro_batches or sorted({1, args.mentions})
    if min(args.mentions, args.candidates, args.tokens, args.steps, *args.micro_batches) < 1:
        parser.error("a size is below 1. Give positive numbers.")
    if any(args.mentions % parts for parts in args.micro_batches):
        parser.error("--micro-batches must divide --mentions. Change one of the two.")
    with tempfile.TemporaryDirectory() as folder:
        settings = vars(args) | {"folder": folder}
        kbel = _run([sys.executable, __file__, "--kbel-side"], settings)
        peer = [args.peer_python, Path(__file__).with_name("training_step_torch.py")]
        pytorch = _run(peer, settings | {"precision": kbel["precision"]})
    if (kbel["device"] == "cpu") != (pytorch["device"] == "cpu"):
        raise SystemExit(f"kbel ran on {kbel['device']} and PyTorch on {pytorch['device']}. Install matching builds.")
    size = {name: settings[name] for name in ("backbone", "mentions", "steps")}
    ratio = kbel["tokens_per_second"] / pytorch["tokens_per_second"]
    print(json.dumps({**size, "ratio": ratio, "kbel": kbel, "pytorch": pytorch}, indent=1))


if __name__ == "__main__":
    main()
