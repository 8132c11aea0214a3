"""Zeshel's mentions, gathered by the document that holds them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import FileCorpus
from kbel_jax.readers.json_values import json_objects
from kbel_jax.readers.kb import zeshel as kb
from kbel_jax.readers.sources import Source
from kbel_jax.readers.stream import unknown_choice
from kbel_jax.records import Document, Span

KEYS = ("mention_id", "context_document_id", "corpus", "start_index", "end_index", "text")
_SPLIT_ALIASES = {"dev": "val", "valid": "val", "validation": "val", "training": "train"}


class ZeshelCorpus(FileCorpus):
    """The source is the Zeshel folder or one file of its `mentions` folder."""

    def records(self) -> Iterator[Document]:
        root = self.source.path if self.source.is_folder else self.source.path.absolute().parent.parent
        for split, source in self._splits().items():
            yield from self._documents(root, split, source)

    def _splits(self) -> dict[str, Source]:
        if not self.source.is_folder:
            return {self.source.path.name.partition(".")[0]: self.source}
        files = kb.files_by_stem(self.source.path / "mentions")
        if not files:
            raise KbelError(f"{self.name}: there is no mentions/<split>.json here. Name the Zeshel folder.")
        if (wanted := self.options.split) is None:
            return {split: Source(path) for split, path in files.items()}
        split = wanted if wanted in files else _SPLIT_ALIASES.get(wanted, wanted)
        if split not in files:
            raise unknown_choice(self.name, "split", wanted, files, "--split")
        return {split: Source(files[split])}

    def _documents(self, root: Path, split: str, source: Source) -> Iterator[Document]:
        candidates = {}
        if candidates_file := kb.files_by_stem(root / "tfidf_candidates").get(split):
            listed = json_objects(Source(candidates_file), "mention_id", "tfidf_candidates")
            candidates = {str(row["mention_id"]): {"tfidf_candidates": row["tfidf_candidates"]} for _, row in listed}
        worlds: dict[str, dict[str, list[tuple[str, dict[str, Any]]]]] = defaultdict(lambda: defaultdict(list))
        for place, mention in json_objects(source, *KEYS):
            mention |= candidates.get(str(mention["mention_id"]), {})
            worlds[str(mention["corpus"])][str(mention["context_document_id"])].append((place, mention))
        files = kb.files_by_stem(root / "documents")
        for world, contexts in worlds.items():
            if world not in files:
                raise KbelError(
                    f"{source.name}: the documents of {world} are missing. Put {world}.json in {root / 'documents'}."
                )
            for _, document in json_objects(Source(files[world]), *kb.KEYS):
                if mentions := contexts.pop(str(document["document_id"]), None):
                    text = str(document["text"])
                    spans = tuple(self._span(text, mention, place) for place, mention in mentions)
                    fields = {"world": world, "split": split}
                    yield Document(str(document["document_id"]), text, spans, fields, mentions[0][0])
            for document_id, mentions in contexts.items():
                raise KbelError(f"{mentions[0][0]}: {files[world]} has no document {document_id}. Get it again.")

    def _span(self, text: str, mention: dict[str, Any], place: str) -> Span:
        first, last = mention["start_index"], mention["end_index"]
        offsets = []
        # The official reader splits at any white space, and BLINK at single spaces.
        for token_pattern in (r"\S+", r"(?<![^ ])[^ ]*"):
            tokens = [token.span() for token in re.finditer(token_pattern, text)]
            if type(first) is type(last) is int and 0 <= first <= last < len(tokens):
                offsets.append((tokens[first][0], tokens[last][1]))
                if text[slice(*offsets[-1])].split() == str(mention["text"]).split():
                    offsets.reverse()
                    break
        else:
            self.adjusted["mentions whose text differs from their tokens"] += 1
        if not offsets or offsets[0][0] == offsets[0][1]:
            raise KbelError(f"{place}: tokens {first} to {last} are not in the document. Count from 0, end included.")
        label = mention.get("label_document_id")
        fields = {key: value for key, value in mention.items() if key in ("mention_id", "category", "tfidf_candidates")}
        return Span(*offsets[0], None if label is None else (str(label),), fields)
