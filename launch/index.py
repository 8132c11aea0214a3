"""`kbel index`, with the encoding split over the hosts of a job.

python -m launch.index --kb=KB --out=INDEX [--model=MODEL] [--cluster]
"""

import logging
from pathlib import Path

from absl import flags

from launch import program

flags.adopt_module_key_flags(program)
_KB = flags.DEFINE_string("kb", None, "A KB in any format that kbel reads.", required=True)
_OUT = flags.DEFINE_string("out", None, "A new folder, or an index to replace, that every host sees.", required=True)
_MODEL = flags.DEFINE_string("model", None, "A model folder, instead of the default.")
_FORMAT = flags.DEFINE_string("kb_format", None, "The format, where the file does not show it.")
_ID = flags.DEFINE_string("id_column", None, "The column of ids.")
_NAMES = flags.DEFINE_list("name_columns", None, "The name, then synonyms.")


def main() -> None:
    from kbel_jax.cluster.work import index_on_all_hosts
    from kbel_jax.models.bundle import Model
    from kbel_jax.readers.kb import KbOptions

    options = KbOptions(format=_FORMAT.value, id_column=_ID.value)
    summary = index_on_all_hosts(_KB.value, Path(_OUT.value), Model.load(_MODEL.value), options, _NAMES.value)
    logging.getLogger("kbel_jax").info("%s: %s", _OUT.value, summary)


if __name__ == "__main__":
    program.run(main)
