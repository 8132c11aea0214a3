"""How a mention compares with names, wherever it stands. Shapes: Q mention words; M names of up to L words."""

from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel, LCSseq, Prefix

from kbel_jax.arrays import find
from kbel_jax.index.index import Index
from kbel_jax.index.names import acronym_keys
from kbel_jax.retrieval.contexts import Phrase, codes
from kbel_jax.scoring.meanings import Meanings
from kbel_jax.text.words import initials

_LONGEST = 32  # Words of a name that are compared.


class NameEvidence(NamedTuple):
    features: dict[str, np.ndarray]  # [M] each.
    covered: np.ndarray  # [M, Q]: how well each of the mention's words is matched.
    missing: np.ndarray  # [M, L]: the weight of each of the name's words that the mention lacks.
    terms: np.ndarray  # [M, L]: the name's words as record terms.
    texts: list[str]


def word_weights(idf: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """A word counts if it is rare both in this KB and in English."""
    return (0.1 + idf) * (0.3 + 0.7 * rarity)


def _word_likeness(ours: list[str], theirs: list[str], substitutes: np.ndarray) -> np.ndarray:
    """1 for the same word; less for a typo, another ending or a clipped form; numbers match exactly or not at all."""
    ratio = process.cdist(ours, theirs, scorer=Indel.normalized_similarity, dtype=np.float32)
    prefix = process.cdist(ours, theirs, scorer=Prefix.similarity, dtype=np.float32)
    shorter = np.minimum.outer(list(map(len, ours)), list(map(len, theirs)))
    stem = np.where(prefix >= np.minimum(shorter, 4), prefix / shorter * np.minimum(0.15 + 0.15 * prefix, 0.8), 0)
    loose = np.maximum(np.where(shorter > 3, np.minimum((ratio - 0.6) * 2.6, 0.9), 0), stem)
    loose = np.maximum(loose, 0.95 * substitutes)
    loose[[word.isdigit() for word in ours]] = 0
    return np.where(ratio == 1, 1, loose).astype(np.float32)


def _trigram_features(phrase: Phrase, names: np.ndarray, index: Index) -> dict[str, np.ndarray]:
    assert index.lexical
    search = index.lexical.names
    owners, terms = search.trigrams.terms.gather(names)
    shared_terms = find(phrase.trigrams, terms) >= 0
    shared = np.bincount(owners[shared_terms], search.trigrams.idf[terms[shared_terms]] ** 2, len(names))
    norms = search.norms[names]
    return {
        "trigram_cosine": shared / (norms * phrase.norm),
        "trigram_name_share": shared / norms**2,
        "trigram_mention_share": shared / phrase.norm**2,
    }


def _code_features(phrase: Phrase, texts: list[str], squashed: list[str]) -> dict[str, np.ndarray]:
    """Model numbers are compared without punctuation, since sellers place it differently."""
    whole, best, inside, other = np.zeros((4, len(texts)))
    ours = "".join(phrase.words)
    if phrase.codes:
        longest = sorted(phrase.codes, key=len)[-4:]
        partial = process.cdist(longest, squashed, scorer=fuzz.partial_ratio, dtype=np.float32) / 100
        size = np.minimum([len(code) for code in longest], 10)[:, None] / 10
        whole, best = (size * (partial == 1)).max(0), (size * np.maximum(2 * partial - 1, 0)).max(0)
        for place, text in enumerate(texts):
            for code in codes(text):
                lengths = inside if code in ours else other
                lengths[place] = max(lengths[place], min(len(code), 10) / 10)
    return {"code_in_name": whole, "code_nearly_in_name": best, "code_in_mention": inside, "other_code": other}


def compare_names(phrase: Phrase, written: Phrase, names: np.ndarray, index: Index, meanings: Meanings) -> NameEvidence:
    """`written` is the mention before its abbreviations were written out."""
    assert index.lexical
    search, records = index.lexical.names, index.lexical.records
    texts = index.names.texts.take(names)
    lengths = np.minimum(search.words.lengths(names), _LONGEST)
    real = np.arange(lengths.max()) < lengths[:, None]  # [M, L]
    numbers, places = np.unique(search.words.gather(names, _LONGEST)[1], return_inverse=True)
    grid = np.full(real.shape, len(numbers))  # Padding points at one more word, which matches nothing.
    grid[real] = places
    spellings = search.vocabulary.take(numbers)
    terms = records.word_terms[numbers]
    ours = word_weights(phrase.idf, phrase.rarity)  # [Q]
    theirs = np.append(word_weights(records.postings.idf[terms], search.word_rarity[numbers]), [0])[grid]  # [M, L]

    likeness = np.zeros((len(numbers) + 1, len(phrase.words)), np.float32)
    substitutes = search.substitutes.among(phrase.keys, search.word_keys[numbers])
    likeness[:-1] = _word_likeness(phrase.words, spellings, substitutes).T
    pairs = likeness[grid.T]  # [L, M, Q]
    covered, found = pairs.max(0), likeness.max(1)[grid]  # [M, Q] and [M, L]
    missing, unsaid = theirs * (1 - found), ours * (1 - covered)
    our_total, their_total, matched = ours.sum(), theirs.sum(1), covered @ ours
    each = np.arange(len(names))
    in_order = (pairs[:-1, :, :-1] * pairs[1:, :, 1:]).sum((0, 2))  # Neighbouring words that are neighbours in both.

    # The words that spelling leaves unmatched on both sides may mean the same.
    cosines = np.zeros_like(likeness)
    cosines[:-1] = meanings.of_kb(numbers, spellings) @ meanings.of(phrase.words).T
    kinship = np.clip(1.5 * cosines - 0.2, 0, 1)[grid.T]  # [L, M, Q]
    unmeant, unmet = unsaid * (1 - kinship.max(0)), missing * (1 - kinship.max(2).T)
    swapped = (kinship * (1 - found.T)[..., None] * (1 - covered)).max(0)  # [M, Q]

    # The stretch of the mention that holds the name's words, each at its place nearest to the best of them.
    anchor = (covered * ours).argmax(1)
    positions = np.arange(len(ours))
    nearest = (pairs - 0.004 * abs(positions - anchor[:, None])).argmax(2)  # [L, M]
    nearest = np.where(found.T > 0.5, nearest, anchor)
    stretch = (nearest.min(0)[:, None] <= positions) & (positions <= nearest.max(0)[:, None])

    # The part of the mention between punctuation marks that the name fits best.
    in_part = (phrase.parts[:, None] == np.arange(phrase.parts[-1] + 1)) * ours[:, None]  # [Q, parts]
    part_matched, part_totals = covered @ in_part, in_part.sum(0)
    part_fit = np.minimum(part_matched, their_total[:, None]) * 2 / (part_totals + their_total[:, None])
    part = part_fit.argmax(1)

    keys = search.phrases(names)
    by_key = np.argsort(phrase.phrases)
    span = find(phrase.phrases[by_key], keys)
    inside, span = span >= 0, by_key[span]
    edges = np.concatenate([[True], phrase.parts[1:] != phrase.parts[:-1], [True]])
    # A name inside the mention is weaker if another candidate's name holds those words and more.
    starts, ends = phrase.starts[span[inside]], phrase.ends[span[inside]]
    nested = np.zeros(len(names))
    nested[inside] = (
        (starts <= starts[:, None]) & (ends >= ends[:, None]) & (ends - starts > (ends - starts)[:, None])
    ).any(1)

    our_digits = np.array([word.isdigit() or len(word) == 1 for word in phrase.words])
    their_digits = np.array([*(word.isdigit() or len(word) == 1 for word in spellings), False])[grid]
    flat = [spellings[place] for place in places.tolist()]
    squashed = [
        "".join(flat[end - length : end])
        for end, length in zip(lengths.cumsum().tolist(), lengths.tolist(), strict=True)
    ]
    letters = "".join(phrase.words)
    common = process.cdist([letters], squashed, scorer=LCSseq.similarity, dtype=np.float32)[0]
    sizes = np.array(list(map(len, squashed)))
    acronym = np.zeros(len(names))
    if written.acronyms:
        held = search.wholes.keys[search.wholes.terms.values[search.wholes.terms.starts[names + 1] - 1]]
        acronym = (held[:, None] == acronym_keys(written.acronyms)).any(1)
    lowered, shortened = phrase.text.lower(), initials(phrase.words) if len(phrase.words) > 1 else None

    features = {
        **_trigram_features(phrase, names, index),
        **_code_features(phrase, texts, squashed),
        "same_words": keys == phrase.whole,
        "same_as_written": keys == written.whole,
        "same_letters": (common == sizes) & (sizes == len(letters)),
        "same_but_case": np.array([text.lower() == lowered for text in texts]),
        "same_case_inside": inside & np.array([text in phrase.text for text in texts]),
        "letters_mention_share": common / len(letters),
        "letters_name_share": common / np.maximum(sizes, 1),
        "mention_share": matched / our_total,
        "mention_exact_share": (covered == 1) @ ours / our_total,
        "mention_word_share": covered.mean(1),
        "name_share": 1 - missing.sum(1) / their_total,
        "name_exact_share": (theirs * (found == 1)).sum(1) / their_total,
        "name_word_share": found.sum(1) / lengths,
        "matched_weight": np.log1p(matched),
        "mention_meant_share": 1 - unmeant.sum(1) / our_total,
        "name_meant_share": 1 - unmet.sum(1) / their_total,
        "worst_unmeant": unmeant.max(1),
        "worst_unmet": unmet.max(1),
        "swapped_share": swapped @ ours / (unsaid.sum(1) + 0.02),
        "best_swap": swapped.max(1),
        "worst_unsaid": unsaid.max(1),
        "worst_missing": missing.max(1),
        "missing_weight": np.log1p(missing.sum(1)),
        "best_matched": (covered * ours).max(1),
        "name_in_order": np.minimum((in_order + found.max(1)) / lengths, 1),
        "mention_in_order": np.minimum((in_order + found.max(1)) / len(ours), 1),
        "name_first_found": found[:, 0],
        "name_last_found": found[each, lengths - 1],
        "mention_first_found": covered[:, 0],
        "mention_last_found": covered[:, -1],
        "part_fit": part_fit[each, part],
        "part_share": part_matched[each, part] / part_totals[part],
        "stretch_share": (covered * stretch) @ ours / (stretch @ ours),
        "stretch_parts": np.minimum(phrase.parts[nearest.max(0)] - phrase.parts[nearest.min(0)], 3) / 3,
        "inside_weight": inside * np.log1p(their_total),
        "inside": inside,
        "inside_edges": inside * (edges[phrase.starts[span]] * 0.5 + edges[phrase.ends[span]] * 0.5),
        "inside_longer_name": nested,
        "digits_agree": np.minimum(covered[:, our_digits].sum(1), 3) / 3,
        "digits_unsaid": np.minimum((covered[:, our_digits] < 1).sum(1), 2) / 2,
        "digits_missing": np.minimum((their_digits & (found < 1)).sum(1), 2) / 2,
        "mention_is_acronym": acronym,
        "name_is_acronym": np.array([name == shortened for name in squashed]),
        "name_in_capitals": np.array([len(text) < 9 and text.isupper() for text in texts]),
        "name_length": np.log(lengths) / 2,
        "name_owners": np.log(index.names.owners.lengths(names)) / 3,
    }
    return NameEvidence(features, covered, missing, np.append(terms, [-1])[grid], texts)
