"""Changes of one thing in a name: those that keep its entity, and those that make it the name of another."""

import dataclasses
import random
import re
import string
from collections.abc import Callable, Mapping, Sequence

from kbel_jax.text.variants import LEGAL_FORMS
from kbel_jax.text.words import initials
from kbel_jax.training.ranker.respelling import respell, typo, unqualified_words

_NUMBER = re.compile(r"\d+")
_ROMAN = ("II", "III", "IV", "V", "VI")
_NEGATIONS = ("non ", "non-", "not ", "anti-", "without ", "ex-")
_ENDINGS = ("i", "u", "e", "a", "om", "oy", "ov", "ian", "al", "ic")
_RESPELLED = (("ph", "f"), ("or", "our"), ("er", "re"), ("iz", "is"), ("e", "ae"), ("c", "k"), ("y", "i"), ("l", "ll"))

type Change = Callable[[list[str]], list[str]]


@dataclasses.dataclass(frozen=True)
class Changes:
    """A change that does not apply to a name leaves it as it is."""

    names: Sequence[str]  # Of the same kind, which supply other words.
    opposites: Mapping[str, Sequence[str]]
    rng: random.Random

    def _changed(self, name: str, weights: dict[Change, float]) -> str | None:
        words = unqualified_words(name)
        for change in self.rng.choices(list(weights), list(weights.values()), k=6):
            if (changed := change(words)) != words and changed:
                return " ".join(changed)
        return None

    def _at(self, words: list[str], test: Callable[[str], object], change: Callable[[str], str]) -> list[str]:
        if not (places := [place for place, word in enumerate(words) if test(word)]):
            return words
        place = self.rng.choice(places)
        return [*words[:place], change(words[place]), *words[place + 1 :]]

    def _respelled(self, words: list[str]) -> list[str]:
        old, new = self.rng.sample(self.rng.choice(_RESPELLED), 2)
        return self._at(words, lambda w: len(w) > 5 and old in w[2:], lambda w: w[:2] + w[2:].replace(old, new, 1))

    def _contracted(self, words: list[str]) -> list[str]:
        def short(word: str) -> str:
            consonants = word[0] + re.sub("[aeiou]", "", word[1:])
            return self.rng.choice([consonants[:3] + consonants[3:][-1:], word[: self.rng.randint(3, 4)] + "."])

        return self._at(words, lambda word: len(words) > 1 and len(word) > 6 and word.isalpha(), short)

    def _initialled(self, words: list[str]) -> list[str]:
        """ "H. R. Ashdown", "Ashdown HR" and "Ashdown, Helen R."; or the initials of the whole."""
        *given, last = words
        if not (words[0].istitle() and last.istitle() and 0 < len(given) < 5) or _NUMBER.search("".join(words)):
            return words
        letters = initials(map(str.lower, given)).upper()
        if len(given) > 2:
            return self.rng.choice([[letters, last], [letters + last[0]]])
        dotted = [f"{letter}." for letter in letters]
        return self.rng.choice([[*dotted, last], [last, letters], [f"{last},", "".join(dotted)], [f"{last},", *given]])

    def _legal_form(self, words: list[str]) -> list[str]:
        if len(words) > 1 and words[-1] in LEGAL_FORMS:
            return words[:-1] + self.rng.choice([[], [], [self.rng.choice(LEGAL_FORMS)]])
        return [*words, self.rng.choice(LEGAL_FORMS)] if words[0].istitle() and self.rng.random() < 0.4 else words

    def _shortened(self, words: list[str]) -> list[str]:
        """Without a middle initial, or without its end."""
        full = [word for word in words if len(word.rstrip(".")) > 1 or word.isdigit()]
        return full if 1 < len(full) < len(words) else words[: self.rng.randint(1, len(words))]

    def kept(self, name: str) -> str:
        rng = self.rng
        weights: dict[Change, float] = {
            lambda words: respell(" ".join(words), rng, 1).split(): 6,
            lambda words: typo(words, rng): 2,
            self._respelled: 2,
            self._contracted: 2,
            self._initialled: 2,
            self._legal_form: 2,
            self._shortened: 1.5,
        }
        return self._changed(name, weights) or name

    def inflected(self, name: str) -> str:
        """With other endings, as in a language that has cases."""
        ending = self.rng.choice(_ENDINGS)
        return " ".join(
            word.rstrip("aeiouy") + ending if len(word) > 4 and word.isalpha() else word for word in name.split()
        )

    def _other_number(self, words: list[str]) -> list[str]:
        def other(match: re.Match[str]) -> str:
            number = int(match[0][:9])
            return str(
                self.rng.choice([number + self.rng.randint(1, 4), number * self.rng.choice([2, 10]) + (not number)])
            )

        changed = self._at(words, _NUMBER.search, lambda word: _NUMBER.sub(other, word, count=1))
        return changed if changed != words else self._at(words, _ROMAN.__contains__, lambda _: self.rng.choice(_ROMAN))

    def _numbered(self, words: list[str]) -> list[str]:
        return [*words, self.rng.choice([*_ROMAN[:3], *"2223458"])] if len(words) < 4 else words

    def _opposite(self, words: list[str]) -> list[str]:
        def turned(word: str) -> str:
            opposite = self.rng.choice(self.opposites[word.lower()])
            return opposite.title() if word.istitle() else opposite

        return self._at(words, lambda word: word.lower() in self.opposites, turned)

    def _negated(self, words: list[str]) -> list[str]:
        return self._at(words, str.islower, self.rng.choice(_NEGATIONS).__add__)

    def _other_word(self, words: list[str]) -> list[str]:
        """From the same place of another name."""
        theirs, place = self.rng.choice(self.names).split(), self.rng.choice([0, 0, -1, self.rng.randrange(len(words))])
        if len(words) < 2 or place >= len(theirs) or min(len(words[place]), len(theirs[place])) < 4:
            return words
        return self._at(words, words[place].__eq__, lambda _: theirs[place].strip("(),"))

    def _extended(self, words: list[str]) -> list[str]:
        theirs = self.rng.choice(self.names).split()
        first, last = theirs[0], theirs[-1]
        if len(words) > 3 or not (first.istitle() and last.istitle()) or last in LEGAL_FORMS:
            return words
        return self.rng.choice([[first, *words], [*words, last]])

    def _other_initial(self, words: list[str]) -> list[str]:
        letter = self.rng.choice(string.ascii_uppercase)
        words = words if any(len(word.rstrip(".")) == 1 for word in words) else self._initialled(words)
        changed = self._at(words, lambda word: len(word) < 4 and word.isupper(), lambda word: letter + word[1:])
        return changed if len(words) > 1 and not any(word.startswith(letter) for word in words) else []

    def another(self, name: str) -> str | None:
        weights: dict[Change, float] = {
            self._other_number: 6,
            self._opposite: 6,
            self._other_word: 2,
            self._other_initial: 0.7,
            self._extended: 0.7,
            self._numbered: 0.5,
            self._negated: 0.3,
        }
        return self._changed(name, weights)
