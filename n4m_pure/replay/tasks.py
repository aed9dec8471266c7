"""Spreads independent replays over an executor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from n4m_pure.rules import settings

Result = TypeVar("Result")


class Executor(Protocol):
    """A `concurrent.futures.Executor`, or a cluster's client with the same method."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


def results_of(
    work: Callable[..., list[Result]],
    tasks: Sequence[tuple[object, ...]],
    executor: Executor | None,
    progress: Callable[[float], None],
) -> list[Result]:
    """Those of all tasks, in the order of the tasks, however they were run."""
    if executor is not None and not hasattr(executor, "submit"):
        raise settings.refusal("executor", "an object with a method submit", executor)
    futures = [] if executor is None else [executor.submit(work, *task) for task in tasks]
    results: list[Result] = []
    try:
        for done, task in enumerate(tasks):
            results += futures[done].result() if futures else work(*task)
            progress((done + 1) / len(tasks))
    except BaseException:
        for future in futures:
            future.cancel()
        raise
    return results
