"""Whether words that spell a name are meant as one: "in Reading" is, "Reading helps" and "reading" are not."""

import functools
import importlib.resources
import itertools
import re
from collections.abc import Sequence

from kbel_jax.index.index import Index
from kbel_jax.text.tokens import Bounds

_GRAMMAR = frozenset(
    """a about after all also am an and any are as at be because been before being both but by can could did do does
    each for from had has have he her here him his how i if in into is it its may me might more most must my no nor not
    of off on one only or other our out over shall she should so some such than that the their them then there these
    they this those to too two under up us was we were what when where which while who why will with would yes you your
    mr mrs ms dr january february march april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
)
_TITLES = frozenset(
    """Captain Chair Chairman Chairwoman Chancellor Chief Congressman Congresswoman Councillor Director Doctor Founder
    General Governor Justice Lady Lord Minister Miss President Professor Representative Secretary Senator Sir
    Vice""".split()  # noqa: SIM905
)
_SENTENCE_START = re.compile(r"""(?:^|[.!?:\n\r•>#*|—–-])[\s"'“‘«(\[\W]*$""")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"([^\W\d_]+)[ -]$"), re.compile(r"[ -]([^\W\d_]+)")
_FIRST_NAME, _NEXT_NAME = re.compile(r"([^\W\d_]+) (?:[A-Z]\. )?\Z"), re.compile(r" (?:[A-Z]\. )?([^\W\d_]+)")
_SHORT = 3  # Letters. Up to here, case is all that tells a name from an abbreviation of something else.
_SAMPLE, _COMMON_SHARE = 500, 0.1
_SIGHT = 40  # Characters on each side.


@functools.cache
def common_spellings() -> dict[str, str]:
    """Each common word in lower case, and as it is most often written: "reading", but "China"."""
    lines = (importlib.resources.files(__package__) / "common_words.txt").read_text("utf-8").splitlines()
    return {word.lower(): word for line in lines if not line.startswith("#") for word in line.split()}


def is_common(word: str) -> bool:
    word, known = word.lower(), common_spellings()
    return word in _GRAMMAR or word in known or (len(word) > 4 and word.removesuffix("s") in known)


def is_usually_a_name(word: str) -> bool:
    """True of "China", and of any word that is not common."""
    return not is_common(word) or common_spellings().get(word.lower(), word.lower())[0].isupper()


def is_grammar(word: str) -> bool:
    return word.lower() in _GRAMMAR


def names_kinds(index: Index) -> bool:
    """Whether the KB names kinds of things ("wood screw", "Aarskog syndrome"), which texts do not capitalise."""
    names = [index.naming.written(entity)[0] for entity in itertools.islice(index.entities, _SAMPLE)]
    last_words = [(name.split() or [name])[-1] for name in names]
    return sum(word.isalpha() and word.islower() for word in last_words) > _COMMON_SHARE * len(names)


def _starts_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - _SIGHT) : start]
    return bool(_SENTENCE_START.search(before)) and not before.rstrip(" ").endswith((",", ";"))


def _beside_capitalised(text: str, start: int, end: int) -> list[str]:
    """The capitalised words that touch this span, of whose longer name it may be only a part."""
    offset = max(0, start - _SIGHT)
    before, after = _WORD_BEFORE.search(text[offset:start]), _WORD_AFTER.match(text[end : end + _SIGHT])
    if before and is_common(before[1]) and _starts_sentence(text, offset + before.start()):
        before = None
    return [word[1] for word in (before, after) if word and word[1][0].isupper() and not is_grammar(word[1])]


def reads_as_name(text: str, start: int, end: int, tokens: Sequence[str], names: Sequence[str], kinds: bool) -> bool:
    """`tokens` are the span's words as typed, and `names` the KB's spellings of it. `kinds` is from `names_kinds`."""
    surface = text[start:end]
    if not any(map(str.isalpha, surface)) or (len(surface) == 1 and surface.isascii()) or surface in ("a.m.", "p.m."):
        return False
    around = text[max(0, start - _SIGHT) : start] + text[end : end + _SIGHT]
    shouting = around.isupper() and sum(map(str.isalpha, around)) > 5
    content = [token for token in tokens if not is_grammar(token)]
    if len(content) > 1:
        return True
    acronym = surface[:2].isupper() and surface.removesuffix("s").isupper() and not shouting
    if acronym and any(name.isupper() for name in names):
        return True
    if not any(map(str.isalpha, "".join(content))):
        # "The Who", but not "is a" or "was 1".
        return len(tokens) > 1 and surface in names and surface[0].isupper() and not _starts_sentence(text, start)
    (word,) = content
    if not is_common(word):
        is_short = len(tokens) == 1 and len(word) <= _SHORT and word.isalpha()
        return not (is_short and (acronym or (all(map(str.isupper, names)) and not word.isupper())))
    if all(map(str.isupper, names)) and len(word) <= _SHORT + 1:
        return False  # "cat" is not CAT.
    if kinds:
        return True
    if not word[0].isupper() or shouting or _beside_capitalised(text, start, end):
        return False
    return is_usually_a_name(word) or tokens[0] != word or not _starts_sentence(text, start)


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a shortened name is no part of another, as it is in "John Ortiz" and "Ortiz Street".

    A title makes no other name: "Senator Ortiz", "Quillon Chairman Ann Keene".
    """

    def is_name_part(word: re.Match[str] | None) -> bool:
        return bool(word and word[1].istitle() and not is_grammar(word[1]) and word[1] not in _TITLES)

    before, after = _FIRST_NAME.search(text[max(0, start - _SIGHT) : start]), _NEXT_NAME.match(text[end : end + _SIGHT])
    # Any word may open the sentence: "Yesterday Ortiz left".
    return not is_name_part(after) and not (before and is_name_part(before) and is_usually_a_name(before[1]))


def without_coincidences(text: str, found: Sequence[Bounds]) -> list[Bounds]:
    """Less the plain phrases ("old man"), and the parts of longer names that the KB lacks ("Denzel Washington")."""

    def is_proper(word: re.Match[str] | None) -> bool:
        return bool(word and word[1].istitle() and len(word[1]) > 1 and not is_common(word[1]))

    kept, surnames = [], set()
    for start, end in found:
        surface = text[start:end]
        if surface.islower() and all(map(is_common, surface.split())):
            continue
        if surface.isalpha() and not surface.isupper():
            if is_proper(_FIRST_NAME.search(text[max(0, start - _SIGHT) : start])):
                surnames.add(surface)  # The text goes on to call that person by this word alone.
            if is_proper(_NEXT_NAME.match(text[end : end + _SIGHT])):
                continue
        kept.append((start, end))
    return [(start, end) for start, end in kept if text[start:end] not in surnames]
