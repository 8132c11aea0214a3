"""What every launcher shares: parsing flags, joining hosts, and ending on bad input with one message and status 2."""

import importlib.util
import logging
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from absl import app, flags
from absl import logging as absl_logging

from kbel_jax.cli.main import run_command
from kbel_jax.errors import KbelError

_QUIET = flags.DEFINE_bool("quiet", False, "Print no progress or notes.")
_CLUSTER = flags.DEFINE_bool("cluster", False, "Join the other hosts of this Slurm, Open MPI or Cloud TPU job.")
_COORDINATOR = flags.DEFINE_string("coordinator", None, "ADDRESS:PORT of host 0, to join hosts without a manager.")
_HOSTS = flags.DEFINE_integer("hosts", None, "How many hosts join at --coordinator.")
_HOST = flags.DEFINE_integer("host", None, "This host's number, from 0.")


def _refuse(message: str) -> NoReturn:
    print(f"kbel: {message}", file=sys.stderr)
    sys.exit(2)


def require_training_libraries() -> None:
    """Call it before the flags are parsed: on Python 3.15, `config_flags` fails first, with an obscure error."""
    for module in ("grain", "tensorflow_datasets", "array_record"):
        if not importlib.util.find_spec(module):
            _refuse(
                f"training needs {module}, which is not installed. Grain and TFDS have no complete build for Python "
                "3.15 or for Windows. Use Python 3.14 on Linux or macOS, and install kbel there."
            )


def settings_of(config: Any) -> dict[str, Any]:
    """The plain data in the value of --config."""
    try:
        return dict(config.to_dict())
    except AttributeError:
        raise KbelError(
            "--config: get_config() must return an ml_collections.ConfigDict. See configs/tiny.py."
        ) from None
    except OSError as error:  # `config_flags` reports a missing file only now, at the end of a list of attempts.
        raise KbelError(
            f"--config: {str(error).splitlines()[-1].strip()}. Name a file such as configs/tiny.py."
        ) from None


def _parse(argv: list[str]) -> list[str]:
    try:
        rest = flags.FLAGS(argv)
        if rest[1:]:
            raise flags.Error(f"{rest[1]!r} is not a flag")
    except Exception as error:  # A config file can raise anything, and `config_flags` wraps it in its own ways.
        lines = [line.strip() for line in str(error).strip("\"'").splitlines() if line.strip()]
        cause = lines[-1] if "Traceback" in str(error) else " ".join(lines)
        _refuse(f"{cause.rstrip('.')}. Correct the flag or the config; --help lists the flags.")
    return rest


def run(main: Callable[[], None]) -> None:
    def on_every_host() -> None:
        if not flags.FLAGS["verbosity"].present:  # Orbax and TFDS narrate every step at absl's usual level.
            absl_logging.set_verbosity(absl_logging.ERROR)
        if _CLUSTER.value or (_COORDINATOR.value, _HOSTS.value, _HOST.value) != (None, None, None):
            from kbel_jax.cluster.hosts import join

            if join(_COORDINATOR.value, _HOSTS.value, _HOST.value) > 0:
                logging.getLogger("kbel_jax").setLevel(logging.WARNING)  # The first host speaks for all.
        main()

    app.run(lambda _: run_command(on_every_host, quiet=_QUIET.value), flags_parser=_parse)
