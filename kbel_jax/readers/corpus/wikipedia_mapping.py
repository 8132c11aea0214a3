"""Wikipedia pages, as an old corpus names them, to Wikidata ids."""

import contextlib
import csv
import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

from kbel_jax.errors import KbelError
from kbel_jax.readers.kb.wikidata.store import open_store
from kbel_jax.readers.sources import Source

_QID = re.compile(r"(?:https?://www\.wikidata\.org/\w+/)?(Q\d+)")


class WikipediaPage(NamedTuple):
    title: str
    page_id: str | None
    mid: str | None  # Its Freebase id.


def normal_title(title: str) -> str:
    title = unicodedata.normalize("NFC", title.replace("_", " ").strip())
    first = title[:1].upper()
    return first + title[1:] if len(first) == 1 else title  # "ß" has no capital of one letter.


def map_to_wikidata(
    pages: set[WikipediaPage], mapping: str | None, dump: str | None
) -> dict[WikipediaPage, tuple[str, str]]:
    """The QID of each page that has one, and the rule that found it. Given a dump, every QID is in its KB."""
    by_page_id, by_title = _read_mapping(Source(mapping), pages) if mapping else ({}, {})
    mapped = {}
    with open_store(Source(dump)) if dump else contextlib.nullcontext() as store:
        for page in pages:
            found = [(by_page_id.get(page.page_id or ""), "the mapping file")]
            found += [(by_title.get(page.title), "the mapping file")]
            if store:
                # Many pages have been renamed since, and the dump has no redirects. A mid survives that.
                found += [(store.id_of_title(page.title), "title"), (store.id_of_mid(page.mid or ""), "Freebase id")]
            for entity_id, rule in found:
                if entity_id and (store is None or store.has_page(entity_id)):
                    mapped[page] = entity_id, rule
                    break
    return mapped


def _read_mapping(source: Source, pages: set[WikipediaPage]) -> tuple[dict[str, str], dict[str, str]]:
    """Each line has a QID and a title, a page id or both. Gives the wanted QIDs by page id and by title."""
    wanted = {page.title for page in pages} | {page.page_id for page in pages}
    columns: dict[int, dict[str, str]] = defaultdict(dict)
    title_columns = set()  # "1996" is a title too, so only a column of nothing but numbers holds page ids.
    has_rows = False
    for number, (place, line) in enumerate(source.numbered_lines()):
        fields = [field.strip() for field in (line.split("\t") if "\t" in line else next(csv.reader([line]), []))]
        qids = {position: found[1] for position, field in enumerate(fields) if (found := _QID.fullmatch(field))}
        if not qids:
            if number and len(fields) == 1 and fields[0] and not line.startswith("#"):
                raise KbelError(f"{place}: there is no QID. Write a title or a page id, a tab, and a QID.")
            continue  # The header, or a page that has no item.
        has_rows = True
        for position, field in enumerate(fields):
            if position != max(qids) and field:
                if not field.isdecimal():
                    title_columns.add(position)
                if (key := normal_title(field)) in wanted:
                    columns[position][key] = qids[max(qids)]
    if not has_rows:
        raise KbelError(f"{source.name}: no line has a QID. Write a title or a page id, a tab, and a QID.")
    by_page_id: dict[str, str] = {}
    by_title: dict[str, str] = {}
    for position, column in columns.items():
        (by_title if position in title_columns else by_page_id).update(column)
    return by_page_id, by_title
