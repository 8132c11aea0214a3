"""Table 5: models continued on 1% to 100% of TAC's training documents. Use Table 3's workdir to reuse its models.

python -m launch.sweep --config=configs/table5.py --workdir=W
"""

from ml_collections import ConfigDict

from configs import paper, rows
from configs.common import as_config_dict
from kbel_jax.training.sweep.config import SweepConfig


def get_config() -> ConfigDict:
    shares = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1.0)
    table = rows.table_5("tac", shares, learning_rate=2e-6, epochs=4) + rows.target_only("tac", "TAC-only")
    return as_config_dict(SweepConfig(name="table5", base=paper.PAPER, rows=table, tests=paper.TESTS))
