"""Any KB, from a file, a folder or memory, as a stream of entities."""

import os
from typing import Any

from kbel_jax.readers.kb.base import KbOptions, KnowledgeBase
from kbel_jax.readers.kb.formats import FORMATS, read_source
from kbel_jax.readers.kb.objects import read_in_memory
from kbel_jax.readers.sources import Source

__all__ = ["FORMATS", "KbOptions", "KnowledgeBase", "read_kb"]


def read_kb(source: Any, options: KbOptions = KbOptions()) -> KnowledgeBase:  # noqa: B008
    """`source` is a path, an iterable of dicts or of Entity records, or a DataFrame."""
    if isinstance(source, KnowledgeBase):
        return source
    if isinstance(source, str | os.PathLike):
        return read_source(Source(source), options)
    return read_in_memory(source, options)
