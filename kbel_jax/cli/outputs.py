"""Checks on `--out` that come before any work."""

import argparse
import os
from pathlib import Path

from kbel_jax.errors import KbelError


def check_out(args: argparse.Namespace) -> None:
    """Refuses a place that cannot be written, or that holds something which the command reads."""
    from kbel_jax import storage
    from kbel_jax.readers.corpus.text import SUFFIXES as TEXT_SUFFIXES
    from kbel_jax.readers.json_values import SUFFIXES as JSON_SUFFIXES
    from kbel_jax.readers.sources import files_under, suffix_of

    out: Path = args.out
    if out.is_dir():
        raise KbelError(f"{out}: this is a folder. Name a file to write.")
    if out.exists() and not out.is_file():
        return
    parent = next(folder for folder in out.resolve().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK) or (out.exists() and not os.access(out, os.W_OK)):
        raise KbelError(f"{out}: this place cannot be written. Check the path and its permissions.")
    indexed = None
    if args.index and storage.holds(Path(args.index), "index"):
        from kbel_jax.index.folder import read_manifest

        indexed = read_manifest(Path(args.index)).get("source", {}).get("file")
    read = [("the input", args.input), ("the KB", args.kb), ("the KB", indexed), ("the index", args.index)]
    read += [("the model", args.model), ("the mapping", args.corpus_mapping), ("the dump", args.corpus_wikidata)]
    for role, name in read:
        path = Path("/dev/stdin" if name == "-" else name or "")
        if not name or not path.exists():
            continue
        clashes = out.exists() and out.samefile(path)
        if path.is_dir() and out.resolve().is_relative_to(path.resolve()):
            # Among texts, the results of an earlier run may be replaced. Among JSON files they would be read.
            clashes = role != "the input" or (
                suffix_of(out) in JSON_SUFFIXES
                and (
                    args.corpus_format not in (None, "text")
                    or not any(suffix_of(f) in TEXT_SUFFIXES for f in files_under(path))
                )
            )
        if clashes:
            cause = f"lies inside {role}, {name}" if path.is_dir() else f"is {role}, and would be overwritten"
            raise KbelError(f"{out}: this {cause}. Choose another --out.")
