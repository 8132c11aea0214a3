"""Statements as text. Labels are not known yet, so a value may name the entity whose label completes it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

FREEBASE_ID = "P646"
_TIME = re.compile(r"([+-])(\d+)-(\d\d)-(\d\d)")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_ID_LETTERS = {"item": "Q", "property": "P", "lexeme": "L"}

Value = tuple[str, str, str]  # Property id; text; the id of an entity whose label follows the text, or "".


def values(claims: dict[str, Any], skipped: Counter[str]) -> Iterator[Value]:
    for property_id, statements in claims.items():
        ranks = [statement.get("rank") for statement in statements]
        for statement, rank in zip(statements, ranks, strict=True):
            snak = statement["mainsnak"]
            if rank == "deprecated" or (rank != "preferred" and "preferred" in ranks):
                skipped["deprecated or outranked statements"] += 1
            elif "datavalue" not in snak:
                skipped["statements with an unknown value or none"] += 1
            elif isinstance(rendered := _render(property_id, snak), str):
                skipped[rendered] += 1
            else:
                yield property_id, *rendered


def freebase_ids(claims: dict[str, Any]) -> set[str]:
    """Whatever their rank: an id that Freebase retired is still the one that an old corpus uses."""
    snaks = (statement["mainsnak"] for statement in claims.get(FREEBASE_ID, ()))
    return {str(snak["datavalue"]["value"]) for snak in snaks if "datavalue" in snak}


def _render(property_id: str, snak: dict[str, Any]) -> tuple[str, str] | str:
    """(text, entity id), or the reason to leave the value out."""
    kind, value = snak["datavalue"].get("type"), snak["datavalue"].get("value")
    if kind == "wikibase-entityid":
        return "", value.get("id") or f"{_ID_LETTERS.get(value.get('entity-type'), '?')}{value.get('numeric-id')}"
    if kind == "string":
        # External ids are most of the statements, and would crowd the most frequent attributes.
        is_text = snak.get("datatype", "string") == "string" and property_id != FREEBASE_ID
        return (str(value), "") if is_text else "external ids, links, media files and formulas"
    if kind == "monolingualtext":
        is_english = value["language"].partition("-")[0] in ("en", "mul")
        return (str(value["text"]), "") if is_english else "texts in other languages"
    if kind == "quantity":
        unit = str(value.get("unit", "1")).rpartition("/")[2]
        return str(value["amount"]).removeprefix("+"), "" if unit == "1" else unit
    if kind == "time" and (time := _TIME.match(value["time"])):
        return _time_text(time[1], int(time[2]), int(time[3]), int(time[4]), value.get("precision", 11)), ""
    if kind == "globecoordinate":
        return f"{value['latitude']}, {value['longitude']}", ""
    return f"values of the unknown type {kind}"


def _time_text(sign: str, year: int, month: int, day: int, precision: int) -> str:
    """Not ISO 8601: years have any length, a month or day may be 0, and 30 February is legal."""
    if precision == 8:
        text = f"{year // 10 * 10}s"
    elif precision == 7:
        text = f"{_ordinal((year + 99) // 100)} century"
    elif precision == 6:
        text = f"{_ordinal((year + 999) // 1000)} millennium"
    elif precision < 10 or not 1 <= month <= 12:
        text = str(year)
    else:
        text = f"{day if precision > 10 and day else ''} {_MONTHS[month - 1]} {year}".lstrip()
    return f"{text} BCE" if sign == "-" else text


def _ordinal(number: int) -> str:
    ending = "th" if 10 <= number % 100 < 20 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
