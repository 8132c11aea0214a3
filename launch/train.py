"""Trains a model, or resumes its training.

python -m launch.train --config=configs/tiny.py --workdir=W [--config.seed=1] [--stage=retriever]
"""

import importlib
from pathlib import Path

from absl import flags
from ml_collections import config_flags

from kbel_jax.config import from_dict
from kbel_jax.errors import KbelError
from launch import program

# A config's `kind` names its module and class of settings. The module has `run(settings, workdir, stage)`.
RECIPES = {
    "stages": ("kbel_jax.training.paper.recipe", "TrainConfig"),
    "default": ("kbel_jax.training.ranker.recipe", "DefaultConfig"),
}

flags.adopt_module_key_flags(program)
_CONFIG = config_flags.DEFINE_config_file("config", None, "A file of configs/. --config.a.b=VALUE changes a setting.")
_WORKDIR = flags.DEFINE_string("workdir", None, "The folder for checkpoints and metrics.")
_STAGE = flags.DEFINE_string("stage", None, "Run only this stage of the recipe, such as retriever or careful.")
_MEMORY = flags.DEFINE_bool("show_memory", False, "Compile each stage's step, print its memory and stop.")
flags.mark_flag_as_required("config")


def main() -> None:
    values = program.settings_of(_CONFIG.value)
    if (kind := values.get("kind", "stages")) not in RECIPES:
        raise KbelError(f"config.kind is {kind!r}. Choose from {', '.join(RECIPES)}, or give a table to launch.sweep.")
    if not (_WORKDIR.value or _MEMORY.value):
        raise KbelError("--workdir is missing. Name a folder for the run's checkpoints and metrics.")
    recipe = importlib.import_module(RECIPES[kind][0])
    settings: object = from_dict(getattr(recipe, RECIPES[kind][1]), values)
    if _WORKDIR.value and not _MEMORY.value:
        recipe.run(settings, Path(_WORKDIR.value), _STAGE.value)
    elif not hasattr(recipe, "step_memory"):
        raise KbelError(f"a config of kind {kind!r} has no figure for memory. Leave out --show_memory.")
    else:
        for stage, size in recipe.step_memory(settings).items():
            print(f"{stage}: {size / 2**30:.2f} GiB on each device")


if __name__ == "__main__":
    program.require_training_libraries()
    program.run(main)
