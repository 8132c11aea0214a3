"""AIDA CoNLL-YAGO: one token a line, with Wikipedia titles as labels."""

import dataclasses
import re
import urllib.parse
from collections.abc import Iterator

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import FileCorpus
from kbel_jax.readers.corpus.wikipedia_mapping import WikipediaPage, map_to_wikidata, normal_title
from kbel_jax.readers.stream import unknown_choice
from kbel_jax.records import Document, Span

DOCUMENT_START = "-DOCSTART-"
_SPLITS = {"train": "train", "training": "train", "testa": "testa", "testb": "testb"}
_SPLITS |= {"dev": "testa", "validation": "testa", "test": "testb"}


@dataclasses.dataclass
class _Mention:
    start: int
    end: int
    page: WikipediaPage | None  # None: NIL.


@dataclasses.dataclass
class _Article:
    id: str
    place: str
    text: str = ""
    mentions: list[_Mention] = dataclasses.field(default_factory=list)

    @property
    def split(self) -> str:
        found = re.match(r"\d+(testa|testb)\b", self.id)
        return found[1] if found else "train"


class AidaCorpus(FileCorpus):
    """Labels are QIDs if a dump or a mapping is given, and titles if not. An unmapped mention is left unlabelled."""

    def records(self) -> Iterator[Document]:
        split = self.options.split and _SPLITS.get(self.options.split.lower())
        if self.options.split and not split:
            raise unknown_choice(self.name, "split", self.options.split, ("train", "testa", "testb"), "--split")
        # The corpus is small. Knowing its pages first lets a mapping of millions of lines be streamed.
        articles = [article for article in self._articles() if not split or article.split == split]
        if not articles:
            raise KbelError(f"{self.name}: there are no {split or 'AIDA'} documents. Check the file and --split.")
        pages = {mention.page for article in articles for mention in article.mentions if mention.page}
        mapped = map_to_wikidata(pages, self.options.mapping, self.options.wikidata)
        for article in articles:
            spans = tuple(self._span(mention, mapped) for mention in article.mentions)
            yield Document(article.id, article.text, spans, {"split": article.split}, article.place)

    def _span(self, mention: _Mention, mapped: dict[WikipediaPage, tuple[str, str]]) -> Span:
        if mention.page is None:
            return Span(mention.start, mention.end, ())
        fields = {"wikipedia_title": mention.page.title}
        if not (self.options.mapping or self.options.wikidata):
            return Span(mention.start, mention.end, (mention.page.title,), fields)
        if mention.page not in mapped:
            self.skipped["labels unmapped to Wikidata, whose mentions are left unlabelled"] += 1
            return Span(mention.start, mention.end, None, fields)
        entity_id, rule = mapped[mention.page]
        self.adjusted[f"labels mapped by {rule}"] += 1
        return Span(mention.start, mention.end, (entity_id,), fields)

    def _articles(self) -> Iterator[_Article]:
        article = None
        for place, line in self.source.numbered_lines():
            if line.startswith(DOCUMENT_START):
                if article:
                    yield article
                if line.split()[1:2] == ["-X-"]:
                    raise _wrong_file(place, "CoNLL-2003, which has no links")
                article = _Article(re.sub(r"^\((.*)\)$", r"\1", line.removeprefix(DOCUMENT_START).strip()), place)
            elif line.strip():
                if article is None:
                    raise KbelError(f'{place}: this token is in no document. Put "-DOCSTART- (1 Title)" above it.')
                _add_token(article, [field.strip() for field in line.rstrip().split("\t")], place)
        if article:
            yield article


def _wrong_file(place: str, what: str) -> KbelError:
    return KbelError(
        f"{place}: this is {what}. Run the jar in the AIDA download, which joins the annotations to CoNLL-2003, and "
        "give kbel the AIDA-YAGO2-dataset.tsv that it writes."
    )


def _add_token(article: _Article, fields: list[str], place: str) -> None:
    token, tag = fields[0], fields[1] if len(fields) > 1 else "O"
    if tag not in ("B", "I", "O") and token.isdecimal():
        raise _wrong_file(place, "AIDA-YAGO2-annotations.tsv, which has no text")
    if tag != "O" and (tag not in ("B", "I") or len(fields) < 4 or not token):
        raise KbelError(f"{place}: expected a token alone, or a token, B or I, the mention and its entity. Repair it.")
    start = len(article.text) + bool(article.text)
    article.text += f" {token}" if article.text else token  # The original spacing is lost.
    if tag == "O":
        return
    previous = article.mentions[-1] if article.mentions else None
    if previous and previous.end == start - 1 and (tag == "I" or fields[3] == "null"):
        previous.end = len(article.text)
    else:
        article.mentions.append(_Mention(start, len(article.text), _page(fields[3:])))


def _page(fields: list[str]) -> WikipediaPage | None:
    name, *others = fields
    if name in ("--NME--", "null", ""):
        return None
    # The name has literal \uXXXX escapes, in pairs beyond U+FFFF.
    title = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), name)
    title = title.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    page_id = mid = None
    for field in others:  # Variants of the file order these differently.
        if url := re.match(r"https?://en\.wikipedia\.org/wiki/(.+)", field):
            title = urllib.parse.unquote(url[1])
        elif field.startswith("/m/"):
            mid = field
        elif field.isdecimal() and field.strip("0"):
            page_id = field
    return WikipediaPage(normal_title(title), page_id, mid)
