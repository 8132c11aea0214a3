"""The flags that commands share, and the objects that they describe."""

import argparse
import logging
from typing import TYPE_CHECKING, Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.stream import count_notes

if TYPE_CHECKING:
    from kbel_jax.linking.linker import Linker
    from kbel_jax.readers.corpus import Corpus

log = logging.getLogger(__name__)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _columns(text: str) -> tuple[str, ...]:
    return tuple(column.strip() for column in text.split(",") if column.strip())


def _condition(text: str) -> tuple[str, str]:
    attribute, equals, value = text.partition("=")
    if not (attribute.strip() and equals and value.strip()):
        raise argparse.ArgumentTypeError(
            f'"{text}" is not a filter. Write it as ATTRIBUTE=VALUE, such as country=France.'
        )
    return attribute.strip(), value


_KB_FLAGS: dict[str, dict[str, Any]] = {
    "--id-column": {"metavar": "NAME", "help": 'the column of ids, or "none" for row numbers'},
    "--name-columns": {"type": _columns, "metavar": "A,B", "help": "the name, then synonyms; first+last joins two"},
    "--list-columns": {"type": _columns, "metavar": "A,B", "help": 'columns whose cells hold lists, or ""'},
    "--list-separator": {"metavar": "TEXT", "help": "what separates a list's items"},
    "--sheet": {"metavar": "NAME", "help": "the worksheet to read"},
    "--header-row": {"type": int, "metavar": "N", "help": "the row of column names, from 1"},
    "--delimiter": {"metavar": "CHAR", "help": "what separates cells"},
    "--encoding": {"metavar": "NAME", "help": "the text encoding"},
    "--kb-format": {"dest": "format", "metavar": "NAME", "help": "the format, where the file does not show it"},
}
_CORPUS_FLAGS: dict[str, dict[str, Any]] = {
    "--input-format": {
        "dest": "corpus_format",
        "metavar": "NAME",
        "help": "the format, where the file does not show it",
    },
    "--input-encoding": {"dest": "corpus_encoding", "metavar": "NAME", "help": "the encoding of plain text or a table"},
    "--split": {"dest": "corpus_split", "metavar": "NAME", "help": "the split of AIDA, Zeshel or TAC"},
    "--year": {"dest": "corpus_year", "type": int, "metavar": "YEAR", "help": "the year of TAC"},
    "--wikidata": {"dest": "corpus_wikidata", "metavar": "DUMP", "help": "maps AIDA's labels to Wikidata"},
    "--mapping": {"dest": "corpus_mapping", "metavar": "FILE", "help": "AIDA's titles or page ids, with their QIDs"},
    "--id-prefix": {"dest": "corpus_id_prefix", "metavar": "TEXT", "help": "put before PubTator's bare gold ids"},
}
_TABLE_FLAGS: dict[str, dict[str, Any]] = {
    f"--input-{name}": {**_KB_FLAGS[f"--{name}"], "dest": f"corpus_{name.replace('-', '_')}"}
    for name in ("sheet", "header-row", "delimiter")
}


def _add(parser: argparse.ArgumentParser, title: str, flags: dict[str, dict[str, Any]]) -> None:
    group = parser.add_argument_group(title)
    for flag, settings in flags.items():
        group.add_argument(flag, **settings)


def _given(args: argparse.Namespace, flags: dict[str, dict[str, Any]]) -> dict[str, Any]:
    names = (settings.get("dest", flag[2:].replace("-", "_")) for flag, settings in flags.items())
    return {name.removeprefix("corpus_"): getattr(args, name) for name in names if vars(args).get(name) is not None}


def add_kb_flags(parser: argparse.ArgumentParser, *, names: bool = True) -> None:
    parser.add_argument("--model", metavar="FOLDER", help="a trained model, instead of the default")
    flags = {flag: settings for flag, settings in _KB_FLAGS.items() if names or flag != "--name-columns"}
    _add(parser, "reading the KB (all inferred unless given)", flags)


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--kb", metavar="KB", help="a table or ontology; its index is cached")
    source.add_argument("--index", metavar="FOLDER", help="an index from `kbel index`")


def add_linker_flags(parser: argparse.ArgumentParser) -> None:
    add_source_flags(parser)
    parser.add_argument(
        "--where",
        type=_condition,
        action="append",
        metavar="NAME=VALUE",
        help="only entities with this value; repeat it for more values or more attributes",
    )
    parser.add_argument(
        "--ordinary-words",
        action=argparse.BooleanOptionalAction,
        help='whether a plain word such as "fever" in raw text can be a mention (inferred from the KB)',
    )
    parser.add_argument(
        "--careful",
        action="store_true",
        help="a cross-encoder reads the doubtful mentions: far slower, and a little more often right",
    )
    add_kb_flags(parser)


def add_corpus_flags(parser: argparse.ArgumentParser, *, tables: bool = False) -> None:
    _add(parser, "reading the input", _CORPUS_FLAGS | (_TABLE_FLAGS if tables else {}))


def table_options(args: argparse.Namespace) -> dict[str, Any]:
    return _given(args, _TABLE_FLAGS)


def kb_options(args: argparse.Namespace) -> dict[str, Any]:
    return _given(args, _KB_FLAGS)


def open_linker(args: argparse.Namespace, out: str | None = None) -> "Linker":
    from kbel_jax.linking.linker import Linker

    careful = vars(args).get("careful", False)
    if args.kb is None:
        if kb_options(args):
            raise KbelError(f"{args.index}: an index has read its KB already. Give the KB's flags to `kbel index`.")
        linker = Linker.load(args.index, model=args.model, careful=careful)
    else:
        linker = Linker.from_kb(args.kb, model=args.model, out=out, careful=careful, **kb_options(args))
        heading = f"{args.kb}: {counted(len(linker), 'entity', 'entities')}" + (f"; wrote {out}" if out else "")
        log.info("\n  ".join([heading, *linker.notes, linker.index.dense.note]))
    conditions: dict[str, list[str]] = {}
    for attribute, value in vars(args).get("where") or ():
        conditions.setdefault(attribute, []).append(value)
    if conditions:
        linker = linker.where(conditions)
        log.info("--where keeps %s of %s entities", f"{len(linker):,}", f"{len(linker.index.entities):,}")
    return linker


def open_corpus(args: argparse.Namespace) -> "Corpus":
    from kbel_jax.readers.corpus import CorpusOptions, read_corpus

    return read_corpus(args.input, CorpusOptions(**_given(args, _CORPUS_FLAGS)))


def report_reading(corpus: "Corpus", outcome: str = "") -> None:
    """Says what was inferred and counted. What was left out is said even with --quiet."""
    notes = [*corpus.notes, *count_notes("Kept", corpus.adjusted), *count_notes("Skipped", corpus.skipped)]
    if notes or outcome:
        heading = f"{corpus.name}: {outcome}".rstrip()
        log.log(logging.WARNING if corpus.skipped else logging.INFO, "\n  ".join([heading, *notes]))
