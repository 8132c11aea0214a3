"""For each feature added since release 0.1.0: an entity, a mention with its pinned value, and one that gets less.

A mention stands in braces if it has a context. A fifth item names another entity for the second mention.
"""

ROWS = {
    "sulfate": {"name": "sodium sulfate"},
    "thyroid": {"name": "hyperthyroidism"},
    "left": {"name": "left ventricle"},
    "b12": {"name": "Vitamin B12 250 mg tablet"},
    "b6": {"name": "Vitamin B6 250 mg tablet"},
    "nova": {"name": "Veltra Nova"},
    "pro": {"name": "Veltra Nova Pro"},
    "moana": {"name": "Moana"},
    "thorne": {"name": "Daniel J. Thorne", "state": "OH", "born": "1950-03-04"},
    "varley": {"name": "Charles Varley"},
    "walcott": {"name": "Walcott International Stores"},
    "paris": {"name": "Paris", "country": "France"},
    "marine": {"name": "Halcyon", "city": "Bergen", "about": "builds ferries, and repairs ferries and other ships"},
    "cancer": {"name": "small cell cancer"},
    "pascal": {"name": "Pa"},
}
FREQUENCIES = dict.fromkeys(["sulfite", "sulfate", "hypothyroidism", "ovarian"], 3.0) | {"right": 5.5, "big": 5.5}
PARAPHRASES = [["cancer", "carcinoma"], ["Walcott Inc", "Walcott"]]
OPPOSITES = {"left": "right"}

_ELSEWHERE = "{Halcyon} sells software. Halcyon builds ferries in Bergen."
_HERE = "Halcyon sells software. {Halcyon} builds ferries in Bergen."
CONTRASTS = {
    # Conflicts.
    "extra_words": ("moana", "Moana Returns", 0.46, "Moana"),
    "lacking_words": ("varley", "Varley", 0.46, "C. Varley"),
    "nothing_left": ("walcott", "Wal-Cott Intl Stores", 1, "Walcott Northern Stores"),
    "extra_known_word": ("cancer", "small cell ovarian cancer", 1, "small cell qzxvw cancer"),
    "extra_word_rarity": ("moana", "Moana ovarian", 0.62, "Moana big"),
    "extra_first_word": ("moana", "Young Moana", 1, "Moana Young"),
    "extra_last_word": ("moana", "Moana Young", 1, "Young Moana"),
    "extra_number": ("moana", "Moana 2016", 1, "Moana Young"),
    "extra_small_number": ("moana", "Moana II", 1, "Moana 2016"),
    "extra_deciding_word": ("moana", "Moana Pro", 0.5, "Moana Young"),
    "lacking_word_idf": ("b12", "Vitamin B 250 mg tablet", 1, "Vitamin B12 250 mg"),
    "lacking_deciding_word": ("b12", "Vitamin B 250 mg tablet", 0.6, "Vitamin B12 250 mg"),
    "name_twins": ("b12", "Vitamin", 0.17, "Varley", "varley"),
    "name_extensions": ("nova", "Nova", 0.23, "Nova", "pro"),
    "other_word": ("varley", "Rosa Varley", 1, "Varley"),
    "other_word_in_place": ("varley", "Rosa Varley", 1, "Varley Rosa"),
    "other_number": ("b12", "Vitamin B12 500 mg tablet", 1, "Vitamin B12 tablet"),
    "other_number_in_place": ("b12", "Vitamin B12 500 mg tablet", 1, "30 Vitamin B12 tablet"),
    "other_unit": ("b12", "Vitamin B12 250 ml tablet", 1, "Vitamin B12 0.25 g tablet"),
    "other_initial": ("thorne", "Daniel R. Thorne", 0.81, "Thorne DJ"),
    "opposite_word": ("left", "right ventricle", 1, "big ventricle"),
    "other_prefix": ("thyroid", "hypothyroidism", 1, "hyperthyroidsm"),
    "look_alike_word": ("sulfate", "sodium sulfite", 1, "sodium sulfatte"),
    "negation_differs": ("cancer", "non-small cell cancer", 1, "big cell cancer"),
    # Forms.
    "slipped_word": ("sulfate", "sodium sulfote", 0.76, "sodium sulfite"),
    "respelled_word": ("sulfate", "sodium sulphate", 0.76, "sodium sulfite"),
    "inflected_word": ("left", "left ventricular", 0.76, "left atrium"),
    "clipped_word": ("walcott", "Walcott Intl Stores", 0.76, "Walcott Big Stores"),
    "initialled_word": ("thorne", "Thorne DJ", 0.76, "Thorne KB"),
    "synonymous_word": ("cancer", "small cell carcinoma", 0.76, "small cell cyst"),
    "mention_form_share": ("walcott", "Walcott Intl Stores", 1, "Walcott Big Stores"),
    "name_form_share": ("walcott", "Walcott Intl Stores", 1, "Walcott Big Stores"),
    "same_exactly": ("pascal", "Pa", 1, "PA"),
    # The record, and the context.
    "record_bm25": ("marine", "ferries", 0.55, "ships"),
    "record_bm25_share": ("marine", "ferries", 0.94, "ferries", "paris"),
    "context_bm25": ("marine", "{Halcyon} ferries", 0.5, "{Halcyon} ships"),
    "record_similarity_rank": ("marine", "ferries", 1, "ferries", "paris"),
    "record_size": ("marine", "Halcyon", 1.33, "Paris", "paris"),
    "sentence_similarity": ("marine", _HERE, 1.29, _ELSEWHERE),
    "document_similarity": ("marine", _ELSEWHERE, 1.12, "{Halcyon} sells software."),
    "values_in_sentence": ("marine", _HERE, 0.68, _ELSEWHERE),
    "words_in_sentence": ("marine", _HERE, 1.28, _ELSEWHERE),
    "fields_agree": ("thorne", "{Daniel Thorne} | Ohio | 4 March 1950", 0.69, "{Daniel Thorne} | NY | 1990-12-12"),
    "code_field_agrees": ("thorne", "{Daniel Thorne} | 04/03/1950", 1, "{Daniel Thorne} | Ohio"),
    "code_fields_conflict": ("thorne", "{Daniel Thorne} | NY | 1990-12-12", 0.87, "{Daniel Thorne} | 312.50 | paid"),
    "name_fields_conflict": ("paris", "A rodeo in {Paris}, Texas, in June.", 0.58, "We saw {Paris}, Texas and Rome."),
    "fuller_name_agrees": ("varley", "Charles Varley spoke. {Varley} left.", 1, "Rosa Varley spoke. {Varley} left."),
    "fuller_name_differs": (
        "varley",
        "Rosa Varley spoke. {Varley} left.",
        0.71,
        "Charles Varley spoke. {Varley} left.",
    ),
    "name_around_differs": ("paris", "We met Rosa {Paris} there.", 0.71, "We met Rosa in {Paris}."),
    # The mention.
    "mention_is_placeholder": ("pascal", "#N/A", 1, "Pa"),
    "mention_in_title_case": ("moana", "Moana Young", 1, "Moana young"),
    "mention_rarity": ("left", "ovarian", 0.62, "right"),
    "mention_listed_share": ("left", "left ventricle", 0.5, "ventricle"),
    "mention_is_optional": ("walcott", "Ltd", 0.9, "Walcott Ltd"),
    "mention_fields": ("paris", "{Paris} | France | 12", 0.76, "{Paris} in France"),
}
OF_THE_KB = {"kb_smallness": 0.952, "kb_record_length": 0.56, "kb_name_length": 0.451, "kb_listed_share": 1.97e-05}
