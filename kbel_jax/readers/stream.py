"""What a KB and a corpus have in common: records to iterate over, and an account of how they were read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from kbel_jax.errors import KbelError


class RecordStream[Record]:
    """Each iteration reads the source again, and starts the counts again."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []  # One line for each thing that was inferred, with the flag that overrides it.
        self.skipped: Counter[str] = Counter()  # What was left out, by reason.
        self.adjusted: Counter[str] = Counter()  # What was kept thanks to a repair or a fallback, by rule.

    def __iter__(self) -> Iterator[Record]:
        self.skipped.clear()
        self.adjusted.clear()
        return self.records()

    def records(self) -> Iterator[Record]:
        raise NotImplementedError


def count_notes(heading: str, counts: Mapping[str, int]) -> list[str]:
    """`skipped` or `adjusted` in the style of `notes`: "Skipped: obsolete terms (12)."."""
    return [f"{heading}: {reason} ({count:,})." for reason, count in counts.items()]


def unknown_choice(name: str, kind: str, given: object, choices: Iterable[object], flag: str) -> KbelError:
    listed = ", ".join(f'"{choice}"' for choice in choices)
    return KbelError(f'{name}: there is no {kind} "{given}". Give {flag} one of {listed}.')
