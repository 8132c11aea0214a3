"""An index folder: a manifest that points at one generation of data, and is swapped only once the next is whole.

manifest.json     format version, model fingerprint, what was inferred, and a checksum of each file
data-<hex>/       the arrays; never changed once the manifest names it
"""

import contextlib
import logging
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from kbel_jax import storage
from kbel_jax.errors import KbelError

FORMAT_VERSION = 3
REBUILD = "Build it with `kbel index KB --out FOLDER`."
_GENERATION = re.compile(r"data-[0-9a-f]{32}")
_LOCK = "kbel-index.lock"
_BLOCK, _BLOCKS = 1 << 16, 256  # A file above 16 MB is checked at evenly spaced blocks, so that loading stays quick.

log = logging.getLogger(__name__)


def generations(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _GENERATION.fullmatch(path.name))


def new_generation(folder: Path) -> Path:
    _check_ours(folder)
    data = folder / f"data-{uuid.uuid4().hex}"
    data.mkdir(parents=True)
    return data


def _check_ours(folder: Path) -> None:
    # A first build that was killed, or an index with a damaged manifest, is still ours to replace.
    if not (folder.is_dir() and (generations(folder) or os.listdir(folder) == [_LOCK])):
        storage.check_replaceable(folder, "index")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Writers take turns. Readers need no lock. The same thread may nest this."""
    _check_ours(folder)
    created = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder.resolve() / _LOCK, is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        log.info("%s: waiting for another process that is writing this index", folder)
        lock.acquire()
    try:
        yield
    finally:
        if created and not generations(folder):
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def _checksum(path: Path) -> list[int]:
    size, crc = path.stat().st_size, 0
    with path.open("rb") as file:
        for start in (*range(0, size, max(_BLOCK, size // _BLOCKS)), max(0, size - _BLOCK)):
            file.seek(start)
            crc = zlib.crc32(file.read(_BLOCK), crc)
    return [size, crc]


def publish(data: Path, contents: dict[str, Any]) -> None:
    files = {}
    for path in sorted(filter(Path.is_file, data.rglob("*"))):
        storage.flush(path)
        files[path.relative_to(data).as_posix()] = _checksum(path)
    storage.write_manifest(data.parent, "index", FORMAT_VERSION, {**contents, "data": data.name, "files": files})
    for other in generations(data.parent):
        if other != data:  # A running reader keeps what it has mapped.
            shutil.rmtree(other, ignore_errors=True)


def read_manifest(folder: Path) -> dict[str, Any]:
    return storage.read_manifest(folder, "index", FORMAT_VERSION, REBUILD)


def damaged(folder: Path, cause: str) -> KbelError:
    return KbelError(f"{folder}: this index is damaged ({cause}). {REBUILD}")


def verified_data(folder: Path, manifest: dict[str, Any]) -> Path:
    data: Path = folder / manifest["data"]
    for name, checksum in manifest["files"].items():
        if not (data / name).is_file() or _checksum(data / name) != checksum:
            raise damaged(folder, f"{name} is missing or has changed")
    return data


def donors(folder: Path, data: Path) -> list[Path]:
    """The other generations, whose vectors a build may reuse: unfinished ones, and the published one if it is sound."""
    others = [other for other in generations(folder) if other != data]
    if not (folder / storage.MANIFEST).exists():
        return others
    try:
        verified_data(folder, read_manifest(folder))
    except (KbelError, KeyError, TypeError, AttributeError):
        return []
    return others


def copy(source: Path, manifest: dict[str, Any], target: Path) -> None:
    data = verified_data(source, manifest)
    if source.resolve() != target.resolve():
        with locked(target):
            publish(Path(shutil.copytree(data, new_generation(target), dirs_exist_ok=True)), manifest)
