"""Training runs at the smallest size that has every part, and the launchers as real processes."""

import contextlib
import dataclasses
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import jax

from configs.common import as_config_dict
from configs.tiny import DATA, TINY
from kbel_jax.config import from_dict
from kbel_jax.training.export import export
from kbel_jax.training.logs import read_metrics
from kbel_jax.training.paper import recipe

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
TAC_KB, TAC_DATA = FIXTURES / "tac" / "tac_kbp_ref_know_base", FIXTURES / "tac" / "entity_linking"


@contextlib.contextmanager
def quick_compilation():
    """Unoptimised programs compile in half the time, and toys have little to compute."""
    jax.config.update("jax_disable_most_optimizations", True)
    try:
        yield
    finally:
        jax.config.update("jax_disable_most_optimizations", False)


def changed(config, changes):
    """As flags would change it."""
    settings = as_config_dict(config)
    settings.update_from_flattened_dict(changes)
    return from_dict(type(config), settings.to_dict())


def write_backbone(folder, **settings):
    """One layer, because compiling is most of what a test costs."""
    settings |= {"num_hidden_layers": 1, "hidden_size": 16, "intermediate_size": 32}
    path = shutil.copytree(DATA / "bert", folder) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    return folder


def toy_stages(backbone):
    """Sequences so short that all have one length."""
    each = {"model.backbone": str(backbone), "model.text.mention_tokens": 6, "model.text.entity_tokens": 6}
    each |= {"pretrained": False, "max_steps": 10, "batch_size": 8, "validate_every": 5, "checkpoint_every": 2}
    return {f"{stage}.{name}": value for stage in ("retriever", "reranker") for name, value in each.items()}


class Toy:
    """A run that tests share and must not change."""

    def __init__(self, folder):
        self.backbone = write_backbone(folder / "bert")
        self.config = changed(TINY, toy_stages(self.backbone) | {"folders.prepared": str(folder / "prepared")})
        self.workdir, self.model = folder / "run", folder / "model"
        recipe.run(self.config, self.workdir)
        export(self.workdir, self.model)


def losses(workdir):
    return {(row["stage"], row["step"]): row["loss"] for row in read_metrics(workdir)}


def write_config(path, config, preamble=""):
    values = repr(dataclasses.asdict(config))
    path.write_text(f"from ml_collections import ConfigDict\n{preamble}\nget_config = lambda: ConfigDict({values})\n")
    return path


@contextlib.contextmanager
def _started(launcher, flags, environment):
    command = [sys.executable, "-m", f"launch.{launcher}", *(f"--{name}={value}" for name, value in flags.items())]
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "HF_HUB_OFFLINE": "1"} | environment
    environment["JAX_DISABLE_MOST_OPTIMIZATIONS"] = str(jax.config.read("jax_disable_most_optimizations"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def _finished(process, status):
    out, log = process.communicate(timeout=1200)
    assert process.returncode == status, log
    return out, log


def launch(launcher, status=0, devices=1, **flags):
    """Returns the output and the log."""
    with _started(launcher, flags, {"JAX_NUM_CPU_DEVICES": str(devices)}) as process:
        return _finished(process, status)


def launch_on_two_hosts(launcher, status=0, **flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        flags |= {"coordinator": f"127.0.0.1:{free.getsockname()[1]}", "hosts": 2}
    first_host, second_host = (_started(launcher, flags | {"host": host}, {}) for host in (0, 1))
    with first_host as first, second_host as second:
        return _finished(first, status), _finished(second, status)
