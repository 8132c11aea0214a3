"""Joining hosts into one job, and the three ways in which they work together. One host needs no joining."""

import asyncio
import itertools
import json
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from kbel_jax.errors import KbelError

_PATIENCE = 14 * 24 * 3600  # Seconds. A host that dies is noticed by its heartbeat, not by this.
_meetings = itertools.count()


def join(coordinator: str | None, hosts: int | None, host: int | None) -> int:
    """Returns this host's number. With no arguments JAX asks the cluster's manager. Call it before using a device."""
    given = [value is not None for value in (coordinator, hosts, host)]
    if any(given) and not all(given):
        raise KbelError("--coordinator, --hosts and --host go together. Give all three, or only --cluster.")
    if hosts is not None and host is not None and not 0 <= host < hosts:
        raise KbelError(f"--host is {host}. With {hosts} hosts, choose from 0 to {hosts - 1}.")
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM between training loops.
    try:
        jax.distributed.initialize(
            coordinator,
            hosts,
            host,
            cluster_detection_method="deactivate" if coordinator else None,
            coordinator_bind_address=coordinator if coordinator and coordinator.startswith("127.") else None,
        )
    except (ValueError, RuntimeError) as error:
        raise KbelError(f"the hosts could not be joined ({error}). Give --coordinator, --hosts and --host.") from error
    return jax.process_index()


def wait_for_all() -> None:
    """Orbax's barrier, because JAX's own is a collective, which gives up long before a KB is read."""
    if jax.process_count() > 1:
        from orbax.checkpoint import v1 as ocp  # Slow to import, and one host does without it.

        asyncio.run(ocp.multihost.sync_global_processes("kbel", operation_id=str(next(_meetings)), timeout=_PATIENCE))


def _from_first_host(value: Any) -> Any:
    """The first host's value, which must be JSON, however long that host takes to get here."""
    message = json.dumps(value).encode()
    wait_for_all()
    length = int(multihost_utils.broadcast_one_to_all(np.int32(len(message))))
    size = max(1024, 1 << length.bit_length())  # Each size is compiled, so there are few. JSON allows the spaces.
    return json.loads(multihost_utils.broadcast_one_to_all(np.frombuffer(message.ljust(size), np.uint8)).tobytes())


def on_first_host[Result](work: Callable[[], Result]) -> Result:
    """The others wait, and then get the same result, which must be JSON, or the same error.

    `work` must not need the other hosts.
    """
    if jax.process_count() == 1:
        return work()
    outcome: dict[str, Any] = {"error": "the first host failed. Its log says why."}
    try:
        if jax.process_index() == 0:
            outcome = {"result": work()}
    except KbelError as error:
        outcome = {"error": str(error)}
    finally:
        outcome = _from_first_host(outcome)
    if "error" in outcome:
        raise KbelError(outcome["error"])
    return outcome["result"]


def shared_out[Item](work: Callable[[Sequence[Item]], np.ndarray], items: Sequence[Item]) -> np.ndarray:
    """`work(items)`, which has a row for each item, with each host computing a share. Every host gets all of it."""
    hosts = jax.process_count()
    if hosts == 1 or not len(items):
        return work(items)
    size = -(-len(items) // hosts)
    start = jax.process_index() * size
    mine = work([items[min(number, len(items) - 1)] for number in range(start, start + size)])
    wait_for_all()
    return np.asarray(multihost_utils.process_allgather(mine, tiled=True))[: len(items)]
