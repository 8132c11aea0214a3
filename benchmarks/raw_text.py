"""End-to-end precision, recall and F1 on raw text, beside spaCy's PhraseMatcher over the same names.

    python benchmarks/raw_text.py DATA/ncbi_disease DATA/toponyms --split test

Each folder holds kb.jsonl.gz, the split, and names.json, which tells the PhraseMatcher alone where the names are.
"""

import argparse
import collections
import json
from collections.abc import Iterator
from pathlib import Path

import spacy
from spacy.matcher import PhraseMatcher
from spacy.util import filter_spans

from kbel_jax import Document, Linker
from kbel_jax.evaluation.end_to_end import EndToEnd
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.evaluation.scoring import Scoring
from kbel_jax.readers.corpus import read_corpus


def with_kbel(linker: Linker, documents: list[Document]) -> EndToEnd:
    scoring = Scoring(linker, end_to_end=True)
    collections.deque(scoring.score(documents), maxlen=0)
    assert scoring.end_to_end
    return scoring.end_to_end


def with_phrase_matcher(
    linker: Linker, columns: list[str], documents: list[Document]
) -> Iterator[tuple[str, EndToEnd]]:
    """The longest match wins. Of namesakes it takes the KB's first, and then, as an upper bound, the labelled one."""
    nlp = spacy.blank("en")
    owners = collections.defaultdict(list)
    for entity in linker.index.entities.in_kb_order():
        for column in columns:
            for name in entity.attributes.get(column, ()):
                owners[name].append(entity.id)
    for attribute, case in (("ORTH", "exact case"), ("LOWER", "any case")):
        matcher, ids = PhraseMatcher(nlp.vocab, attr=attribute), collections.defaultdict[bytes, list[str]](list)
        for name, pattern in zip(owners, map(nlp.make_doc, owners), strict=True):
            ids[pattern.to_array(attribute).tobytes()] += owners[name]
            matcher.add("name", [pattern])
        first, best = EndToEnd(), EndToEnd()
        for document in documents:
            found = {
                (span.start_char, span.end_char): ids[span.doc.to_array(attribute)[span.start : span.end].tobytes()]
                for span in filter_spans(matcher(nlp(document.text), as_spans=True))
            }
            labels = document.spans or ()
            gold = {(span.start, span.end): span.gold or () for span in labels}
            first.add(labels, {bounds: keys[0] for bounds, keys in found.items()})
            best.add(labels, {b: max(keys, key=gold.get(b, ()).__contains__) for b, keys in found.items()})
        yield f"PhraseMatcher, {case}", first
        yield f"PhraseMatcher, {case}, told the right namesake", best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--indexes", type=Path, help="a folder with an index for each set, under the set's name")
    args = parser.parse_args()
    print("| Set | System | Precision | Recall | F1 |\n|---|---|---|---|---|")
    for folder in args.sets:
        linker = Linker.load(args.indexes / folder.name) if args.indexes else Linker.from_kb(folder / "kb.jsonl.gz")
        documents = list(checked_labels(read_corpus(folder / f"{args.split}.jsonl.gz"), linker.index.entities))
        peers = with_phrase_matcher(linker, json.loads((folder / "names.json").read_bytes()), documents)
        for system, scores in [("kbel", with_kbel(linker, documents)), *peers]:
            figures = (f"{100 * (one or 0):.1f}" for one in (scores.precision.value, scores.recall.value, scores.f1))
            print("|", " | ".join([folder.name, system, *figures]), "|", flush=True)


if __name__ == "__main__":
    main()
