import pytest

from kbel_jax.text.abbreviations import expand, find_abbreviations


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Patients with Wilson disease (WD) were seen.", {"WD": "Wilson disease"}),
        ("We study myotonic dystrophy (DM; OMIM 160900).", {"DM": "myotonic dystrophy"}),
        ("In ataxia-telangiectasia (A-T), cells die.", {"A-T": "ataxia-telangiectasia"}),
        ("The WHO (World Health Organization) met.", {"WHO": "World Health Organization"}),
        ("Both light dimmers (LDs) broke.", {"LDs": "light dimmers", "LD": "light dimmers"}),
        ("It rose (see below) in Lyon (France). (AB) starts here (n = 4).", {}),
    ],
)
def test_definitions_are_found(text, expected):
    assert find_abbreviations(text) == expected


@pytest.mark.parametrize(
    ("surface", "expected"),
    [
        ("WD", "Wilson disease"),
        ("severe WD-related harm", "severe Wilson disease-related harm"),
        ("Wilson disease (WD)", "Wilson disease (WD)"),
        ("WDX wd", "WDX wd"),
    ],
)
def test_short_forms_are_written_out(surface, expected):
    assert expand(surface, {"WD": "Wilson disease"}) == expected
