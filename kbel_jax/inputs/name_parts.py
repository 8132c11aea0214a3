"""Finds people's names that are split over several columns."""

import re
from collections.abc import Callable, Sequence

from kbel_jax.inputs.columns import Column, word_count
from kbel_jax.text.words import words

NICKNAME_HINT = re.compile(r"nick|goes by|spitzname|surnom|apodo")
_GIVEN_HINT = re.compile(r"(first|given|fore|f) ?(names?)?|pr[eé]nom|vorname|voornaam|nombres?|nome|имя|名")
_FAMILY_HINT = re.compile(
    r"(last|family|sur|l) ?(name)?|nom( de famille)?|(nach|familien)name|achternaam"
    r"|apellidos?|(cog|sobre)nome|фамилия|姓"
)
_MIDDLE_HINT = re.compile(r"middle ?(names?|initials?)?|patronymic|отчество")
_SUFFIX = re.compile(r"[js]n?r\.?|i{2,3}|iv", re.IGNORECASE)
_INITIAL = re.compile(r"[^\W\d]\.?")

# Nothing in the form of two one-word columns tells "Ann, Keene" from "Peru, Lima". A few common names do.
_GIVEN_NAMES = """
adam ahmed aisha alan alexander ali alice amanda amit amy ana andrea andrew angela ann anna anne anthony antonio barbara
ben brian carlos carmen carol catherine charles christian christopher claire daniel david deborah edward elena elizabeth
emily emma eric eva fatima francesco francisco frank george giovanni giuseppe grace hans hassan helen henry hiroshi
ibrahim ivan jacob james jan jane jason jean jennifer jessica joao john jorge jose joseph juan julia karen karl kevin
laura linda lisa lucas luis manuel marco margaret maria marie mark martin mary matthew michael michel miguel mohamed
mohammed muhammad nancy nicholas olga oliver olivia omar patricia patrick paul pedro peter pierre priya rachel rahul
rebecca richard robert ruth samuel sandra sara sarah sophie stefan stephen steven susan thomas timothy wei william
александр алексей анна андрей владимир дмитрий елена иван ирина мария михаил наталья николай ольга сергей татьяна
"""
_SHORT_NAMES = """
al alex andy becky beth betty bill billy bob bobby charlie chris chuck dan danny dave debbie dick ed fred greg hank jack
jeff jen jenny jim jimmy joe kate kathy ken larry liz maggie matt meg mike nick pat peggy pete rick rob ron sam steve
sue ted tim tom tony will
"""
_GIVEN, _SHORT = (frozenset(words(names)) for names in (_GIVEN_NAMES, _SHORT_NAMES))


def _share_in(column: Column, names: frozenset[str]) -> float:
    return column.mean(lambda value: not names.isdisjoint(words(value)[:1]))


def _best(columns: Sequence[Column], hint: re.Pattern[str], share: Callable[[Column], float]) -> Column | None:
    """The column with such a header, or else the one with most such values, if a fair share of them are."""
    scores = {column: bool(hint.fullmatch(column.header)) + share(column) for column in columns}
    return max((column for column in columns if scores[column] >= 0.25), key=scores.__getitem__, default=None)


def personal_names(columns: Sequence[Column]) -> tuple[list[tuple[Column, ...]], bool]:
    """The joins that give people's names, the fullest first, and whether the headers bear them out."""
    short = [column for column in columns if column.likeness > 0.3 and column.mean(word_count) <= 2.5]
    single = {column for column in short if column.mean(word_count) < 1.4}
    known = _GIVEN | _SHORT
    fullest = max((len(column.cells) for column in short), default=1)
    given = _best(short, _GIVEN_HINT, lambda c: c in single and _share_in(c, known) * len(c.cells) / fullest)
    if not given:
        return [], False

    def surnames(column: Column) -> float:
        if column not in single or len(column.cells.keys() & given.cells.keys()) < 0.9 * len(given.cells):
            return 0
        capitals = column.mean(lambda value: not value.islower())
        unlike = column.likeness * capitals * (1 - _share_in(column, known))
        return unlike * column.distinct * (0.8 + 0.1 / abs(column.place - given.place))

    family = _best([column for column in short if column is not given], _FAMILY_HINT, surnames)
    if not family:
        return [], False

    def middle_names(column: Column) -> float:
        if column.mean(lambda value: bool(_INITIAL.fullmatch(value))) > 0.8:
            return len(set(column.cells.values())) > 3 or column.mean(lambda value: "." in value)  # Not M and F.
        return column in single and _share_in(column, _GIVEN)

    rest = [column for column in columns if column not in (given, family)]
    nickname = _best(rest, re.compile(f"(?:{NICKNAME_HINT.pattern}).*"), lambda c: c in single and _share_in(c, _SHORT))
    middle = _best([column for column in rest if column is not nickname], _MIDDLE_HINT, middle_names)
    suffix = _best(rest, re.compile("suffix"), lambda c: c.mean(lambda value: bool(_SUFFIX.fullmatch(value))) - 0.4)
    forms = [(given, middle, family, suffix), (given, family, suffix), (given, middle, family), (given, family)]
    joins = [tuple(filter(None, form)) for form in forms] + ([(nickname, nickname, family)] if nickname else [])
    return list(dict.fromkeys(joins)), bool(_FAMILY_HINT.fullmatch(family.header))
