"""The codes and addresses in a batch's mentions, and the entities whose they are."""

import itertools
from collections.abc import Sequence

import numpy as np

from kbel_jax.arrays import Groups, Hits, numbered
from kbel_jax.index.identifiers import Form, Identifier, IdentifierSearch, forms_of, identifier_keys
from kbel_jax.text.identifiers import address, domains, is_code, plain_code
from kbel_jax.text.variants import PLACEHOLDERS

_HOLDERS = 8  # What more entities share identifies none of them.
_CHUNKS = 32  # Of a mention.
_SHORTEST_INSIDE = 4  # Characters. Among words, anything shorter is more often a size or a count.
_AROUND = "()[]<>\"'“”,;:.#"


def _identifiers(text: str) -> list[Identifier]:
    if found := address(text):
        return [*forms_of(text), *((Form.DOMAIN, domain) for domain in domains(found[1]))]
    is_placeholder = not text.isalnum() and plain_code(text) in PLACEHOLDERS  # "N/A" is not Namibia's "NA".
    return forms_of(text) if is_code(text) and not is_placeholder else []


def _inside(text: str) -> list[Identifier]:
    chunks = (chunk.strip(_AROUND) for chunk in text.split(maxsplit=_CHUNKS)[:_CHUNKS] if not chunk.isalpha())
    return [one for chunk in chunks if len(chunk) >= _SHORTEST_INSIDE and chunk != text for one in _identifiers(chunk)]


class Identifiers:
    """`found` has an entry for each identifier of each mention and each of its holders, whose share is its score."""

    def __init__(self, mentions: Sequence[str], search: IdentifierSearch) -> None:
        texts, of_mention = numbered(mentions)
        lists = [read(text) for text in texts for read in (_identifiers, _inside)]
        keys, postings = identifier_keys(itertools.chain.from_iterable(lists)), search.postings
        owners, is_inside = np.divmod(np.arange(len(lists)).repeat(list(map(len, lists))), 2)
        forms, terms = keys & 3, postings.lookup(keys)
        wholes = Groups(owners, len(texts)).max((1 << forms) * (1 - is_inside))[of_mention]
        self.is_code, self.is_address = wholes == 1 << Form.PLAIN, wholes == 1 << Form.DOMAIN  # [mentions]

        (known,) = (terms >= 0).nonzero()
        known = known[postings.rows.lengths(terms[known]) <= _HOLDERS]
        which, rows = postings.rows.gather(terms[known])
        asked = known[which]
        mention, entries, shares = Hits(owners[asked], np.arange(len(rows)), 1 / np.bincount(which)[which]).of(
            of_mention
        )
        self.found = Hits(mention, rows[entries], shares)
        self.forms, self.is_whole = forms[asked[entries]], is_inside[asked[entries]] == 0
