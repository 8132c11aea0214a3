"""Numbers and their units as values: "0.5 L" is "500 ml", and "five", "fifth" and "V" are "5"."""

import decimal
import re

import regex

GAP = "\x01"  # Stands for a space inside a quantity, which therefore stays in one piece when a text is split.

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_SMALL_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"""
_TENS = dict(zip("twenty thirty forty fifty sixty seventy eighty ninety".split(), range(20, 100, 10), strict=True))  # noqa: SIM905
_NAMED = {word: value for words in (_SMALL, _SMALL_ORDINALS) for value, word in enumerate(words.split())}
_ONES = "|".join(word for word, value in _NAMED.items() if 0 < value < 10)
_NAMED |= _TENS | {word[:-1] + "ieth": value for word, value in _TENS.items()} | {"hundred": 100, "thousand": 1000}
_ROMAN_ONES = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_NAMED |= {"x" * (value // 10) + _ROMAN_ONES[value % 10]: value for value in range(1, 30)}
VALUES = {word: str(value) for word, value in _NAMED.items()}  # The digits that a word stands for.

# In each row a unit is a thousand of the one before. Its first spelling is the one that is kept.
_SCALES = [
    ["ul", "ml millilitre milliliter", "l litre liter ltr"],
    ["ug mcg microgram", "mg milligram", "g gram gramme", "kg kilogram kilo"],
    ["um micron", "mm millimetre millimeter", "m metre meter", "km kilometre kilometer"],
    ["kb kilobyte", "mb megabyte", "gb gigabyte", "tb terabyte"],
    ["hz hertz", "khz", "mhz", "ghz"],
    ["w watt", "kw kilowatt"],
    ["v volt", "kv"],
    ['in inch inches " ” ′′'],
    ["ft foot feet"],
    ["oz ounce"],
    ["lb lbs pound"],
]
_UNITS = {  # Spelling -> the symbols of its row, and its power of ten beside the first of them.
    spelling: ([spellings.split()[0] for spellings in row], 3 * step)
    for row in _SCALES
    for step, spellings in enumerate(row)
    for spelling in spellings.split()
}
_UNITS |= {spelling: (_UNITS["m"][0], 4) for spelling in ("cm", "centimetre", "centimeter")}
_UNITS |= {"cl": (_UNITS["l"][0], 4), "dl": (_UNITS["l"][0], 5)}
_UNITS |= {f"{spelling}s": unit for spelling, unit in _UNITS.items() if len(spelling) > 3}
del _UNITS["in"]  # It needs no new spelling, and after a number it is mostly the preposition.
_UNIT = rf"(?:{'|'.join(sorted(_UNITS, key=len, reverse=True))}|[μµ][glm]|″)(?!(?!x\W?\d)[^\W\d_]|&)"
_FRACTION = r"(?:1/[2348]|2/3|3/[48]|[57]/8|[1-9]\d?/(?:16|32|64))(?![/.,]?\d)"
_VULGAR = "¼-¾⅐-⅞"
_THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3}){1,5}(?:\.\d{1,15})?"
# A number does not start inside a code ("BRCA1/2") or a longer series ("1.2.3"), but may follow the x of "4x2.5".
QUANTITY = (
    r"(?<!\d[.,/]?)(?:(?<![^\W_])|(?<=[\dm]x))"
    rf"(?:(?:(?P<whole>\d{{1,15}})[-{GAP}])?(?P<fraction>{_FRACTION})|(?P<thousands>{_THOUSANDS})"
    rf"|(?P<plain>\d{{1,15}}(?:\.\d{{1,15}})?|(?<!\.)\.\d{{1,15}}|0,\d{{1,15}}|\d{{1,15}},\d\d?(?={GAP}?{_UNIT})))"
    rf"(?![.,]?\d)(?:[-{GAP}]?(?P<unit>{_UNIT})(?!\d)|(?:st|nd|rd|th)\b)?"
    rf"|\b(?P<tens>{'|'.join(_TENS)})[-{GAP}](?P<ones>{_ONES})\b"
)
_QUANTITY = regex.compile(QUANTITY)
_INNER_SPACE = re.compile(
    rf"[ \xa0\u202f](?:(?<=[\d{_VULGAR}].)(?={_UNIT})|(?<=\d.)(?={_FRACTION}|[{_VULGAR}]|[x×] ?\d)"
    rf"|(?=\d)(?:(?<=\d[x×].)|(?<=\d [x×].))|(?<=ty.)(?=(?:{_ONES})\b))",
    re.IGNORECASE,
)
# The sides of "60 x 40 cm" share its unit.
_SIDE = re.compile(rf"(?<=\d)(?=(?:{GAP}?x{GAP}?[\d.]{{1,15}}){{1,2}}{GAP}?([mc]?m)\b)")
_MAY_CHANGE = re.compile(rf"\d[-{GAP}]?(?:[.,/⁄]\d|[x×]|{_UNIT}|st|nd|rd|th)|\.\d|ty[-{GAP}]")  # A quick test.
_QUOTED_NUMBER = re.compile(r"""((?:“|"(?<![^\s(\[]"))[^"“”\n]{0,200}\d)["”]""")
_MIXED = re.compile(rf"(?<=\d)(?=[{_VULGAR}])")
_EXACT = decimal.Context(prec=40)


def with_gaps(text: str) -> str:
    """The text at the same offsets, with `GAP` inside quantities, and without closing quotes that pass for inches."""
    if '"' in text or "”" in text:
        text = _QUOTED_NUMBER.sub(r"\1 ", text)
    return _INNER_SPACE.sub(GAP, text)


def apart_from_fractions(text: str) -> str:
    """Folding would run the digits of "1½" together."""
    return _MIXED.sub(GAP, text)


def _digits(value: decimal.Decimal) -> str:
    return format(value.normalize(_EXACT), "f")


def _canonical(match: regex.Match[str]) -> str:
    if match["tens"]:
        return f" {_NAMED[match['tens']] + _NAMED[match['ones']]} "
    if match["fraction"]:
        numerator, denominator = map(int, match["fraction"].split("/"))
        digits = f"{int(match['whole'] or 0) + numerator / denominator:.6f}".rstrip("0").rstrip(".")
    else:
        digits = match["thousands"].replace(",", "") if match["thousands"] else match["plain"].replace(",", ".")
        digits = "0" + digits if digits[0] == "." else digits
    if not match["unit"]:  # It may be a code or a version, in which "007" is not "7" and "1.10" is not "1.1".
        return f" {digits} "
    symbols, power = _UNITS[match["unit"].replace("μ", "u")]
    value = decimal.Decimal(digits).scaleb(power, _EXACT)
    step = min(max((value.adjusted() if value else power) // 3, 0), len(symbols) - 1)
    return f" {_digits(value.scaleb(-3 * step, _EXACT))} {symbols[step]} "


def canonical(folded: str) -> str:
    """Writes each quantity in one way: in decimal digits, and in the unit that puts it between 1 and 1000."""
    if not _MAY_CHANGE.search(folded):
        return folded
    folded = folded.replace("⁄", "/").replace("×", "x")
    return str(_QUANTITY.sub(_canonical, _SIDE.sub(r"\1", folded) if "x" in folded else folded))
