"""What it takes to open a workdir of format version 1, 2 or 3.

Version 1 also lacks each stage's `revision`, and opens with that setting's default.
"""

from pathlib import Path
from typing import Any

from kbel_jax.models import migration, token_vectors

_GONE = ("sketch_above", "sketched", "validation_mentions", "taught")
_REDONE = ("token_vectors/checkpoints", "examples", "ranker", "model")


def _current_settings(settings: Any) -> Any:
    if isinstance(settings, list):
        return list(map(_current_settings, settings))
    if not isinstance(settings, dict):
        return settings
    return {name: _current_settings(value) for name, value in settings.items() if name not in _GONE}


def current_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    config, stages = _current_settings(manifest["config"]), manifest["stages"]
    if "sketch" in config:
        config["token_vectors"] = config.pop("sketch")
    if manifest["format_version"] < 3:  # This digest covered a setting that is gone, so it cannot be made again.
        stages.get("reranker", {}).get("inputs", {}).pop("the retriever", None)
    return manifest | {"config": config}


def move_folders(workdir: Path, manifest: dict[str, Any]) -> None:
    """A run of the default recipe keeps its token vectors, if they are finished. Its other stages are redone."""
    if "token_vectors" in manifest["config"]:
        moves = {
            "sketch": "token_vectors",
            f"token_vectors/{migration.TOKEN_VECTORS}": f"token_vectors/{token_vectors.FILE}",
        }
        moves |= {name: f"{name}.version-{manifest['format_version']}" for name in _REDONE}
        for old, new in moves.items():
            if (workdir / old).exists():
                (workdir / old).rename(workdir / new)
