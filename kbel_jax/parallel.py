"""Work on every core. The threads end with the call, so a process that forks afterwards inherits none."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import threadpoolctl

_MOST_THREADS = 8  # NumPy frees the interpreter for only part of the work, so more would mostly wait.
_limiting = threading.Lock()


def _forget_lock() -> None:
    global _limiting
    _limiting = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_lock)


def cores() -> int:
    return min(os.process_cpu_count() or 1, _MOST_THREADS)


@functools.cache
def _libraries() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController()


def each[Item, Result](work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    if min(len(items), threads) < 2:
        return list(map(work, items))
    with contextlib.ExitStack() as stack:
        # BLAS's own threads would compete with these. The limit is the process's, so one caller at a time sets it.
        if _limiting.acquire(blocking=False):
            stack.callback(_limiting.release)
            stack.enter_context(_libraries().limit(limits=1, user_api="blas"))
        return list(stack.enter_context(ThreadPoolExecutor(threads, "kbel")).map(work, items))
