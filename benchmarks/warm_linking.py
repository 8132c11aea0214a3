"""Times linking in Python, once other documents have warmed it up. It needs only the documented API of any release.

python benchmarks/warm_linking.py KB_OR_INDEX WARM_UP DOCUMENTS
"""

import collections
import itertools
import json
import statistics
import sys
import time
from pathlib import Path

from kbel_jax import Linker
from kbel_jax.readers.corpus import read_corpus

WARM_UP, SINGLES = 300, 100  # Documents, and mentions that are timed one at a time.


def main(source: str, warm_up: str, file: str) -> None:
    linker = Linker.load(source) if Path(source).is_dir() else Linker.from_kb(source)
    collections.deque(linker.link_documents(itertools.islice(read_corpus(warm_up), WARM_UP)), maxlen=0)
    started = time.perf_counter()
    count = sum(len(links) for _, links in linker.link_documents(read_corpus(file)))
    seconds, singles = time.perf_counter() - started, []
    for mention in itertools.islice((m for document in read_corpus(file) for m in document.mentions()), SINGLES):
        started = time.perf_counter()
        linker.link(mention)
        singles.append(time.perf_counter() - started)
    print(json.dumps({"mentions": count, "seconds": seconds, "single_seconds": statistics.median(singles)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
