import subprocess

import pytest

from tests.runs import ROOT, launch


@pytest.mark.parametrize(
    ("launcher", "flags", "message"),
    [
        ("train", {"config": "configs/tiny.py", "config.retriever.epoch": 1}, "epoch"),
        ("sweep", {"config": "configs/absent.py"}, "configs/absent.py"),
        ("export", {"out": "unused", "host": 1}, "go together"),
    ],
)
def test_bad_input_gives_status_2_and_one_message(launcher, flags, message, tmp_path):
    _, log = launch(launcher, status=2, workdir=tmp_path / "run", **flags)
    assert message in log and len(log.splitlines()) == 1
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("script", ["slurm.sbatch", "cloud_tpu.sh"])
def test_the_cluster_examples_are_valid_shell(script):
    assert subprocess.run(["bash", "-n", ROOT / "launch" / "examples" / script], check=False).returncode == 0
