"""Writing files and folders so that a kill leaves the old one whole, and the manifests that describe folders."""

import contextlib
import json
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, ClassVar

import platformdirs

from kbel_jax.errors import KbelError

MANIFEST = "manifest.json"


def cache_folder(purpose: str) -> Path:
    """A folder of things that kbel can rebuild, private because indexes hold the user's KB."""
    root = Path(os.environ.get("KBEL_CACHE") or platformdirs.user_cache_dir("kbel"))
    (root / purpose).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / purpose


class Scratch:
    """A private folder that goes when the last object to hold it does."""

    _kept: ClassVar[set["Scratch"]] = set()

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="kbel-"))
        weakref.finalize(self, self._remove, self.folder, os.getpid())

    @staticmethod
    def _remove(folder: Path, owner: int) -> None:
        if os.getpid() == owner:  # A forked child leaves it to its parent.
            shutil.rmtree(folder, ignore_errors=True)

    def kept(self) -> "Scratch":
        """It now lasts until the program ends."""
        self._kept.add(self)
        return self


def _beside(path: Path, role: str) -> Path:
    return path.with_name(f".{role}-{uuid.uuid4().hex[:8]}-{path.name}")


def flush(path: Path) -> None:
    """Returns once the file would survive a power cut."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextlib.contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yields a temporary path with the same extension, which becomes `path` only if the block ends well."""
    if path.is_dir():
        raise KbelError(f"{path}: this is a folder. Name a file to write.")
    if path.exists() and not path.is_file():  # A device or a pipe, such as /dev/null, must not be replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _beside(path, "partial")
    try:
        temporary.touch()
        if path.exists():
            shutil.copymode(path, temporary)
        yield temporary
        flush(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing_folder(path: Path, kind: str, parts: Collection[str] = ()) -> Iterator[Path]:
    """Yields a temporary folder that becomes `path` once whole. Only an earlier folder of `kind` is replaced.

    `parts` are the names that such a folder may hold. The old folder's are dropped even where the new one has none.
    """
    check_replaceable(path, kind)
    path = path.resolve()
    temporary, previous = _beside(path, "partial"), _beside(path, "previous")
    temporary.mkdir(parents=True)
    try:
        yield temporary
        if path.exists():
            # Whatever else the user keeps in the old folder is theirs.
            for kept in set(os.listdir(path)) - {*os.listdir(temporary), *parts}:
                copy = shutil.copytree if (path / kept).is_dir() else shutil.copy2
                copy(path / kept, temporary / kept)
            path.rename(previous)
        temporary.rename(path)
        shutil.rmtree(previous, ignore_errors=True)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def holds(folder: Path, kind: str) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes())["format"] == f"kbel-{kind}")
    except (OSError, ValueError, KeyError, TypeError):
        return False


def check_replaceable(path: Path, kind: str) -> None:
    if path.exists() and not holds(path, kind) and (not path.is_dir() or any(path.iterdir())):
        raise KbelError(f"{path}: this exists and is not a kbel {kind}, so it was left alone. Choose another --out.")


def write_json(path: Path, contents: Any) -> None:
    with replacing_file(path) as temporary:
        temporary.write_text(json.dumps(contents, indent=1) + "\n", encoding="utf-8")


def write_manifest(folder: Path, kind: str, version: int, contents: dict[str, Any]) -> None:
    write_json(folder / MANIFEST, {"format": f"kbel-{kind}", "format_version": version, **contents})


def read_manifest(folder: Path, kind: str, newest_version: int, fix: str) -> dict[str, Any]:
    if not holds(folder, kind):
        cause = f"{MANIFEST} is missing, damaged or not a kbel {kind}'s" if folder.exists() else "no such folder"
        raise KbelError(f"{folder}: {cause}. {fix}")
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
    version = manifest.get("format_version")
    if not isinstance(version, int) or version > newest_version:
        raise KbelError(
            f"{folder}: this {kind} has format version {version}, and this kbel reads up to {newest_version}. "
            "Upgrade kbel."
        )
    return manifest
