"""What it takes to open a model of format version 1 or 2. Nothing here may change."""

import re
import unicodedata
from typing import Any

from kbel_jax.config import MINILM

TOKEN_VECTORS = "sketch.safetensors"
# The fingerprint of MiniLM as the default model used it, and the settings that gave it.
DEFAULT_RETRIEVER = "384512e96d9b038364f62e9c"
_DEFAULT_SETTINGS = {"backbone": MINILM, "unit": "name", "pooling": "mean", "shared": True, "cosine": True}

_WORD = re.compile(r"\d+|[^\W\d_]+|(?<=[^\W_])[+#]+(?![^\W_])")
_DOTTED = re.compile(r"\b(?:[^\W\d_]\.)+[^\W\d_]\b")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu"
_LETTERS = dict(zip("øłđðıħŧæœþ", ["o", "l", "d", "d", "i", "h", "t", "ae", "oe", "th"], strict=True))
_LETTERS |= {letter: f" {name} " for letter, name in zip("αβγδεζηθικλμ", _GREEK.split(), strict=True)}
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
_PLURALS = [(re.compile(r"(?<=..)ies$"), "y"), (re.compile(r"(?:(?<=ss|ch|sh)e|(?<=x)e|(?<![sui]))s$"), "")]


def current_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """The default model's MiniLM, which encoded KBs of up to `sketch_above` names, gives way to its token vectors."""
    retriever, has_sketch = manifest["retriever"], bool(manifest.get("sketch"))
    is_default = has_sketch and retriever["bert"] is None and retriever["config"].items() >= _DEFAULT_SETTINGS.items()
    return manifest | {
        "linking": {name: value for name, value in manifest["linking"].items() if name != "sketch_above"},
        "retriever": None if is_default else retriever,
        "token_vectors": {"backbone": retriever["config"]} if has_sketch else None,
        "labels": {"former": True} if manifest.get("memory") else None,
    }


def former_words(text: str) -> list[str]:
    """The words under which those versions remembered a label."""
    letters = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
    folded = "".join(_LETTERS.get(c, c) for c in letters if unicodedata.category(c) not in ("Mn", "Mc", "Cf"))
    found = _WORD.findall(_DOTTED.sub(lambda match: match[0].replace(".", ""), re.sub(r"(?<=\w)['’]s\b", "", folded)))
    for plural, ending in _PLURALS:
        found = [plural.sub(ending, word) if len(word) > 3 else word for word in found]
    return [_NUMERALS.get(word, word) for word in found]
