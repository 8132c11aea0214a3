"""Abbreviations that a document defines, as in "Wilson disease (WD)", after Schwartz and Hearst (2003)."""

import re

_BRACKETED = re.compile(r"[(\[]\s*([^()\[\];,]{2,80}?)\s*[)\];,]")
_TOKEN = re.compile(r"[^\W_]+")
_CLAUSE_END = re.compile(r".*(?:[.;:!?]\s|[()\[\]\n])", re.DOTALL)
_SHORT_FORM = re.compile(r"[^\W_]+(?:[-/&.][^\W_]+)*")


def _is_short_form(text: str) -> bool:
    return 2 <= len(text) <= 10 and bool(_SHORT_FORM.fullmatch(text)) and sum(map(str.isupper, text)) > len(text) / 5


def _long_form(short: str, before: str) -> str | None:
    """The shortest ending of `before` with the short form's characters in order, the first starting a word."""
    letters = [c.lower() for c in short if c.isalnum()]
    tokens = list(_TOKEN.finditer(before))[-min(len(letters) + 5, 2 * len(letters)) :]
    # One word a letter is the usual pattern, and it may come in another order: "myotonic dystrophy (DM)".
    last = tokens[-len(letters) :]
    if sorted(token[0][0].lower() for token in last) == sorted(letters):
        return before[last[0].start() :].strip()
    for token in reversed(tokens):
        long = before[token.start() :].strip()
        rest = iter(long.lower())
        if long[0].lower() == letters[0] and all(letter in rest for letter in letters):
            return long if len(long) > len(short) + 2 and short not in _TOKEN.findall(long) else None
    return None


def find_abbreviations(text: str) -> dict[str, str]:
    """Short form -> long form. The first definition wins."""
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text):
        inside, before = match[1], _CLAUSE_END.sub("", text[max(0, match.start() - 200) : match.start()], count=1)
        if _is_short_form(inside):
            short, long = inside, _long_form(inside, before)
        elif " " in inside and before.strip() and _is_short_form(short := before.split()[-1]):
            long = inside if _long_form(short, inside) == inside else None
        else:
            continue
        if long:
            found.setdefault(short, long)
            if short.endswith("s"):
                found.setdefault(short[:-1], long)
    return found


def expand(surface: str, abbreviations: dict[str, str]) -> str:
    """Writes out each short form in a mention, unless the mention has its long form already."""

    def written_out(match: re.Match[str]) -> str:
        long = abbreviations.get(match[0]) or abbreviations.get(match[0].removesuffix("s"))
        return long if long and long not in surface else match[0]

    # First "A-T" as a whole, then "APC" inside "APC-related".
    return _TOKEN.sub(written_out, _SHORT_FORM.sub(written_out, surface)) if abbreviations else surface
