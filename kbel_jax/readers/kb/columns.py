"""What a column's values say about it: whether it holds the ids, and whether its cells hold lists."""

import ast
import contextlib
import dataclasses
import itertools
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable

from kbel_jax.readers.kb.cells import Cells

BRACKETS = "[...]"  # Stands for a separator where cells are lists as Python or JSON prints them.
_SEPARATORS = ("|", ";", "\n", ",")  # The earlier one wins, because the later ones also occur inside values.
_BATCH_ROWS = 5000

_ID_WORDS = {"id", "identifier", "uid", "uuid", "guid", "key", "pk", "uri", "iri", "curie", "qid"}
_CODE_WORDS = {"sku", "code", "ref", "no", "nr", "accession", "isbn", "ean", "upc", "gtin", "asin", "cui", "doi"}
_LIST_HEADER = re.compile(
    r"alias|synonym|acronym|abbreviation|\b(aka|alt|tags)\b|alternat|names\b|known as|keywords|categories|labels"
)
_QUANTITY_OR_DATE = re.compile(
    r"[^\w]*\d[\d.,]*(?:[eE][+-]?\d+|[^\d\s]{0,3})|\d{1,4}([-/.])\w{1,3}\1\d{1,4}(?:T.*)?|\S+@\S+"
)
_BRACKETED = re.compile(r"""\[\s*(?:["'].*["']\s*,?\s*)?\]""", re.DOTALL)


def _words(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())


def _is_code(value: str) -> bool:
    if value.isdecimal():
        return len(value) > 2 and value[0] == "0"
    return bool(re.fullmatch(r"[^\s|;,]*\d[^\s|;,]*", value)) and not _QUANTITY_OR_DATE.fullmatch(value)


@dataclasses.dataclass
class Column:
    """Totals over every row, so that nothing inferred depends on the order of the rows."""

    name: str
    separators: tuple[str, ...]  # Those to look for.
    filled: int = 0
    has_lists: bool = False
    has_text: bool = False
    hashes: set[int] | None = dataclasses.field(default_factory=set)  # None once it cannot be the id.
    codes: int = 0
    integers: int = 0
    wordy: int = 0  # Values that are words with no digits.
    spaced: int = 0
    lengths: set[int] = dataclasses.field(default_factory=set)
    largest: int = 0
    words: int = 0
    sentences: int = 0
    cells_with: Counter[str] = dataclasses.field(default_factory=Counter)
    occurrences: Counter[str] = dataclasses.field(default_factory=Counter)
    spaced_occurrences: Counter[str] = dataclasses.field(default_factory=Counter)

    @property
    def is_named_id(self) -> bool:
        """A column called just "id" is the id whatever it holds, so that its faults get reported."""
        return _words(self.name) == ["id"] and "." not in self.name

    @property
    def hint(self) -> int:
        last = (_words(self.name) or [""])[-1]
        return 2 if last in _ID_WORDS else 1 if last in _CODE_WORDS else 0

    def add(self, cells: list[str | tuple[str, ...]], rows_so_far: int) -> None:
        texts = [cell for cell in cells if isinstance(cell, str)]
        joined = "\0".join(texts)
        self.filled += len(cells)
        self.has_lists |= len(texts) < len(cells)
        self.has_text |= len(texts) < len(cells) or bool(re.search(r"[^\W\d_]{2}|[^\W\d_\0-\xff]", joined))
        self.words += len(texts) + joined.count(" ")
        self.sentences += (joined + "\0").count(".\0")
        for separator in self.separators:
            if separator in joined:
                self.cells_with[separator] += sum(separator in text for text in texts)
                self.occurrences[separator] += joined.count(separator)
                self.spaced_occurrences[separator] += joined.count(f"{separator} ")
        # Neither "&amp;" nor "1,200" separates anything.
        self.occurrences[";"] -= len(re.findall(r"&#?\w+;", joined))
        self.occurrences[","] -= len(re.findall(r",(?<=\d,)\d", joined))
        if "[" in joined:
            self.cells_with[BRACKETS] += sum(bool(_BRACKETED.fullmatch(text)) for text in texts)
        if self.hashes is not None:
            self._add_possible_ids(self.hashes, texts, rows_so_far)

    def _add_possible_ids(self, hashes: set[int], texts: list[str], rows_so_far: int) -> None:
        hashes.update(map(hash, texts))
        self.lengths.update(map(len, texts))
        self.spaced += sum(" " in text for text in texts)
        if not self.is_named_id and (self.has_lists or len(hashes) < rows_so_far / 2 or self.words > 8 * self.filled):
            self.hashes = None
            return
        self.wordy += sum(bool(re.fullmatch(r"\D*[^\W\d_]{2}\D*", text)) for text in texts if len(text) < 200)
        integers = [int(text) for text in texts if text.isdecimal() and len(text) < 30]
        self.integers += len(integers)
        self.largest = max([self.largest, *integers])
        self.codes += sum(_is_code(text) for text in texts if " " not in text and len(text) < 200)

    def id_strength(self, rows: int, is_first: bool) -> tuple[int, ...] | None:
        """None if this is not a column of ids. Being unique is not enough: so are prices and descriptions."""
        if self.is_named_id:
            return (3,)
        if self.hashes is None:
            return None
        if len(self.hashes) < rows:
            # A leading "sku" with a repeat or a gap is a faulty id column. Row numbers would hide the fault.
            nearly_unique = len(self.hashes) >= min(0.9 * rows, rows - 1)
            return (0,) if is_first and self.hint and nearly_unique else None
        # In a short table, "zip code" or "country code" is unique by chance.
        if self.hint == 2 or (self.hint and (is_first or len(_words(self.name)) == 1)):
            return 2, is_first, self.hint
        counts_rows = self.integers == rows and self.largest <= rows and rows > 1
        serial_numbers = self.integers == rows >= 20 and len(self.lengths) == 1 and min(self.lengths) > 4
        if is_first and (self.codes == rows or counts_rows or serial_numbers):
            return 1, True
        return (1, False) if self.codes == rows >= 20 else None

    def separator(self, *, is_list: bool) -> str | None:
        """The separator of this column's lists, if it holds any. `is_list` is the user's word that it does."""
        if self.has_lists and not is_list:
            return None
        if self.cells_with[BRACKETS] * 2 > self.filled:
            return BRACKETS
        for separator in self.separators:
            if separator not in _SEPARATORS or (
                self.occurrences[separator] > 0 and (is_list or self._lists(separator))
            ):
                return separator
        return None

    def _lists(self, separator: str) -> bool:
        hinted = bool(_LIST_HEADER.search(" ".join(_words(self.name))))
        cells, occurrences = self.cells_with[separator], self.occurrences[separator]
        share = min(cells, occurrences) / self.filled
        spaced = self.spaced_occurrences[separator] * 2 > occurrences
        words_in_part = (self.words + (0 if spaced else occurrences)) / (self.filled + occurrences)
        if len(self.separators) == 1:  # The user named it, so only prose is spared.
            return hinted or (words_in_part <= 12 and self.sentences * 2 <= self.filled and share >= 0.01)
        if separator == "|":  # "Home | Acme" is a title; nobody writes "a|b" in prose.
            return hinted or (words_in_part <= 12 and share >= (0.3 if spaced else 0.01))
        if separator == ",":  # "Venn, Orla" and "Acme, Inc." are single values.
            if not spaced:
                return words_in_part <= 4 and share >= (0.05 if hinted else 0.3)
            return hinted and share >= 0.3 and occurrences > cells
        is_prose = words_in_part > 4 or self.sentences * 2 > self.filled
        return hinted or (separator == ";" and share >= 0.2 and not is_prose)


