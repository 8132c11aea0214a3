"""`nlp.add_pipe("kbel", config={"kb": "kb.csv"})`. spaCy finds this module through an entry point."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

from kbel_jax.errors import KbelError
from kbel_jax.records import Mention

if TYPE_CHECKING:  # spaCy imports every entry point when it starts, and other pipelines should not wait for kbel.
    from kbel_jax.linking.linker import Linker

NIL = "NIL"  # As spaCy's own linker has it.
LABEL = "ENTITY"  # Of a mention that kbel found.


@dataclasses.dataclass
class KbelComponent:
    kb: str | None
    index: str | None
    model: str | None
    options: dict[str, Any]  # Those of `Linker.from_kb`.
    where: dict[str, Any]
    only: list[str] | None  # The labels to link. spaCy takes an attribute `labels` for those that a component adds.
    find: bool | None  # Add the mentions that kbel finds. None: only if no earlier component looked for entities.
    ordinary_words: bool | None
    top_k: int

    @functools.cached_property
    def linker(self) -> "Linker":
        """Opened at first use, so that a saved pipeline reads its own index and not the KB."""
        from kbel_jax.linking.linker import Linker

        if self.index is not None:
            return Linker.load(self.index, model=self.model).where(self.where)
        return Linker.from_kb(self.kb, model=self.model, **self.options).where(self.where)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            texts = [doc.text for doc in batch]  # spaCy joins the tokens again each time that it is asked.
            spans = list(map(self._spans, batch, texts))
            mentions = [Mention(t, s.start_char, s.end_char) for t, own in zip(texts, spans, strict=True) for s in own]
            links = self.linker.link_all(mentions, top_k=self.top_k)
            for doc, own in zip(batch, spans, strict=True):
                linked = []
                for span, link in zip(own, itertools.islice(links, len(own)), strict=True):
                    linked.append(
                        Span(doc, span.start, span.end, span.label, kb_id=link.entity or NIL, span_id=span.id)
                    )
                    linked[-1]._.kbel_confidence = link.confidence
                    linked[-1]._.kbel_candidates = list(map(dataclasses.asdict, link.candidates))
                doc.set_ents(linked, default="unmodified")
                yield doc

    def _spans(self, doc: Doc, text: str) -> list[Span]:
        spans = [ent for ent in doc.ents if self.only is None or ent.label_ in self.only]
        if self.find or (self.find is None and not doc.has_annotation("ENT_IOB")):
            found = self.linker.find(text, ordinary_words=self.ordinary_words)
            aligned = (doc.char_span(one.start, one.end, LABEL, alignment_mode="expand") for one in found)
            spans += filter_spans(span for span in aligned if span and not any(token.ent_type for token in span))
        return spans

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "linker"}

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.linker.save(Path(path) / "index")
        if self.model is not None:
            self.linker.model.save(Path(path) / "model")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        vars(self).pop("linker", None)
        folder = Path(path).resolve()
        self.index, self.model = str(folder / "index"), self.model and str(folder / "model")
        return self


@Language.factory(
    "kbel",
    default_config={
        **dict.fromkeys(("kb", "index", "model", "labels", "find", "ordinary_words")),
        **{"options": {}, "where": {}, "top_k": 5},
    },
    assigns=["doc.ents", "token.ent_kb_id", "span._.kbel_confidence", "span._.kbel_candidates"],
)
def make_component(
    nlp: Language,
    name: str,
    kb: str | None,
    index: str | None,
    model: str | None,
    options: dict[str, Any],
    where: dict[str, Any],
    labels: list[str] | None,
    find: bool | None,
    ordinary_words: bool | None,
    top_k: int,
) -> KbelComponent:
    if (kb is None) == (index is None):
        raise KbelError(f'the spaCy component "{name}" needs one KB. Give its config either "kb" or "index".')
    for extension in ("kbel_confidence", "kbel_candidates"):
        Span.set_extension(extension, default=None, force=True)
    return KbelComponent(kb, index, model, options, where, labels, find, ordinary_words, top_k)
