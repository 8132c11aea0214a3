"""A dump's labels and Wikipedia pages in SQLite, so that the dump is read once and memory stays flat.

A label may come anywhere in the dump, long after the statements that need it.
"""

import contextlib
import hashlib
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import filelock
import msgspec

from kbel_jax.errors import KbelError
from kbel_jax.progress import with_bar
from kbel_jax.readers.kb.wikidata import claims, dump
from kbel_jax.readers.sources import Source
from kbel_jax.storage import cache_folder, replacing_file

_VERSION = 1  # Of the tables and of the text in them.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -262144;
CREATE TABLE labels (key INTEGER PRIMARY KEY, label TEXT);
CREATE TABLE pages (id TEXT UNIQUE, line INTEGER, title TEXT, page BLOB);
CREATE INDEX titles ON pages (title);
CREATE TABLE mids (mid TEXT, id TEXT, PRIMARY KEY (mid, id)) WITHOUT ROWID;
CREATE TABLE skipped (reason TEXT, count INTEGER);
"""
_DISAMBIGUATION_PAGES = {("P31", "", kind) for kind in ("Q4167410", "Q22808320")}  # Plain, and of a human name.
_NAMESPACE = re.compile(r"(Category|Template|Wikipedia|Portal|Module|Help|File|MediaWiki|Draft|User|Book|TimedText):\S")


class Page(msgspec.Struct, array_like=True):
    terms: list[tuple[str, str]]  # The label, description and aliases, as (attribute, value).
    values: list[claims.Value]


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def _only(self, query: str, key: object) -> str | None:
        found = self._database.execute(query, (key,)).fetchmany(2)
        return found[0][0] if len(found) == 1 else None

    def label(self, entity_id: str) -> str | None:
        return self._only("SELECT label FROM labels WHERE key = ?", _key(entity_id))

    def has_page(self, entity_id: str) -> bool:
        return self._only("SELECT id FROM pages WHERE id = ?", entity_id) is not None

    def id_of_title(self, title: str) -> str | None:
        return self._only("SELECT id FROM pages WHERE title = ?", title)

    def id_of_mid(self, mid: str) -> str | None:
        return self._only("SELECT id FROM mids WHERE mid = ?", mid)

    def skipped(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT reason, count FROM skipped"))

    def pages(self) -> Iterator[tuple[int, str, Page]]:
        decoder = msgspec.msgpack.Decoder(Page)
        for line, entity_id, page in self._database.execute("SELECT line, id, page FROM pages ORDER BY rowid"):
            yield line, entity_id, decoder.decode(page)


@contextlib.contextmanager
def open_store(source: Source) -> Iterator[Store]:
    """Builds the store in the cache on first use, and again when the dump changes."""
    path = _cache_path(source)
    family = path.name.partition("-")[0]
    try:
        with filelock.FileLock(path.with_name(f"{family}.lock")):
            if not path.exists():
                # Stores of earlier versions of this file, and what a killed build left, can take many gigabytes.
                for stale in path.parent.glob(f"*{family}-*.sqlite"):
                    stale.unlink()
                with replacing_file(path) as temporary, contextlib.closing(sqlite3.connect(temporary)) as database:
                    _fill(database, source)
        with contextlib.closing(sqlite3.connect(path, check_same_thread=False)) as database:
            yield Store(database)
    except sqlite3.Error as error:
        raise KbelError(
            f"{path}: cannot use this cache of {source.name} ({error}). Delete it, or set KBEL_CACHE to a folder with "
            "more room."
        ) from None


def _cache_path(source: Source) -> Path:
    if source.is_stdin or not source.path.is_file():
        identity, state = "pipe", _digest(source.read())
    else:
        status = source.path.stat()
        identity, state = str(source.path.resolve()), f"{status.st_size} {status.st_mtime_ns}"
    names = (_digest(text.encode(errors="replace")) for text in (identity, f"{_VERSION} {state}"))
    return cache_folder("wikidata") / f"{'-'.join(names)}.sqlite"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _key(entity_id: str) -> int | None:
    """Integer keys halve the table of a hundred million labels. Lexemes and the like have none."""
    if not re.fullmatch(r"[QP]\d{1,18}", entity_id):
        return None
    return int(entity_id[1:]) * (1 if entity_id[0] == "Q" else -1)


def _fill(database: sqlite3.Connection, source: Source) -> None:
    database.executescript(_SCHEMA)
    skipped = Counter[str]()
    for line, item in with_bar(dump.items(source), "Reading Wikidata", unit=" entities", delay=2):
        if (label := item.label) and (key := _key(item.id)):
            database.execute("INSERT OR REPLACE INTO labels VALUES (?, ?)", (key, label))
        try:
            if reason := _add_page(database, line, item, skipped):
                skipped[reason] += 1
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise KbelError(
                f"{source.name}, line {line}: a statement of {item.id} is malformed ({error!r}). Remove the line."
            ) from None
    database.executemany("INSERT INTO skipped VALUES (?, ?)", skipped.items())
    database.commit()


def _add_page(database: sqlite3.Connection, line: int, item: dump.Item, skipped: Counter[str]) -> str | None:
    """Gives the reason if the item is not an entity of the KB."""
    if not item.title:
        return "items and properties with no English Wikipedia page"
    if _NAMESPACE.match(item.title):
        return "categories, templates and other pages that are not articles"
    statements = msgspec.json.decode(item.claims) or {}
    page = Page(item.terms(), list(claims.values(statements, skipped)))
    if item.title.endswith(" (disambiguation)") or not _DISAMBIGUATION_PAGES.isdisjoint(page.values):
        return "disambiguation pages"
    row = (item.id, line, item.title, msgspec.msgpack.encode(page))
    # A repeat must not end a read that takes many hours.
    if not database.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?)", row).rowcount:
        return "repeats of an item"
    database.executemany("INSERT INTO mids VALUES (?, ?)", [(mid, item.id) for mid in claims.freebase_ids(statements)])
    return None
