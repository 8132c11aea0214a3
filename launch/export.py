"""Writes a run's best checkpoints as a model folder, which --model loads offline.

python -m launch.export --workdir=W --out=MODEL
"""

from pathlib import Path

from absl import flags

from launch import program

flags.adopt_module_key_flags(program)
_WORKDIR = flags.DEFINE_string("workdir", None, "The folder of a training run.", required=True)
_OUT = flags.DEFINE_string("out", None, "A new folder, or a model to replace.", required=True)
_LATEST = flags.DEFINE_bool("latest", False, "Take each stage's latest checkpoint instead of its best.")


def main() -> None:
    from kbel_jax.cluster.hosts import on_first_host
    from kbel_jax.training.export import export

    on_first_host(lambda: export(Path(_WORKDIR.value), Path(_OUT.value), latest=_LATEST.value))


if __name__ == "__main__":
    program.run(main)
