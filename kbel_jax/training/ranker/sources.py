"""The sources of the linking tasks that the default model learns from: data sets, and WordNet."""

import abc
import dataclasses
import functools
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from kbel_jax import storage
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.index.build import build_index
from kbel_jax.index.index import Index
from kbel_jax.index.upgrade import open_index
from kbel_jax.inputs.names import Naming
from kbel_jax.models.bundle import Model
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.readers.kb import read_kb
from kbel_jax.records import Document, Entity
from kbel_jax.training.ranker.catalogue import make_catalogue
from kbel_jax.training.ranker.directory import make_directory
from kbel_jax.training.ranker.glossary import make_glossary
from kbel_jax.training.ranker.identifiers import make_register
from kbel_jax.training.ranker.lexicon import opposites_of
from kbel_jax.training.ranker.taxonomy import Hierarchy, make_taxonomy
from kbel_jax.training.ranker.twins import Kinds, make_twins
from kbel_jax.training.ranker.variants import Task, make_variant, thinned

_REPEATS = 3
_VALIDATION = 500  # Mentions of each source.
_DELETED = (0.03, 0.25, 0.1)  # Shares of the answers, taken in turn: a user's KB may lack few or many.
_DELETED_PARAPHRASES = (0, 0.06)  # Text that shares no word with a KB is mostly linked to one that covers its field.
_TWIN_ENTITIES = 60_000


@dataclasses.dataclass(frozen=True, kw_only=True)
class VariantConfig:
    size: int  # Entities.
    real: int = 0  # Labelled mentions from the source's corpus.
    generated: int = 0
    copies: int = 1
    pieces: int = 0  # Cut it into this many tiny KBs instead.
    deleted: tuple[float, ...] = ()  # Shares of the answers, in place of those that are usual for its kind.
    enciphered: bool = False


@dataclasses.dataclass(frozen=True, kw_only=True)
class SourceConfig:
    name: str
    real: int  # Labelled mentions linked to the KB as it is.
    synonyms: bool = False  # Whether its synonyms train the token vectors.
    variants: tuple[VariantConfig, ...] = ()
    catalogues: tuple[VariantConfig, ...] = ()  # Made-up catalogues, spelled with the words of this corpus.
    directories: tuple[VariantConfig, ...] = ()  # Made-up directories, likewise.
    twins: tuple[VariantConfig, ...] = ()  # Lists cut from its KB, with mentions that differ from them in one thing.
    catalogue_twins: tuple[VariantConfig, ...] = ()  # The same, cut from a made-up catalogue.
    registers: tuple[VariantConfig, ...] = ()  # Made-up registers of codes and addresses.
    taxonomies: tuple[VariantConfig, ...] = ()  # The upper parts of its KB, which must be an OBO ontology.

    def file(self, data: str, part: str) -> Path:
        return Path(data, self.name, f"{part}.jsonl.gz")


Make = Callable[[VariantConfig, random.Random], Task]


Lesson = Callable[[random.Random], Iterator[Task]]


def _made(
    make: Make, config: VariantConfig, deleted: Sequence[float], first: int, rng: random.Random
) -> Iterator[Task]:
    if config.pieces:
        whole = make(config, rng)
        return (whole.piece(rng) for _ in range(config.pieces))
    shares = (deleted[(first + copy) % len(deleted)] for copy in range(config.copies))
    tasks = (make(config, rng).without(share, rng).covering(rng) for share in shares)
    return (task.enciphered(rng) for task in tasks) if config.enciphered else tasks


def _lessons(
    kind: str, make: Make, configs: Sequence[VariantConfig], deleted: Sequence[float] = _DELETED
) -> dict[str, Lesson]:
    return {
        f"{kind}-{n}": functools.partial(_made, make, config, config.deleted or deleted, n + 1)
        for n, config in enumerate(configs)
    }


class Source(abc.ABC):
    """Its tasks come in named lessons, each with a seed of its own, so that a run can resume at any of them."""

    def __init__(self, name: str, seed: int) -> None:
        self.name, self._seed = name, seed

    @property
    @abc.abstractmethod
    def lessons(self) -> dict[str, Lesson]: ...

    def _rng(self, lesson: str) -> random.Random:
        return random.Random(f"{self._seed} {self.name} {lesson}")

    def lesson(self, name: str) -> Iterator[Task]:
        return self.lessons[name](self._rng(name))


