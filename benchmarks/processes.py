"""Running one side of a comparison in a process of its own, which makes its time and memory its own too."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    output: str

    @property
    def result(self) -> Any:
        """The last line of the output, as JSON."""
        return json.loads(self.output.splitlines()[-1])


def run(*command: object) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=log, cwd=ROOT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode:
            raise SystemExit(f"{log.read()[-3000:]}\n{process.args} ended with status {process.returncode}")
        return Run(seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024), output.read())


def kbel(*words: object) -> Run:
    return run(sys.executable, "-m", "kbel_jax", *words)


def show(**figures: object) -> None:
    rounded = {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps(rounded), flush=True)
