"""TAC-KBP entity linking (LDC2018T16 and the yearly releases): one document with one mention for each query."""

import re
from collections.abc import Iterator

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import CorpusOptions, FileCorpus
from kbel_jax.readers.corpus.tac import mentions, queries
from kbel_jax.readers.sources import PathLike, Source, files_under
from kbel_jax.records import Document, Span


class TacCorpus(FileCorpus):
    """`adjusted` counts the rule that placed each mention. No query is skipped, even if its document is."""

    def __init__(self, source: Source, options: CorpusOptions) -> None:
        super().__init__(source, options)
        is_folder = source.is_folder
        self.queries_file = queries.find(source.path, options.year, options.split) if is_folder else source.path
        self.links_file = queries.links_beside(self.queries_file)
        self.notes.append(f"TAC queries: {self.queries_file}; gold links: {self.links_file or 'none found'}.")

    def records(self) -> Iterator[Document]:
        links = queries.read_links(self.links_file) if self.links_file else {}
        # The nearest copy of a document wins. A yearly release keeps its documents away from its queries.
        folders = [self.source.path] * self.source.is_folder + [self.queries_file.parent]
        files = {key: path for folder in folders for path in files_under(folder) for key in _file_keys(path.name)}
        for query in queries.read_queries(Source(self.queries_file) if self.source.is_folder else self.source):
            link, entity_type = links.pop(query.id, (query.link, None))
            path = next((files[key] for key in _file_keys(query.document_id) if key in files), None)
            if path is None:
                self.skipped["source documents that are missing, leaving the name alone"] += 1
                text, start, end = query.name, 0, len(query.name)
            else:
                # Offsets count the characters of the raw file, so a bad byte has to stay one character.
                raw = Source(path).read().decode("utf-8-sig", errors="replace")
                text, start, end, rule = mentions.locate(raw, query.name, query.offsets)
                self.adjusted[rule] += 1
            if link is None:
                self.adjusted["queries with no gold link, left unlabelled"] += 1
            gold = None if link is None else () if link.startswith("NIL") else (link,)
            span = Span(start, end, gold, {"query_id": query.id, "type": entity_type, "link": link})
            yield Document(query.document_id, text, (span,), place=f"{self.queries_file}, query {query.id}")
        if links:
            self.skipped["gold links with no query"] += len(links)


def _file_keys(name: str) -> list[tuple[int, str]]:
    """Ways to match a file to a document id, from the strictest. Ids have dots, so `Path.stem` would cut them."""
    exact = re.sub(r"(\.(xml|sgm|sgml|txt))?(\.gz)?$", "", name, count=1)
    bare = re.sub(r"\.LDC\w+$", "", exact, flags=re.IGNORECASE)
    return list(enumerate([exact, bare, bare.lower()]))


def read_tac(data_dir: PathLike, year: int, split: str = "eval") -> TacCorpus:
    """`data_dir` is the corpus, any folder above the year's queries, or the queries file. `split` may be "training"."""
    source = Source(data_dir)
    if not (source.is_folder or source.path.is_file()):
        raise KbelError(f"{source.name}: this is not a folder. Name the folder of LDC2018T16.")
    return TacCorpus(source, CorpusOptions(year=year, split=split))
