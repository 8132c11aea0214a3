"""PubTator: a title, an abstract, then one annotation a line."""

import itertools
import re
from collections.abc import Iterator

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import FileCorpus
from kbel_jax.readers.corpus.documents import check_offsets
from kbel_jax.readers.sources import check_length
from kbel_jax.records import Document, Span

TEXT_LINE = re.compile(r"([^|\t\n]+)\|([ta])\|")


class PubTatorCorpus(FileCorpus):
    def records(self) -> Iterator[Document]:
        for lines in self._blocks():
            place, opening = lines[0]
            if not (first := TEXT_LINE.match(opening)):
                raise KbelError(f'{place}: this line is in no document. Put a line "<id>|t|<title>" above it.')
            passages = list(itertools.takewhile(lambda pair: TEXT_LINE.match(pair[1]), lines))
            text = " ".join(line.split("|", 2)[2] for _, line in passages)
            check_length(len(text), place)
            spans = (self._span(first[1], text, *pair) for pair in lines[len(passages) :])
            yield Document(first[1], text, tuple(filter(None, spans)), place=place)

    def _blocks(self) -> Iterator[list[tuple[str, str]]]:
        """A title starts a document. Blank lines are not relied on: they go missing when files are joined."""
        block: list[tuple[str, str]] = []
        for place, line in self.source.numbered_lines():
            if block and (found := TEXT_LINE.match(line)) and found[2] == "t":
                yield block
                block = []
            if line.strip():
                block.append((place, line))
        if block:
            yield block

    def _span(self, document_id: str, text: str, place: str, line: str) -> Span | None:
        fields = line.split("\t")
        if len(fields) < 4 or fields[0] != document_id:
            raise KbelError(
                f"{place}: this is not an annotation of document {document_id}. Write its id, start, end, text, type "
                "and entity, with tabs between."
            )
        if not fields[1].strip().isdecimal():
            self.skipped["relations"] += 1
            return None
        start, end = (int(field) if re.fullmatch(r"\s*\d{1,12}\s*", field) else -1 for field in fields[1:3])
        check_offsets(start, end, text, place)
        if text[start:end] != fields[3]:
            # An editor that adds or trims the space at the end of a title shifts everything after it.
            nearby = text.find(fields[3], max(start - 2, 0), end + 2) if fields[3].strip() else -1
            if nearby < 0:
                self.adjusted["mentions whose text differs from their offsets, which were kept"] += 1
            else:
                self.adjusted["mentions moved to their text, a character or two away"] += 1
                start, end = nearby, nearby + len(fields[3])
        kind, ids = [*fields[4:], "", ""][:2]
        parts = (part.strip() for part in re.split(r"[|+,;]", ids))
        prefix = self.options.id_prefix or ""
        gold = (part if ":" in part else prefix + part for part in parts if part not in ("", "-", "-1"))
        return Span(start, end, tuple(dict.fromkeys(gold)), {"type": kind})
