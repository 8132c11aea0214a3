"""Which attributes hold an entity's names. The values decide; a header only tips the balance."""

import heapq
import re
import statistics
import unicodedata
from collections.abc import Callable, Container, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from kbel_jax.inputs.columns import Column, columns_of, word_count
from kbel_jax.inputs.name_parts import NICKNAME_HINT, personal_names
from kbel_jax.inputs.names import LONGEST_NAME, Naming
from kbel_jax.records import Entity
from kbel_jax.text.words import words

_CONTENDERS = 32  # Only so many columns are compared with each other, which keeps a wide KB's cost linear.

_NAME_HINT = re.compile(r"name|title|label|\bterm\b|\bnom\b|nombre")
_PLAIN_NAME_HINT = re.compile(r"(full|display|preferred|pref|canonical|official)? ?(name|label)")
_SYNONYM_HINT = re.compile(
    r"alias|synonym|\ba ?k ?a\b|known as|acronym|abbrev|variant(?! of)|pseudonym"
    r"|(alt\w*|other|former|previous|short|common|trade|brand|native|local|scientific)"
    r" ?(name|label|title|spelling|term)"
)
_SYMBOL_HINT = re.compile(r"symbol|ticker")
_ABOUT_HINT = re.compile(r"description|definition|gloss|\bnotes?\b|comment|category|\b(type|kind|class)\b|address")


def _hint(column: Column) -> float:
    if _PLAIN_NAME_HINT.fullmatch(column.header):
        return 3.0
    if _ABOUT_HINT.search(column.header) or NICKNAME_HINT.search(column.header):
        return 0.7
    return 1.4 if _NAME_HINT.search(column.header) and not _SYNONYM_HINT.search(column.header) else 1.0


def _shape(column: Column) -> float:
    """How well the values would do as the names of the rows that have them."""
    single = len(column.cells) / sum(map(len, column.cells.values()))
    capitals = column.mean(lambda value: not value.islower())
    phrases = column.mean(
        lambda value: word_count(value) > 1
    )  # A town or a kind is more often one word than a name is.
    form = (0.9 + 0.1 * capitals) * (0.88 + 0.12 * phrases)
    return float((column.likeness + 0.01) * column.distinct**0.6 * single**0.1 * form)


def _abbreviates(value: str, name: str) -> bool:
    if not value[0].isalnum() or len(value) > (10 if value.isupper() else 4) or 2 * len(value) > len(name) + 2:
        return False
    letters, parts = "".join(filter(str.isalpha, "".join(words(value)))), words(name)
    opens = any(part[0] == letters[:1] for part in (parts if len(letters) > 1 and value.isupper() else parts[:1]))
    return opens and LCSseq.similarity(letters, "".join(parts)) == len(letters)


def _resembles(value: str, name: str) -> bool:
    """Whether a value shares most of the name's words or letters. A town or a kind is only a later piece of it."""
    ours, theirs = words(value), words(name)
    if 2 * len(ours) <= len(theirs) and set(ours) <= set(theirs) and ours[:1] != theirs[:1]:
        return False
    return fuzz.token_set_ratio(" ".join(ours), " ".join(theirs)) >= 60


def _cites(value: str, name: str, known: Container[str]) -> bool:
    """Whether a value is another entity's name, perhaps after a title or before a comma: "Dr Ada Brell", "Cork, IE"."""
    forms = [value, value.partition(",")[0], *([value.partition(" ")[2]] if value.count(" ") > 1 else [])]
    return any(form in known for form in forms) and name not in forms


def _in_latin(value: str) -> bool:
    return any(unicodedata.name(letter, "").startswith("LATIN") for letter in value[:12])


def _echo(column: Column, others: Sequence[Column]) -> float:
    """How often another value of the record opens with this one or abbreviates it, as happens to a name."""

    def echoed(row: int, own: str) -> bool:
        values = (other.cells[row][0] for other in others if other is not column and row in other.cells)
        return any(
            (own in value[: len(own) + 4] and own != value) or (value.isupper() and _abbreviates(value, own))
            for value in values
        )

    return statistics.fmean(echoed(row, values[0]) for row, values in list(column.examples.items())[::3])


