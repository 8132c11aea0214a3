"""Whether a mention gives the candidate's id, code or address in place of its name. A shared one counts for less."""

import numpy as np

from kbel_jax.arrays import Groups, find, paired
from kbel_jax.index.identifiers import Form
from kbel_jax.scoring.pool import Pool


def _held(pool: Pool, kept: np.ndarray) -> np.ndarray:
    """[K]: the best share that each candidate has in these entries of the batch's identifiers."""
    found = pool.batch.identifiers.found.take(kept)
    pairs, places = np.unique(paired(found.queries, found.items), return_inverse=True)
    return Groups(places, len(pairs) + 1).max(found.scores)[find(pairs, paired(pool.mentions, pool.rows))]


def _has(pool: Pool, form: Form) -> np.ndarray:
    return pool.batch.lexical.identifiers.row_forms[pool.rows] >> form.value & 1 > 0


def is_identifier(pool: Pool) -> np.ndarray:
    """The mention is one of its identifiers, letter for letter."""
    read = pool.batch.identifiers
    return _held(pool, read.is_whole & np.isin(read.forms, [Form.WRITTEN, Form.ADDRESS]))


def is_plain_identifier(pool: Pool) -> np.ndarray:
    """The same but for case, punctuation, and what a spreadsheet does to a number."""
    read = pool.batch.identifiers
    return _held(pool, read.is_whole & (read.forms != Form.DOMAIN))


def identifier_in_mention(pool: Pool) -> np.ndarray:
    """One of them stands among the mention's words."""
    read = pool.batch.identifiers
    return _held(pool, ~read.is_whole & (read.forms != Form.DOMAIN))


def domain_in_mention(pool: Pool) -> np.ndarray:
    """The mention is or has an address in its domain."""
    return _held(pool, pool.batch.identifiers.forms == Form.DOMAIN)


def other_identifier(pool: Pool) -> np.ndarray:
    """The mention is a code, and the candidate has only other codes."""
    return pool.batch.identifiers.is_code[pool.mentions] & _has(pool, Form.PLAIN) & (is_plain_identifier(pool) == 0)


def other_domain(pool: Pool) -> np.ndarray:
    """The mention is an address, and the candidate has only other addresses."""
    read = pool.batch.identifiers
    has_address = _has(pool, Form.DOMAIN) | _has(pool, Form.ADDRESS)
    return read.is_address[pool.mentions] & has_address & (_held(pool, read.is_whole) == 0)
