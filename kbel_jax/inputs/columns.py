"""What a sample of a KB shows about each of its attributes."""

import dataclasses
import functools
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence

from kbel_jax.inputs.names import LONGEST_NAME
from kbel_jax.records import Entity

_ROWS = 200  # Enough to judge the form of a column's values.

_ADDRESS = re.compile(r"://|^www\.|\S@\S+\.\w|\.(jpe?g|png|svg|gif|pdf)$", re.IGNORECASE)
_CODE = re.compile(r"\w+:\S+|(?!.*[^\W\d_]{5})[!-~]*\d[!-~]*")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_NOT_LETTER = re.compile(r"[\d!-&(-,/:-@\[-^{-~、。，]")  # Not isalpha, which rejects the vowel signs of Indic scripts.


def word_count(value: str) -> float:
    """Estimated for scripts that are written without spaces."""
    return max(1, len(_UNSPACED.sub(" ", value).split()) + len(_UNSPACED.findall(value)) / 2)


def name_likeness(value: str) -> float:
    """1 for a few words of letters, falling towards 0 for prose, codes, numbers and addresses."""
    if _ADDRESS.search(value) or not any(map(str.isalpha, value)):
        return 0.0
    if _CODE.fullmatch(value):
        return 0.3
    length = word_count(value)
    letters = 1 - len(_NOT_LETTER.findall(value)) / len(value)
    sentence = length > 4 and value.endswith((".", "!", "?", "。", "।")) and not value.split()[-1][0].isupper()
    symbol = len(value) < 6 and value.isascii() and (len(value) < 3 or value.isupper())
    doubt = (0.5 if sentence else 1) * (0.6 if symbol else 1) * (0.7 if value[0].isdigit() else 1)
    return float(letters**2 * min(1, 5 / length) ** 0.25 * min(1, 12 / length) * doubt)


@dataclasses.dataclass(eq=False)
class Column:
    """An attribute, with its values by the number of each sampled entity that has any."""

    attribute: str
    place: int
    cells: dict[int, tuple[str, ...]]

    @functools.cached_property
    def header(self) -> str:
        return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.attribute)).lower().strip()

    @functools.cached_property
    def examples(self) -> dict[int, list[str]]:
        """Cells from all over the sample, since a KB may be sorted."""
        rows = list(self.cells)[:: 1 + len(self.cells) // _ROWS]
        return {row: [value[:LONGEST_NAME] for value in self.cells[row][:3]] for row in rows}

    @functools.cached_property
    def likeness(self) -> float:
        return self.mean(name_likeness)

    @functools.cached_property
    def distinct(self) -> float:
        values = [value for cell in self.cells.values() for value in cell]
        return len(set(values)) / len(values)

    def mean(self, measure: Callable[[str], float]) -> float:
        return statistics.fmean(measure(values[0]) for values in self.examples.values())


def columns_of(sample: Sequence[Entity]) -> list[Column]:
    cells: dict[str, dict[int, tuple[str, ...]]] = defaultdict(dict)
    for row, entity in enumerate(sample):
        for attribute, values in entity.attributes.items():
            cells[attribute][row] = values[:8]
    return [Column(attribute, place, rows) for place, (attribute, rows) in enumerate(cells.items())]
