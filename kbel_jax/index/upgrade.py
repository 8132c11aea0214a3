"""Opening an index of an earlier format, which is built again from its own entities, once."""

import contextlib
import dataclasses
import errno
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kbel_jax import storage
from kbel_jax.index import folder as layout
from kbel_jax.index.build import build_index
from kbel_jax.index.index import Index, another_model
from kbel_jax.index.store import EntityStore
from kbel_jax.inputs.names import Naming
from kbel_jax.models.bundle import Model
from kbel_jax.models.migration import DEFAULT_RETRIEVER

log = logging.getLogger(__name__)


def open_index(folder: str | os.PathLike[str], model: Model) -> Index:
    """An earlier index is replaced where it is, as any build replaces one. A read-only one gets a copy in the cache."""
    folder = Path(folder)
    manifest = layout.read_manifest(folder)
    if manifest["format_version"] == layout.FORMAT_VERSION:
        return Index.load(folder, model)
    # Another model's build would throw away vectors that may have taken hours.
    if manifest.get("retriever") not in (
        [model.retriever.fingerprint] if model.retriever else [None, DEFAULT_RETRIEVER]
    ):
        raise another_model(folder)
    with _unless_read_only():
        return _rebuilt(folder, folder, model, {})
    # With a `path`, the cache lets the copy go once the original has.
    about, index = {"path": str(folder.resolve()), "upgraded": manifest["data"]}, None
    with _unless_read_only():
        cached = storage.cache_folder("indexes") / f"upgraded-{Path(manifest['data']).name}"
        index = _rebuilt(folder, cached, model, about)
    return dataclasses.replace(
        index or _rebuilt(folder, storage.Scratch().kept().folder, model, about), original=folder
    )


@contextlib.contextmanager
def _unless_read_only() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise


def _rebuilt(folder: Path, target: Path, model: Model, about: dict[str, Any]) -> Index:
    with layout.locked(target):
        if storage.holds(target, "index") and layout.read_manifest(target)["format_version"] == layout.FORMAT_VERSION:
            return Index.load(target, model)  # An earlier run has done it, or the one that held the lock.
        manifest = layout.read_manifest(folder)
        try:
            data, source = layout.verified_data(folder, manifest), manifest["source"] | about
            columns = Naming(tuple(map(tuple, manifest["names"]))).labels
        except (KeyError, TypeError, AttributeError) as error:
            raise layout.damaged(folder, repr(error)) from error
        log.info("%s: upgrading this index to format version %d, in %s", folder, layout.FORMAT_VERSION, target)
        entities = EntityStore(data).in_kb_order()
        return build_index(entities, target, model, name_columns=columns, source=source, donors=[data])
