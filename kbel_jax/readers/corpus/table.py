"""A table with a column of mentions, each of which has the rest of its row as context."""

import re
from collections.abc import Iterable, Iterator

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import Corpus
from kbel_jax.readers.sources import PathLike, Source
from kbel_jax.readers.tables import TableOptions, read_table
from kbel_jax.records import Document, Span
from kbel_jax.text.passages import CELL_BREAK

ADDED_COLUMNS = ("kbel_id", "kbel_name", "kbel_confidence")
_ADDED = re.compile(rf"({'|'.join(ADDED_COLUMNS)})(_\d+)?")


def in_context(cell: str, others: Iterable[str]) -> tuple[str, tuple[Span, ...]]:
    """A text that opens with the cell, and the cell's span in it unless it is blank."""
    # What stands near a mention counts for more, and a long note should not push a city or a brand away.
    context = sorted(filter(None, map(str.strip, others)), key=lambda other: len(other.split()) > 8)
    cell = cell.strip()
    return CELL_BREAK.join(filter(None, [cell, *context])), (Span(0, len(cell)),) if cell else ()


class TableCorpus(Corpus):
    """One document for every row below the header, blank ones included. Its id is the row's number."""

    def __init__(self, path: PathLike, column: str, options: TableOptions) -> None:
        self.source = Source(path)
        if self.source.is_folder or self.source.suffix in (".json", ".jsonl", ".parquet", ".xls", ".ods"):
            raise KbelError(f"{self.source.name}: --column needs a CSV, TSV or XLSX file. Save the table as one.")
        self.table = read_table(self.source, options)
        super().__init__(self.table.name)
        self.notes += self.table.notes
        columns = self.table.columns
        try:
            self._position = self.table.position(column, "--column")
        except KbelError as error:
            raise KbelError(f"{error} If those are not the headers, give --header-row.") from None
        if columns.count(columns[self._position]) > 1:
            raise KbelError(f'{self.name}: two columns are called "{column}". Rename one of them.')
        # The answers of an earlier run are not evidence.
        self._others = [p for p, name in enumerate(columns) if p != self._position and not _ADDED.fullmatch(name)]
        self._keys = [name if columns.index(name) == p else f"{name} ({p + 1})" for p, name in enumerate(columns)]

    def records(self) -> Iterator[Document]:
        for row in self.table:
            is_header = row.cells == self.table.header and len(row.cells) > 1  # Repeated, as on each printed page.
            cell = "" if is_header else row.cells[self._position]
            text, spans = in_context(cell, (row.cells[position] for position in self._others))
            if not spans and not row.is_blank:
                self.adjusted["rows with nothing to link in this column, left as they are"] += 1
            cells = dict(zip(self._keys, row.cells, strict=True))
            yield Document(row.number, text, spans, {"row": cells}, self.table.place(row.number))
