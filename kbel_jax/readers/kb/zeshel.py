"""Zeshel's documents: every world in one KB."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kbel_jax.readers.json_values import SUFFIXES, json_objects
from kbel_jax.readers.kb.base import FileKb, attributes_from
from kbel_jax.readers.sources import Source, files_under, suffix_of
from kbel_jax.records import Entity

KEYS = ("document_id", "title", "text")


def files_by_stem(folder: Path) -> dict[str, Path]:
    """Zeshel names each file after its world or its split."""
    files = files_under(folder) if folder.is_dir() else []
    return {path.name.partition(".")[0]: path for path in files if suffix_of(path) in SUFFIXES}


def world_files(folder: Path) -> dict[str, Path]:
    return files_by_stem(folder / "documents" if (folder / "documents").is_dir() else folder)


def line_id(world: Any, line: Any) -> str:
    """BLINK's copies of Zeshel label a mention with its entity's line in the world's file, from 0."""
    return f"{world}:{line}"


class ZeshelKb(FileKb):
    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        if self.source.is_folder:
            worlds = {world: Source(path) for world, path in world_files(self.source.path).items()}
        else:
            worlds = {self.source.path.name.partition(".")[0]: self.source}
        for world, source in worlds.items():
            for line, (place, document) in enumerate(json_objects(source, *KEYS)):
                pairs = [("title", str(document["title"])), ("text", str(document["text"])), ("world", world)]
                yield place, Entity(str(document["document_id"]), attributes_from(pairs), (line_id(world, line),))
