"""Table 4 at the size of small.py, with a gazetteer as the second KB.

python -m launch.sweep --config=configs/small_table4.py --workdir=W --config.base.folders.manual=DATA
"""

from ml_collections import ConfigDict

from configs import rows, small
from configs.common import as_config_dict
from kbel_jax.training.sweep.config import SweepConfig


def get_config() -> ConfigDict:
    table = rows.table_4(("toponyms", "wikidata_open"))
    return as_config_dict(
        SweepConfig(name="table4", base=small.SMALL, rows=table, tests=small.tests("westeros"), seeds=small.SEEDS)
    )
