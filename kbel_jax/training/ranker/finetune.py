"""Fine-tuning on a user's few labels (paper, 6.4): the ranker adapts, and the model remembers the labels."""

import dataclasses
import logging
import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from kbel_jax.errors import KbelError
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.evaluation.metrics import Metrics, is_right
from kbel_jax.linking.linker import Linker
from kbel_jax.linking.output import TOP_K
from kbel_jax.models.bundle import Model
from kbel_jax.models.labels import Label, Labels
from kbel_jax.models.ranker import Ranker, RankerConfig, calibrated
from kbel_jax.readers.corpus import Corpus
from kbel_jax.records import Document
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.priors import shown_name
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.ranker.examples import OF_LABELS, Examples, collect_examples, joined
from kbel_jax.training.ranker.fit import FitConfig, fitted, log_probabilities

FEWEST_DOCUMENTS, FEWEST_MENTIONS = 5, 20
MOST_MENTIONS = 200_000  # Each takes 30 KB of memory.
_HELD_OUT = 0.2
_FOLDS = 4
_DELETED = 0.15  # Few labels are NIL, and a model that saw none would stop saying it.
_FEWEST_DELETED = 30  # A share of very few labels would be too few.
_EPOCHS, _BATCH, _LEARNING_RATE = 12, 32, 1e-3
_TEMPERATURES = np.geomspace(0.5, 3, 41).round(3).tolist()

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Score:
    metrics: Metrics
    brier: float  # The mean squared gap between confidence and being right.


@dataclasses.dataclass(frozen=True)
class Outcome:
    model: Model  # The tuned model, or the first one if that scored better.
    improved: bool
    before: Score
    after: Score
    trained_on: int  # Mentions.
    held_out: list[Document]


def _count(documents: Sequence[Document]) -> int:
    return sum(len(document.spans or ()) for document in documents)


def _split(documents: Sequence[Document], name: str, seed: int) -> tuple[list[list[Document]], list[Document]]:
    """Folds to train on, and documents to hold out. Copies of one text stay together, or the score would flatter."""
    by_text: dict[str, list[Document]] = {}
    for document in documents:
        if document.spans:
            by_text.setdefault(document.text, []).append(document)
    if len(by_text) < FEWEST_DOCUMENTS or _count(documents) < FEWEST_MENTIONS:
        raise KbelError(
            f"{name}: {_count(documents)} mentions in {len(by_text)} documents are too few to train on some and score "
            f"on others. Label at least {FEWEST_MENTIONS} mentions in {FEWEST_DOCUMENTS} documents."
        )
    groups = [by_text[text] for text in sorted(by_text)]
    random.Random(seed).shuffle(groups)
    held = max(1, round(_HELD_OUT * len(groups)))
    folds = [[document for group in groups[held + fold :: _FOLDS] for document in group] for fold in range(_FOLDS)]
    return folds, [document for group in groups[:held] for document in group]


def _labels(linker: Linker, remembered: Labels, documents: Sequence[Document]) -> Counter[Label]:
    index, counts = linker.index, Counter[Label]()
    for document in documents:
        labels = set[Label]()
        for text, span in zip(
            Batch(document.mentions(), index, linker.model).remembered_as, document.spans or (), strict=True
        ):
            rows, wording = {gold: index.entities.row(gold) for gold in span.gold or ()}, remembered.wording(text)
            named = {Label(wording, gold, shown_name(index, row)) for gold, row in rows.items() if row is not None}
            labels |= named or {Label(wording, None, "")}
        counts.update(sorted(labels, key=str))
    return counts


def _widened(ranker: Ranker) -> Ranker:
    """An uncalibrated copy that also reads the labels' features, with weights of zero to start from."""
    config = ranker.config
    added = tuple(feature for feature in OF_LABELS if feature not in config.entity_features)
    ends = np.repeat([config.width + len(config.entity_features) * part for part in (1, 2)], len(added))
    return Ranker(
        dataclasses.replace(
            config, entity_features=config.entity_features + added, temperature=1.0, nil_bias=0.0, missed=0.0
        ),
        {
            name: np.insert(weights, ends, 0.0, axis=0) if name.endswith("entity_in.kernel") else weights
            for name, weights in ranker.weights.items()
        },
    )


