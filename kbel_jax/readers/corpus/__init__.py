"""Any corpus, from a file, a folder or standard input, as a stream of documents."""

from kbel_jax.readers.corpus.base import Corpus, CorpusOptions
from kbel_jax.readers.corpus.documents import parse_document
from kbel_jax.readers.corpus.formats import FORMATS, read_source
from kbel_jax.readers.sources import PathLike, Source

__all__ = ["FORMATS", "Corpus", "CorpusOptions", "parse_document", "read_corpus"]


def read_corpus(source: PathLike, options: CorpusOptions = CorpusOptions()) -> Corpus:  # noqa: B008
    """`source` is a file, a folder, or "-" for standard input."""
    return read_source(Source(source, once=True), options)
