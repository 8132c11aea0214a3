"""Table 3: six ways to spell an entity, trained on CoNLL-Wikidata and tested on TAC-KBP 2010.

python -m launch.sweep --config=configs/table3.py --workdir=W
"""

from ml_collections import ConfigDict

from configs import paper, rows
from configs.common import as_config_dict
from kbel_jax.training.sweep.config import SweepConfig


def get_config() -> ConfigDict:
    table = rows.TABLE_3
    return as_config_dict(SweepConfig(name="table3", base=paper.PAPER, rows=table, tests=paper.TESTS))
