"""A batch's candidates as flat lists, with what several features share. Shapes: K candidates that have S names."""

import functools
from collections.abc import Sequence

import numpy as np

from kbel_jax.arrays import Groups, distinct_pairs, numbered_rows
from kbel_jax.index.sums import sums_of
from kbel_jax.models.token_vectors import UNIT
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.priors import Priors
from kbel_jax.retrieval.protocol import Candidates
from kbel_jax.scoring.fields import FieldMatches
from kbel_jax.scoring.name_pairs import NamePairs
from kbel_jax.scoring.record_matches import RecordMatches
from kbel_jax.text.keys import word_keys


class CandidateNames:
    """Each candidate's distinct names."""

    def __init__(self, pool: "Pool", names: np.ndarray, similarities: np.ndarray) -> None:
        batch, count = pool.batch, len(pool.rows)
        self.candidates, self.names, places = distinct_pairs(np.arange(count).repeat(names.shape[1]), names.ravel())
        self.grid = np.vstack([places.reshape(names.shape), np.full(names.shape[1], -1)])  # [K + 1, N]
        self.mentions = Groups(pool.mentions[self.candidates], len(batch))
        self.similarities = np.zeros(len(self.names), np.float32)
        self.similarities[places] = similarities.ravel()
        # Mentions that are worded alike share their comparisons with a name.
        phrases, written, wording = distinct_pairs(batch.phrase, batch.written_phrase)
        wordings, compared, self.pair = distinct_pairs(wording[self.mentions.owners], self.names)
        self.pairs = NamePairs(batch, phrases[wordings], written[wordings], compared)


class Pool:
    def __init__(self, batch: Batch, candidates: Candidates, priors: Priors) -> None:
        self.batch, self.priors, present = batch, priors, candidates.present
        self.mentions, self.rows = present.nonzero()[0], candidates.rows[present]  # [K]
        self.grid = np.where(present, present.cumsum().reshape(present.shape) - 1, -1)  # [M, C]: places among the K.
        self.names = CandidateNames(self, candidates.names[present], candidates.similarities[present])

    @functools.cached_property
    def _record_vectors(self) -> np.ndarray:
        return self.batch.lexical.meanings.records.vectors_of(self.rows)

    def cosines(self, texts: Sequence[str], of_mention: np.ndarray | None = None) -> np.ndarray:
        """[K]: of the token vectors of each record and of its mention's text, which `of_mention` may number."""
        vectors = sums_of(texts, self.batch.model.token_vectors).astype(np.float32)
        ours = vectors[self.mentions if of_mention is None else of_mention[self.mentions]]
        return np.einsum("kd,kd->k", ours, self._record_vectors) / UNIT**2

    @functools.cached_property
    def record_cosines(self) -> np.ndarray:
        return self.cosines(self.batch.expanded)

    @functools.cached_property
    def fields(self) -> FieldMatches:
        """Only for candidates whose names fit, because each has its record read."""
        names = self.names
        shares = np.maximum(names.pairs.aligned.our_share, names.pairs.trigram_cosines)
        fits = Groups(names.candidates, len(self.rows)).max(shares[names.pair])
        return FieldMatches(self.batch, self.mentions, self.rows, fits)

    @functools.cached_property
    def fuller(self) -> "FullerNames":
        return FullerNames(self)

    @functools.cached_property
    def records(self) -> RecordMatches:
        return RecordMatches(self.batch, self.mentions, self.rows)

    @functools.cached_property
    def missing(self) -> "MissingWords":
        return MissingWords(self)

    @functools.cached_property
    def unsaid(self) -> "UnsaidWords":
        return UnsaidWords(self)

    @functools.cached_property
    def wordings(self) -> tuple[np.ndarray, np.ndarray]:
        """[K]: the mention's wording, and its number in `priors`."""
        texts, numbers = self.priors.asked(self.batch)
        return texts[self.mentions], numbers[self.mentions]


class MissingWords:
    """The words of each name that its mention lacks, and where else the document has them."""

    def __init__(self, pool: Pool) -> None:
        batch, aligned = pool.batch, pool.names.pairs.aligned
        owners, places = aligned.theirs.places(pool.names.pair)
        (lacking,) = (aligned.missing[places] > 0).nonzero()
        self.names, places = Groups(owners[lacking], len(pool.names.pair)), places[lacking]
        self.weights, terms = aligned.missing[places], aligned.terms[places]
        mentions = pool.names.mentions.owners[self.names.owners]
        self.distance = batch.contexts.distances(mentions, terms)
        self.in_document = batch.documents.read.distinct.find(batch.document[mentions], terms) >= 0

    def share(self, kept: np.ndarray) -> np.ndarray:
        """[S]"""
        return self.names.sum(self.weights * kept) / (self.names.sum(self.weights) + 0.02)


class UnsaidWords:
    """The words of each mention that a name lacks, and where else the candidate's record has them."""

    def __init__(self, pool: Pool) -> None:
        aligned, records = pool.names.pairs.aligned, pool.records
        owners, places = aligned.ours.places(pool.names.pair)
        self.names, self.weights = Groups(owners, len(pool.names.pair)), aligned.unsaid[places]
        self.total = self.names.sum(self.weights)
        held = records.ours.places(pool.names.candidates)[1]
        self.in_names, self.in_record, self.in_values = (
            part[held] for part in (records.in_names, records.in_record, records.in_values)
        )


class FullerNames:
    """The words that the document adds to each mention in a fuller name, and whether each candidate has them."""

    def __init__(self, pool: Pool) -> None:
        batch = pool.batch
        added, is_around = zip(*batch.fuller_names, strict=True)
        spellings, of_mention = numbered_rows(added)
        owners, words = of_mention.gather(pool.mentions)
        self.candidates, self.is_around = Groups(owners, len(pool.rows)), np.array(is_around)[pool.mentions[owners]]
        keys = word_keys(spellings)
        self.weights = (batch.model.encoder.tokenizer.rarity(spellings) * (1 - batch.model.known_words.optional[keys]))[
            words
        ]
        self.is_held = pool.records.holds(owners, batch.lexical.records.postings.lookup(keys)[words])
