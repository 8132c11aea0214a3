"""Runs every row of a table under every seed, and prints mean ± standard deviation. Finished runs are skipped.

python -m launch.sweep --config=configs/table3.py --workdir=W [--config.seeds="(0,1,2)"]
"""

from pathlib import Path

from absl import flags
from ml_collections import config_flags

from kbel_jax.config import from_dict
from kbel_jax.errors import KbelError
from launch import program

flags.adopt_module_key_flags(program)
_CONFIG = config_flags.DEFINE_config_file("config", None, "A table of configs/. --config.a.b=VALUE changes a setting.")
_WORKDIR = flags.DEFINE_string("workdir", None, "The folder for all the runs. Tables may share it.", required=True)
_OUT = flags.DEFINE_string("out", None, "The folder for the results and their plot, instead of the workdir.")
flags.mark_flag_as_required("config")


def main() -> None:
    from kbel_jax.cluster.hosts import on_first_host
    from kbel_jax.training.sweep.config import SweepConfig
    from kbel_jax.training.sweep.report import as_table
    from kbel_jax.training.sweep.run import run_sweep

    values = program.settings_of(_CONFIG.value)
    if values.get("kind") != "sweep":
        raise KbelError(
            "--config is not a table. Name one such as configs/table3.py, or give this one to launch.train."
        )
    results = run_sweep(from_dict(SweepConfig, values), Path(_WORKDIR.value), Path(_OUT.value or _WORKDIR.value))
    on_first_host(lambda: print(as_table(results)))


if __name__ == "__main__":
    program.require_training_libraries()
    program.run(main)
