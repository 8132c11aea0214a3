"""Which reader a corpus's file or folder needs."""

from kbel_jax.readers.corpus.base import Corpus, CorpusOptions
from kbel_jax.readers.corpus.documents import JsonCorpus
from kbel_jax.readers.corpus.text import FolderCorpus, TextCorpus
from kbel_jax.readers.json_values import looks_like_json
from kbel_jax.readers.sources import Source

FORMATS = ()


def read_source(source: Source, options: CorpusOptions) -> Corpus:
    return (FolderCorpus if source.is_folder else JsonCorpus if looks_like_json(source) else TextCorpus)(
        source, options
    )
