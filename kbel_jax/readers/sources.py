"""Files and pipes as bytes, text and lines, with every failure turned into a message."""

import contextlib
import functools
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import charset_normalizer
from xopen import xopen

from kbel_jax.errors import KbelError

PathLike = str | os.PathLike[str]

MAX_CHARACTERS = 20_000_000  # In one document or one cell.
MAX_LINE = 8 * MAX_CHARACTERS  # JSON may spend six characters on one, and mentions need room too.
_HEAD_BYTES = 1 << 16
_ENCODING_SAMPLE_BYTES = 1 << 26
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def suffix_of(path: Path) -> str:
    """The extension that names the format: `.csv` for `KB.CSV.gz`."""
    lower = Path(path.name.lower())
    return Path(lower.stem).suffix if lower.suffix in _COMPRESSED else lower.suffix


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, in a fixed order, except hidden ones and the lock files of Office."""
    found = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(found)


def _refuse_folder(error: OSError) -> None:
    raise KbelError(f"{error.filename}: cannot list this folder ({error.strerror}). Check the path and permissions.")


class Source:
    """A file, compressed or not, a pipe, or "-" for standard input.

    A pipe is kept in memory so that it can be read again, unless the caller promises to read it `once`.
    """

    def __init__(self, path: PathLike, *, once: bool = False) -> None:
        self.path = Path(path)
        self.is_stdin = os.fspath(path) == "-"
        self.name = "standard input" if self.is_stdin else os.fspath(path)
        self.suffix = suffix_of(self.path)
        self.is_folder = not self.is_stdin and os.path.isdir(path)
        self._pipe: Any = None
        self._held: bytes | None = None
        if self.is_stdin or not (self.is_folder or os.path.isfile(path)):
            with self._explained():
                self._pipe = xopen(sys.stdin.buffer if self.is_stdin else open(path, "rb"), "rb", threads=0)  # noqa: SIM115
                if not (once and hasattr(self._pipe, "peek")):
                    self._held, self._pipe = self._pipe.read(), None

    @property
    def is_single_use(self) -> bool:
        return self._pipe is not None

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise KbelError(f"{self.name}: no such file or folder. Check the path.") from None
        except Exception as error:
            if isinstance(error, OSError) and error.strerror:
                raise KbelError(f"{self.name}: cannot read this ({error.strerror}). Check the path.") from None
            # Each decompressor has an error class of its own, and which ones are installed depends on the platform.
            if isinstance(error, OSError | EOFError) or any(
                word in type(error).__module__ for word in ("zlib", "isal", "igzip", "lzma", "zstd")
            ):
                raise KbelError(
                    f"{self.name}: the compressed data is cut short or damaged ({error}). Get the file again, or "
                    "correct its extension if it is not compressed."
                ) from None
            raise

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._explained():
            if self._held is not None:
                yield io.BytesIO(self._held)
            elif self._pipe is not None:
                yield self._pipe
            else:
                with xopen(self.path, "rb", threads=0) as stream:
                    yield stream

    def read(self, limit: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(limit)

    @functools.cached_property
    def _first_bytes(self) -> bytes:
        with self._explained():
            return self.read(_HEAD_BYTES) if self._pipe is None else self._pipe.peek(_HEAD_BYTES)

    @property
    def unicode_encoding(self) -> str:
        """For formats that are Unicode by definition: UTF-8, unless the first bytes say UTF-16 or UTF-32."""
        return json.detect_encoding(self._first_bytes)

    @functools.cached_property
    def head(self) -> str:
        """The opening text, good enough to recognise a format by."""
        return self._first_bytes.decode(self.unicode_encoding, errors="replace").lstrip()

    def require_text(self, fix: str) -> None:
        # NULs alone may be the padding of a fixed-width export.
        if ("\0" in self.head and re.search(r"[\x01-\x08]", self.head)) or self.head.startswith("%PDF-"):
            raise KbelError(f"{self.name}: this is a binary file, not text. {fix}")

    def guess_encoding(self) -> str:
        """For tables, which spreadsheets also save in a code page."""
        sample = self.read(_ENCODING_SAMPLE_BYTES)
        if len(sample) == _ENCODING_SAMPLE_BYTES:
            sample = sample.rpartition(b"\n")[0]  # Half a character at the end would rule out UTF-8.
        return self._best_match(sample, "--encoding").encoding

    def text(self, encoding: str | None = None) -> str:
        """All of the text, with its line ends as they are."""
        data = self.read(4 * MAX_CHARACTERS + 5)
        check_length(len(data) // 4, self.name)
        try:
            text = (
                data.decode(encoding).removeprefix("\ufeff")
                if encoding
                else str(self._best_match(data, "--input-encoding"))
            )
        except (UnicodeError, LookupError) as error:
            raise self._undecodable(error, 0) from None
        check_length(len(text), self.name)
        return text

    def _best_match(self, data: bytes, flag: str) -> charset_normalizer.CharsetMatch:
        # Codes and symbols look like noise to the language statistics, so those get no text to judge by. What
        # decides is whether all of the bytes are valid in an encoding, and UTF-8 is tried before Windows-1252.
        match = charset_normalizer.from_bytes(
            data,
            cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
            steps=1,
            chunk_size=0,
            preemptive_behaviour=False,
        ).best()
        if match is None or b"\0" in data[:2]:
            raise KbelError(
                f"{self.name}: the text is not UTF-8, Windows-1252 or UTF-16 with a byte-order mark. Name its "
                f"encoding with {flag}."
            )
        return match

    def lines(self, encoding: str | None = None, *, any_ending: bool = False) -> Iterator[str]:
        """Lines with their ends. A lone CR ends a line only with `any_ending`, or in a file that has no LF."""
        number, encoding = 0, encoding or self.unicode_encoding
        newline = "" if any_ending or ("\r" in self.head and "\n" not in self.head) else "\n"
        with self.open() as stream:
            try:
                text = io.TextIOWrapper(stream, encoding, newline=newline)
                while line := text.readline(MAX_LINE):
                    number += 1
                    if len(line) == MAX_LINE:
                        raise KbelError(
                            f"{self.name}, line {number}: the line has more than {MAX_LINE:,} characters. Write one "
                            "record on each line."
                        )
                    yield line.removeprefix("\ufeff")  # Files joined with `cat` have byte-order marks inside.
            except (UnicodeError, LookupError) as error:
                raise self._undecodable(error, number) from None

    def numbered_lines(self) -> Iterator[tuple[str, str]]:
        """(place, line) pairs, without line ends."""
        for number, line in enumerate(self.lines(), 1):
            yield f"{self.name}, line {number}", line.rstrip("\r\n")

    def _undecodable(self, error: Exception, lines_read: int) -> KbelError:
        if not isinstance(error, UnicodeDecodeError):
            return KbelError(f"{self.name}: {error}. Name an encoding such as utf-8, cp1251 or shift_jis.")
        line = lines_read + error.object[: error.start].count(b"\n") + 1
        return KbelError(
            f"{self.name}, line {line}: byte 0x{error.object[error.start]:02X} is not valid here in "
            f"{error.encoding}. Save the file as UTF-8."
        )


def check_length(characters: int, place: str) -> None:
    if characters > MAX_CHARACTERS:
        raise KbelError(f"{place}: the text has more than {MAX_CHARACTERS:,} characters. Split it into documents.")
