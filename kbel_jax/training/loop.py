"""The one training loop. It knows nothing of BERT or of where batches come from.

batches = grain.MapDataset.source(examples).seed(0).shuffle().repeat(epochs).batch(32, drop_remainder=True)
train(module, loss, batches, OptimizerConfig(learning_rate=1e-3), steps_per_epoch=len(examples) // 32)
"""

import contextlib
import dataclasses
import logging
import math
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

import jax
import numpy as np
from flax import nnx
from jax.experimental import multihost_utils

from kbel_jax.errors import KbelError
from kbel_jax.models.hardware import use_compilation_cache
from kbel_jax.models.weights import fill
from kbel_jax.training.checkpoints import Checkpoints, Progress, read_progress, read_weights
from kbel_jax.training.logs import Logs
from kbel_jax.training.optimizer import OptimizerConfig, bert_adam, schedule
from kbel_jax.training.sharding import to_host
from kbel_jax.training.step import Loss, Report, State, Step, StepConfig

Validate = Callable[[Any], dict[str, float]]  # The first figure picks the best weights, and higher is better.

log = logging.getLogger(__name__)


class Batches(Protocol):
    """A batch for each step, made when it is asked for. A Grain `MapDataset` is one."""

    def __len__(self) -> int: ...

    def __getitem__(self, number: int, /) -> Any: ...


@dataclasses.dataclass(frozen=True, kw_only=True)
class LoopConfig(StepConfig):
    seed: int = 0  # Of dropout.
    validate_every: int = 0  # Steps; 0 means every epoch. The last step is always validated.
    checkpoint_every: int = 1000  # Steps; 0 means only after a validation and at the end.


class Terminated(SystemExit):
    """SIGTERM arrived, and the run has saved its place."""


def checkpoint_folder(workdir: Path, stage: str) -> Path:
    return workdir / stage / "checkpoints"


def train(
    module: nnx.Module,
    loss: Loss,
    batches: Batches,
    optimizer: OptimizerConfig,
    config: LoopConfig = LoopConfig(),
    *,
    steps_per_epoch: int | None = None,
    validate: Validate | None = None,
    workdir: Path | None = None,
    stage: str = "model",
) -> Progress:
    """Takes one step for each batch, and leaves in `module` the weights that validated best, or else the last.

    A batch is a tree of NumPy arrays, the same on every host, whose first axes are split over the devices. `validate`
    gets a copy of the module. With a `workdir`, the run is logged and checkpointed, and resumes where it stopped.
    """
    use_compilation_cache()
    steps, epoch = len(batches), steps_per_epoch or len(batches)
    if not steps:
        raise KbelError(f"{stage}: there are too few examples for one batch. Lower the batch size.")
    step = Step(module, loss, bert_adam(optimizer, steps, epoch), optimizer.clip_norm, config)
    with jax.default_device(jax.local_devices()[0]):
        rates = np.asarray(schedule(optimizer, steps, epoch)(np.arange(steps)))
    with contextlib.ExitStack() as stack:
        checkpoints = Checkpoints(checkpoint_folder(workdir, stage)) if workdir else None
        if checkpoints:
            stack.callback(checkpoints.close)
        run = _Run(step, config, stage, steps, checkpoints)
        logs = stack.enter_context(contextlib.closing(Logs(workdir, stage, run.progress.step, steps)))
        asked_to_stop = stack.enter_context(_catching_sigterm()) if workdir else threading.Event()
        batch = step.place(batches[run.progress.step]) if not run.progress.finished else None
        for number in range(run.progress.step + 1, steps + 1):
            run.state, report = step(run.state, batch, config.seed, number, asked_to_stop.is_set())
            batch = step.place(batches[number]) if number < steps else None  # While the devices work.
            report = jax.device_get(report)
            figures = run.advance(report) | {"learning_rate": float(rates[number - 1])}
            is_due = number == steps or number % (config.validate_every or epoch) == 0
            validation = run.validate(validate) if validate and is_due else {}
            logs.write(number, figures, validation)
            if validation or report.stop or number == steps or number % (config.checkpoint_every or steps) == 0:
                run.save()
            if report.stop:
                log.warning("%s: stopped after step %d. Run the same command to resume.", stage, number)
                raise Terminated(128 + signal.SIGTERM)
        fill(module, run.best_weights or run.weights())
    return run.progress


