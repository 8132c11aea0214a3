"""The case endings of Russian names."""

import functools

from kbel_jax.text.folding import fold

# The ending that a KB has, and those of the other cases. Pairing them keeps "Германа" from being "Германия".
_ENDINGS = {
    "": "а у ом ем ым е",
    "а": "ы и е у ой ей",
    "я": "и е ю ей",
    "о": "а у ом е",
    "е": "я ю ем",
    "ь": "я ю ем е и ью",
    "й": "я ю ем е и",
    "ы": "ов ам ами ах",
    "ий": "ого его ому ему им ом ем",
    "ый": "ого ому ым ом",
    "ой": "ого ому ым им ом",
    "ая": "ой ей ую",
    "ое": "ого ому ым им ом",
    "ые": "ых ым ыми",
    "ие": "их им ими",
}
_CHANGES = [(fold(other), fold(plain)) for plain, others in _ENDINGS.items() for other in others.split()]
_SHORTEST_STEM = 3


@functools.lru_cache(1 << 14)
def nominatives(word: str) -> tuple[str, ...]:
    """What a word might be another case of, folded. Only a vocabulary can tell which of these is a word."""
    if word.isascii() or word.isupper():  # An acronym does not decline.
        return ()
    word = fold(word)
    stems = ((word.removesuffix(other), plain) for other, plain in _CHANGES if word.endswith(other))
    return tuple(stem + plain for stem, plain in stems if len(stem) >= _SHORTEST_STEM)
