"""The queries and gold links of one year and split."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from kbel_jax.errors import KbelError
from kbel_jax.readers.markup import broken_xml, unescape
from kbel_jax.readers.sources import Source, files_under, suffix_of
from kbel_jax.readers.stream import unknown_choice

_SPLITS = {"eval": "eval", "evaluation": "eval", "test": "eval", "training": "training", "train": "training"}
_YEAR = re.compile(r"(?<![A-Za-z\d])20[01]\d(?!\d)")  # Not the year of a catalogue number such as LDC2018T16.


class Query(NamedTuple):
    id: str
    name: str
    document_id: str
    offsets: tuple[int, int] | None  # Of the first and the last character in the raw document.
    link: str | None  # Training queries repeat their gold link.


def files_in(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if suffix_of(path) == ".xml" and "queries." in path.name.lower()]


def _year_and_split(path: Path) -> tuple[int | None, str]:
    """From the file's name or, failing that, its two nearest folders."""
    names = [name.lower() for name in reversed(path.absolute().parts[-3:])]
    year = next((int(found[0]) for name in names if (found := _YEAR.search(name))), None)
    split = next((found[0] for name in names if (found := re.search(r"eval|train", name))), "eval")
    return year, _SPLITS[split]


def find(folder: Path, year: int | None, split: str | None) -> Path:
    if split is not None and split.lower() not in _SPLITS:
        raise unknown_choice(str(folder), "split", split, ("eval", "training"), "--split")
    files = files_in(folder)
    files = [path for path in files if not re.search("chinese|spanish|slot|cold", path.name.lower())] or files
    sets = {path: _year_and_split(path) for path in files}
    found = [path for path in files if year is None or sets[path][0] == int(year)]
    if split or len(found) > 1:
        found = [path for path in found if sets[path][1] == _SPLITS[(split or "eval").lower()]]
    if len(found) == 1:
        return found[0]
    if not files:
        raise KbelError(f"{folder}: there is no *queries.xml file under this folder. Name the folder of LDC2018T16.")
    present = ", ".join(f"{year} {split}" for year, split in sets.values())
    raise KbelError(
        f"{folder}: {len(found) or 'no'} files of queries match {year or 'any year'} {split or 'eval'}; there are "
        f"{present}. Choose one with --year and --split, or name the queries file itself."
    )


def links_beside(queries_file: Path) -> Path | None:
    tabs = [path for path in queries_file.parent.iterdir() if suffix_of(path) == ".tab" and path.name[0] != "."]
    # A folder may also hold another set's links or a system's output, so the file named like the queries wins.
    stem = re.sub(r"queries\..*", "", queries_file.name.lower())
    tabs = [path for path in tabs if path.name.lower().startswith(stem)] or tabs
    tabs = [path for path in tabs if re.search("links|query_types", path.name.lower())] or tabs
    if len(tabs) > 1:
        raise KbelError(
            f"{queries_file.parent}: {' and '.join(sorted(path.name for path in tabs))} could each hold the gold "
            "links. Move the others away."
        )
    return tabs[0] if tabs else None


def read_links(path: Path) -> dict[str, tuple[str | None, str | None]]:
    """The link and the entity type, by query id. The columns after the link differ from year to year."""
    links: dict[str, tuple[str | None, str | None]] = {}
    for place, line in Source(path).numbered_lines():
        fields = line.split()
        if not fields or fields[0].lower() == "query_id":
            continue
        if len(fields) < 2:
            raise KbelError(f"{place}: there is no link. Write the query id, the link and the type, with tabs between.")
        if fields[0] in links and links[fields[0]][0] != fields[1]:
            raise KbelError(f"{place}: query {fields[0]} already has another link. Remove one of the two.")
        links[fields[0]] = fields[1], next((field for field in fields[2:] if field in ("PER", "ORG", "GPE")), None)
    return links


def read_queries(source: Source) -> list[Query]:
    try:
        # Parsed as text, because expat mishandles the declaration `encoding='utf8'` that some years have.
        root = ElementTree.fromstring("".join(source.lines()).lstrip())
    except ElementTree.ParseError as error:
        raise broken_xml(source.name, error) from None
    queries: dict[str, Query] = {}
    for number, element in enumerate(root.iter("query"), 1):
        place = f"{source.name}, query {number}"
        query_id = element.get("id", "").strip()
        name, document_id, begin, end, link = (
            element.findtext(tag, "").strip() for tag in ("name", "docid", "beg", "end", "entity")
        )
        name = " ".join(unescape(name).split())  # Some names are escaped twice, or hold U+00A0.
        if not (query_id and name):
            raise KbelError(f"{place}: the id or the name is missing. Give the query both.")
        if query_id in queries:
            raise KbelError(f"{place}: the id {query_id} appears twice. Remove one of the two.")
        offsets = (int(begin), int(end)) if begin.isdecimal() and end.isdecimal() else None
        queries[query_id] = Query(query_id, name, document_id, offsets, link or None)
    if not queries:
        raise KbelError(f"{source.name}: there is no <query> in this file. Name a file of TAC queries.")
    return list(queries.values())
