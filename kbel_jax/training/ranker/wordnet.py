"""WordNet as a KB: a source of paraphrases, which the labelled corpora have few of."""

import re
from collections.abc import Iterator
from pathlib import Path

from kbel_jax.errors import KbelError
from kbel_jax.records import Entity

_FILES = {"n": "data.noun", "v": "data.verb", "a": "data.adj", "r": "data.adv"}
_POINTERS = {"@": "kind of", "@i": "kind of", "#p": "part of", "\\": "related", "+": "related", "!": "opposite"}
_MARKER = re.compile(r"\([a-z]+\)$")  # Where an adjective may stand.


def _synsets(folder: Path) -> Iterator[tuple[str, str, list[str], list[tuple[str, str]], str]]:
    """Id, topic number, lemmas, pointers and gloss, in the layout of wndb(5)."""
    for letter, name in _FILES.items():
        if not (folder / name).is_file():
            raise KbelError(f"{folder}: {name} is missing. Install Debian's wordnet-base, or name its folder.")
        for line in (folder / name).read_text(encoding="utf-8").splitlines():
            if line.startswith(" "):  # The licence.
                continue
            head, _, gloss = line.partition("|")
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            lemmas = [_MARKER.sub("", lemma).replace("_", " ") for lemma in fields[4:end:2]]
            listed = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            pointers = [(fields[i], fields[i + 2].replace("s", "a") + fields[i + 1]) for i in listed]
            yield letter + fields[0], fields[1], lemmas, pointers, gloss.partition(";")[0].strip()


def read_wordnet(folder: Path) -> list[Entity]:
    synsets = list(_synsets(folder))
    first_lemma = {key: lemmas[0] for key, _, lemmas, _, _ in synsets}
    entities = []
    for key, topic, lemmas, pointers, gloss in synsets:
        cells = {"name": lemmas[:1], "synonyms": lemmas[1:], "definition": [gloss], "topic": [topic]}
        for symbol, target in pointers:
            if symbol in _POINTERS:
                cells.setdefault(_POINTERS[symbol], []).append(first_lemma[target])
        entities.append(Entity(key, {a: tuple(dict.fromkeys(values)) for a, values in cells.items() if any(values)}))
    return entities
