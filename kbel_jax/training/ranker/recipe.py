"""The default model's recipe: train token vectors, pose linking tasks on the source KBs, and fit the ranker."""

import dataclasses
import functools
import itertools
import logging
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

import jax

from kbel_jax import storage
from kbel_jax.config import LinkingConfig, RetrieverConfig
from kbel_jax.errors import KbelError
from kbel_jax.index.build import naming_of
from kbel_jax.inputs.entities import by_frequency, count_attributes
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Ranker, RankerConfig
from kbel_jax.models.stages import RetrieverStage
from kbel_jax.models.token_vectors import FILE, TokenVectors
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.readers.kb import read_kb
from kbel_jax.records import Entity
from kbel_jax.training.ranker.examples import general_features, joined
from kbel_jax.training.ranker.fit import FitConfig, fitted, in_kb_accuracy
from kbel_jax.training.ranker.network import untrained
from kbel_jax.training.ranker.tasks import GlossaryExamples, SourceConfig, SourceExamples, VariantConfig
from kbel_jax.training.ranker.token_vectors import TokenVectorsConfig, is_reserved, train_token_vectors
from kbel_jax.training.ranker.wordnet import read_wordnet
from kbel_jax.training.workdir import claimed

STAGES = ("token_vectors", "examples", "ranker")
MODEL = "model"  # The folder, in the workdir, of the finished model.
_SYNONYMS = 8  # Of one entity, for the token vectors.
_PROSE = 2000  # Stretches of each source's text, likewise.

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Folders:
    data: str  # Holds a folder for each source, with its kb, train and dev as .jsonl.gz.
    wordnet: str = "/usr/share/wordnet"


@dataclasses.dataclass(frozen=True, kw_only=True)
class DefaultConfig:
    kind: str = "default"
    seed: int = 0
    folders: Folders
    retriever: RetrieverConfig
    linking: LinkingConfig
    sources: tuple[SourceConfig, ...]
    glossaries: tuple[VariantConfig, ...] = ()
    token_vectors: TokenVectorsConfig = TokenVectorsConfig()
    width: int = 48
    members: int = 1
    nil_bias: float = 0.0  # As in `RankerConfig`.
    missed: float = 0.0
    fit: FitConfig = FitConfig()


class Job:
    def __init__(self, config: DefaultConfig, workdir: Path) -> None:
        self._config, self._workdir = config, workdir

    @functools.cached_property
    def _wordnet(self) -> list[Entity]:
        return read_wordnet(Path(self._config.folders.wordnet))

    def _synonym_groups(self) -> Iterator[list[str]]:
        for entity in self._wordnet:
            if not is_reserved(entity.id):
                cells = entity.attributes
                yield [
                    *cells["name"],
                    *(v for a in ("synonyms", "definition", "related") for v in cells.get(a, ())[:4]),
                ]
        for source in self._config.sources:
            if source.synonyms:
                entities = list(read_kb(source.file(self._config.folders.data, "kb")))
                random.Random(self._config.seed).shuffle(entities)
                naming = naming_of(entities, by_frequency(count_attributes(entities)), None, source.name)
                yield from (naming.written(entity)[:_SYNONYMS] for entity in entities if not is_reserved(entity.id))

    def _prose(self) -> Iterator[str]:
        """Stretches of 4 to 24 words from each source's training text."""
        rng = random.Random(self._config.seed)
        for source in self._config.sources:
            documents = read_corpus(source.file(self._config.folders.data, "train"))
            pieces = [" ".join(p) for one in documents for p in itertools.batched(one.text.split(), rng.randint(4, 24))]
            yield from rng.sample(pieces, min(len(pieces), _PROSE))

    @functools.cached_property
    def model(self) -> Model:
        """With its token vectors, and no ranker yet."""
        config, folder = self._config, self._workdir / "token_vectors"
        retriever = RetrieverStage.from_backbone(config.retriever)
        if not (folder / FILE).exists():
            groups = [group for texts in self._synonym_groups() if len(group := list(dict.fromkeys(texts))) > 1]
            train_token_vectors(
                groups, list(self._prose()), retriever, config.token_vectors, self._workdir, config.seed
            ).save(folder / FILE)
        vectors = TokenVectors.load(folder / FILE, retriever.tokenizer)
        return Model(token_vectors=vectors, backbone=retriever.network.config, linking=config.linking)

    @functools.cached_property
    def features(self) -> RankerConfig:
        """One uncalibrated member that reads every feature."""
        return dataclasses.replace(general_features(), width=self._config.width)

    @functools.cached_property
    def examples(self) -> dict[str, SourceExamples | GlossaryExamples]:
        config = self._config
        shared = self.model, self.features, self._workdir / "examples", config.seed
        made: dict[str, SourceExamples | GlossaryExamples] = {
            source.name: SourceExamples(source, config.folders.data, *shared) for source in config.sources
        }
        return made | {"wordnet": GlossaryExamples(config.glossaries, lambda: self._wordnet, *shared)}

    def finish(self) -> None:
        config = self._config
        training = joined([part for source in self.examples.values() for part in source.training()])
        held_out = {
            name: source.validation() for name, source in self.examples.items() if isinstance(source, SourceExamples)
        }
        log.info("%d examples, %.0f%% of them NIL", training.size, 100 * training.targets[:, -1].mean())

        def validate(ranker: Ranker) -> dict[str, float]:
            figures = {name: in_kb_accuracy(ranker, examples) for name, examples in held_out.items()}
            return {"accuracy": statistics.fmean(figures.values()), **figures}

        features = dataclasses.replace(
            self.features, members=config.members, nil_bias=config.nil_bias, missed=config.missed
        )
        start = untrained(features, config.seed)
        ranker = fitted(start, training, config.fit, config.seed, validate=validate, workdir=self._workdir)
        dataclasses.replace(self.model, ranker=ranker).save(self._workdir / MODEL)


def run(config: DefaultConfig, workdir: Path, stage: str | None = None) -> None:
    """Runs the stages up to `stage`, or all. What is finished is skipped."""
    if stage not in (None, *STAGES):
        raise KbelError(f"there is no stage {stage!r}. Give --stage one of {', '.join(STAGES)}.")
    if jax.process_count() > 1:
        raise KbelError("this config trains on one host, in under an hour. Leave out the flags that join hosts.")
    with claimed(workdir, config):
        job = Job(config, workdir)
        log.info("the token vectors are trained, with the fingerprint %s", job.model.encoder.fingerprint)
        if stage == "examples":
            log.info("%d examples", sum(part.size for source in job.examples.values() for part in source.training()))
        elif stage != "token_vectors":
            job.finish()


def export(workdir: Path, out: Path) -> None:
    if not storage.holds(workdir / MODEL, "model"):
        raise KbelError(f"{workdir}: this run is not finished. Run launch.train with this --workdir first.")
    Model.load(workdir / MODEL).save(out)
