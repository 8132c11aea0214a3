"""How much one request may ask. The command line takes more."""

from fastapi import HTTPException

BODY_BYTES = 16_000_000
DOCUMENTS = 1000
CHARACTERS = 1_000_000
MENTIONS = 10_000
CANDIDATES = 320_000  # Mentions times `top_k`.
QUERIES = 1000
CELLS = 200_000  # Ids times properties, in one extension.


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise HTTPException(413, f"the request has {count:,} {what}, and the limit is {limit:,}. Send it in parts.")
