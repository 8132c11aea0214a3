"""English plurals."""

_SINGULAR_ENDINGS = ("ss", "us", "is")
# Plural and singular endings. The regular ones, longest first, are taken off every word.
_REGULAR = [("sses", "ss"), ("ches", "ch"), ("shes", "sh"), ("xes", "x"), ("ies", "y"), ("s", "")]
_IRREGULAR = [("es", ""), ("ses", "sis"), ("ves", "f"), ("ves", "fe"), ("ae", "a"), ("i", "us"), ("ia", "ium")]
_IRREGULAR += [("ia", "ion"), ("men", "man"), ("ices", "ex"), ("ices", "ix"), ("ice", "ouse"), ("eet", "oot")]
_IRREGULAR += [("eeth", "ooth"), ("eese", "oose"), ("ren", "")]


def singular(word: str) -> str:
    """A folded word without a regular plural's ending."""
    if len(word) < 4 or word[-1] != "s" or word.endswith(_SINGULAR_ENDINGS):
        return word
    plural, ending = next(pair for pair in _REGULAR if word.endswith(pair[0]) and len(word) > len(pair[0] + pair[1]))
    return word.removesuffix(plural) + ending


def other_numbers(word: str) -> list[str]:
    """What `singular` might give for the same noun in its other number. Only a vocabulary can tell which is a word."""
    endings = [("s", ""), ("", "s"), ("", "es"), *_IRREGULAR]
    forms = (singular(word.removesuffix(old) + new) for old, new in endings if word.endswith(old))
    return [form for form in forms if len(form) > 3]  # A short guess is too often another word.
