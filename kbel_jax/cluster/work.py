"""Indexing and linking, split over the hosts of a job."""

import contextlib
import itertools
import shutil
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

import jax

from kbel_jax.cluster.hosts import on_first_host, wait_for_all
from kbel_jax.index.build import encode_share
from kbel_jax.index.sources import index_kb
from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.readers.kb import KbOptions, KnowledgeBase, read_kb
from kbel_jax.records import Document
from kbel_jax.storage import replacing_file
from kbel_jax.writers.json_lines import write_json_lines


def index_on_all_hosts(
    kb: str | KnowledgeBase,
    folder: Path,
    model: Model,
    options: KbOptions,
    name_columns: Sequence[str] | None,
) -> str:
    """Each host encodes a share of `kb`, and the first then builds the index. Returns a line about it, for the log."""
    if jax.process_count() > 1:
        share = jax.process_index(), jax.process_count()
        encode_share(read_kb(kb, options), folder, model, *share, name_columns=name_columns)
        wait_for_all()

    def build() -> str:
        index = index_kb(kb, folder, model, options, name_columns)
        return f"{len(index.entities):,} entities. {index.dense.note}"

    return on_first_host(build)


def link_on_all_hosts(linker: Linker, documents: Iterable[Document], out: Path, top_k: int) -> None:
    """Host h links documents h, h + hosts and so on. `out` gets them as JSON Lines, in their first order."""
    parts = out.absolute().with_name(f".parts-{on_first_host(lambda: uuid.uuid4().hex[:8])}-{out.name}")
    parts.mkdir(parents=True, exist_ok=True)
    mine = itertools.islice(documents, jax.process_index(), None, jax.process_count())

    def merge() -> None:
        with contextlib.ExitStack() as stack:
            files = [stack.enter_context((parts / str(host)).open("rb")) for host in range(jax.process_count())]
            merged = stack.enter_context(stack.enter_context(replacing_file(out)).open("wb"))
            merged.writelines(b"".join(lines) for lines in itertools.zip_longest(*files, fillvalue=b""))

    try:
        with (parts / str(jax.process_index())).open("wb") as part:
            write_json_lines(linker.stream_documents(mine, top_k=top_k), part)
        wait_for_all()
        on_first_host(merge)
    finally:
        shutil.rmtree(parts, ignore_errors=True)
