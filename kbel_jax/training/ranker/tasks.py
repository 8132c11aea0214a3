"""The linking tasks that the default ranker learns from, and their examples, kept in the work folder."""

import dataclasses
import functools
import logging
import random
from collections.abc import Callable, Iterator
from pathlib import Path

import safetensors.numpy

from kbel_jax import storage
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.index.build import build_index
from kbel_jax.index.index import Index
from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import RankerConfig
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.readers.kb import read_kb
from kbel_jax.records import Document
from kbel_jax.training.ranker.catalogue import make_catalogue
from kbel_jax.training.ranker.examples import Examples, collect_examples, joined
from kbel_jax.training.ranker.variants import Task, make_variant, thinned

_REPEATS = 3
_DELETED = (0.05, 0.15, 0.3)  # Shares of the answers, taken in turn: a user's KB may lack few or many.

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class VariantConfig:
    size: int  # Entities.
    real: int = 0  # Labelled mentions from the source's corpus.
    generated: int = 0
    copies: int = 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class SourceConfig:
    name: str
    kb: str
    train: str
    dev: str
    real: int  # Labelled mentions linked to the KB as it is.
    variants: tuple[VariantConfig, ...] = ()
    catalogues: tuple[VariantConfig, ...] = ()  # Made-up catalogues, spelled with the words of this corpus.


class SourceExamples:
    def __init__(self, source: SourceConfig, model: Model, features: RankerConfig, workdir: Path, seed: int) -> None:
        self._source, self._model, self._features, self._seed = source, model, features, seed
        self._folder = workdir / source.name

    @functools.cached_property
    def _index(self) -> Index:
        return self._indexed("whole", lambda folder: build_index(read_kb(self._source.kb), folder, self._model))

    @functools.cached_property
    def _documents(self) -> list[Document]:
        return list(checked_labels(read_corpus(self._source.train), self._index.entities))

    @functools.cached_property
    def _prose(self) -> list[str]:
        return [word for document in self._documents for word in document.text.split()]

    def _indexed(self, name: str, build: Callable[[Path], Index]) -> Index:
        folder = self._folder / f"{name}.index"
        return Index.load(folder, self._model) if storage.holds(folder, "index") else build(folder)

    def _kept(self, name: str, make: Callable[[str, random.Random], Examples]) -> Examples:
        path = self._folder / f"{name}.safetensors"
        if not path.exists():
            examples = make(name, random.Random(f"{self._seed} {self._source.name} {name}"))
            with storage.replacing_file(path) as temporary:
                safetensors.numpy.save_file(examples._asdict(), temporary)
            log.info("%s %s: %d examples", self._source.name, name, examples.size)
        return Examples(**safetensors.numpy.load_file(path))

    def _whole(self, documents: list[Document], count: int, rng: random.Random) -> Examples:
        linker = Linker(self._index, self._model)
        return collect_examples(linker, thinned(documents, _REPEATS, count, rng), self._features)

    def _variant(self, config: VariantConfig, rng: random.Random) -> Task:
        real = thinned(self._documents, _REPEATS, config.real, rng)
        return make_variant(self._index, real, self._prose, config.size, config.generated, rng)

    def _catalogue(self, config: VariantConfig, rng: random.Random) -> Task:
        vocabulary = sorted({word.lower() for word in self._prose if word.isalpha() and len(word) > 3})
        entities, listings = make_catalogue(vocabulary, config.size, rng)
        return Task(entities, rng.sample(listings, config.generated), ["title"])

    def _solved(
        self, make: Callable[..., Task], config: VariantConfig, first: int, name: str, rng: random.Random
    ) -> Examples:
        parts = []
        for copy in range(config.copies):
            task = make(config, rng).without(_DELETED[(first + copy) % len(_DELETED)], rng)
            build = functools.partial(build_index, task.entities, name_columns=task.name_columns, like=self._index)
            index = self._indexed(f"{name}-{copy}", functools.partial(build, model=self._model))
            parts.append(collect_examples(Linker(index, self._model), task.documents, self._features))
        return joined(parts)

    def training(self) -> Iterator[Examples]:
        yield self._kept("real", lambda _, rng: self._whole(self._documents, self._source.real, rng))
        kinds = {
            "variant": (self._variant, self._source.variants),
            "catalogue": (self._catalogue, self._source.catalogues),
        }
        for kind, (make, configs) in kinds.items():
            for number, config in enumerate(configs):
                yield self._kept(f"{kind}-{number}", functools.partial(self._solved, make, config, number + 1))

    def validation(self, count: int) -> Examples:
        def make(_: str, rng: random.Random) -> Examples:
            return self._whole(list(checked_labels(read_corpus(self._source.dev), self._index.entities)), count, rng)

        return self._kept("dev", make)
