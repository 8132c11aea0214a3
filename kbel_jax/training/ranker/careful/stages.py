"""The two stages. The first needs the sources and a CPU; the second only the first's files, and is best on a GPU."""

import itertools
import logging
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kbel_jax import storage
from kbel_jax.models.bundle import Model
from kbel_jax.models.careful import KIND, Careful
from kbel_jax.models.stages import RerankerStage
from kbel_jax.readers.kb import read_kb
from kbel_jax.training.ranker.careful import fit
from kbel_jax.training.ranker.careful.lists import Lists
from kbel_jax.training.ranker.careful.mining import mine, training_schema
from kbel_jax.training.ranker.careful.settings import CarefulTraining
from kbel_jax.training.ranker.sources import DataSet, Source
from kbel_jax.training.ranker.variants import Task

LISTS, CAREFUL = "lists", fit.STAGE  # The stages, and their folders in the workdir.
_VERSION = 1

log = logging.getLogger(__name__)


def _groups(sources: Sequence[Source], labelled: int, seed: int) -> Iterator[tuple[str, Iterable[Task]]]:
    """Training balances these. A transformer can use more of a corpus than the ranker's lesson `real` takes."""
    for source in sources:
        if isinstance(source, DataSet):
            yield f"{source.name}.labelled", map(source.labelled, ["train"], [labelled], [random.Random(seed)])
        lessons = [name for name in source.lessons if name != "real"]
        yield f"{source.name}.generated", itertools.chain.from_iterable(map(source.lesson, lessons))


def has_lists(workdir: Path) -> bool:
    return storage.holds(workdir / LISTS, LISTS)


def mine_lists(
    config: CarefulTraining, model: Model, sources: Sequence[Source], kbs: Iterable[Path], workdir: Path, seed: int
) -> None:
    """A file for each group of tasks, so that a run resumes. The manifest comes last."""
    folder = workdir / LISTS
    schema = training_schema(map(read_kb, kbs))[: config.model.text.num_separators]
    stage, names = RerankerStage.from_backbone(config.model, schema, pretrained=config.pretrained), []
    for name, tasks in _groups(sources, config.labelled, seed):
        path = folder / f"{name}.npz"
        if not path.exists() and (parts := list(mine(stage, model, tasks, config.candidates))):
            (lists := Lists.joined(parts)).save(path)
            log.info("%s: %d lists", name, len(lists.gold))
        names += [name] * path.exists()
    storage.write_manifest(folder, LISTS, _VERSION, {"separators": schema, "groups": names})


def trained(config: CarefulTraining, workdir: Path, seed: int) -> Path:
    """The folder of the finished cross-encoder. One that was trained elsewhere and copied there is taken as it is."""
    folder = workdir / CAREFUL / "model"
    if not storage.holds(folder, KIND):
        manifest = storage.read_manifest(workdir / LISTS, LISTS, _VERSION, f"Run --stage={LISTS} first.")
        groups = [Lists.load(workdir / LISTS / f"{name}.npz") for name in manifest["groups"]]
        stage = RerankerStage.from_backbone(config.model, tuple(manifest["separators"]), seed, config.pretrained)
        Careful(fit.fitted(stage, groups, config, seed, workdir=workdir), config.linking).save(folder)
    return folder
