"""The array shapes that an index is made of. Each is saved as `.npy` files and memory-mapped on load."""

import dataclasses
import typing
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class Arrays:
    """A dataclass of arrays, or of other `Arrays`, with one file per array."""

    def save(self, stem: Path) -> None:
        for field in dataclasses.fields(self):
            value, path = getattr(self, field.name), f"{stem}.{field.name}"
            if isinstance(value, Arrays):
                value.save(Path(path))
            else:
                np.save(f"{path}.npy", value, allow_pickle=False)

    @classmethod
    def load(cls, stem: Path) -> Self:
        parts: dict[str, Any] = {}
        for name, kind in typing.get_type_hints(cls).items():
            path = f"{stem}.{name}"
            if kind is np.ndarray:  # As a plain array, because `np.memmap` slows every slice.
                parts[name] = np.asarray(np.load(f"{path}.npy", mmap_mode="r", allow_pickle=False))
            else:
                parts[name] = kind.load(Path(path))
        return cls(**parts)


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The place of each key, or -1."""
    if not len(sorted_keys):
        return np.full(keys.shape, -1)
    places = sorted_keys.searchsorted(keys)
    return np.where(sorted_keys.take(places, mode="clip") == keys, places, -1)


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, best first; ties go to the earlier place."""
    if len(scores) <= count:
        return np.argsort(-scores, kind="stable")
    (places,) = (scores >= np.partition(scores, -count)[-count]).nonzero()
    return places[np.argsort(-scores[places], kind="stable")[:count]]


@dataclasses.dataclass(frozen=True, eq=False)
class Ragged(Arrays):
    """Rows of different lengths: row i is `values[starts[i] : starts[i + 1]]`."""

    values: np.ndarray
    starts: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.starts[rows + 1] - self.starts[rows]

    def places(self, rows: np.ndarray, limit: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For every value of these rows, up to `limit` a row: which of `rows` it is in, and its place in `values`."""
        lengths = self.lengths(rows) if limit is None else np.minimum(self.lengths(rows), limit)
        owners = np.arange(len(rows)).repeat(lengths)
        return owners, np.arange(len(owners)) + (self.starts[rows] + lengths - lengths.cumsum())[owners]

    def gather(self, rows: np.ndarray, limit: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        owners, places = self.places(rows, limit)
        return owners, self.values[places]

    def transposed(self, columns: int) -> "Ragged":
        """Row j of the result lists, in order, the rows that hold j."""
        import scipy.sparse  # Only a build needs it.

        marks = np.ones(len(self.values), bool)
        flipped = scipy.sparse.csr_matrix((marks, self.values, self.starts), shape=(len(self), columns)).tocsc()
        return Ragged(flipped.indices.astype(np.int32, copy=False), flipped.indptr.astype(np.int64))


@dataclasses.dataclass(frozen=True, eq=False)
class Texts(Ragged):
    """Strings, as rows of UTF-8 bytes."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode() for text in texts]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts_of(list(map(len, encoded))))

    def take(self, rows: np.ndarray) -> list[str]:
        view = self.values.data
        bounds = zip(self.starts[rows].tolist(), self.starts[rows + 1].tolist(), strict=True)
        return [str(view[start:end], "utf-8") for start, end in bounds]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 4096):
            yield from self.take(np.arange(start, min(start + 4096, len(self))))
