"""Lists of different lengths as flat arrays, and the few operations on them that every stage is written in.

No result for one list depends on the lists beside it, not even by rounding.
"""

import collections
import dataclasses
import itertools
import typing
from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

_MIXER = np.int64(-0x61C8864680B583EB)  # 2**64 over the golden ratio, which spreads neighbouring keys apart.
_TOP_BIN = np.float32(32).view(np.int32) >> 19  # These bits of a float cut each power of two into 16 bins.

type Limit = int | np.ndarray | None  # For all rows, or for each.


def load_array(path: Path) -> np.ndarray:
    """Memory-mapped, but as a plain array, because `np.memmap` slows every slice."""
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


@dataclasses.dataclass(frozen=True, eq=False)
class Arrays:
    """A dataclass of arrays, or of other `Arrays`. Each array is saved as a `.npy` file and memory-mapped on load."""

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
            parts[name] = load_array(Path(f"{path}.npy")) if kind is np.ndarray else kind.load(Path(path))
        return cls(**parts)


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def runs(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every place of some runs, one run after another: which run it is in, and the place."""
    owners = np.arange(len(lengths)).repeat(lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners]


def find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The place of each key, or -1."""
    if not len(sorted_keys):
        return np.full(keys.shape, -1)
    places = sorted_keys.searchsorted(keys)
    return np.where(sorted_keys.take(places, mode="clip") == keys, places, -1)


def padded(values: np.ndarray, absent: Any = 0) -> np.ndarray:
    """With one more value, so that the place -1 reads `absent`."""
    return np.concatenate([values, np.full(1, absent, values.dtype)])


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, best first; ties go to the earlier place."""
    if len(scores) <= count:
        return np.argsort(-scores, kind="stable")
    (places,) = (scores >= np.partition(scores, -count)[-count]).nonzero()
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two numbers of 32 bits as one, which sorts by the first. A negative second gives a negative pair."""
    return first.astype(np.int64, copy=False) << 32 | second.astype(np.int64, copy=False)


def distinct(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with its inverse, for a flat array of numbers that are not negative, in half the time."""
    place_bits = len(numbers).bit_length()
    if int(numbers.max(initial=0)).bit_length() + place_bits > 63:
        return np.unique(numbers, return_inverse=True)
    keys = np.sort(numbers.astype(np.int64, copy=False) << place_bits | np.arange(len(numbers)))
    ordered, is_new, places = keys >> place_bits, np.ones(len(keys), bool), np.empty(len(keys), np.int64)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    places[keys & (1 << place_bits) - 1] = is_new.cumsum() - 1
    return ordered[is_new], places


def distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both halves of each distinct pair, in order, and the place among them of each pair given."""
    bits = int(second.max(initial=0)).bit_length()
    pairs, places = distinct(first.astype(np.int64, copy=False) << bits | second.astype(np.int64, copy=False))
    return pairs >> bits, pairs & (1 << bits) - 1, places


class PairSet:
    """Distinct pairs of numbers, in order. A filter turns most strangers away before the binary search."""

    def __init__(self, first: np.ndarray, second: np.ndarray) -> None:
        self._pairs = paired(first, second)
        bits = (16 * len(self._pairs) + 1).bit_length()
        self._shift, self._filter = 64 - bits, np.zeros(1 << bits, bool)
        self._filter[self._pairs * _MIXER >> self._shift] = True

    def matches(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these pairs the set has, and their places in it."""
        pairs = paired(first, second)
        (maybe,) = self._filter[pairs * _MIXER >> self._shift].nonzero()
        places = find(self._pairs, pairs[maybe])
        return maybe[places >= 0], places[places >= 0]

    def find(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The place of each pair, or -1."""
        found, places = self.matches(first, second)
        result = np.full(len(first), -1)
        result[found] = places
        return result


class Groups(NamedTuple):
    """Which of `size` groups each value of a flat array belongs to."""

    owners: np.ndarray
    size: int

    def where(self, kept: np.ndarray) -> "Groups":
        return Groups(self.owners[kept], self.size)

    def counts(self) -> np.ndarray:
        return np.bincount(self.owners, minlength=self.size)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners, values, self.size)

    def max(self, values: np.ndarray, least: float = 0) -> np.ndarray:
        result = np.full(self.size, least, values.dtype)
        np.maximum.at(result, self.owners, values)
        return result

    def min(self, values: np.ndarray, most: float) -> np.ndarray:
        return -self.max(-values, -most)

    def argmax(self, values: np.ndarray) -> np.ndarray:
        """The place of each group's first highest value. A group with none of 0 or more gets -1."""
        (best,) = (values == self.max(values)[self.owners]).nonzero()
        first = self.where(best).min(best, len(values))
        return np.where(first < len(values), first, -1)

    def ranked(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of all scores, by group and then best first, and the rank of each from 0.

        Scores are not negative. Those that agree to 17 bits count as tied, and keep their order.
        """
        place_bits = len(scores).bit_length()
        assert place_bits + int(self.size).bit_length() <= 39
        # Sorting one packed number is eight times as fast as a stable `argsort`. Floats sort as their bits do.
        falling = 0xFFFFFF - (scores.astype(np.float32).view(np.int32) >> 7 & 0xFFFFFF)
        keys = np.sort((self.owners.astype(np.int64) << 24 | falling) << place_bits | np.arange(len(scores)))
        counts = self.counts()
        return keys & (1 << place_bits) - 1, np.arange(len(scores)) - (counts.cumsum() - counts).repeat(counts)


class Hits(NamedTuple):
    """What a search found for a batch of queries: flat arrays, in the order of the queries."""

    queries: np.ndarray
    items: np.ndarray
    scores: np.ndarray

    def take(self, places: np.ndarray) -> "Hits":
        return Hits(self.queries[places], self.items[places], self.scores[places])

    def best(self, count: int) -> "Hits":
        """Up to `count` for each query, best first."""
        hits, size = self, int(self.queries[-1]) + 1 if len(self.queries) else 0
        if len(self.scores) > 4 * count * size:  # A histogram of each query's scores spares most of them the sort.
            bins = (_TOP_BIN - (self.scores.astype(np.float32, copy=False).view(np.int32) >> 19)).clip(0, 255)
            counts = np.bincount(self.queries << 8 | bins, minlength=size << 8).reshape(size, -1)
            hits = self.take((bins <= (counts.cumsum(1) < count).sum(1)[self.queries]).nonzero()[0])
        order, ranks = Groups(hits.queries, size).ranked(hits.scores)
        return hits.take(order[ranks < count])

    def of(self, queries: np.ndarray) -> "Hits":
        """The hits of these queries, which may repeat, each under its place in `queries`."""
        starts, ends = self.queries.searchsorted(queries), self.queries.searchsorted(queries, "right")
        owners, places = runs(starts, ends - starts)
        return Hits(owners, self.items[places], self.scores[places])


@dataclasses.dataclass(frozen=True, eq=False)
class Ragged(Arrays):
    """Rows of different lengths: row i is `values[starts[i] : starts[i + 1]]`."""

    values: np.ndarray
    starts: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def groups(self) -> Groups:
        return Groups(np.arange(len(self)).repeat(np.diff(self.starts)), len(self))

    def lengths(self, rows: np.ndarray, limit: Limit = None) -> np.ndarray:
        lengths = self.starts[rows + 1] - self.starts[rows]
        return lengths if limit is None else np.minimum(lengths, limit)

    def places(self, rows: np.ndarray, limit: Limit = None) -> tuple[np.ndarray, np.ndarray]:
        """For every value of these rows, up to `limit` a row: which of `rows` it is in, and its place in `values`."""
        return runs(self.starts[rows], self.lengths(rows, limit))

    def gather(self, rows: np.ndarray, limit: Limit = None) -> tuple[np.ndarray, np.ndarray]:
        owners, places = self.places(rows, limit)
        return owners, self.values[places]

    def select(self, rows: np.ndarray, limit: Limit = None) -> Self:
        return type(self)(self.gather(rows, limit)[1], starts_of(self.lengths(rows, limit)))

    def joined(self, rows: "Ragged") -> Self:
        """Row i of the result has the rows that `rows[i]` lists, end to end."""
        selected = self.select(rows.values)
        return type(self)(selected.values, selected.starts[rows.starts])

    def transposed(self, columns: int) -> "Ragged":
        """Row j of the result lists, in order, the rows that hold j."""
        flipped = self.matrix(np.ones(len(self.values), bool), columns).tocsc()
        return Ragged(flipped.indices.astype(np.int32, copy=False), flipped.indptr.astype(np.int64))

    def matrix(self, weights: np.ndarray, columns: int) -> Any:
        """A sparse matrix with a weight in the column of each value."""
        import scipy.sparse  # Slow to import, and the readers do without it.

        narrow = np.int32 if max(len(self.values), columns) < 1 << 31 else np.int64
        parts = weights, self.values.astype(narrow, copy=False), self.starts.astype(narrow)
        return scipy.sparse.csr_array(parts, shape=(len(self), columns))


def numbering[Item: Hashable]() -> dict[Item, int]:
    """A dict that gives each new key the next number."""
    return collections.defaultdict(itertools.count().__next__)


def numbered[Item: Hashable](items: Iterable[Item]) -> tuple[list[Item], np.ndarray]:
    """The distinct items in the order of their coming, and the place among them of each item."""
    numbers: dict[Item, int] = numbering()
    places = np.fromiter(map(numbers.__getitem__, items), np.int64)
    return list(numbers), places


def numbered_rows[Item: Hashable](rows: Iterable[Iterable[Item]]) -> tuple[list[Item], Ragged]:
    """`numbered`, for lists of items."""
    numbers: dict[Item, int] = numbering()
    values, starts, number = list[int](), array("q", [0]), numbers.__getitem__
    for row in rows:
        values += map(number, row)
        starts.append(len(values))
    return list(numbers), Ragged(np.array(values, np.int32), np.array(starts, np.int64))


def objects(items: Sequence[Any]) -> np.ndarray:
    """Strings or records in an array, so that NumPy can repeat and compare them."""
    return np.fromiter(items, object, len(items))


@dataclasses.dataclass(frozen=True, eq=False)
class Texts(Ragged):
    """Strings, as rows of UTF-8 bytes."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode(errors="replace") for text in texts]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts_of(list(map(len, encoded))))

    def take(self, rows: np.ndarray) -> list[str]:
        # All are decoded at once, with a byte between them that UTF-8 never has.
        lengths = self.lengths(rows) + 1
        joined = np.full(lengths.sum(), 0xFF, np.uint8)
        if len(self.values):
            self.values.take(runs(self.starts[rows], lengths)[1], out=joined, mode="clip")
            joined[lengths.cumsum() - 1] = 0xFF
        return joined.tobytes().decode(errors="surrogateescape").split("\udcff")[:-1]

    def strings(self, rows: np.ndarray) -> np.ndarray:
        """An array of the shape of `rows`. A row that comes again is not decoded again."""
        decoded, places = distinct(rows.ravel())
        return objects(self.take(decoded))[places].reshape(rows.shape)

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 4096):
            yield from self.take(np.arange(start, min(start + 4096, len(self))))
