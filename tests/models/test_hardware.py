import subprocess
import sys

COMPILE = """
import sys, jax
from kbel_jax.models.hardware import use_compilation_cache
sys.implementation.cache_tag = sys.argv[1]
use_compilation_cache()
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
jax.jit(abs)(1)
"""


def test_two_pythons_do_not_read_each_others_compiled_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("KBEL_CACHE", str(tmp_path))
    for python in ("cpython-313", "cpython-314"):
        subprocess.run([sys.executable, "-B", "-c", COMPILE, python], check=True)
    assert len(list(tmp_path.rglob("jit_abs-*"))) == 2
