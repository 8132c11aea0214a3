"""What suits the devices at hand: the precision of matrix products, and the compilation cache."""

import contextlib
import functools
import os
import sys
from pathlib import Path

import jax

from kbel_jax.errors import KbelError
from kbel_jax.storage import cache_folder

PRECISIONS = ("float32", "bfloat16", "float16")


def choose_precision(wanted: str = "auto") -> str:
    """The operand type of matrix products. Sums, norms and softmaxes stay in float32 whatever it is."""
    if wanted == "auto":
        wanted = os.environ.get("KBEL_PRECISION") or _fastest_precision()
    if wanted not in PRECISIONS:
        raise KbelError(f"unknown precision {wanted!r}. Set it, or KBEL_PRECISION, to one of {', '.join(PRECISIONS)}.")
    return wanted


@functools.cache
def _fastest_precision() -> str:
    device = jax.local_devices()[0]
    if device.platform == "cpu":  # Emulated bfloat16 is slower than float32.
        processor = Path("/proc/cpuinfo")
        return "bfloat16" if processor.exists() and "avx512_bf16" in processor.read_text() else "float32"
    if "cuda" in device.client.platform_version.lower() and float(device.compute_capability) < 8:
        return "float16"  # A V100 has no bfloat16.
    return "bfloat16"


@functools.cache
def _first_process() -> int:
    return os.getpid()


def claim_jax() -> None:
    """JAX's threads do not survive a fork, so a child that used what its parent had started would wait for ever."""
    if _first_process() != os.getpid():
        raise KbelError(
            "this model runs on JAX, which cannot work in a process that was forked after JAX started. Start the "
            'workers afresh, with multiprocessing.set_start_method("spawn").'
        )


def use_compilation_cache() -> None:
    """Keeps compiled programs between runs, unless the user has set up JAX's cache already."""
    if jax.config.jax_compilation_cache_dir is None:
        with contextlib.suppress(OSError):  # A read-only home folder only costs compilation time.
            # Python 3.13 and 3.14 compress a program differently, and JAX stores both under the same key.
            folder = cache_folder("compiled") / sys.implementation.cache_tag
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
