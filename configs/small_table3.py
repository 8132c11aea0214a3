"""Table 3 at the size of small.py, tested on two unseen KBs.

python -m launch.sweep --config=configs/small_table3.py --workdir=W --config.base.folders.manual=DATA
"""

from ml_collections import ConfigDict

from configs import rows, small
from configs.common import as_config_dict
from kbel_jax.training.sweep.config import SweepConfig


def get_config() -> ConfigDict:
    table, tests = rows.TABLE_3 + rows.DIAGNOSTICS, small.tests("westeros", "ror_affiliations")
    return as_config_dict(SweepConfig(name="table3", base=small.SMALL, rows=table, tests=tests, seeds=small.SEEDS))
