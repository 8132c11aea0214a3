"""TAC-KBP's system output and its official measures, as NIST's scorer and neleval compute them."""

import dataclasses
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from kbel_jax.evaluation.metrics import Metrics, Proportion
from kbel_jax.records import Link
from kbel_jax.text.words import words

TOP_K = 32


@dataclasses.dataclass(frozen=True)
class Answer:
    query_id: str
    system: str  # A KB id, or the id of a NIL cluster.
    gold: str | None  # The same; None if the query has no gold link.
    type: str | None  # PER, ORG or GPE.
    link: Link

    @property
    def is_right(self) -> bool:
        """Any NIL matches any other."""
        return self.system == self.gold or (is_nil(self.system) and is_nil(self.gold or ""))


def is_nil(link_id: str) -> bool:
    return link_id.startswith("NIL")


def system_ids(links: Iterable[Link]) -> list[str]:
    """NIL answers with the same words share a cluster, which is the task's usual baseline."""
    clusters: dict[str, str] = {}
    return [
        clusters.setdefault(" ".join(words(link.text)) or link.text, f"NIL{len(clusters) + 1:04}")
        if link.entity is None
        else link.entity
        for link in links
    ]


def system_tab(answers: Iterable[Answer]) -> str:
    # NIST's scorer compares confidences as strings, so they all get the same width.
    return "".join(f"{answer.query_id}\t{answer.system}\t{answer.link.confidence:.6f}\n" for answer in answers)


def b_cubed_plus(answers: Sequence[Answer], subset: Sequence[Answer]) -> dict[str, float | None]:
    """The mean over `subset`, with the clusters of all the `answers`."""
    if not subset:
        return dict.fromkeys(("precision", "recall", "f1"))
    system, gold = Counter(a.system for a in answers), Counter(a.gold for a in answers)
    both = Counter((a.system, a.gold) for a in answers if a.is_right)
    precision = statistics.fmean(both[a.system, a.gold] / system[a.system] for a in subset)
    recall = statistics.fmean(both[a.system, a.gold] / gold[a.gold] for a in subset)
    return {"precision": precision, "recall": recall, "f1": 2 * precision * recall / ((precision + recall) or 1)}


def _measures(answers: Sequence[Answer], subset: Sequence[Answer]) -> dict[str, Any]:
    metrics, official = Metrics(TOP_K), Proportion()
    for answer in subset:
        gold = () if answer.gold is None or is_nil(answer.gold) else (answer.gold,)
        metrics.add(answer.link, gold)
        if gold:
            official.add(answer.is_right)
    return {
        "scored_queries": len(subset),
        "in_kb_queries": metrics.in_kb.count,
        "nil_queries": metrics.nil.count,
        f"recall@{TOP_K}": metrics.recall[TOP_K].value,
        "in_kb_accuracy": metrics.in_kb.value,  # The paper's: the best candidate, even if the answer was NIL.
        "official_in_kb_accuracy": official.value,  # A NIL answer is wrong.
        "overall_accuracy": metrics.overall.value,
        "nil_accuracy": metrics.nil.value,
        "b_cubed_plus": b_cubed_plus(answers, subset),
    }


def score(answers: Sequence[Answer]) -> dict[str, Any]:
    """Fractions, or None where there is no query to count. A query with no gold link is answered but not scored."""
    scored = [answer for answer in answers if answer.gold is not None]
    types = sorted({answer.type for answer in scored if answer.type})
    by_type = {name: _measures(scored, [answer for answer in scored if answer.type == name]) for name in types}
    return {"queries": len(answers), **_measures(scored, scored), "by_type": by_type}


def as_table(scores: dict[str, dict[str, Any]]) -> str:
    """`scores` holds a result of `score` for each model."""
    columns = (f"recall@{TOP_K}", "in_kb_accuracy", "overall_accuracy", "nil_accuracy")
    width = max(map(len, ["model", *scores]))
    lines = [f"{'model':{width}}  type  queries  recall@{TOP_K}      in-KB    overall        NIL   B-cubed+"]
    for model, whole in scores.items():
        for name, part in {"all": whole, **whole["by_type"]}.items():
            values = [*(part[column] for column in columns), part["b_cubed_plus"]["f1"]]
            cells = "".join(f"{'-' if value is None else f'{100 * value:.1f}':>11}" for value in values)
            lines.append(f"{model:{width}}  {name:4}  {part['scored_queries']:7}{cells}")
    return "\n".join(lines)
