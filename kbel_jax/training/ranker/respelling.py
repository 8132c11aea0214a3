"""The ways in which people write a name differently from a KB."""

import random
import re
import string

from kbel_jax.text.folding import fold
from kbel_jax.text.words import initials


def typo(words: list[str], rng: random.Random) -> list[str]:
    place = rng.randrange(len(words))
    word = words[place]
    if len(word) < 5 or not word.isalpha():
        return words
    at, letter = rng.randrange(1, len(word) - 1), rng.choice(string.ascii_lowercase)
    endings = [word[at + 1 :], letter + word[at:], letter + word[at + 1 :], word[at + 1] + word[at] + word[at + 2 :]]
    return [*words[:place], word[:at] + rng.choice(endings), *words[place + 1 :]]


def _clip(words: list[str], rng: random.Random) -> list[str]:
    """ "Univ. of Tech." """
    dot = rng.choice([".", ""])
    long = [len(words) > 1 and len(word) > 6 and word.isalpha() and rng.random() < 0.5 for word in words]
    return [word[: rng.randint(3, 5)] + dot if clipped else word for word, clipped in zip(words, long, strict=True)]


def _drop(words: list[str], rng: random.Random) -> list[str]:
    place = rng.randrange(len(words))
    return words[:place] + words[place + 1 :] if len(words) > 2 else words


def _rotate(words: list[str], rng: random.Random) -> list[str]:
    """ "University of Leeds" as "Leeds University"."""
    place = words.index("of") if "of" in words else rng.randrange(len(words))
    return [word for word in words[place:] + words[:place] if word not in ("of", "the")] or words


def _join(words: list[str], rng: random.Random) -> list[str]:
    place = rng.randrange(len(words))
    return [*words[:place], rng.choice(["", "-", "-"]).join(words[place : place + 2]), *words[place + 2 :]]


def _repunctuate(words: list[str], rng: random.Random) -> list[str]:
    return re.sub(r"[-,.'/]", rng.choice(["", " "]), " ".join(words)).split() or words


def _inflect(words: list[str], rng: random.Random) -> list[str]:
    last = words[-1]
    if len(last) < 5 or not last.isalpha():
        return words
    return [*words[:-1], last + "s" if rng.random() < 0.6 else last.rstrip("aeiosy") + rng.choice(["al", "ic", "ian"])]


_CHANGES = (typo, _clip, _drop, _rotate, _join, _repunctuate, _inflect)


def unqualified_words(name: str) -> list[str]:
    return re.sub(r"\s+\([^()]*\)$", "", name).split()


def respell(name: str, rng: random.Random, changes: int) -> str:
    words = unqualified_words(name)
    for change in rng.sample(_CHANGES, changes):
        words = change(words, rng)
    text = " ".join(words)
    return rng.choices([text, text.lower(), text.title(), text.upper(), fold(text) or text], [30, 4, 2, 1, 1])[0]


def shorten(name: str, rng: random.Random) -> str:
    """A surname, a first name, the head of a phrase, or an acronym."""
    words = unqualified_words(name)
    if len(words) > 2 and rng.random() < 0.3:
        return initials([word.lower() for word in words]).upper() or name
    count = 1 if len(words) < 4 else 2
    return " ".join(rng.choice([words[:count], words[-count:]])).strip(",") or name
