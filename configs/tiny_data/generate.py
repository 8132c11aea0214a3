"""Writes the made-up data of configs/tiny.py: two KBs with different schemas, mentions, and a BERT without weights.

python configs/tiny_data/generate.py
"""

import json
import random
import re
import string
from pathlib import Path
from typing import Any

import tokenizers

HERE = Path(__file__).resolve().parent
TOWNS = ["Tarnwick", "Brellia", "Osmouth", "Quenby", "Harrowdale", "Millfen"]
SURNAMES = ["Venn", "Dorrow", "Askel", "Prewitt", "Lunde", "Okaro", "Tamsin", "Rook"]
GIVEN_NAMES = ["Orla", "Kip", "Mara", "Jonas", "Idris", "Wren"]
# Namesakes differ in their trade or type, which a mention's sentence gives away without naming it.
TRADES = {"baker": "sold warm bread", "painter": "finished a portrait", "judge": "heard an appeal"}
SHIPS = ["Petrel", "Marigold", "Halcyon", "Tern", "Vesper", "Kestrel", "Juniper", "Osprey"]
TYPES = {"ferry": "carried forty passengers", "trawler": "landed a catch of cod"}
SENTENCES = ["@ {deed} in {town}.", "On {day}, @ {deed}.", "In {town}, @ {deed} on {day}.", "We hear that @ {deed}."]
DAYS = ["Monday", "Tuesday", "Friday", "Sunday"]

Record = dict[str, Any]


def _people(rng: random.Random) -> list[tuple[Record, list[str], str]]:
    """Each entity's attributes, the ways to mention it, and what it is said to do."""
    people = []
    for surname in SURNAMES:
        for given, (trade, deed) in zip(rng.sample(GIVEN_NAMES, len(TRADES)), TRADES.items(), strict=True):
            attributes = {"name": f"{given} {surname}", "occupation": trade, "place of birth": rng.choice(TOWNS)}
            people.append((attributes, [f"{given} {surname}", surname], deed))
    return people


def _ships(rng: random.Random) -> list[tuple[Record, list[str], str]]:
    return [
        ({"name": name, "vessel_type": kind, "home_port": rng.choice(TOWNS)}, [name, f"the {name}"], deed)
        for name in SHIPS
        for kind, deed in TYPES.items()
    ]


def _document(name: str, entity_id: str | None, surface: str, deed: str, rng: random.Random) -> Record:
    sentence = rng.choice(SENTENCES).format(deed=deed, town=rng.choice(TOWNS), day=rng.choice(DAYS))
    mention = {"start": sentence.index("@"), "end": sentence.index("@") + len(surface), "entity": entity_id}
    return {"id": name, "text": sentence.replace("@", surface), "mentions": [mention]}


def main() -> None:
    rng = random.Random(0)
    files: dict[str, list[Record]] = {}
    for kb, entities in {"people": _people(rng), "ships": _ships(rng)}.items():
        files[f"{kb}.kb"] = [{"id": f"{kb}/{n}", "attributes": entity[0]} for n, entity in enumerate(entities)]
        for split, visits in {"train": 6, "dev": 1}.items():
            files[f"{kb}.{split}"] = [
                _document(f"{split}-{n}-{visit}", f"{kb}/{n}", rng.choice(surfaces), deed, rng)
                for visit in range(visits)
                for n, (_, surfaces, deed) in enumerate(entities)
            ] + [_document(f"{split}-nil", None, "Zephyr", "came home", rng)]
    texts = {name: "".join(json.dumps(row) + "\n" for row in rows) for name, rows in files.items()}
    for name, text in texts.items():
        (HERE / f"{name}.jsonl").write_text(text, encoding="utf-8")

    # Single letters let the tokenizer spell any other text too.
    letters = string.ascii_lowercase + string.digits
    words = sorted(set(re.findall(r"[a-z]{2,}", "".join(texts.values()).lower())))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation, *words]
    pieces += [f"##{letter}" for letter in letters]
    tokenizer = tokenizers.BertWordPieceTokenizer({piece: number for number, piece in enumerate(pieces)})
    tokenizer.save(str(HERE / "bert" / "tokenizer.json"), pretty=False)
    shape = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 128}
    config = {"model_type": "bert", "vocab_size": len(pieces), **shape, "max_position_embeddings": 64}
    (HERE / "bert" / "config.json").write_text(json.dumps(config, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
