"""Keeps Python's garbage collector from walking a growing history again and again."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEVER = 2**31 - 1


@contextmanager
def no_full_collections() -> Iterator[None]:
    """They free nothing while a study or a file is read, and can take a third of the time.

    Young garbage, such as a rule's own, is still collected.
    """
    young, middle, old = gc.get_threshold()
    if old == _NEVER:  # An outer call, or another thread's, will put the threshold back.
        yield
        return
    gc.set_threshold(young, middle, _NEVER)
    try:
        yield
    finally:
        gc.set_threshold(*gc.get_threshold()[:2], old)
