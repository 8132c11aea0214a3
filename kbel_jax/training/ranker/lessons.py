"""The ranker's examples for each lesson of a source. They are kept in the work folder, so that a run resumes."""

import dataclasses
import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import safetensors.numpy

from kbel_jax import storage
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import RankerConfig
from kbel_jax.training.ranker.examples import Examples, collect_examples, joined
from kbel_jax.training.ranker.sources import DataSet, Source
from kbel_jax.training.ranker.variants import Task

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class KeptExamples:
    model: Model
    features: RankerConfig
    folder: Path

    def _solved(self, task: Task) -> Examples:
        linker = task.linker(self.model)
        return collect_examples(linker.index, self.model, task.documents, self.features)

    def _kept(self, source: Source, name: str, tasks: Callable[[], Iterable[Task]]) -> Examples:
        path = self.folder / source.name / f"{name}.safetensors"
        if not path.exists():
            examples = joined(list(map(self._solved, tasks())))
            with storage.replacing_file(path) as temporary:
                safetensors.numpy.save_file(examples._asdict(), temporary)
            log.info("%s %s: %d examples", source.name, name, examples.size)
        return Examples(**safetensors.numpy.load_file(path))

    def training(self, sources: Iterable[Source]) -> Iterator[Examples]:
        for source in sources:
            yield from (self._kept(source, name, functools.partial(source.lesson, name)) for name in source.lessons)

    def validation(self, source: DataSet) -> Examples:
        return self._kept(source, "dev", lambda: [source.validation()])
