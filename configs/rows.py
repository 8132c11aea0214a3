"""The rows of the paper's Tables 3, 4 and 5, for any data."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

from kbel_jax.errors import KbelError
from kbel_jax.training.sweep.config import Row, merged

P_DROP = 0.3


def _row(
    name: str, variant: str, style: Literal["concatenation", "sep", "attribute"], oov: float, shuffle: bool
) -> Row:
    changes = {"model": {"text": {"style": style}}, "regularisers": {"oov_rate": oov, "shuffle": shuffle}}
    return Row(name=name, variant=variant, changes=changes)


SEP = _row("sep", "[SEP]-separation", "sep", 0, False)
PLAIN = _row("attribute", "attribute-separation", "attribute", 0, False)
FULL = _row("full", "attribute-separation + OOV + shuffle", "attribute", P_DROP, True)
TABLE_3 = (
    _row("concatenation", "concatenation", "concatenation", 0, False),
    SEP,
    PLAIN,
    _row("oov", "attribute-separation + OOV", "attribute", P_DROP, False),
    _row("shuffle", "attribute-separation + shuffle", "attribute", 0, True),
    FULL,
)


def _full_with(name: str, label: str, **changes: Any) -> Row:
    return Row(name=name, variant=f"{FULL.variant}, {label}", changes=merged(FULL.changes, changes))


# Not in the paper. Each changes one thing that might hold the full model back.
DIAGNOSTICS = (
    _full_with("small-separators", "small separators", model={"text": {"separator_scale": 0.02}}),
    _full_with("matched-names", "matched names", model={"text": {"fold_attribute_names": True}}),
    _full_with("cut-first", "cut first", regularisers={"cut_first": True}),
    _full_with("name-first", "name first", regularisers={"first_stays": True}),
)


def row_named(name: str) -> Row:
    for row in TABLE_3:
        if row.name == name:
            return row
    raise KbelError(f"Table 3 has no row {name!r}. Choose from {', '.join(row.name for row in TABLE_3)}.")


def _derived(row: Row, suffix: str, changes: dict[str, Any], **fields: Any) -> Row:
    return dataclasses.replace(row, name=f"{row.name}-{suffix}", changes=row.changes | changes, **fields)


def table_4(datasets: tuple[str, ...]) -> tuple[Row, ...]:
    """The baseline and the full model, trained on several KBs at once."""
    return tuple(_derived(row, "-".join(datasets), {"datasets": datasets}) for row in (SEP, FULL))


def table_5(dataset: str, shares: Sequence[float], learning_rate: float, epochs: float) -> tuple[Row, ...]:
    """Models of Table 3, continued on a dataset of the test KB. Both attribute columns start from the full model."""
    optimizer = {"learning_rate": learning_rate, "schedule": "constant", "warmup_epochs": 0}
    changes = {"datasets": (dataset,), "epochs": epochs, "optimizer": optimizer}
    continued = [
        _derived(row, f"{dataset}-{share:g}", changes, share=share, start=start.name)
        for share in shares
        for row, start in ((SEP, SEP), (FULL, FULL), (PLAIN, FULL))
    ]
    return (dataclasses.replace(SEP, share=0.0), dataclasses.replace(FULL, share=0.0), *continued)


def target_only(dataset: str, label: str) -> tuple[Row, ...]:
    """Table 5's last row: models that start from the backbone and see only the test KB's dataset."""
    return tuple(
        _derived(row, f"{dataset}-only", {"datasets": (dataset,)}, share=1.0, variant=f"{row.variant}, {label}")
        for row in (SEP, FULL, PLAIN)
    )
