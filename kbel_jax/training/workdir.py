"""A run's folder, and the guard that keeps two different runs out of one.

manifest.json           format version, config, and what each stage started from
metrics.jsonl           a line for each step
tensorboard/<stage>/
<stage>/checkpoints/
"""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from kbel_jax import storage
from kbel_jax.cluster.hosts import on_first_host
from kbel_jax.config import from_dict
from kbel_jax.errors import KbelError
from kbel_jax.training import migration
from kbel_jax.training.config import flattened
from kbel_jax.training.logs import METRICS

FORMAT_VERSION = 4


def read_manifest(workdir: Path) -> dict[str, Any]:
    manifest = storage.read_manifest(workdir, "workdir", FORMAT_VERSION, "Give --workdir the folder of a training run.")
    return manifest if manifest["format_version"] == FORMAT_VERSION else migration.current_manifest(manifest)


def _has_trained(workdir: Path) -> bool:
    metrics = workdir / METRICS
    return (metrics.exists() and metrics.stat().st_size > 0) or any(workdir.glob("*/checkpoints/*"))


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    before, now = dict(flattened(old)), dict(flattened(new))
    return [
        f"{name} was {before.get(name, 'absent')!r} and is now {now.get(name, 'absent')!r}"
        for name in before | now
        if before.get(name, ...) != now.get(name, ...) and not name.startswith("config.folders.")
    ]


def _plain(config: Any) -> dict[str, Any]:
    return dict(json.loads(json.dumps(dataclasses.asdict(config))))


def _adopt(workdir: Path, settings: Any) -> None:
    config = _plain(settings)
    stages: dict[str, Any] = {}
    if (workdir / storage.MANIFEST).exists() or _has_trained(workdir):
        manifest = read_manifest(workdir)
        earlier = manifest["config"]
        with contextlib.suppress(KbelError):  # A setting that kbel has gained since then had its default.
            earlier = _plain(from_dict(type(settings), earlier))
        differences = _differences(earlier, config)
        # A start that failed before its first step, say on a wrong path, has nothing to protect.
        if differences and _has_trained(workdir):
            raise KbelError(
                f"{workdir}: this workdir belongs to another config: {'; '.join(differences)}. "
                "Restore the old settings to resume, or choose a new --workdir."
            )
        stages = manifest["stages"] if _has_trained(workdir) else {}
        if manifest["format_version"] < FORMAT_VERSION:
            migration.move_folders(workdir, manifest)
    storage.write_manifest(workdir, "workdir", FORMAT_VERSION, {"config": config, "stages": stages})


@contextlib.contextmanager
def claimed(workdir: Path, config: Any) -> Iterator[None]:
    """Keeps the workdir for this job, which must have the config, a dataclass, that the workdir began with."""
    lock = filelock.FileLock(workdir / ".lock")

    def claim() -> None:
        if workdir.exists() and not workdir.is_dir():
            raise KbelError(f"{workdir}: this is a file. Give --workdir a folder.")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise KbelError(f"{workdir}: another job is using this workdir. Stop it, or choose a new one.") from None
        _adopt(workdir, config)

    try:
        on_first_host(claim)
        yield
    finally:
        lock.release()


def record_start(workdir: Path, stage: str, inputs: dict[str, str], about: dict[str, Any]) -> None:
    """Notes the digests of a stage's `inputs`. If it has begun on other ones, resuming would mix two runs."""

    def record() -> None:
        manifest = read_manifest(workdir)
        earlier = inputs | manifest["stages"].get(stage, {}).get("inputs", {})
        changed = [name for name in inputs if earlier[name] != inputs[name]]
        if changed and any(workdir.glob(f"{stage}/checkpoints/*")):
            raise KbelError(
                f"{workdir}: the {stage} began before a change to {' and '.join(changed)}. "
                "Restore the old files to resume, or choose a new --workdir."
            )
        manifest["stages"][stage] = {"inputs": inputs, **about}
        storage.write_manifest(workdir, "workdir", FORMAT_VERSION, manifest)

    on_first_host(record)
