"""Running one side of a comparison in a process of its own, which makes its time and memory its own too."""

import contextlib
import json
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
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


def peak_gb(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def run(*command: object) -> Run:
    # A child's peak memory starts at its parent's, so a small process stands between.
    done = subprocess.run([sys.executable, __file__, *map(str, command)], capture_output=True, text=True, cwd=ROOT)
    if done.returncode:
        raise SystemExit(f"{done.stderr[-3000:]}\n{command} ended with status {done.returncode}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    return Run(*json.loads(figures), output)


def kbel(*words: object) -> Run:
    return run(sys.executable, "-m", "kbel_jax", *words)


@contextlib.contextmanager
def served(command: Sequence[object], *flags: object) -> Iterator[str]:
    """Runs `kbel serve` on a free port of this machine, and gives its address."""
    words = list(map(str, [*command, "serve", "--port", "0", *flags]))
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[1] for line in server.stderr or () if (found := re.match(r"Serving at (\S+)", line)))
        finally:
            server.terminate()


def show(**figures: object) -> None:
    rounded = {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    print(json.dumps([time.perf_counter() - started, peak_gb(resource.RUSAGE_CHILDREN)]))
    sys.exit(status)
