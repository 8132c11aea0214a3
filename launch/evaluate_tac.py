"""Links a year of TAC-KBP queries, and writes the official system output with its scores.

python -m launch.evaluate_tac --model=MODEL [--model=OTHER] --kb=KB_DIR --data=LDC_DIR --year=2010 --out=DIR
"""

from pathlib import Path

from absl import flags

from launch import program

flags.adopt_module_key_flags(program)
_MODELS = flags.DEFINE_multi_string("model", [], "A model folder, instead of the default. Repeat it for several.")
_KB = flags.DEFINE_string("kb", None, "The reference KB (LDC2014T16).", required=True)
_DATA = flags.DEFINE_string("data", None, "The queries, links and source documents (LDC2018T16).", required=True)
_YEAR = flags.DEFINE_integer("year", 2010, "The year of the queries.")
_SPLIT = flags.DEFINE_enum("split", "eval", ["eval", "training"], "The set of that year.")
_OUT = flags.DEFINE_string("out", None, "The folder for system.tab and metrics.json.", required=True)


def main() -> None:
    from kbel_jax.cluster.hosts import on_first_host
    from kbel_jax.evaluation.tac import as_table
    from kbel_jax.evaluation.tac_batch import evaluate_tac

    models, kb, data, out = list(map(Path, _MODELS.value)), Path(_KB.value), Path(_DATA.value), Path(_OUT.value)
    on_first_host(lambda: print(as_table(evaluate_tac(models, kb, data, _YEAR.value, out, _SPLIT.value))))


if __name__ == "__main__":
    program.run(main)
