"""Where a run's figures go: a progress bar, `metrics.jsonl` and TensorBoard."""

import contextlib
import json
import logging
from pathlib import Path
from typing import Any

import jax
from tqdm import tqdm

from kbel_jax.storage import replacing_file

METRICS = "metrics.jsonl"

log = logging.getLogger(__name__)


def read_metrics(workdir: Path) -> list[dict[str, Any]]:
    path = workdir / METRICS
    rows = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError):  # A kill can cut the last line short.
            rows.append(json.loads(line))
    return rows


class Logs:
    """Only the first host writes."""

    def __init__(self, workdir: Path | None, stage: str, start: int, steps: int) -> None:
        self._stage, self._steps, is_first = stage, steps, jax.process_index() == 0
        shown = is_first and log.isEnabledFor(logging.INFO)
        self._bar = tqdm(desc=stage, initial=start, total=steps, unit="step", disable=None if shown else True)
        self._lines = self._board = None
        if workdir and is_first:
            from tensorboardX import SummaryWriter

            # The steps after the checkpoint are about to be taken again, and each should be listed once.
            kept = [row for row in read_metrics(workdir) if row["stage"] != stage or row["step"] <= start]
            with replacing_file(workdir / METRICS) as temporary:
                temporary.write_text("".join(json.dumps(row) + "\n" for row in kept), encoding="utf-8")
            self._lines = (workdir / METRICS).open("a", encoding="utf-8", buffering=1)
            self._board = SummaryWriter(str(workdir / "tensorboard" / stage), purge_step=start + 1, flush_secs=10)

    def write(self, step: int, figures: dict[str, float], validation: dict[str, float]) -> None:
        self._bar.set_postfix(loss=f"{figures['loss']:.4f}", refresh=False)
        self._bar.update()
        # A batch job has no terminal for the bar, so it gets a line for every twentieth of the run.
        if validation or (self._bar.disable and step % max(10, self._steps // 20) == 0):
            shown = ", ".join(f"{name} {value:.4f}" for name, value in {"loss": figures["loss"], **validation}.items())
            self._bar.clear()
            log.info("%s: step %d of %d, %s", self._stage, step, self._steps, shown)
        figures = figures | {f"validation/{name}": value for name, value in validation.items()}
        if self._lines and self._board:
            self._lines.write(json.dumps({"stage": self._stage, "step": step, **figures}) + "\n")
            for name, value in figures.items():
                self._board.add_scalar(name, value, step)

    def close(self) -> None:
        self._bar.close()
        if self._lines and self._board:
            self._lines.close()
            self._board.close()
