import json
import shutil

from kbel_jax.training.logs import read_metrics
from tests.runs import TAC_DATA, TAC_KB, launch


def test_the_tiny_config_trains_exports_and_answers_tac(tmp_path):
    workdir, model, out = tmp_path / "run", tmp_path / "model", tmp_path / "tac"
    printed, log = launch("train", config="configs/tiny.py", workdir=workdir, **{"config.seed": 1})
    assert printed == "" and "people.kb.jsonl: Search: exact, over" in log
    rows = read_metrics(workdir)
    last = {row["stage"]: row for row in rows}
    assert last["retriever"]["validation/mrr"] > 0.5  # Chance is 0.18.
    assert sum(row["loss"] for row in rows[-50:]) / 50 < 1.3  # Chance among four candidates is 1.39.

    launch("export", workdir=workdir, out=tmp_path / "exported")
    shutil.rmtree(workdir)
    (tmp_path / "exported").rename(model)
    printed, _ = launch("evaluate_tac", model=model, kb=TAC_KB, data=TAC_DATA, year=2010, out=out)
    answers = [line.split("\t") for line in (out / "system.tab").read_text().splitlines()]
    assert [answer[0] for answer in answers] == [f"EL00000{number}" for number in range(1, 10)]
    gold = dict(line.split("\t")[:2] for line in next(TAC_DATA.glob("*/2010/eval/*.tab")).read_text().splitlines())
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics["overall_accuracy"] == sum(gold[query] == link for query, link, _ in answers) / 9
    assert metrics["recall@32"] == 1 and set(metrics["by_type"]) == {"GPE", "ORG", "PER"}
    assert "B-cubed+" in printed
