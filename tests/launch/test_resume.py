import signal

from kbel_jax.training.paper import recipe
from tests.runs import launch, losses, write_config

# The process signals itself, so that the test does not depend on timing.
SIGNAL_AT = """
import os
from kbel_jax.training.logs import Logs
def write(self, step, *figures, original=Logs.write):
    original(self, step, *figures)
    if (self._stage, step) == {place}:
        os.kill(os.getpid(), {number})
Logs.write = write
"""


def test_a_run_that_is_killed_and_then_terminated_gives_the_losses_of_a_whole_one(toy, tmp_path):
    def interrupted(number, place, status):
        config = write_config(tmp_path / "config.py", toy.config, SIGNAL_AT.format(number=number, place=place))
        return launch("train", status=status, config=config, workdir=tmp_path / "run")[1]

    interrupted(signal.SIGKILL, ("retriever", 7), -signal.SIGKILL)  # While step 6 may still be on its way to disk.
    log = interrupted(signal.SIGTERM, ("reranker", 2), 128 + signal.SIGTERM)
    assert "retriever: resuming after step" in log and "reranker: stopped after step 3" in log
    recipe.run(toy.config, tmp_path / "run")
    assert losses(tmp_path / "run") == losses(toy.workdir)
    assert len((tmp_path / "run" / "metrics.jsonl").read_text().splitlines()) == 20
