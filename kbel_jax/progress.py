"""A progress bar, for a person at a terminal."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

log = logging.getLogger(__name__)


def with_bar[Item](items: Iterable[Item], task: str, total: int | None = None, **style: Any) -> Iterable[Item]:
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        return items
    from tqdm import tqdm  # Slow to import.

    return tqdm(items, task, total, leave=False, **style)
