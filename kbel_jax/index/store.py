"""The entities of an index, in an order that does not depend on the KB's."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from kbel_jax.arrays import Arrays, Texts, find
from kbel_jax.records import Entity

_encode = msgspec.json.Encoder(enc_hook=str).encode  # The hook is for subclasses of `str`, such as NumPy's.
_decode = msgspec.json.Decoder(Entity).decode


def digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little")


@dataclasses.dataclass(frozen=True, eq=False)
class _Directory(Arrays):
    ids: Texts
    bounds: np.ndarray  # [rows, 2]: where each row's line lies in the file, which keeps the KB's own order.
    id_keys: np.ndarray  # Sorted digests of ids and former ids...
    id_rows: np.ndarray  # ...and their rows.


class EntityStore:
    """Rows are sorted by a digest of their values. So ties break alike for any row order, and any run is a sample."""

    def __init__(self, folder: Path) -> None:
        self._directory = _Directory.load(folder / "entities")
        self._lines = np.asarray(np.memmap(folder / "entities.jsonl", np.uint8, mode="r")).data
        self.ids = self._directory.ids

    @staticmethod
    def write(entities: Iterable[Entity], folder: Path) -> Counter[str]:
        """Returns how many entities have each attribute."""
        ids, order_keys, ends, former = list[str](), [], [0], []
        counts: Counter[str] = Counter()
        with (folder / "entities.jsonl").open("wb") as lines:
            for entity in entities:
                record = {"id": entity.id, "attributes": dict(entity.attributes), "former_ids": entity.former_ids}
                ends.append(ends[-1] + lines.write(_encode(record) + b"\n"))
                former += [(former_id, len(ids)) for former_id in entity.former_ids]
                ids.append(entity.id)
                order_keys.append(digest(_encode(sorted(entity.attributes.values()))))
                counts.update(entity.attributes.keys())
        keys = np.array([digest(entity_id.encode()) for entity_id in [*ids, *(i for i, _ in former)]], np.uint64)
        order = np.lexsort((keys[: len(ids)], np.array(order_keys, np.uint64)))
        rows = np.argsort(order)[[*range(len(ids)), *(number for _, number in former)]]
        by_key = np.argsort(keys, kind="stable")  # A live id comes before the same id retired.
        bounds = np.column_stack([ends[:-1], ends[1:]])[order]
        _Directory(Texts.of(ids[i] for i in order), bounds, keys[by_key], rows[by_key]).save(folder / "entities")
        return counts

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Entity:
        start, end = self._directory.bounds[row].tolist()
        return _decode(self._lines[start:end])

    def _read(self, bounds: np.ndarray) -> Iterator[Entity]:
        for at in range(0, len(bounds), 4096):
            yield from (_decode(self._lines[start:end]) for start, end in bounds[at : at + 4096].tolist())

    def __iter__(self) -> Iterator[Entity]:
        return self._read(self._directory.bounds)

    def in_kb_order(self) -> Iterator[Entity]:
        return self._read(self._directory.bounds[np.argsort(self._directory.bounds[:, 0])])

    def id(self, row: int) -> str:
        return self.ids.take(np.array([row]))[0]

    def row(self, entity_id: str) -> int | None:
        """The row of the entity that has, or once had, this id."""
        (place,) = find(self._directory.id_keys, np.array([digest(entity_id.encode(errors="replace"))], np.uint64))
        return None if place < 0 else int(self._directory.id_rows[place])
