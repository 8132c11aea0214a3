"""A mention that shares no word with its entity's record."""

import pytest

from kbel_jax import Linker


@pytest.fixture(scope="module")
def linker(default_model):
    """More names that are spelled like the mention than a pool holds."""
    rows = [{"id": f"r{n}", "name": f"Physic Surge {n}", "about": "rock band", "kind": "music"} for n in range(200)]
    rows.append({"id": "clinic", "name": "Qux", "about": "doctor, surgery, medical hospital", "kind": "health"})
    return Linker.from_kb(rows, model=default_model, name_columns=["name"])


def test_a_record_is_found_by_its_meaning(linker, pooled):
    assert "clinic" in pooled(linker, "physician or surgeon")


def test_only_inside_the_scope(linker, pooled):
    assert "clinic" not in pooled(linker, "physician or surgeon", conditions=(("kind", ("music",)),))
