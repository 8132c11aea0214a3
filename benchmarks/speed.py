"""kbel beside its peers, each in turn, on real inputs. It prints a line of JSON for each comparison.

python -m benchmarks.speed --data DATA --peer-python PEERS/bin/python [--only link start]
"""

import argparse
import functools
import itertools
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.processes import Run, kbel, run, show
from kbel_jax import Document, Linker
from kbel_jax.config import BERT_BASE, TextConfig
from kbel_jax.inputs.entities import EntityText
from kbel_jax.inputs.mentions import windows
from kbel_jax.inputs.tokens import pair
from kbel_jax.readers.corpus import read_corpus

UNSEEN = ("westeros", "ncbi_disease", "ror_affiliations", "abt_buy")
LARGE = ("ror_affiliations", "wikidata_open")
MINILM = "cross-encoder/ms-marco-MiniLM-L6-v2"
PEER_CANDIDATES = 16
PEER_NAMES = 10_000  # The peer embeds a sample, because its time grows in step with the names.


class Comparisons:
    def __init__(self, data: Path, peer_python: str, scratch: Path, size: int) -> None:
        self._data, self._python, self._scratch, self._size = data.resolve(), peer_python, scratch, size
        self._builds: dict[str, Run] = {}

    def _file(self, name: str, contents: Any) -> Path:
        (self._scratch / name).write_text(json.dumps(contents))
        return self._scratch / name

    def _index(self, name: str) -> Path:
        if name not in self._builds:
            self._builds[name] = kbel("index", self._data / name / "kb.jsonl.gz", "--out", self._scratch / name)
        return self._scratch / name

    def _candidates(self, name: str, count: int) -> tuple[Linker, list[tuple[Any, Any]]]:
        """A seeded sample of test mentions, each beside kbel's best candidates: the peer gets its retrieval free."""
        linker = Linker.load(self._index(name))
        mentions = [m for document in read_corpus(self._data / name / "test.jsonl.gz") for m in document.mentions()]
        mentions = random.Random(0).sample(mentions, min(count, len(mentions)))
        links = zip(mentions, linker.link_all(mentions, top_k=PEER_CANDIDATES), strict=True)
        return linker, [(mention, linker.entity(c.id)) for mention, link in links for c in link.candidates]

    def _text_pairs(self, name: str) -> list[tuple[str, str]]:
        return [
            (mention.surface, "; ".join(f"{key}: {', '.join(values[:6])}" for key, values in entity.attributes.items()))
            for mention, entity in self._candidates(name, self._size)[1]
        ]

    def _token_pairs(self, count: int, mixed: bool = True) -> Path:
        """The paper's input, of up to 256 tokens. Unless `mixed`, each set gives the best candidates of one mention."""
        pairs = []
        for name in UNSEEN:
            linker, found = self._candidates(name, self._size)
            tokenizer, share = linker.model.encoder.tokenizer, count // len(UNSEEN)
            found = random.Random(0).sample(found, share) if mixed else found[:share]
            entities = EntityText(tokenizer, TextConfig(style="sep"), (), linker.index.schema)([e for _, e in found])
            pairs += map(pair, windows(tokenizer, [mention for mention, _ in found], 128), entities)
        return self._file("tokens.json", [one._asdict() for one in pairs])

    def _names(self, name: str) -> list[str]:
        return list(Linker.load(self._index(name)).index.names.texts)

    @functools.cached_property
    def _settings(self) -> str:
        trial = {"pairs": self._text_pairs("ncbi_disease")[:32], "names": self._names("ncbi_disease")[:256]}
        chosen = run(self._python, "benchmarks/peers/pipeline.py", "settings", self._file("trial.json", trial)).result
        show(work="the peer's fastest settings", **chosen)
        return json.dumps(chosen)

    def _pipeline(self, task: str, contents: Any) -> Run:
        settings = self._settings
        return run(self._python, "benchmarks/peers/pipeline.py", task, self._file("input.json", contents), settings)

    def _encoders(self, task: str, backbone: str, file: Path) -> tuple[Run, Run]:
        peer = run(self._python, "benchmarks/peers/encoder.py", task, backbone, file)
        return run(sys.executable, "-m", "benchmarks.warm", task, backbone, file), peer

    def link(self) -> None:
        pairs = {name: self._text_pairs(name) for name in UNSEEN}
        peer, totals = self._pipeline("rerank", pairs), []
        for name in UNSEEN:
            files = (self._data / name / f"{split}.jsonl.gz" for split in ("dev", "test"))
            ours = run(sys.executable, "benchmarks/warm_linking.py", self._index(name), *files)
            count, theirs = ours.result["mentions"], len(pairs[name]) / PEER_CANDIDATES / peer.result[name]
            totals.append((count, ours.result["seconds"], count / theirs))
            _compare(f"link {name}, mentions/s", count / ours.result["seconds"], theirs, ours, peer)
        count, seconds, peer_seconds = map(sum, zip(*totals, strict=True))
        show(work="link all", kbel=count / seconds, peer=count / peer_seconds, ratio=peer_seconds / seconds)

    def encoder(self) -> None:
        for backbone, count in ((MINILM, 8 * self._size), (BERT_BASE, 2 * self._size)):
            ours, peer = self._encoders("speed", backbone, self._token_pairs(count))
            for runtime, rate in peer.result.items():
                _compare(f"{backbone} beside {runtime}, tokens/s", ours.result, rate, ours, peer)

    def parity(self) -> None:
        for backbone in ("sentence-transformers/all-MiniLM-L6-v2", BERT_BASE):
            ours, _ = self._encoders("states", backbone, self._token_pairs(8))
            show(work=f"{backbone} in float32", largest_difference=ours.result)

    def train(self) -> None:
        pairs = self._token_pairs(32, mixed=False)
        command = "benchmarks/training_step.py", "--peer-python", self._python, "--pairs", pairs
        show(work="training step", **json.loads(run(sys.executable, *command).output))

    def index(self) -> None:
        for name in LARGE:
            names = self._names(name)
            peer = self._pipeline("embed", random.Random(0).sample(names, PEER_NAMES))
            ours = self._builds[name]
            _compare(f"index {name}, names/s", len(names) / ours.seconds, PEER_NAMES / peer.result, ours, peer)

    def start(self) -> None:
        for name in ("westeros", "ncbi_disease"):
            first: Document = next(d for d in read_corpus(self._data / name / "test.jsonl.gz") if d.spans)
            mentions = [{"start": span.start, "end": span.end} for span in itertools.islice(first.spans or (), 1)]
            file = self._file("one.jsonl", {"text": first.text, "mentions": mentions})
            pairs = self._text_pairs(name)[:PEER_CANDIDATES]
            # The first run of each fills the caches.
            ours = min(kbel("link", file, "--index", self._index(name)) for _ in range(3))
            peer = min(self._pipeline("first", pairs) for _ in range(2))
            _compare(f"start on {name}, starts/minute", 60 / ours.seconds, 60 / peer.seconds, ours, peer)


def _compare(work: str, rate: float, peer_rate: float, ours: Run, peer: Run) -> None:
    show(work=work, kbel=rate, peer=peer_rate, ratio=rate / peer_rate, kbel_gb=ours.peak_gb, peer_gb=peer.peak_gb)


def main() -> None:
    every = ["link", "index", "start", "encoder", "parity", "train"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder for each data set")
    parser.add_argument("--peer-python", required=True, help="has benchmarks/peers/requirements.txt installed")
    parser.add_argument("--only", nargs="+", choices=every, default=every)
    parser.add_argument("--size", type=int, default=16, help="mentions of each set that the peers get; 256 for a GPU")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        comparisons = Comparisons(args.data, args.peer_python, Path(scratch), args.size)
        for name in args.only:
            getattr(comparisons, name)()


if __name__ == "__main__":
    main()
