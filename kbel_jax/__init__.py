"""Link mentions in text to any knowledge base, whatever its schema."""

from typing import TYPE_CHECKING, Any

from kbel_jax.errors import KbelError
from kbel_jax.records import Candidate, Document, Entity, Link, Mention, Span

if TYPE_CHECKING:
    from kbel_jax.linking.linker import Linker

__all__ = ["Candidate", "Document", "Entity", "KbelError", "Link", "Linker", "Mention", "Span"]


def __getattr__(name: str) -> Any:
    # NumPy and the rest are slow to import, which `kbel --help` and the readers should not pay.
    if name == "Linker":
        from kbel_jax.linking.linker import Linker

        return Linker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