def _fitted(start: Ranker, examples: Examples, seed: int) -> Ranker:
    optimizer = OptimizerConfig(learning_rate=_LEARNING_RATE, weight_decay=0.0, epsilon=1e-8, bias_correction=True)
    config = FitConfig(steps=min(_EPOCHS * examples.size // _BATCH + 1, 6000), batch_size=_BATCH, optimizer=optimizer)
    return fitted(start, examples, config, seed) if examples.targets.any() else start


def _recalibrated(start: Ranker, folds: Sequence[Examples], seed: int) -> RankerConfig:
    """The settings whose confidence best fits each half's labels, for a ranker that was fitted to the other half."""
    halves = joined(folds[::2]), joined(folds[1::2])
    scores = [log_probabilities(_fitted(start, one, seed), other) for one, other in (halves, halves[::-1])]
    logits, targets = np.concatenate(scores), np.concatenate([halves[1].targets, halves[0].targets])
    unretrieved = 0 if start.config.unfound else (~targets.any(1)).sum()
    missed = min(0.5, float(unretrieved / (unretrieved + targets[:, -1].sum() + 1)))

    def loss(config: RankerConfig) -> float:
        beliefs = calibrated(logits, config)
        right, confidence = targets[np.arange(len(targets)), beliefs.argmax(1)], np.exp(beliefs.max(1)).clip(0, 0.9999)
        # The last term keeps a handful of labels from moving it far.
        return float(-np.log(np.where(right, confidence, 1 - confidence)).sum() + 5 * np.log(config.temperature) ** 2)

    return min((dataclasses.replace(start.config, temperature=t, missed=missed) for t in _TEMPERATURES), key=loss)


def _score(linker: Linker, documents: Sequence[Document]) -> Score:
    metrics, gaps = Metrics(TOP_K), []
    for document, links in linker.link_documents(documents):
        for span, link in zip(document.spans or (), links, strict=True):
            metrics.add(link, span.gold or ())
            gaps.append(link.confidence - is_right(link, span.gold or ()))
    return Score(metrics, float(np.mean(np.square(gaps))))


def fine_tune(linker: Linker, corpus: Corpus, seed: int = 0) -> Outcome:
    model, index = linker.model, linker.index
    if not model.ranker:
        raise KbelError("this model has no evidence ranker to fine-tune. Continue it with launch.train instead.")
    documents, mentions = [], 0
    for document in checked_labels(corpus, index.entities):
        documents.append(document)
        if (mentions := mentions + len(document.spans or ())) > MOST_MENTIONS:
            raise KbelError(f"{corpus.name}: there are over {MOST_MENTIONS:,} mentions. Train on a sample of them.")
    folds, held_out = _split(documents, corpus.name, seed)
    start, remembered = _widened(model.ranker), model.labels or Labels()
    *labels, held_labels = (_labels(linker, remembered, part) for part in (*folds, held_out))
    # Labels that an earlier run remembered may be given again, and then neither count twice nor leak.
    earlier = remembered.counts - sum(labels, held_labels)

    def remembering(parts: Sequence[Counter[Label]], ranker: Ranker) -> Model:
        return dataclasses.replace(model, ranker=ranker, labels=Labels(sum(parts, earlier), remembered.former))

    examples = []
    for number, fold in enumerate(folds):  # A fold is linked with the others' labels, as new text will be.
        log.info("gathering evidence, part %d of %d", number + 1, _FOLDS)
        others = remembering(labels[:number] + labels[number + 1 :], start)
        examples.append(collect_examples(index, others, fold, start.config, max(_DELETED, _FEWEST_DELETED / mentions)))
    log.info("training and calibrating")
    ranker = Ranker(_recalibrated(start, examples, seed), _fitted(start, joined(examples), seed).weights)

    before = _score(Linker(index, remembering([], model.ranker) if model.labels else model), held_out)
    after = _score(Linker(index, remembering(labels, ranker)), held_out)
    improved = all(
        getattr(after.metrics, figure).right >= getattr(before.metrics, figure).right for figure in ("overall", "in_kb")
    )
    tuned = remembering([*labels, held_labels], ranker)
    return Outcome(tuned if improved else model, improved, before, after, sum(map(_count, folds)), held_out)
