"""A made-up register whose entries have codes and addresses, and mentions that give one of those in place of a name."""

import itertools
import random
import string
from collections.abc import Sequence

from kbel_jax.records import Document, Entity, Span
from kbel_jax.text.identifiers import address, plain_code
from kbel_jax.text.passages import CELL_BREAK
from kbel_jax.training.ranker.respelling import respell
from kbel_jax.training.ranker.variants import Task

_ENDINGS = ("com", "com", "com", "org", "net", "io", "de", "co.uk", "example")
_DRAWS = {"9": string.digits, "A": string.ascii_uppercase}
_ID = "id"  # Among an entry's codes.


class _Scheme:
    """Codes of one shape, such as "KT-9999" or "A9A 9A9", where 9 is any digit and A any capital."""

    def __init__(self, size: int, rng: random.Random) -> None:
        digits = "9" * (len(str(size)) + rng.randint(1, 4))
        shapes = [digits, digits, f"99{digits}", f"A{digits}", f"AA-{digits}", f"{digits}-AA", f"A{digits}.9"]
        self._shape = rng.choice([*shapes, "A9A 9A9", "AA99A99", "999-999-9999", "AAAA"])
        prefix = "".join(rng.choices(_DRAWS["A"], k=rng.randint(1, 3))) + rng.choice(["", "-", ":", "_"])
        self._prefix = prefix * (rng.random() < 0.25 and " " not in self._shape)
        self._rng, self._taken = rng, set[str]()
        self._last, self._crowding = "", rng.choice([0, 0.5, 0.9])

    def _drawn(self, kept: str) -> str:
        """A code that starts as `kept`."""
        rest = (self._rng.choice(_DRAWS.get(sign, sign)) for sign in self._shape[len(kept) - len(self._prefix) :])
        return kept + "".join(rest)

    def free(self, near: str = "") -> str:
        """One that nothing has, and that differs from `near` as little as the register allows."""
        cuts = itertools.chain(range(len(near) - 1, len(self._prefix), -1), itertools.repeat(0))
        codes = (self._drawn(near[:cut] or self._prefix) for cut in cuts)
        return next(code for code in codes if (plain := plain_code(code)) and plain not in self._taken)

    def issue(self) -> str:
        self._last = self.free(self._last * (self._rng.random() < self._crowding))
        self._taken.add(plain_code(self._last))
        return self._last


def _retyped(code: str, rng: random.Random) -> str:
    if code.isdigit():
        return rng.choice([code, code, str(int(code)), f"{int(code)}.0", code.zfill(len(code) + rng.choice([0, 0, 2]))])
    bare = "".join(filter(str.isalnum, code))
    return rng.choice([code, code, code, code.replace("-", " "), *[code.lower(), bare] * (not bare.isalpha())])


class _Register:
    def __init__(self, words: Sequence[str], size: int, rng: random.Random) -> None:
        self._rng, self._words = rng, [word.lower() for word in words if word.isascii() and word.isalpha()]
        self._kinds, self._places = (rng.choices(self._words, k=count) for count in (12, size // 3 + 2))
        columns = rng.sample([_ID, "code", "reference", "website", "email"], rng.randint(1, 3))
        self._schemes = {column: _Scheme(size, rng) for column in columns if column not in ("website", "email")}
        self._columns, self._hosts = columns, set[str]()
        self._site = rng.choice(["https://www.{}/", "http://{}", "www.{}", "{}"])
        self._has_places, self._has_amounts = rng.random() < 0.6, rng.random() < 0.3

    def _word(self) -> str:
        return self._rng.choice(self._words)

    def _free_host(self, name: str) -> str:
        rng, parts = self._rng, name.lower().split()
        while True:
            label = rng.choice([parts[0], "".join(parts), "-".join(parts), parts[0] + self._word(), self._word()])
            if (host := f"{label}.{rng.choice(_ENDINGS)}") not in self._hosts:
                return host

    def entry(self, number: int) -> Entity:
        rng = self._rng
        name = " ".join(
            [*rng.choices(self._words, k=rng.randint(1, 2)), *rng.choices(self._kinds, k=rng.randint(0, 1))]
        )
        self._hosts.add(host := self._free_host(name))
        cells = {"name": name.title()} | {column: scheme.issue() for column, scheme in self._schemes.items()}
        addresses = {"website": self._site.format(host), "email": f"{rng.choice(self._kinds)}@{host}"}
        cells |= {column: value for column, value in addresses.items() if column in self._columns}
        cells |= {"place": rng.choice(self._places).title()} if self._has_places else {}
        cells |= {"amount": str(int(10 ** rng.uniform(1, 6)))} if self._has_amounts else {}
        key = cells.pop(_ID, str(number))
        return Entity(key, {column: (value,) for column, value in cells.items()})

    def _address(self, host: str) -> str:
        word, other = self._word(), self._word()
        sites = [host, f"www.{host}", f"https://www.{host}/", f"http://{host}/{word}", f"{word}.{host}"]
        return self._rng.choice([*sites, f"{word}@{host}", f"{word}.{other}@{host}"])

    def _wording(self, entity: Entity, *, is_absent: bool) -> str:
        """An absent one is a near miss of this entity's."""
        rng, column, name = self._rng, self._rng.choice(self._columns), entity.attributes["name"][0]
        value = entity.id if column == _ID else entity.attributes[column][0]
        if found := address(value):
            host = self._free_host(name) if is_absent else found[1]
            return self._address(host) if is_absent or rng.random() < 0.8 else value
        if is_absent:
            return _retyped(self._schemes[column].free(value * (rng.random() < 0.8)), rng)
        code = _retyped(value, rng)
        return rng.choices([code, f"{self._word()} {value}", f"{name} ({value})", f"{value} {name}"], [14, 2, 1, 1])[0]

    def mention(self, entity: Entity) -> Document:
        """Some are names, or the ranker would learn that only codes count in such a KB."""
        rng = self._rng
        is_name, is_absent = (kind := rng.random()) < 0.2, kind > 0.8
        name = entity.attributes["name"][0]
        text = respell(name, rng, rng.randint(0, 1)) if is_name else self._wording(entity, is_absent=is_absent)
        before, after = (" ".join(rng.choices(self._words, k=rng.randint(1, 8))) for _ in range(2))
        before, after = rng.choices([("", ""), (f"{before} ", f" {after}."), ("", CELL_BREAK + after)], [4, 1, 1])[0]
        span = Span(len(before), len(before) + len(text), () if is_absent else (entity.id,))
        return Document(None, before + text + after, (span,))


def make_register(words: Sequence[str], size: int, count: int, rng: random.Random) -> Task:
    register = _Register(words, size, rng)
    entities = list(map(register.entry, range(size)))
    return Task(entities, list(map(register.mention, rng.choices(entities, k=count))), ["name"])
