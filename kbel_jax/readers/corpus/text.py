"""Plain text, in which kbel finds the mentions itself."""

from collections.abc import Iterator

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import CorpusOptions, FileCorpus
from kbel_jax.readers.corpus.documents import JsonCorpus
from kbel_jax.readers.json_values import SUFFIXES as JSON_SUFFIXES
from kbel_jax.readers.sources import Source, files_under, suffix_of
from kbel_jax.records import Document

SUFFIXES = (".txt", ".md", ".text", ".markdown")


def _document(source: Source, document_id: str | None, options: CorpusOptions) -> Document:
    source.require_text("Save its text as a .txt file.")
    return Document(document_id, source.text(options.encoding), place=source.name)


class TextCorpus(FileCorpus):
    def __init__(self, source: Source, options: CorpusOptions) -> None:
        super().__init__(source, options)
        self._document = _document(source, None if source.is_stdin else source.path.name, options)

    def records(self) -> Iterator[Document]:
        yield self._document


class FolderCorpus(FileCorpus):
    """The text files at any depth, or else the JSON ones. JSON beside texts is more likely a KB or an output."""

    def __init__(self, source: Source, options: CorpusOptions) -> None:
        super().__init__(source, options)
        self._files = files_under(source.path)
        present = {suffix_of(path) for path in self._files}
        self._is_text = options.format == "text" or (options.format is None and not present.isdisjoint(SUFFIXES))
        self._suffixes = SUFFIXES if self._is_text else JSON_SUFFIXES
        if present.isdisjoint(self._suffixes):
            raise KbelError(f"{self.name}: this folder has no documents. Put .txt, .md or .jsonl files in it.")

    def records(self) -> Iterator[Document]:
        for path in self._files:
            if suffix_of(path) not in self._suffixes:
                self.skipped[f"files that are not {'.txt or .md' if self._is_text else 'JSON'}"] += 1
            elif self._is_text:
                yield _document(Source(path), path.relative_to(self.source.path).as_posix(), self.options)
            else:
                yield from JsonCorpus(Source(path), self.options)
