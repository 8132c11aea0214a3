import functools
import random
import unicodedata

import pytest

from kbel_jax import Linker
from kbel_jax.detection.common_words import common_spellings

PLACES = ["Of", "Reading", "Nice", "Bath", "New York", "York", "New York City", "São Paulo", "Zürich", "Paris"]
PLACES += [
    "Washington",
    "Long Beach",
    "The Hague",
    "Trinidad and Tobago",
    "Pell & Marsh",
    "CAT",
    "AS",
    "Acme Inc.",
    "C++",
]
THINGS = ["wood screw", "hex key", "fever", "breast cancer", "cancer", "Wilson disease", "battery", "kitchen knife"]


@pytest.fixture(scope="module")
def places(lexical_model):
    return Linker.from_kb([{"name": name, "size": str(len(name))} for name in PLACES], model=lexical_model)


@pytest.fixture(scope="module")
def things(lexical_model):
    return Linker.from_kb([{"name": name} for name in THINGS], model=lexical_model)


def check(linker, marked, **options):
    """The mentions that should be found stand between ‹ and ›."""
    text = shown = marked.replace("‹", "").replace("›", "")
    for span in reversed(linker.find(text, **options)):
        shown = f"{shown[: span.start]}‹{shown[span.start : span.end]}›{shown[span.end :]}"
    assert shown == marked


@pytest.mark.parametrize(
    "marked",
    [
        "From ‹SAO PAULO› to ‹zurich› and ‹Zu\u0308rich›'s lake.",
        "She left ‹New York City› for ‹York›, not ‹New\r\nYork›.",
        "Of course, reading in the bath is nice. Reading helps.",
        "They moved to ‹Reading› from ‹Nice›.",
        "It is new; ‹York› is not, nor ‹Paris›.",
        "Parisian yorkies, and a comparison.",
        "‹Trinidad & Tobago› hired ‹Pell and Marsh›, and ‹Pell & Marsh› paid.",
        "It is new and ‹York› is old.",
        "The cat sat on a ‹CAT›. As it was.",
        "‹Acme Inc.› writes ‹C++› in ‹The Hague›, and C elsewhere.",
        "",
        "& and &",
        "To \x1b[1;32m‹Paris›\x1b[0m.",
    ],
)
def test_proper_names(places, marked):
    check(places, marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Two ‹Wood Screws›, ‹hex-keys›, ‹batteries› and ‹kitchen knives›.",
        "A ‹fever› is not ‹breast cancer›.",
        "In the breast, ‹cancer› is common.",
        "‹Wilson disease› (‹WD›) is rare. ‹WD› is inherited, and so is XY.",
    ],
)
def test_kinds_of_things(things, marked):
    check(things, marked)


def test_the_user_can_say_whether_ordinary_words_are_names(places, things):
    check(places, "She likes ‹reading›, of course.", ordinary_words=True)
    check(things, "She has a fever.", ordinary_words=False)


def test_only_a_crowded_kb_doubts_a_word_inside_a_longer_name(places, lexical_model):
    names = [*PLACES, *list(common_spellings())[::10]]
    crowded = Linker.from_kb([{"name": name} for name in names], model=lexical_model)
    check(crowded, "Denzel Washington met Paris Hilton on a long beach near ‹Paris›. Washington flew to ‹Long Beach›.")
    check(places, "Denzel ‹Washington› met ‹Paris› Hilton on a ‹long beach›.")


def test_where_hides_names_before_the_longest_wins(places):
    check(places.where({"size": "4"}), "They left new ‹York› for Paris.")


def test_a_model_with_no_lexical_index_finds_the_same(paper_model):
    check(Linker.from_kb([{"name": name} for name in PLACES], model=paper_model), "To ‹New York› from ‹Zurich›.")


@pytest.mark.parametrize("seed", range(5))
def test_offsets_are_exact_whatever_stands_around(places, seed):
    rng = random.Random(seed)
    noise = ["👩‍👩‍👧", "🇫🇷", "e\u0301e\u0301", "\r\n", "ß", "İ", "ﬁ", "\u00a0", "\t", "𝒳", "東京", "\u200f", "…", "(x)"]
    forms = [str, str.upper, str.lower, lambda name: unicodedata.normalize("NFD", name)]
    names = [rng.choice(forms)(rng.choice(["São Paulo", "Zürich", "Trinidad and Tobago"])) for _ in range(40)]
    check(places, "".join(f"{''.join(rng.choices(noise, k=3))} ‹{name}›; " for name in names))


