"""Entities whose names start with what a person has typed so far."""

import bisect
import threading
import weakref
from collections.abc import Iterator

import numpy as np

from kbel_jax.index.index import Index
from kbel_jax.linking.linker import Linker
from kbel_jax.text.folding import fold

_COMPARED = 20_000  # Names with one prefix, among which the shortest are offered.


class _SortedNames:
    """Only the order is kept. The names stay on disk."""

    def __init__(self, index: Index) -> None:
        self._texts = index.names.texts
        folded = list(map(fold, self._texts))
        self._order = np.array(sorted(range(len(folded)), key=folded.__getitem__), np.int32)

    def starting(self, prefix: str) -> np.ndarray:
        def head(name: np.int32) -> str:
            return fold(self._texts.take(np.array([name]))[0])[: len(prefix)]

        start, end = (side(self._order, prefix, key=head) for side in (bisect.bisect_left, bisect.bisect_right))
        return self._order[start:end]


_sorted: weakref.WeakKeyDictionary[Index, _SortedNames] = weakref.WeakKeyDictionary()
_sorting = threading.Lock()


def rows_starting(linker: Linker, prefix: str) -> Iterator[int]:
    """Whatever the case and accents, the shortest names first. A row may come more than once."""
    index, allowed = linker.index, linker.scope.names
    with _sorting:
        if index not in _sorted:
            _sorted[index] = _SortedNames(index)
    names = _sorted[index].starting(fold(prefix))
    names = (names if allowed is None else names[allowed[names]])[:_COMPARED]
    for name in names[np.argsort(index.names.texts.lengths(names), kind="stable")]:
        _, rows = linker.scope.owners.gather(np.array([name]))
        if index.lexical:
            rows = rows[np.argsort(-index.lexical.records.prominence[rows], kind="stable")]
        yield from rows.tolist()
