"""Configs are written as typed dataclasses, and handed to absl as `ConfigDict`s, whose values flags can change."""

import dataclasses
import typing
from typing import Any

from ml_collections import ConfigDict, config_dict


def as_config_dict(settings: Any) -> ConfigDict:
    return ConfigDict(_plain(settings))


def _plain(value: Any, hint: Any = None) -> Any:
    if dataclasses.is_dataclass(value):
        return {name: _plain(getattr(value, name), hint) for name, hint in typing.get_type_hints(type(value)).items()}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(dataclasses.asdict(item) if dataclasses.is_dataclass(item) else item for item in value)  # type: ignore[arg-type]
    if value is None and hint:  # A flag is parsed by the type of the value that it replaces.
        kind = typing.get_args(hint)[0]
        return config_dict.placeholder(typing.get_origin(kind) or kind)
    return float(value) if hint is float else value
