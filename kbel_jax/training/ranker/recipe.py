"""The default model's recipe: token vectors, linking tasks on the source KBs, the ranker and the cross-encoder."""

import dataclasses
import functools
import logging
import statistics
from pathlib import Path

import jax

from kbel_jax import storage
from kbel_jax.config import LinkingConfig, RetrieverConfig
from kbel_jax.errors import KbelError
from kbel_jax.models import lexicon
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Ranker, RankerConfig
from kbel_jax.models.stages import RetrieverStage
from kbel_jax.models.token_vectors import FILE, TokenVectors
from kbel_jax.records import Entity
from kbel_jax.training.ranker.careful import stages as careful
from kbel_jax.training.ranker.careful.settings import CarefulTraining
from kbel_jax.training.ranker.examples import general_features, joined
from kbel_jax.training.ranker.fit import FitConfig, fitted, in_kb_accuracy
from kbel_jax.training.ranker.lessons import KeptExamples
from kbel_jax.training.ranker.lexicon import compile_lexicon, word_frequencies
from kbel_jax.training.ranker.network import untrained
from kbel_jax.training.ranker.paraphrases import paraphrases
from kbel_jax.training.ranker.sources import DataSet, Source, SourceConfig, VariantConfig, WordNet
from kbel_jax.training.ranker.token_vectors import TokenVectorsConfig, train_token_vectors
from kbel_jax.training.ranker.wordnet import read_wordnet
from kbel_jax.training.workdir import claimed

STAGES = ("token_vectors", "examples", "ranker", careful.LISTS, careful.CAREFUL)
MODEL = "model"  # The folder, in the workdir, of the finished model.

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
    taxonomies: tuple[VariantConfig, ...] = ()
    wordnet_twins: tuple[VariantConfig, ...] = ()
    token_vectors: TokenVectorsConfig = TokenVectorsConfig()
    width: int = 48
    members: int = 1
    nil_bias: float = 0.0  # As in `RankerConfig`.
    missed: float = 0.0
    whole_name_bias: float = 0.0
    long_mention_bias: float = 0.0
    fit: FitConfig = FitConfig()
    careful: CarefulTraining = CarefulTraining()  # noqa: RUF009  # It is frozen.


class Job:
    def __init__(self, config: DefaultConfig, workdir: Path) -> None:
        self._config, self._workdir = config, workdir

    @functools.cached_property
    def _wordnet(self) -> list[Entity]:
        return read_wordnet(Path(self._config.folders.wordnet))

    @functools.cached_property
    def model(self) -> Model:
        """With its token vectors and its lexicon, and no ranker yet."""
        config, folder = self._config, self._workdir / "token_vectors"
        retriever = RetrieverStage.from_backbone(config.retriever)
        groups = functools.cache(lambda: paraphrases(self._wordnet, config.sources, config.folders.data, config.seed))
        if not (folder / FILE).exists():
            trained = train_token_vectors(
                groups(), retriever.tokenizer, config.token_vectors, self._workdir, config.seed
            )
            trained.save(folder / FILE)
        if not (folder / lexicon.FILE).exists():
            compile_lexicon(word_frequencies(), self._wordnet, groups()).save(folder / lexicon.FILE)
        return Model(
            token_vectors=TokenVectors.load(folder / FILE, retriever.tokenizer),
            lexicon=lexicon.Lexicon.load(folder / lexicon.FILE),
            backbone=retriever.network.config,
            linking=config.linking,
        )

    @functools.cached_property
    def features(self) -> RankerConfig:
        """One uncalibrated member that reads every feature."""
        return dataclasses.replace(general_features(), width=self._config.width)

    @functools.cached_property
    def sources(self) -> list[Source]:
        config, folder = self._config, self._workdir / "examples"
        wordnet = WordNet(
            config.glossaries, config.wordnet_twins, config.taxonomies, lambda: self._wordnet, config.seed
        )
        shared = config.folders.data, self.model, wordnet, folder, config.seed
        return [*(DataSet(source, *shared) for source in config.sources), wordnet]

    @functools.cached_property
    def examples(self) -> KeptExamples:
        return KeptExamples(self.model, self.features, self._workdir / "examples")

    def mine_lists(self) -> None:
        config = self._config
        if not careful.has_lists(self._workdir):
            kbs = [source.file(config.folders.data, "kb") for source in config.sources]
            careful.mine_lists(config.careful, self.model, self.sources, kbs, self._workdir, config.seed)

    def cross_encoder(self) -> Path:
        """Given the lists, it reads neither the sources nor the token vectors."""
        self.mine_lists()
        return careful.trained(self._config.careful, self._workdir, self._config.seed)

    def ranker(self) -> Ranker:
        config = self._config
        training = joined(list(self.examples.training(self.sources)))
        held_out = {one.name: self.examples.validation(one) for one in self.sources if isinstance(one, DataSet)}
        log.info("%d examples, %.0f%% of them NIL", training.size, 100 * training.targets[:, -1].mean())

        def validate(ranker: Ranker) -> dict[str, float]:
            figures = {name: in_kb_accuracy(ranker, examples) for name, examples in held_out.items()}
            return {"accuracy": statistics.fmean(figures.values()), **figures}

        features = dataclasses.replace(
            self.features, members=config.members, nil_bias=config.nil_bias, missed=config.missed
        )
        start = untrained(features, config.seed)
        ranker = fitted(start, training, config.fit, config.seed, validate=validate, workdir=self._workdir)
        # Only now, or the network would learn to undo them.
        biased = dataclasses.replace(
            features, whole_name_bias=config.whole_name_bias, long_mention_bias=config.long_mention_bias
        )
        return Ranker(biased, ranker.weights)

    def finish(self, *, with_cross_encoder: bool) -> None:
        ranker, folder = self.ranker(), self.cross_encoder() if with_cross_encoder else None
        dataclasses.replace(self.model, ranker=ranker, careful=folder).save(self._workdir / MODEL)


def run(config: DefaultConfig, workdir: Path, stage: str | None = None) -> None:
    """Runs `stage` and the stages that it needs, or all. What is finished is skipped."""
    if stage not in (None, *STAGES):
        raise KbelError(f"there is no stage {stage!r}. Give --stage one of {', '.join(STAGES)}.")
    if jax.process_count() > 1:
        raise KbelError("this config trains on one host. Leave out the flags that join hosts.")
    if stage in (careful.LISTS, careful.CAREFUL) and not config.careful.steps:
        raise KbelError(f"config.careful.steps is 0, so there is no stage {stage!r}. Raise it, or leave out --stage.")
    with claimed(workdir, config):
        job = Job(config, workdir)
        if stage == "token_vectors":
            log.info("the token vectors are trained, with the fingerprint %s", job.model.encoder.fingerprint)
        elif stage == careful.LISTS:
            job.mine_lists()
        elif stage == careful.CAREFUL:
            log.info("%s: the cross-encoder is trained", job.cross_encoder())
        elif stage == "examples":
            log.info("%d examples", sum(part.size for part in job.examples.training(job.sources)))
        else:
            job.finish(with_cross_encoder=stage is None and config.careful.steps > 0)


def export(workdir: Path, out: Path) -> None:
    if not storage.holds(workdir / MODEL, "model"):
        raise KbelError(f"{workdir}: this run is not finished. Run launch.train with this --workdir first.")
    Model.load(workdir / MODEL).save(out)
