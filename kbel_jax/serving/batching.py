"""One thread links for every request, and takes all that is waiting as one batch."""

import collections
import dataclasses
import itertools
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from kbel_jax.linking.linker import Linker
from kbel_jax.records import Link, Mention

_TURN = 512  # Mentions. A long request goes in turns, so that short ones do not wait for all of it.


@dataclasses.dataclass(frozen=True)
class _Job:
    linker: Linker
    top_k: int
    mentions: Sequence[Mention]
    links: Future[list[Link]] = dataclasses.field(default_factory=Future)


class Batcher:
    """Nothing waits for a batch to fill: requests gather while the one before is being linked."""

    def __init__(self) -> None:
        self._waiting: collections.deque[_Job] = collections.deque()
        self._worker = ThreadPoolExecutor(1, "kbel-link")

    def link(self, linker: Linker, mentions: Sequence[Mention], top_k: int) -> list[Link]:
        links = []
        for start in range(0, len(mentions), _TURN):
            self._waiting.append(job := _Job(linker, top_k, mentions[start : start + _TURN]))
            self._worker.submit(self._drain)
            links += job.links.result()
        return links

    def _drain(self) -> None:
        batches = collections.defaultdict(list)
        for _ in range(len(self._waiting)):
            job = self._waiting.popleft()
            batches[job.linker, job.top_k].append(job)
        for jobs in batches.values():
            _run(jobs)


def _run(jobs: list[_Job]) -> None:
    try:
        links = iter(list(jobs[0].linker.link_all([m for job in jobs for m in job.mentions], top_k=jobs[0].top_k)))
    except Exception as error:
        if len(jobs) == 1:
            jobs[0].links.set_exception(error)
        else:  # One request's failure must not be its neighbours'.
            for job in jobs:
                _run([job])
    else:
        for job in jobs:
            job.links.set_result(list(itertools.islice(links, len(job.mentions))))
