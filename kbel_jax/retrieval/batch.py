"""A batch of mentions. Each view of it is made once, when the first stage asks for it."""

import functools
from collections.abc import Sequence

import numpy as np

from kbel_jax.arrays import numbered
from kbel_jax.index.index import Index, Lexical
from kbel_jax.inputs.names import LONGEST_NAME
from kbel_jax.models.bundle import Model
from kbel_jax.records import Mention
from kbel_jax.retrieval.contexts import Contexts
from kbel_jax.retrieval.documents import Documents
from kbel_jax.retrieval.identifiers import Identifiers
from kbel_jax.retrieval.phrases import Phrases
from kbel_jax.retrieval.respelling import Respelled, respell
from kbel_jax.text.abbreviations import expand
from kbel_jax.text.passages import fields_after

_REACH = 150  # Characters.


class Batch:
    def __init__(
        self, mentions: Sequence[Mention], index: Index, model: Model, documents: Documents | None = None
    ) -> None:
        """Batches may share the `documents` that their mentions stand in."""
        self._given, self.index, self.model = mentions, index, model
        texts, self.document = numbered(mention.text for mention in mentions)
        self.documents = documents or Documents(texts, index, model.encoder.tokenizer)
        read = map(self.documents.respelled.__getitem__, self.document.tolist())
        self.mentions = list(map(Respelled.mention, read, mentions))  # In the KB's script.

    def __len__(self) -> int:
        return len(self.mentions)

    @property
    def lexical(self) -> Lexical:
        assert self.index.lexical
        return self.index.lexical

    @functools.cached_property
    def surfaces(self) -> list[str]:
        """In their own script."""
        return [mention.surface.strip()[: 2 * LONGEST_NAME] or " " for mention in self._given]

    @functools.cached_property
    def respelled(self) -> list[Respelled]:
        """Apart from the document, where a mention may be only part of a word, as before a Korean particle."""
        return respell(self.surfaces, self.index)

    @functools.cached_property
    def written(self) -> list[str]:
        return [one.text for one in self.respelled]

    @functools.cached_property
    def identifiers(self) -> Identifiers:
        return Identifiers(self.surfaces, self.lexical.identifiers)

    @functools.cached_property
    def expanded(self) -> list[str]:
        """Each mention with the abbreviations written out that its document defines."""
        defined = map(self.documents.abbreviations.__getitem__, self.document.tolist())
        return list(map(expand, self.written, defined))

    @property
    def remembered_as(self) -> list[str]:
        """What labels know each mention by. It is never a respelling, which changes with the KB."""
        choices = zip(self.surfaces, self.respelled, self.expanded, strict=True)
        return [surface if respelled.before else expanded for surface, respelled, expanded in choices]

    @functools.cached_property
    def _wordings(self) -> tuple[list[str], np.ndarray]:
        return numbered(self.expanded + self.written)

    @functools.cached_property
    def phrases(self) -> Phrases:
        return Phrases(self._wordings[0], self.lexical, self.model)

    @property
    def phrase(self) -> np.ndarray:
        """Mention -> its expanded text, among `phrases`."""
        return self._wordings[1][: len(self)]

    @property
    def written_phrase(self) -> np.ndarray:
        return self._wordings[1][len(self) :]

    @property
    def surroundings(self) -> list[str]:
        """The text on both sides of each mention."""
        return [
            f"{one.text[max(0, one.start - _REACH) : one.start]} {one.text[one.end : one.end + _REACH]}"
            for one in self.mentions
        ]

    @functools.cached_property
    def _sentences(self) -> list[tuple[int, int]]:
        read = map(self.documents.sentences.__getitem__, self.document.tolist())
        return [own.around(mention.start, mention.end) for own, mention in zip(read, self.mentions, strict=True)]

    @property
    def rest_of_sentences(self) -> list[str]:
        pairs = zip(self.mentions, self._sentences, strict=True)
        return [f"{one.text[start : one.start]} {one.text[one.end : end]}" for one, (start, end) in pairs]

    @functools.cached_property
    def fields(self) -> list[list[str]]:
        return [fields_after(mention.text, mention.end) for mention in self.mentions]

    @functools.cached_property
    def fuller_names(self) -> list[tuple[list[str], bool]]:
        read = map(self.documents.proper_names.__getitem__, self.document.tolist())
        return [own.fuller(mention.start, mention.end) for own, mention in zip(read, self.mentions, strict=True)]

    @functools.cached_property
    def contexts(self) -> Contexts:
        bounds = np.array([(one.start, one.end, *own) for one, own in zip(self.mentions, self._sentences, strict=True)])
        return Contexts(self.documents.read, self.document, bounds, self.phrases.own_terms.of(self.phrase))