class _Run:
    """What a checkpoint holds, and the best weights so far."""

    def __init__(self, step: Step, config: LoopConfig, stage: str, steps: int, checkpoints: Checkpoints | None) -> None:
        self._step, self._config, self._stage, self._checkpoints = step, config, stage, checkpoints
        self.best_weights: dict[str, np.ndarray] | None = None
        if not checkpoints or not (progress := read_progress(checkpoints.folder)):
            self.progress, self.state = Progress(steps=steps), step.first_state()
            return
        if progress.steps != steps:
            raise KbelError(
                f"{checkpoints.folder}: this run had {progress.steps} steps, not {steps}. Use a new workdir."
            )
        log.info("%s: resuming after step %d of %d", stage, progress.step, steps)
        self.progress, self.state = progress, checkpoints.restore(progress.step, step.abstract_state)
        if progress.best_step:
            self.best_weights = read_weights(checkpoints.folder, progress.best_step)

    def weights(self) -> dict[str, np.ndarray]:
        return jax.tree.map(to_host, self.state.weights)

    def _diverged(self, what: str) -> KbelError:
        kept = " The last good checkpoint, if there was one, is kept." if self._checkpoints else ""
        return KbelError(
            f"{self._stage}, step {self.progress.step}: {what} not finite, so training stopped.{kept} "
            "Start again with a lower learning rate, or in float32."
        )

    def advance(self, report: Report) -> dict[str, float]:
        self.progress = dataclasses.replace(self.progress, step=self.progress.step + 1)
        if not math.isfinite(report.loss):
            raise self._diverged("the loss is")
        figures = {"loss": float(report.loss)}
        if math.isfinite(report.gradient_norm):
            figures["gradient_norm"] = float(report.gradient_norm)
        elif report.scale <= 1:  # Above 1 it is an overflow, which the next step's lower scale may cure.
            raise self._diverged("the gradients are")
        return figures | ({"loss_scale": float(report.scale)} if self._config.loss_scaling else {})

    def _check_weights(self) -> None:
        if not _is_finite(self.state):
            raise self._diverged("the weights are")

    def validate(self, validate: Validate) -> dict[str, float]:
        self._check_weights()
        weights = self.weights()
        figures = {name: float(value) for name, value in validate(self._step.module(weights)).items()}
        if jax.process_count() > 1:  # Hosts must agree on the best, even if their rounding differs.
            agreed = multihost_utils.broadcast_one_to_all(np.array(list(figures.values()), np.float32))
            figures = dict(zip(figures, agreed.tolist(), strict=True))
        if _first(figures) >= _first(self.progress.best):
            self.best_weights = weights
            self.progress = dataclasses.replace(self.progress, best_step=self.progress.step, best=figures)
        return figures

    def save(self) -> None:
        self._check_weights()
        if self._checkpoints:
            self._checkpoints.save(self.state, self.progress)


def _first(figures: dict[str, float]) -> float:
    return next(iter(figures.values()), -math.inf)


@jax.jit
def _is_finite(state: State) -> jax.Array:
    return jax.numpy.stack([jax.numpy.isfinite(weights).all() for weights in state.weights.values()]).all()


@contextlib.contextmanager
def _catching_sigterm() -> Iterator[threading.Event]:
    caught = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # Only the main thread may handle signals.
        yield caught
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: caught.set())
    try:
        yield caught
    finally:
        signal.signal(signal.SIGTERM, previous or signal.SIG_DFL)
