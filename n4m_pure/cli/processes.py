"""A pool of worker processes that never outlive the command."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager

from n4m_pure.errors import Error


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _begin_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


@contextmanager
def pool_of(processes: int) -> Iterator[ProcessPoolExecutor | None]:
    if processes == 1:
        yield None
        return
    try:
        with ProcessPoolExecutor(processes, initializer=_begin_worker) as pool:
            yield pool
    except BrokenExecutor:
        raise Error(
            "a worker process was killed, as happens when memory runs out; try fewer --processes"
        ) from None
