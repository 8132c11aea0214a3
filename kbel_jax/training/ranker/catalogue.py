"""A made-up product catalogue, full of near twins that differ in one code, size or colour, and listings for it."""

import random
import string
from collections.abc import Sequence

from kbel_jax.records import Document, Entity, Span
from kbel_jax.training.ranker.respelling import respell

_COLOURS = ["Black", "White", "Silver", "Red", "Blue", "Green", "Grey", "Pink", "Steel", "Oak"]
_UNITS = ["GB", "ml", "mg", "W", "mm", "kg", "inch", "V", "pack"]
_SIZES = [2, 4, 8, 12, 16, 20, 32, 50, 64, 100, 128, 250, 500]


def _code(rng: random.Random, stem: str, number: int, suffix: str) -> str:
    return (
        rng.choice(["", "", "-", " "]).join([stem, str(number)])
        + rng.choice(["", "", "-", "/"]) * bool(suffix)
        + suffix
    )


def make_catalogue(vocabulary: Sequence[str], size: int, rng: random.Random) -> tuple[list[Entity], list[Document]]:
    """`vocabulary` supplies the words of brands, kinds and features."""

    def phrase(low: int, high: int, words: Sequence[str] = vocabulary) -> str:
        return " ".join(rng.choices(words, k=rng.randint(low, high))).title()

    def letters(low: int, high: int) -> str:
        return "".join(rng.choices(string.ascii_uppercase, k=rng.randint(low, high)))

    brands, kinds = [phrase(1, 1) for _ in range(size // 40 + 2)], [phrase(1, 3) for _ in range(size // 30 + 2)]
    features = rng.choices(vocabulary, k=300)
    # Shops differ in what goes into the title and what into columns of its own.
    in_title = {part for part in ("brand", "size", "colour", "code") if rng.random() < 0.7}
    entities: list[Entity] = []
    listings = []
    while len(entities) < size:
        family = {"brand": rng.choice(brands), "line": phrase(0, 2), "kind": rng.choice(kinds)}
        stem = letters(1, 4) if rng.random() < 0.8 else f"{letters(0, 1)}{rng.randrange(1000):03}"
        number, unit = rng.randrange(10, 10 ** rng.randint(2, 4)), rng.choice(_UNITS)
        blurb, varies = phrase(5, 25, features), rng.sample(["size", "colour", "number"], rng.randint(1, 2))
        amount, colour, coded = rng.choice(_SIZES), rng.choice(_COLOURS), rng.random() < 0.8
        for amounts, colours in zip(rng.sample(_SIZES, rng.randint(1, 6)), rng.sample(_COLOURS, 6), strict=False):
            amount, colour = amounts if "size" in varies else amount, colours if "colour" in varies else colour
            number += rng.choice([1, 2, 10, 100]) if varies != ["colour"] else 0
            suffix = colour[: rng.randint(1, 2)].upper() if "colour" in varies else letters(0, 1)
            suffix = "00" if stem.isdigit() and varies != ["colour"] else suffix
            code = _code(rng, stem, number, suffix) if coded or "number" in varies else ""
            parts = family | {"size": f"{amount} {unit}", "colour": colour, "code": code}
            title = [text for part, text in parts.items() if text and part in in_title | {"line", "kind"}]
            attributes = {"title": " ".join(title), "details": f"{blurb} {phrase(0, 5, features)}"}
            attributes |= {part: text for part, text in parts.items() if part not in in_title | {"line", "kind"}}
            entities.append(Entity(str(len(entities)), {key: (text,) for key, text in attributes.items() if text}))

            seen = parts | {"size": f"{amount}{rng.choice(['', ' '])}{unit}"}
            seen["code"] = code and _code(
                rng, stem, number, rng.choices([suffix, "", suffix + letters(1, 2)], [6, 1, 1])[0]
            )
            seen["kind"] = respell(family["kind"], rng, 1) if rng.random() < 0.6 else phrase(1, 2)
            seen |= {"feature": phrase(0, 4, blurb.split()), "noise": phrase(0, 2, features)}
            seen["stock"] = rng.choice(["", "", f"{rng.randrange(10**6)}{letters(0, 2)}"])
            said = [text for part, text in seen.items() if text and rng.random() < (0.92 if part == "brand" else 0.72)]
            rest = rng.sample(said[1:], len(said[1:]))
            text = " ".join(said[:1] + rest) or family["kind"]
            context = f"\n{phrase(0, 6, blurb.split())} {rng.choice(list(parts.values()))}" * (rng.random() < 0.5)
            listings.append(Document(None, text + context, (Span(0, len(text), (entities[-1].id,)),)))
    return entities, listings
