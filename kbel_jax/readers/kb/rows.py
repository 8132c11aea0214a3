"""A KB of rows whose id column and list columns are inferred: tables, flat JSON, Parquet, dicts and DataFrames."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from kbel_jax.errors import KbelError
from kbel_jax.readers.kb import columns as inference
from kbel_jax.readers.kb.base import KbOptions, KnowledgeBase
from kbel_jax.readers.kb.cells import Cells, values_of
from kbel_jax.readers.kb.columns import Column
from kbel_jax.readers.tables.table import match_column
from kbel_jax.records import Entity

ReadRows = Callable[[Counter[str]], Iterator[tuple[str, Cells]]]  # Is given the counter of what it skips.


class RowKb(KnowledgeBase):
    """Reads the rows once to learn about the columns, and again for each iteration."""

    duplicate_fix = "Choose a unique column with --id-column, or number the rows with --id-column none."

    def __init__(
        self, name: str, read: ReadRows, options: KbOptions, header: Sequence[str] = (), notes: Sequence[str] = ()
    ) -> None:
        super().__init__(name)
        self._read = read
        rows, found = inference.profile((cells for _, cells in read(self.skipped) if cells), options.list_separator)
        if not rows:
            raise self.empty()
        self.notes += notes
        self.columns = list(dict.fromkeys(itertools.chain(header, found)))
        columns = {name: found[name] for name in self.columns if name in found}
        id_column = self._choose_id(columns, rows, options.id_column)
        self.id_column = id_column.name if id_column else None  # None: row numbers.
        self._keeps_id = id_column is not None and inference.id_is_also_a_name(id_column, columns.values())
        self.separators = self._choose_lists(columns, options)  # By column.

    def _choose_id(self, columns: dict[str, Column], rows: int, wanted: str | None) -> Column | None:
        if wanted is None:
            column = inference.infer_id(list(columns.values()), rows)
        elif wanted.lower() in ("none", "") and wanted not in columns:
            column = None
        else:
            name = match_column(wanted, self.columns, self.name, "--id-column")
            column = columns.get(name, Column(name, ()))
        self.notes.append(f"Ids: {f'column {_quoted(column.name)}' if column else 'row numbers'} (--id-column).")
        return column

    def _choose_lists(self, columns: dict[str, Column], options: KbOptions) -> dict[str, str]:
        is_list = options.list_columns is not None
        names = [match_column(name, self.columns, self.name, "--list-columns") for name in options.list_columns or ()]
        separators = {
            name: separator
            for name, column in columns.items()
            if name != self.id_column
            and (name in names or not is_list)
            and (separator := column.separator(is_list=is_list))
        }
        for separator in dict.fromkeys(separators.values()):
            listed = ", ".join(_quoted(name) for name in separators if separators[name] == separator)
            how = "in brackets" if separator == inference.BRACKETS else f"split at {_quoted(separator)}"
            self.notes.append(f"Lists: {listed}, {how} (--list-columns, --list-separator).")
        return separators

    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        number = 0
        for place, cells in self._read(self.skipped):
            if not cells:
                self.skipped["records with no values"] += 1
                continue
            number += 1
            entity_id = str(number) if self.id_column is None else cells.get(self.id_column)
            if not isinstance(entity_id, str):
                raise KbelError(
                    f'{place}: the id, "{self.id_column}", is {"a list" if entity_id else "empty"}. Give the row one '
                    "id, remove the row, or choose another --id-column."
                )
            if self.id_column is not None and not self._keeps_id and len(cells) > 1:
                del cells[self.id_column]
            for name, separator in self.separators.items():
                if isinstance(cell := cells.get(name), str):
                    cells[name] = inference.split(cell, separator)
            yield place, Entity(entity_id, {name: values_of(cell) for name, cell in cells.items() if cell})


def _quoted(text: str) -> str:
    return '"' + text.replace("\n", "\\n") + '"'
