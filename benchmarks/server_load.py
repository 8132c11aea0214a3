"""Many clients against a `kbel serve` of its own, with every answer compared to that of `kbel link`.

    python -m benchmarks.server_load DATA/abt_buy/dev.jsonl.gz --kb DATA/abt_buy/kb.jsonl.gz

Other flags, such as --kb or --index, go to both commands.
"""

import argparse
import itertools
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import httpx
import numpy as np

from benchmarks.processes import served

KBEL = [sys.executable, "-m", "kbel_jax"]


class Reply(NamedTuple):
    seconds: float
    expected: list[dict[str, Any]]
    mentions: list[dict[str, Any]] | None  # None: an error.


def run_client(url: str, documents: list[dict[str, Any]], seconds: float) -> list[Reply]:
    replies = []
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        until, stream = time.perf_counter() + seconds, itertools.cycle(documents)
        while (start := time.perf_counter()) < until:
            document = next(stream)
            spans = [{"start": mention["start"], "end": mention["end"]} for mention in document["mentions"]]
            try:
                reply = client.post("/link", json={"text": document["text"], "mentions": spans})
                mentions = reply.raise_for_status().json()["mentions"]
            except httpx.HTTPError:
                mentions = None
            replies.append(Reply(time.perf_counter() - start, document["mentions"], mentions))
    return replies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("documents")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    args, flags = parser.parse_known_args()
    linked = subprocess.run([*KBEL, "link", args.documents, "-q", *flags], stdout=subprocess.PIPE, check=True)
    documents = [json.loads(line) for line in linked.stdout.splitlines()]
    starts = np.linspace(0, len(documents), args.clients, endpoint=False, dtype=int)

    with served(KBEL, *flags) as url, ThreadPoolExecutor(args.clients) as pool:
        began = time.perf_counter()
        clients = pool.map(lambda n: run_client(url, documents[n:] + documents[:n], args.seconds), starts)
        replies = list(itertools.chain.from_iterable(clients))
        elapsed = time.perf_counter() - began

    pairs = [pair for one in replies if one.mentions for pair in zip(one.expected, one.mentions, strict=True)]
    median, slow = np.percentile([one.seconds for one in replies], [50, 99])
    rows = {
        "Clients, seconds": f"{args.clients}, {elapsed:.0f}",
        "Requests": f"{len(replies):,}",
        "Errors": f"{sum(one.mentions is None for one in replies):,}",
        "Same answer as `kbel link`": f"{sum(a['entity'] == b['entity'] for a, b in pairs):,} of {len(pairs):,}",
        "Largest change in confidence": f"{max(abs(a['confidence'] - b['confidence']) for a, b in pairs):.6f}",
        "Mentions a second": f"{len(pairs) / elapsed:.0f}",
        "Seconds a request: median, 99th percentile": f"{median:.2f}, {slow:.2f}",
    }
    print("| Measure | Result |\n|---|---|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")


if __name__ == "__main__":
    main()