def _main_columns(columns: Sequence[Column]) -> list[Column]:
    """The column that names the rows best, or one for each kind of row if they do better together."""
    quality = {column: _shape(column) * _hint(column) * (1 + 0.08 / (1 + column.place)) for column in columns}
    best = heapq.nlargest(_CONTENDERS, columns, key=lambda column: quality[column] * len(column.cells))
    quality = {column: quality[column] * (1 + 0.1 * _echo(column, best)) for column in best}

    def cover(first: Column) -> tuple[float, list[Column]]:
        chosen, named, worth = [first], set(first.cells), quality[first] * len(first.cells)
        for column in best:
            new = column.cells.keys() - named
            if len(new) >= 0.8 * len(column.cells) and column.likeness >= 0.6 and column.distinct >= 0.4:
                chosen.append(column)
                named |= new
                # Discounted, or one column of names would lose to a patchwork of remarks.
                worth += 0.85 * min(quality[column], quality[first]) * len(new)
        return worth * len(named), sorted(chosen, key=lambda column: -len(column.cells))

    best.sort(key=lambda column: -quality[column] * len(column.cells))
    return max(map(cover, best), key=lambda found: found[0])[1]


def _holds_synonyms(column: Column, names: Sequence[str], known: Container[str]) -> bool:
    one_word = column.mean(lambda value: " " not in value)
    if NICKNAME_HINT.search(column.header):
        return False
    if _SYNONYM_HINT.search(column.header) or (_SYMBOL_HINT.search(column.header) and one_word > 0.8):
        return column.likeness >= 0.15 and column.distinct >= 0.3
    if column.likeness < 0.25 or column.distinct < 0.2:
        return False
    if len(column.cells) < min(len(names), max(3, len(names) / 250)):
        return False  # Among many rare columns, some resemble the names by chance.
    pairs = [(value, names[row]) for row, values in column.examples.items() for value in values]

    def share(test: Callable[[str, str], float]) -> float:
        return statistics.fmean(test(value, name) for value, name in pairs)

    abbreviations = share(_abbreviates)
    if abbreviations >= (0.45 if column.distinct >= 0.7 else 0.7):
        return True
    # Namesakes share their synonyms, so a column that most rows have may repeat as often as their names do.
    expected = (
        len({names[row] for row in column.cells}) / len(column.cells) if 2 * len(column.cells) > len(names) else 1
    )
    if column.likeness < 0.5 or column.distinct < min(0.7, 0.8 * expected) or _hint(column) < 1:
        return False
    if share(lambda value, name: _cites(value.casefold(), name.casefold(), known)) > 0.2:
        return False
    if statistics.median(word_count(value) / (1 + word_count(name)) for value, name in pairs) > 1.7:
        return False  # A description that opens with the name.
    if column.likeness > 0.8 and column.distinct > 0.9 and share(lambda a, b: _in_latin(a) != _in_latin(b)) > 0.8:
        return True  # The name in another script shares no letters with it.
    # A few rows resemble their names by chance.
    needed = (0.25 if _hint(column) > 1 else 0.35) + 0.5 / len(pairs) ** 0.5 * (len(pairs) < 30)
    return abbreviations + share(_resembles) >= needed


def infer_naming(sample: Sequence[Entity], all_names: Callable[[Naming], Container[str]]) -> Naming:
    """`all_names` gives the case-folded names of the whole KB under a naming, to tell references from synonyms."""
    columns = columns_of(sample)
    if not columns:
        return Naming(())
    main = _main_columns(columns)
    chosen = _with_personal_names(main, columns)
    primary = Naming(tuple(tuple(part.attribute for part in join) for join in chosen))
    known, used = all_names(primary), {part for join in chosen for part in join}
    names = [primary.written(entity)[0][:LONGEST_NAME] for entity in sample]
    synonyms = [column for column in columns if column not in used and _holds_synonyms(column, names, known)]
    synonyms.sort(key=lambda column: -len(column.cells))
    return Naming((*primary.columns, *((column.attribute,) for column in synonyms)))


def _with_personal_names(main: Sequence[Column], columns: Sequence[Column]) -> list[tuple[Column, ...]]:
    """Joined names replace the main column, unless that is a good name too: a firm's, beside its contact's."""
    joins, by_header = personal_names(columns)
    parts = {part for join in joins for part in join}
    whole: list[tuple[Column, ...]] = [(column,) for column in main if column not in parts]
    if not joins:
        return whole
    first = main[0]

    def is_inside(part: Column) -> bool:
        shared = [row for row in part.examples if row in first.cells]
        return 2 * sum(part.cells[row][0] in first.cells[row][0] for row in shared) >= len(shared)

    if first not in parts and is_inside(joins[0][0]):  # The same people's full names, or rows of another kind.
        return whole + joins if is_inside(joins[-1][-1]) else [(column,) for column in main]
    if first in parts or _shape(first) < 0.75 or (by_header and _hint(first) < 3):
        return joins + [join for join in whole if join[0] is not first]
    return [(column,) for column in main]
