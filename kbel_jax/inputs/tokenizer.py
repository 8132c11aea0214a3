"""WordPiece tokenising in which a user's text is never read as a special token."""

import itertools
from collections.abc import Sequence

import numpy as np
import tokenizers

from kbel_jax.errors import KbelError

# No token is lost to this cut in ordinary prose, and it keeps the cost of a window independent of the document.
CHARACTERS_PER_TOKEN = 12


def _without_surrogates(texts: Sequence[str]) -> list[str]:
    return [text if text.isascii() else text.encode(errors="replace").decode() for text in texts]


class Tokenizer:
    def __init__(self, definition: str) -> None:
        """`definition` is the content of a `tokenizer.json`."""
        self._backend = tokenizers.Tokenizer.from_str(definition)
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = True  # A literal "[SEP]" becomes "[", "sep", "]".
        self.definition = definition
        self._size = self._backend.get_vocab_size(with_added_tokens=False)
        self.cls, self.sep, self.unk = map(self._special, ("[CLS]", "[SEP]", "[UNK]"))

    def extended(self, words: Sequence[str]) -> "Tokenizer":
        """A copy that also has these words as tokens, numbered after its own."""
        longer, vocabulary = Tokenizer(self.definition), self.vocabulary
        vocabulary.update(zip(words, itertools.count(len(vocabulary))))
        longer._backend.model = tokenizers.models.WordPiece(vocabulary, unk_token="[UNK]")
        return longer

    @property
    def vocabulary(self) -> dict[str, int]:
        return self._backend.get_vocab()

    def _special(self, name: str) -> int:
        if (token := self._backend.token_to_id(name)) is None:
            raise KbelError(f"the model's tokenizer has no {name}. Choose a BERT model with WordPiece.")
        return token

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Ids without [CLS] or [SEP]."""
        encodings = self._backend.encode_batch_fast(_without_surrogates(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def heads(self, texts: Sequence[str], limit: int) -> list[list[int]]:
        """The first `limit` tokens of each text."""
        return [ids[:limit] for ids in self.encode([text[: limit * CHARACTERS_PER_TOKEN] for text in texts])]

    def spell(self, token: int) -> str:
        return str(self._backend.id_to_token(token))

    def rarity(self, words: Sequence[str]) -> np.ndarray:
        """From 0 for "the" to 1 for a word outside the vocabulary, whose words BERT lists by falling frequency."""
        commonest = self._backend.token_to_id("the") or 0
        size = self._size * 4
        tokens = map(self._backend.token_to_id, _without_surrogates(words))
        ranks = np.array([token or size for token in tokens], np.float32) - commonest
        ranks[ranks < 0] = 100  # Single characters come before the words.
        return np.log1p(ranks / 8) / np.log1p((size - commonest) / 8, dtype=np.float32)
