"""Orbax checkpoints of one stage. The latest and the best are kept.

<step>/weights/      the module's parameters, by name
<step>/optimizer/    the optimizer's state and the loss scale
<step>/_CHECKPOINT_METADATA holds the format version and the `Progress`
"""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from orbax.checkpoint import v1 as ocp

from kbel_jax.errors import KbelError
from kbel_jax.models.stage_files import this_process_only
from kbel_jax.training.step import State

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Progress:
    steps: int
    step: int = 0  # Steps done. It is the position in the data too, because batch i belongs to step i.
    best_step: int | None = None  # None until something is validated.
    best: dict[str, float] = dataclasses.field(default_factory=dict)  # The figures of that validation.

    @property
    def finished(self) -> bool:
        return self.step == self.steps


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except KbelError:
        raise
    except Exception as error:  # Orbax and TensorStore share no base class.
        raise KbelError(
            f"{path}: this checkpoint is damaged ({error!r:.200}). Delete it to go back to an earlier one."
        ) from error


def saved_steps(folder: Path) -> list[int]:
    """Orbax names a checkpoint by its step only once it is whole."""
    return sorted(int(path.name) for path in folder.glob("*") if path.name.isdecimal())


def read_progress(folder: Path) -> Progress | None:
    """As of the latest checkpoint."""
    if not (steps := saved_steps(folder)):
        return None
    path = folder.resolve() / str(steps[-1])
    with _reading(path), this_process_only():
        stored: Any = ocp.checkpointables_metadata(path).custom_metadata
        if stored["format_version"] > FORMAT_VERSION:
            raise KbelError(
                f"{path}: this checkpoint has format version {stored['format_version']}, and this kbel reads up to "
                f"{FORMAT_VERSION}. Upgrade kbel."
            )
        return Progress(**stored["progress"] | {"best": dict(stored["progress"]["best"])})


def read_weights(folder: Path, step: int) -> dict[str, np.ndarray]:
    """On this host alone, whatever devices wrote them."""
    path = folder.resolve() / str(step)
    with _reading(path), this_process_only():
        shapes: Any = ocp.metadata(path, checkpointable_name="weights").metadata
        wanted = {name: np.empty(leaf.shape, leaf.dtype) for name, leaf in shapes.items()}
        return ocp.load(path, wanted, checkpointable_name="weights")


class _LatestAnd:
    step: int | None = None

    def should_preserve(self, checkpoints: Sequence[Any], *, context: Any) -> list[bool]:
        return [checkpoint.step in (self.step, checkpoints[-1].step) for checkpoint in checkpoints]


def _parts(state: State) -> dict[str, Any]:
    return {"weights": state.weights, "optimizer": jax.tree.leaves(state._replace(weights={}))}


class Checkpoints:
    """Every host opens, saves and closes together."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._keep = folder, _LatestAnd()
        self._orbax = ocp.training.Checkpointer(
            folder.resolve(), preservation_policy=self._keep, cleanup_tmp_directories=True
        )

    def save(self, state: State, progress: Progress) -> None:
        """Returns once the state is copied. It is written in the background, and only then is an older one deleted."""
        self._orbax.wait()
        self._keep.step = progress.best_step
        # As pairs, because the order of the figures matters and JSON objects may be sorted.
        stored = dataclasses.asdict(progress) | {"best": [list(item) for item in progress.best.items()]}
        metadata = {"format_version": FORMAT_VERSION, "progress": stored}
        self._orbax.save_checkpointables_async(progress.step, _parts(state), force=True, custom_metadata=metadata)

    def restore(self, step: int, abstract: State) -> State:
        with _reading(self.folder / str(step)):
            parts = self._orbax.load_checkpointables(step, _parts(abstract))
        rest = jax.tree.unflatten(jax.tree.structure(abstract._replace(weights={})), parts["optimizer"])
        return rest._replace(weights=parts["weights"])

    def close(self) -> None:
        self._orbax.close()
