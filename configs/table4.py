"""Table 4: the baseline and the full model, with Wikia added to their training.

python -m launch.sweep --config=configs/table4.py --workdir=W
"""

from ml_collections import ConfigDict

from configs import paper, rows
from configs.common import as_config_dict
from kbel_jax.training.sweep.config import SweepConfig


def get_config() -> ConfigDict:
    table = rows.table_4(("conll", "wikia"))
    return as_config_dict(SweepConfig(name="table4", base=paper.PAPER, rows=table, tests=paper.TESTS))