class WordNet(Source):
    def __init__(
        self,
        glossaries: Sequence[VariantConfig],
        twins: Sequence[VariantConfig],
        taxonomies: Sequence[VariantConfig],
        synsets: Callable[[], list[Entity]],
        seed: int,
    ) -> None:
        super().__init__("wordnet", seed)
        self._glossaries, self._twin_configs, self._synsets = glossaries, twins, synsets
        self._taxonomies = taxonomies

    @functools.cached_property
    def opposites(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for pair in opposites_of(self._synsets()):
            for word, opposite in (pair, pair[::-1]):
                found[word].append(opposite)
        return found

    @functools.cached_property
    def _kinds(self) -> Kinds:
        nouns = [entity for entity in self._synsets() if entity.id.startswith("n")]
        return Kinds(nouns, Naming((("name",), ("synonyms",))))

    @functools.cached_property
    def _prose(self) -> list[str]:
        return " ".join(text for e in self._synsets()[::9] for text in e.attributes.get("definition", ())).split()

    @functools.cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy([entity for entity in self._synsets() if entity.id.startswith("n")], "kind of", "definition")

    def _taxonomy(self, config: VariantConfig, rng: random.Random) -> Task:
        return make_taxonomy(self._hierarchy, self._prose, config.size, config.generated, rng)

    def _glossary(self, config: VariantConfig, rng: random.Random) -> Task:
        return make_glossary(self._synsets(), config.size, config.generated, rng)

    def _twins(self, config: VariantConfig, rng: random.Random) -> Task:
        return make_twins(self._kinds, self._prose, self.opposites, config.size, config.generated, rng)

    @property
    def lessons(self) -> dict[str, Lesson]:
        return {
            **_lessons("glossary", self._glossary, self._glossaries, _DELETED_PARAPHRASES),
            **_lessons("twins", self._twins, self._twin_configs, [0]),
            **_lessons("taxonomy", self._taxonomy, self._taxonomies, _DELETED_PARAPHRASES),
        }


class DataSet(Source):
    def __init__(
        self, source: SourceConfig, data: str, model: Model, wordnet: WordNet, folder: Path, seed: int
    ) -> None:
        """Its index is kept under `folder`."""
        super().__init__(source.name, seed)
        self._source, self._data, self._model, self._wordnet = source, data, model, wordnet
        self._folder = folder / source.name

    @functools.cached_property
    def _index(self) -> Index:
        folder = self._folder / "whole.index"
        if not storage.holds(folder, "index"):
            build_index(read_kb(self._source.file(self._data, "kb")), folder, self._model)
        return open_index(folder, self._model)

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

    @functools.cached_property
    def _vocabulary(self) -> list[str]:
        return sorted({word.lower() for word in self._prose if word.isalpha() and len(word) > 3})

    def _catalogue(self, config: VariantConfig, rng: random.Random) -> Task:
        entities, listings = make_catalogue(self._vocabulary, config.size, rng)
        return Task(entities, rng.sample(listings, config.generated), ["title"])

    @functools.cached_property
    def _kinds(self) -> Kinds:
        return Kinds(list(itertools.islice(self._index.entities, _TWIN_ENTITIES)), self._index.naming)

    def _twins(self, config: VariantConfig, rng: random.Random, kinds: Kinds | None = None) -> Task:
        return make_twins(
            kinds or self._kinds, self._prose, self._wordnet.opposites, config.size, config.generated, rng
        )

    def _catalogue_twins(self, config: VariantConfig, rng: random.Random) -> Task:
        entities = make_catalogue(self._vocabulary, 3 * config.size + 150, rng)[0]
        return self._twins(config, rng, Kinds(entities, Naming((("title",),))))

    def _register(self, config: VariantConfig, rng: random.Random) -> Task:
        return make_register(self._vocabulary, config.size, config.generated, rng)

    def _taxonomy(self, config: VariantConfig, rng: random.Random) -> Task:
        hierarchy = Hierarchy(list(self._index.entities), "is_a", "def")
        return make_taxonomy(hierarchy, self._prose, config.size, config.generated, rng)

    def labelled(self, part: str, count: int, rng: random.Random) -> Task:
        """The KB as it is, with up to `count` of the mentions of `train` or `dev`."""
        documents = self._documents if part == "train" else self._labelled(part)
        return Task([], thinned(documents, _REPEATS, count, rng), index=self._index)

    @property
    def lessons(self) -> dict[str, Lesson]:
        source = self._source
        return {
            "real": lambda rng: iter([self.labelled("train", source.real, rng)]),
            **_lessons("variant", self._variant, source.variants),
            **_lessons("catalogue", self._catalogue, source.catalogues),
            **_lessons("directory", self._directory, source.directories),
            **_lessons("twins", self._twins, source.twins, [0]),
            **_lessons("catalogue-twins", self._catalogue_twins, source.catalogue_twins, [0]),
            **_lessons("register", self._register, source.registers, [0]),
            **_lessons("taxonomy", self._taxonomy, source.taxonomies, _DELETED_PARAPHRASES),
        }

    def validation(self) -> Task:
        return self.labelled("dev", _VALIDATION, self._rng("dev"))