FIRMS = ["Quillon Inc.", "HALDEN MARINE CORP", "Torvex, Inc.", "Pell & Marsh Holdings plc", "Target Corp.", "AXO PLC"]
FIRMS += ["The Velmor Company", "Okabe Seiki Co., Ltd.", "Brenwick Spa", "Lumera S.p.A."]
PEOPLE = ["Maria Ortiz", "William Tate", "John Brown", "Sean O'Neill Jr.", "South Africa", "Velmor University"]
PEOPLE += ["Virginia", "Kent", "Virginia Kent"]
CONDITIONS = ["rheumatoid arthritis", "arthritis", "chronic kidney disease", "kidney disease", "hip fracture"]
CONDITIONS += ["back pain", "heart failure", "liver failure", "pneumonia", "pulmonary hypertension", "gout"]
CONDITIONS += ["non-small cell carcinoma", "nonsmall tumour"]
RUSSIAN = ["Германия", "Китай", "Российская Федерация", "Банк России", "Правительство Российской Федерации", "Вера"]
RUSSIAN += ["Олег Варламов", "Государственная дума"]


@pytest.fixture(scope="module")
def linker_of(lexical_model):
    build = functools.cache(lambda *names: Linker.from_kb([{"name": name} for name in names], model=lexical_model))
    return lambda names: build(*names)


@pytest.mark.parametrize(
    "marked",
    [
        "‹Quillon› and ‹Halden Marine› rose, while ‹Torvex›, ‹Axo› and ‹Velmor› fell.",
        "‹Halden Marine Corporation› sued ‹Quillon, Incorporated› and ‹Torvex Corp.› in May.",
        "‹Pell and Marsh› bought ‹Okabe Seiki›, ‹Lumera› and ‹Pell & Marsh Holdings›.",
        "‹Quillon› limited its losses, said ‹Quillon› Chairman Ann Keene.",
        "‹Halden Marine› rose. Marine insurers fell.",
        "Target prices rose at ‹Target›, which is on target.",
        "Ann Quillon lives in Torvex Street, near the Halden Marine Museum in Brenwick.",
        "Halden, Marine and Okabe are other firms, and a quillon is part of a sword.",
    ],
)
def test_a_firm_needs_no_legal_form(linker_of, marked):
    check(linker_of(FIRMS), marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Ortiz came. ‹Maria Ortiz› spoke. ‹Ortiz› left, and Senator ‹Ortiz›'s aide stayed.",
        "‹Maria Ortiz› met Pedro Ortiz and Bill Ortiz in Ortiz Street.",
        "‹John Brown› wore brown, which suits Mr. ‹Brown›.",
        "‹Sean O'Neill Jr.› won, and ‹O'Neill› knew it.",
        "‹Velmor University› is in ‹South Africa›, and the University is the best in Africa.",
        "The motion by ‹Tate, William› passed, so ‹Tate› left.",
        "Ask Ann Tate, William Keene, or else Ortiz, Maria Keene.",
        "They toured ‹Kent›, ‹Virginia› and Ohio.",
    ],
)
def test_people_by_surname_and_inverted(linker_of, marked):
    check(linker_of(PEOPLE), marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Problems: ‹Arthritis, rheumatoid›\n‹kidney disease, chronic›; ‹gout›.",
        "A history of ‹arthritis, rheumatoid›.",
        "He came back, pain free. With no pain, back to work.",
        "She has ‹heart failure›, liver, and ‹kidney disease›, chronic cough too.",
        "A ‹fracture of the hip› is rare, but ‹failure of the liver› followed.",
        "It was a failure of the heart monitor.",
    ],
)
def test_inverted_kinds_of_things(linker_of, marked):
    check(linker_of(CONDITIONS), marked)


def test_a_proper_name_is_not_inverted_with_of(linker_of):
    check(linker_of(PEOPLE), "It lies south of Africa.")


@pytest.mark.parametrize(
    "marked",
    [
        "Both ‹pneu- monia› and ‹pulmo-\r\nnary hyper\u00ad\ntension› were seen.",
        "A ‹non-\nsmall cell carcinoma›, and a ‹non-\nsmall tumour›.",
        "It is osteo-\narthritis, with ‹gout›-\nrelated pain.",
        "Seen: ‹gout›- severe.",
    ],
)
def test_words_hyphenated_over_a_line_break(linker_of, marked):
    check(linker_of(CONDITIONS), marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Из ‹Германии› в ‹Китай›, а из ‹Китая› в ‹Российскую Федерацию›.",
        "Глава ‹Банка России› выступил в ‹Государственной думе› от ‹Российской Федерации›.",
        "У Германа нет веры.",
        "Ждали ‹Олега Варламова›, но ‹Варламов› не пришёл, и ‹Варламову› позвонили.",
    ],
)
def test_russian_names_in_other_cases(linker_of, marked):
    check(linker_of(RUSSIAN), marked, ordinary_words=False)


def test_where_hides_the_other_forms_of_a_name(lexical_model):
    kb = [{"name": name, "size": str(len(name))} for name in FIRMS]
    check(Linker.from_kb(kb, model=lexical_model).where({"size": "18"}), "Quillon sued ‹Halden Marine›.")
