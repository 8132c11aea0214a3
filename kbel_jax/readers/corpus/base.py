"""What every corpus reader is given and gives."""

import dataclasses

from kbel_jax.readers.sources import Source
from kbel_jax.readers.stream import RecordStream
from kbel_jax.records import Document


@dataclasses.dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    """None means "infer it", or "all" for a split."""

    format: str | None = None
    encoding: str | None = None  # Plain text.
    split: str | None = None  # AIDA, Zeshel, TAC.
    year: int | None = None  # TAC.
    wikidata: str | None = None  # AIDA: the path of a Wikidata dump.
    mapping: str | None = None  # AIDA: the path of a file from Wikipedia titles or page ids to QIDs.
    id_prefix: str | None = None  # PubTator: put before the gold ids that have no prefix, such as "MESH:".


class Corpus(RecordStream[Document]):
    """Streams documents. A pipe can be iterated over only once."""


class FileCorpus(Corpus):
    def __init__(self, source: Source, options: CorpusOptions) -> None:
        super().__init__(source.name)
        self.source, self.options = source, options
