"""PyTorch's side of training_step.py, which starts it: the same reranker on Hugging Face's BERT.

It has fused attention, fused AdamW and kbel's precision, and is tried with and without torch.compile.
"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping

import numpy as np
import torch
import transformers
from processes import peak_gb
from torch import Tensor
from training_step import FILE, read_settings, timed

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
INPUTS = ("ids", "is_separator", "mention", "segment", "mask")


class Reranker(torch.nn.Module):
    def __init__(self, saved: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.bert = transformers.BertModel.from_pretrained(
            str(saved["backbone"]), add_pooling_layer=False, attn_implementation="sdpa"
        )
        self.separators = torch.nn.Parameter(torch.tensor(saved["separators"]))
        self.weights = torch.nn.Parameter(torch.tensor(saved["weights"]))
        self.mention = torch.nn.Parameter(torch.zeros_like(self.weights))

    def forward(
        self, ids: Tensor, is_separator: Tensor, mention: Tensor, segment: Tensor, mask: Tensor | None
    ) -> Tensor:
        separators = torch.nn.functional.embedding(ids * is_separator, self.separators)
        x = torch.where(is_separator[..., None], separators, self.bert.embeddings.word_embeddings(ids))
        x = x + mention[..., None] * self.mention
        hidden = self.bert(inputs_embeds=x, token_type_ids=segment.long(), attention_mask=mask)
        return (hidden.last_hidden_state[:, 0].float() * self.weights).sum(-1)


def score_difference(saved: Mapping[str, np.ndarray]) -> float:
    """From kbel's scores, without dropout. It shows that the two sides train one model."""
    with torch.no_grad():
        scores = Reranker(saved).eval()(*(torch.tensor(saved[name][:2]) for name in INPUTS))
    return float(np.abs(scores.numpy() - saved["scores"]).max())


def micro_batches(saved: Mapping[str, np.ndarray], parts: int) -> Iterator[list[Tensor | None]]:
    """The inputs, cut to their longest pair, and the gold places. Without a mask attention may be faster."""
    chunks = (torch.tensor(saved[name]).chunk(parts) for name in (*INPUTS, "gold"))
    for *inputs, mask, gold in zip(*chunks, strict=True):
        *inputs, mask = (array[:, : mask.sum(1).max()].contiguous() for array in (*inputs, mask))
        yield [*inputs, None if mask.all() else mask, gold]


def attempt(args: Namespace, saved: Mapping[str, np.ndarray], parts: int, compiled: bool) -> dict[str, float]:
    model = Reranker(saved).to(DEVICE).train()
    weights = list(model.parameters())
    groups = [
        {"params": [one for one in weights if (one.ndim > 1) == decayed], "weight_decay": 0.01 * decayed}
        for decayed in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, lr=2e-5, eps=1e-6, fused=True)
    scaler = torch.amp.GradScaler(DEVICE, enabled=args.precision == "float16")
    batches = list(micro_batches(saved, parts))
    forward = torch.compile(model, dynamic=len({batch[0].shape for batch in batches}) > 1) if compiled else model

    def step() -> float:
        total = torch.zeros((), device=DEVICE)
        for batch in batches:
            *inputs, gold = (None if array is None else array.to(DEVICE) for array in batch)
            with torch.autocast(DEVICE, getattr(torch, args.precision), enabled=args.precision != "float32"):
                scores = forward(*inputs)
            loss = torch.nn.functional.cross_entropy(scores.reshape(len(gold), -1), gold) / parts
            scaler.scale(loss).backward()
            total += loss.detach()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        return total.item()

    return timed(step, args.steps)


def main() -> None:
    args = read_settings(sys.argv[1])
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    saved = dict(np.load(args.folder / FILE, allow_pickle=False))
    if (difference := score_difference(saved)) > 1e-4:
        raise SystemExit(f"the two sides' scores differ by {difference}, so they are not the same model")
    attempts = {
        f"{parts} micro-batches{', compiled' * compiled}": attempt(args, saved, parts, compiled)
        for compiled in ([False] if args.no_compile else [False, True])
        for parts in args.micro_batches
    }
    side = {
        "version": f"torch {torch.__version__}",
        "device": torch.cuda.get_device_name() if DEVICE == "cuda" else "cpu",
        "tokens": int(saved["mask"].sum()),
        "precision": args.precision,
        "peak_bytes": torch.cuda.max_memory_allocated() if DEVICE == "cuda" else round(1e9 * peak_gb()),
        "score_difference": difference,
        "attempts": attempts,
    }
    print(json.dumps(side))


if __name__ == "__main__":
    main()
