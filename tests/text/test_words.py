import random

import pytest

from kbel_jax.text.folding import fold
from kbel_jax.text.keys import word_keys
from kbel_jax.text.plurals import other_numbers, singular
from kbel_jax.text.tokens import token_bounds
from kbel_jax.text.words import acronyms, codes, initials, spaced, words, words_of_each

WORDS = {
    "Zürich's U.S. cities, type-II 64GB": "zurich us city type ii 64 gb",
    "Zu\u0308rich ŁÓDŹ Straße": "zurich lodz strasse",
    "TNF-α and TNFα in Αθήνα": "tnf alpha and tnf alpha in αθηνα",
    "C++ C# a+b 1+1 S4+": "c ++ c # a b 1 1 s 4 +",
    ".NET, (.NET) ASP.NET ...and": ". net . net asp net and",
    "boxes glass virus ties Acme™": "box glass virus tie acme",
    "東京大学、ABC商事 🙂 都": "東京 京大 大学 abc 商事 都",
    "ガス ﾔｰﾄﾞ 서울은": "ガス ヤー ード 서울 울은",
    "हिन्दी किताब กรุงเทพ": "हिन्दी किताब กรุ รุง งเ เท ทพ",
    "מִצְרַיִם مُحَمَّد ١٢٣": "מצרים محمد 123",
    'the film "Apollo 13" in 1995 in Rome': "the film apollo 13 in 1995 in rome",
    "1.2.3 BRCA1/2 1,2-diol 1/2/2020 E11.10 007 v2.0": "1 2 3 brca 1 2 1 2 diol 1 2 2020 e 11.10 007 v 2",
    "KDL-40M4000 6 x 330 ml": "kdl 40 m 4000 6 x 330 ml",
}
SAME = [
    ["0.5 L", "500ml", "50 cl", "0,5l", "½ litre", ".5L", "0.50 Liters", "1/2 l"],
    ['1/2"', "0.5 in", "½ inch", "1/2-inch", "0.5″"],
    ["1½ kg", "1 1/2 kg", "1-1/2 kg", "1,500 g", "1,5 kg"],
    ["5 µg", "5mcg", "0.005 mg"],
    ["60x40cm", "60 x 40 cm", "60cm x 40cm", "600×400 mm"],
    ["Henry V", "henry 5", "Henry Fifth", "Henry 5th"],
    ["twenty-five", "Twenty Five", "25", "XXV"],
    ["five", "5", "5.0"],
    ["1 TB", "1000GB"],
]
DIFFERENT = [
    ["0.5 L", "5 L", "0.5 ml", "50 ml"],
    ["C", "C++", "C#"],
    ["S4", "S4+"],
    [".NET", "NET"],
    ["カス", "ガス"],
    ["काम", "कम", "कीम"],
    ["1.1", "1.10", "11"],
]


def keys(text):
    return tuple(word_keys(words(text)).tolist())


@pytest.mark.parametrize(("text", "expected"), WORDS.items())
def test_words(text, expected):
    assert " ".join(words(text)) == expected


@pytest.mark.parametrize("spellings", SAME)
def test_one_value_has_one_key_however_it_is_written(spellings):
    assert len(set(map(keys, spellings))) == 1


@pytest.mark.parametrize("spellings", DIFFERENT)
def test_what_makes_another_name_is_kept(spellings):
    assert len(set(map(keys, spellings))) == len(spellings)


@pytest.mark.parametrize("text", [*WORDS, *(" and ".join(spellings) for spellings in SAME)])
def test_detection_cuts_a_text_only_between_its_words(text):
    assert [word for start, end in token_bounds(text) for word in words(spaced(text)[start:end])] == words(text)


@pytest.mark.parametrize("seed", range(20))
def test_many_texts_read_as_each_does_alone(seed):
    rng = random.Random(seed)
    pieces = [
        *' .,/-x"+#0125',
        "\n",
        "\x00",
        "\x01",
        "ml",
        "cm",
        "½",
        "é",
        "\u0301",
        "東",
        "ガ",
        "µ",
        "twenty",
        "İ",
        "٣",
        "″",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randint(0, 25))) for _ in range(300)]
    vocabulary, spelled = words_of_each(texts)
    assert [vocabulary[number] for number in spelled.values] == [word for text in texts for word in words(text)]
    assert spelled.groups.counts().tolist() == [len(words(text)) for text in texts]
    assert all(vocabulary) and all(len(spaced(text)) == len(text) for text in texts)
    assert all(0 <= start < end <= len(text) for text in texts for start, end in token_bounds(text))


def test_codes_acronyms_and_initials():
    assert codes("STR-DG820, i7-8700 and 0.75 L at 5") == ["strdg820", "i78700", "750ml"]
    assert acronyms("The U.N. and NGOs of ÉDF") == ["un", "ngo", "edf"]
    assert initials(words("First Bank of X-ray 24")) == "fbxr24"


def test_an_irregular_plural_offers_its_singular():
    for plural, one in {"metastases": "metastasis", "knives": "knife", "headaches": "headache"}.items():
        assert singular(one) in other_numbers(plural)


def test_folding_ignores_how_accents_are_composed():
    assert fold("CAFÉ") == fold("cafe\u0301") == "cafe"