def profile(rows: Iterable[Cells], separator: str | None) -> tuple[int, dict[str, Column]]:
    """The number of rows, and the columns in order of appearance."""
    count, columns = 0, dict[str, Column]()
    for batch in itertools.batched(rows, _BATCH_ROWS):
        count += len(batch)
        by_column = defaultdict(list)
        for row in batch:
            for name, cell in row.items():
                by_column[name].append(cell)
        for name, cells in by_column.items():
            columns.setdefault(name, Column(name, (separator,) if separator else _SEPARATORS)).add(cells, count)
    return count, columns


def infer_id(columns: list[Column], rows: int) -> Column | None:
    # pandas and R write their row index first, without a name. A real id column is better than that.
    named = [column for column in columns if not re.fullmatch(r"column 1|Unnamed: 0", column.name)] or columns
    strengths = [(column.id_strength(rows, column is named[0]), column) for column in named]
    strengths += [(column.id_strength(rows, True), column) for column in columns[:1] if column is not named[0]]
    best = max(strengths, key=lambda pair: pair[0] or (-1,))
    return best[1] if best[0] else None


def id_is_also_a_name(column: Column, columns: Iterable[Column]) -> bool:
    """Whether a text might call the row by its id: "France" or a product's SKU, but not a database key."""
    if not any(other.has_text for other in columns if other is not column):
        return True
    is_words = max(column.wordy, column.spaced) * 2 > column.filled
    return is_words or (column.hint < 2 and column.integers < column.filled)


def split(cell: str, separator: str) -> tuple[str, ...]:
    parts = cell.split(separator)
    if separator == BRACKETS and _BRACKETED.fullmatch(cell):
        with (
            contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            listed = map(str, ast.literal_eval(cell))
            # JSON spells an emoji as two escapes, which Python reads as two halves.
            parts = [part.encode("utf-16", "surrogatepass").decode("utf-16") for part in listed]
    return tuple(text for part in parts if (text := part.strip()))
