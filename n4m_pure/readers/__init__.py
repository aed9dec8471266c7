"""Reads what users' tools wrote into curves."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from n4m_pure.readers.objects import read_object
from n4m_pure.readers.paths import read_path
from n4m_pure.readers.reading import Choices, Reading
from n4m_pure.replay import Curves

__all__ = ["Reading", "inspect", "read_curves"]


def inspect(source: Any, **names: str | None) -> Reading:
    """What can be understood of `source`. It takes the names that `read_curves` takes."""
    choices = Choices(**names)
    if isinstance(source, str | os.PathLike):
        return read_path(Path(source).expanduser(), choices)
    return read_object(source, choices)


def read_curves(
    source: Any,
    *,
    direction: str | None = None,
    trial: str | None = None,
    step: str | None = None,
    metric: str | None = None,
    study: str | None = None,
    final: str | None = None,
    raw_steps: bool = False,
) -> Curves:
    """The curves in a file, a folder, an array, a dict, a data frame or a study.

    `trial`, `step`, `metric` and `study` choose where there are several.
    The direction is never guessed. Steps are renumbered 0, 1, 2, ... unless `raw_steps` is set.
    """
    reading = inspect(source, trial=trial, step=step, metric=metric, study=study)
    return reading.to_curves(direction, final, raw_steps)
