"""Table 5 at the size of small.py, at a tenth of its learning rate. Use Table 3's workdir to reuse its models.

python -m launch.sweep --config=configs/small_table5.py --workdir=W --config.base.folders.manual=DATA
"""

from ml_collections import ConfigDict

from configs import rows, small
from configs.common import as_config_dict
from kbel_jax.training.sweep.config import SweepConfig


def get_config() -> ConfigDict:
    rate = small.SMALL.reranker.optimizer.learning_rate / 10
    table = rows.table_5("westeros", (0.01, 0.1, 1.0), learning_rate=rate, epochs=1)
    return as_config_dict(
        SweepConfig(name="table5", base=small.SMALL, rows=table, tests=small.tests("westeros"), seeds=small.SEEDS)
    )
