"""Reads the learning curves that other tools saved, so that rules can be replayed on them."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any

from n4m_pure.history import History
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.objects import read_object
from n4m_pure.readers.paths import read_path
from n4m_pure.readers.reading import Reading, reading_of
from n4m_pure.replay import Curves
from n4m_pure.shell.collector import no_full_collections

__all__ = ["Reading", "inspect", "read_curves"]


@no_full_collections()
def inspect(source: Any, **options: str | None) -> Reading:
    """What is understood of `source`, before a direction is needed.

    It takes the options of `read_curves` that choose within a source.
    """
    is_path = isinstance(source, str | os.PathLike)
    given = {option: str(value) for option, value in options.items() if value is not None}
    kind = History if isinstance(source, History) else type(source)
    choices = Choices(os.fspath(source) if is_path else f"the {kind.__name__}", given)
    try:
        if is_path:
            return reading_of(read_path(Path(source).expanduser(), choices), choices)
        return reading_of(read_object(source, choices), choices)
    except RecursionError:
        raise choices.error("its values are nested too deeply") from None


def read_curves(
    source: Any,
    *,
    direction: str | None = None,
    trial: str | None = None,
    step: str | None = None,
    metric: str | None = None,
    study: str | None = None,
    completed: str | None = None,
    nan: str | None = None,
    restarts: str | None = None,
    final: str | None = None,
    raw_steps: bool = False,
) -> Curves:
    """The curves in a file, a folder, an array, a dict, a data frame or a study.

    Give `direction` unless the source states it. The next options are needed only where the source
    is ambiguous, and an error then names them. `trial`, `step` and `metric` name columns, and
    `study` names one of several studies. `completed` lists the statuses of trials that ran to their
    end. `nan` is "diverged" or "missing". `restarts` says what scores do when a trial's steps start
    again: "continue", "replace" or "separate".

    `final` is as in `Curves`. Steps are renumbered 0, 1, 2, ... unless `raw_steps` is set. Whatever
    is left out or interpreted is logged as a warning.
    """
    names = {"trial": trial, "step": step, "metric": metric, "study": study}
    reading = inspect(source, **names, completed=completed, nan=nan, restarts=restarts)
    for note in reading.notes:
        logging.getLogger("n4m_pure").warning("%s: %s", reading.source, note)
    return reading.to_curves(direction, final, raw_steps)
