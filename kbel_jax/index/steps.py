"""The steps of a build. A finished one leaves a receipt, so that after a kill the next build takes its files over."""

import hashlib
import importlib.metadata
import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from kbel_jax import storage


class Steps:
    def __init__(self, data: Path, others: Sequence[Path], settings: Any) -> None:
        """What a step writes in `data` must follow from the entities there and from `settings`, which is JSON."""
        with (data / "entities.jsonl").open("rb") as entities:
            digest = hashlib.file_digest(entities, "sha256")
        digest.update(json.dumps([settings, importlib.metadata.version("kbel-jax")]).encode())
        self._data, self._others, self._stamp = data, others, digest.hexdigest()[:24]

    def _files(self) -> set[str]:
        return {path.relative_to(self._data).as_posix() for path in self._data.rglob("*") if path.is_file()}

    def run(self, name: str, write: Callable[[], object]) -> None:
        receipt, before = f"{name}.{self._stamp}.receipt", self._files()
        if other := next((other for other in self._others if (other / receipt).exists()), None):
            for file in json.loads((other / receipt).read_bytes()):
                (self._data / file).parent.mkdir(exist_ok=True)
                shutil.copyfile(other / file, self._data / file)
        else:
            write()
        written = sorted(self._files() - before)
        for file in written:
            storage.flush(self._data / file)
        storage.write_json(self._data / receipt, written)

    def finish(self) -> None:
        """A published index keeps no receipts, so that building it again really does."""
        for receipt in self._data.glob("*.receipt"):
            receipt.unlink()
