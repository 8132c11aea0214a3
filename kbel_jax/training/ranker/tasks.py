"""The linking tasks that the default ranker learns from, and their examples, kept in the work folder."""

import dataclasses
import functools
import logging
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import safetensors.numpy

from kbel_jax import storage
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.index.build import build_index
from kbel_jax.index.index import Index
from kbel_jax.index.upgrade import open_index
from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import RankerConfig
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.readers.kb import read_kb
from kbel_jax.records import Document, Entity
from kbel_jax.training.ranker.catalogue import make_catalogue
from kbel_jax.training.ranker.directory import make_directory
from kbel_jax.training.ranker.examples import Examples, collect_examples, joined
from kbel_jax.training.ranker.glossary import make_glossary
from kbel_jax.training.ranker.variants import Task, make_variant, thinned

_REPEATS = 3
_VALIDATION = 500  # Mentions of each source.
_DELETED = (0.05, 0.15, 0.3)  # Shares of the answers, taken in turn: a user's KB may lack few or many.

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class VariantConfig:
    size: int  # Entities.
    real: int = 0  # Labelled mentions from the source's corpus.
    generated: int = 0
    copies: int = 1
    pieces: int = 0  # Cut it into this many tiny KBs instead.


@dataclasses.dataclass(frozen=True, kw_only=True)
class SourceConfig:
    name: str
    real: int  # Labelled mentions linked to the KB as it is.
    synonyms: bool = False  # Whether its synonyms train the token vectors.
    variants: tuple[VariantConfig, ...] = ()
    catalogues: tuple[VariantConfig, ...] = ()  # Made-up catalogues, spelled with the words of this corpus.
    directories: tuple[VariantConfig, ...] = ()  # Made-up directories, likewise.

    def file(self, data: str, part: str) -> Path:
        return Path(data, self.name, f"{part}.jsonl.gz")


Make = Callable[[VariantConfig, random.Random], Task]


class _Kept:
    """Examples that are made once, so that a run resumes."""

    def __init__(self, name: str, model: Model, features: RankerConfig, workdir: Path, seed: int) -> None:
        self._name, self._model, self._features, self._seed = name, model, features, seed
        self._folder = workdir / name

    def _kept(self, name: str, make: Callable[[random.Random], Examples]) -> Examples:
        path = self._folder / f"{name}.safetensors"
        if not path.exists():
            examples = make(random.Random(f"{self._seed} {self._name} {name}"))
            with storage.replacing_file(path) as temporary:
                safetensors.numpy.save_file(examples._asdict(), temporary)
            log.info("%s %s: %d examples", self._name, name, examples.size)
        return Examples(**safetensors.numpy.load_file(path))

    def _collected(self, index: Index, documents: list[Document]) -> Examples:
        return collect_examples(index, self._model, documents, self._features)

    def _solved(self, make: Make, config: VariantConfig, first: int, rng: random.Random) -> Examples:
        if config.pieces:
            whole = make(config, rng)
            tasks = (whole.piece(rng) for _ in range(config.pieces))
        else:
            shares = (_DELETED[(first + copy) % len(_DELETED)] for copy in range(config.copies))
            tasks = (make(config, rng).without(share, rng) for share in shares)
        parts = []
        for task in tasks:
            linker = Linker.from_kb(task.entities, model=self._model, name_columns=task.name_columns)
            parts.append(self._collected(linker.index, task.documents))
        return joined(parts)

    def _generated(self, kind: str, make: Make, configs: Sequence[VariantConfig]) -> Iterator[Examples]:
        for number, config in enumerate(configs):
            yield self._kept(f"{kind}-{number}", functools.partial(self._solved, make, config, number + 1))


class GlossaryExamples(_Kept):
    def __init__(
        self,
        configs: Sequence[VariantConfig],
        wordnet: Callable[[], list[Entity]],
        model: Model,
        features: RankerConfig,
        workdir: Path,
        seed: int,
    ) -> None:
        super().__init__("wordnet", model, features, workdir, seed)
        self._configs, self._wordnet = configs, wordnet

    def _glossary(self, config: VariantConfig, rng: random.Random) -> Task:
        return make_glossary(self._wordnet(), config.size, config.generated, rng)

    def training(self) -> Iterator[Examples]:
        return self._generated("glossary", self._glossary, self._configs)


class SourceExamples(_Kept):
    def __init__(
        self, source: SourceConfig, data: str, model: Model, features: RankerConfig, workdir: Path, seed: int
    ) -> None:
        super().__init__(source.name, model, features, workdir, seed)
        self._source, self._data = source, data

    @functools.cached_property
    def _index(self) -> Index:
        folder = self._folder / "whole.index"
        if not storage.holds(folder, "index"):
            build_index(read_kb(self._source.file(self._data, "kb")), folder, self._model)
        index = open_index(folder, self._model)
        log.info("%s: %s", self._name, index.dense.note)
        return index

    def _labelled(self, part: str) -> list[Document]:
        return list(checked_labels(read_corpus(self._source.file(self._data, part)), self._index.entities))

    @functools.cached_property
    def _documents(self) -> list[Document]:
        return self._labelled("train")

    @functools.cached_property
    def _prose(self) -> list[str]:
        return [word for document in self._documents for word in document.text.split()]

    def _variant(self, config: VariantConfig, rng: random.Random) -> Task:
        real = thinned(self._documents, _REPEATS, config.real, rng)
        return make_variant(self._index, real, self._prose, config.size, config.generated, rng)

    def _directory(self, config: VariantConfig, rng: random.Random) -> Task:
        words = Counter(word for word in self._prose if word.isalpha() and len(word) > 3)
        common = [word for word, _ in words.most_common() if word.islower() and len(word) > 5][:3000]
        proper = [word for word in words if word.istitle() and word.lower() not in words]
        entities, lines = make_directory(common, proper, config.size, config.generated, rng)
        return Task(entities, lines, ["name", "aliases"])

    def _catalogue(self, config: VariantConfig, rng: random.Random) -> Task:
        vocabulary = sorted({word.lower() for word in self._prose if word.isalpha() and len(word) > 3})
        entities, listings = make_catalogue(vocabulary, config.size, rng)
        return Task(entities, rng.sample(listings, config.generated), ["title"])

    def _real(self, rng: random.Random) -> Examples:
        return self._collected(self._index, thinned(self._documents, _REPEATS, self._source.real, rng))

    def training(self) -> Iterator[Examples]:
        yield self._kept("real", self._real)
        yield from self._generated("variant", self._variant, self._source.variants)
        yield from self._generated("catalogue", self._catalogue, self._source.catalogues)
        yield from self._generated("directory", self._directory, self._source.directories)

    def validation(self) -> Examples:
        def make(rng: random.Random) -> Examples:
            return self._collected(self._index, thinned(self._labelled("dev"), _REPEATS, _VALIDATION, rng))

        return self._kept("dev", make)
