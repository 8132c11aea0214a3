"""Runs `kbel train` on a few labelled mentions of each unseen set, and scores the result on another split.

python -m benchmarks.fine_tuning --data DATA [--mentions 500] [--split sample]
"""

import argparse
import gzip
import json
import random
import tempfile
from pathlib import Path

from benchmarks.processes import kbel
from benchmarks.speed import UNSEEN


def write_sample(source: Path, count: int, out: Path) -> int:
    """Whole documents, drawn at random, with the last cut short."""
    lines, left = gzip.decompress(source.read_bytes()).splitlines(), count
    random.Random(0).shuffle(lines)
    with out.open("w") as file:
        for document in map(json.loads, lines):
            if mentions := document["mentions"][:left]:
                print(json.dumps(document | {"mentions": mentions}), file=file)
                left -= len(mentions)
    return count - left


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--mentions", type=int, default=500)
    parser.add_argument("--split", default="sample")
    args = parser.parse_args()
    print(f"| Set | Labels | Seconds | In-KB accuracy | Errors cut | With NIL | Errors cut |\n{'|---' * 7}|")
    for name in UNSEEN:
        folder = args.data.resolve() / name
        with tempfile.TemporaryDirectory() as scratch:
            labelled, model, kb = Path(scratch, "labelled.jsonl"), Path(scratch, "model"), folder / "kb.jsonl.gz"
            evaluate = "evaluate", folder / f"{args.split}.jsonl.gz", "--kb", kb, "--json"
            before, count = kbel(*evaluate).result, write_sample(folder / "train.jsonl.gz", args.mentions, labelled)
            cells = [name, str(count), f"{kbel('train', labelled, '--kb', kb, '--out', model).seconds:.0f}"]
            after = kbel(*evaluate, "--model", model).result
        for figure in ("in_kb_accuracy", "overall_accuracy"):
            old, new = before[figure]["value"], after[figure]["value"]
            cells += [f"{100 * old:.1f} to {100 * new:.1f}", f"{(new - old) / (1 - old):.0%}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
