"""The documents or the table that a command reads, and what it says about them."""

import argparse
import collections
import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from kbel_jax.cli import arguments
from kbel_jax.errors import KbelError
from kbel_jax.linking.output import Streamed
from kbel_jax.progress import with_bar
from kbel_jax.records import Document, Link

if TYPE_CHECKING:
    from kbel_jax.readers.corpus import Corpus


def _for_input(message: str) -> str:
    """The table reader names the KB's flags. The input has its own."""
    return re.sub(r"--(?=(sheet|header-row|delimiter|encoding)\b)", "--input-", message)


@contextlib.contextmanager
def _naming_input_flags() -> Iterator[None]:
    try:
        yield
    except KbelError as error:
        raise KbelError(_for_input(str(error))) from None


def open_table(args: argparse.Namespace) -> "Corpus":
    from kbel_jax.readers.corpus.table import TableCorpus
    from kbel_jax.readers.tables import TableOptions

    with _naming_input_flags():
        options = TableOptions(encoding=args.corpus_encoding, **arguments.table_options(args))
        corpus = TableCorpus(args.input, args.column, options)
    corpus.notes[:] = map(_for_input, corpus.notes)
    return corpus


def read_ahead(args: argparse.Namespace, corpus: Iterable[Document]) -> tuple[Iterable[Document], int | None]:
    """Meets bad input before an index is built or a line is written. Also gives the number of documents, if known."""
    if args.input == args.kb == "-":
        raise KbelError('standard input cannot be both the input and the KB. Give one of them as a file, not "-".')
    with _naming_input_flags():
        can_repeat = getattr(args, "column", None) or Path(args.input).is_file() or Path(args.input).is_dir()
        if can_repeat and not args.corpus_wikidata:  # A dump takes too long to read twice.
            return corpus, sum(1 for _ in corpus)
        stream = iter(corpus)
        return itertools.chain(list(itertools.islice(stream, 1)), stream), None


class Progress:
    """A bar while documents pass, and their totals afterwards."""

    def __init__(self, total: int | None, unit: str) -> None:
        self._total, self._unit = total, unit
        self.documents = self.mentions = self.nil = 0

    def of(self, linked: Iterable[Streamed]) -> Iterator[Streamed]:
        for document, links in with_bar(linked, "linking", self._total, unit=f" {self._unit}s"):
            self.documents += 1
            counted = map(self._counted, links)
            yield document, counted
            collections.deque(counted, maxlen=0)  # What the writer left unread counts too.

    def _counted(self, link: Link) -> Link:
        self.mentions += 1
        self.nil += link.entity is None
        return link

    def __str__(self) -> str:
        mentions, documents = arguments.counted(self.mentions, "mention"), arguments.counted(self.documents, self._unit)
        return f"{mentions} in {documents}: {self.mentions - self.nil:,} linked, {self.nil:,} NIL"
