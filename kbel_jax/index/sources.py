"""Indexing a user's KB: reading it, recording what was inferred, and keeping the result for next time."""

import contextlib
import dataclasses
import hashlib
import importlib.metadata
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kbel_jax import storage
from kbel_jax.errors import KbelError
from kbel_jax.index import folder as layout
from kbel_jax.index.build import build_index
from kbel_jax.index.index import Index
from kbel_jax.models.bundle import Model
from kbel_jax.readers.kb import KbOptions, read_kb
from kbel_jax.readers.kb.rows import RowKb

_HASHED_BYTES = 1 << 28  # Above this, size and times stand for the content.


def index_kb(
    source: Any, folder: Path, model: Model, options: KbOptions, name_columns: Sequence[str] | None, stamp: str = ""
) -> Index:
    kb = read_kb(source, options)
    # The reader fills in its notes and counts as it goes, before the manifest is written.
    about = {"name": kb.name, "options": dataclasses.asdict(options), "notes": kb.notes, "skipped": kb.skipped}
    if can_cache(source):  # So that no command writes its results over the KB.
        about["file"] = str(Path(source).resolve())
    if isinstance(kb, RowKb):  # For reading an update's rows in the same way.
        about["rows"] = {"id_column": kb.id_column, "separators": kb.separators}
    if stamp:
        about |= {"path": str(Path(source).resolve()), "stamp": stamp}
    return build_index(kb, folder, model, name_columns=name_columns, source=about)


def can_cache(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and (Path(source).is_file() or Path(source).is_dir())


def is_cached(folder: Path) -> bool:
    return folder.resolve().parent == storage.cache_folder("indexes").resolve()


def stamp_of(path: Path) -> str:
    """Changes whenever the file, or any file of the folder, does."""
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    digest = hashlib.sha256(importlib.metadata.version("kbel-jax").encode())
    small = sum(file.stat().st_size for file in files) <= _HASHED_BYTES
    for file in files:
        status = file.stat()
        content = file.read_bytes() if small else repr((status.st_mtime_ns, status.st_ctime_ns)).encode()
        digest.update(repr((str(file), status.st_size)).encode())
        digest.update(content)
    return digest.hexdigest()


def cached_index(path: Path, model: Model, options: KbOptions, name_columns: Sequence[str] | None) -> Index:
    """The index of this file as it is now. A changed file is indexed again, encoding only what changed."""
    settings = [str(path.resolve()), dataclasses.asdict(options), name_columns, model.encoder.fingerprint]
    cache = storage.cache_folder("indexes")
    folder, stamp = cache / hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:32], stamp_of(path.resolve())
    with layout.locked(folder):
        with contextlib.suppress(KbelError, KeyError):
            if layout.read_manifest(folder)["source"]["stamp"] == stamp:
                return Index.load(folder, model)
        for other in cache.iterdir():  # The cache keeps no copy of a KB that its owner has deleted.
            with contextlib.suppress(KbelError, KeyError, OSError):
                if not Path(layout.read_manifest(other)["source"]["path"]).exists():
                    shutil.rmtree(other)
        return index_kb(path, folder, model, options, name_columns, stamp)
