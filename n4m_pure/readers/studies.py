"""Our own histories and journals."""

from __future__ import annotations

from pathlib import Path

from n4m_pure.history import History
from n4m_pure.history.objective import only_objective
from n4m_pure.journal.reader import reading
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.runs import Run, Source


def read_history(history: History, choices: Choices) -> Source:
    if isinstance(history.direction, tuple):
        indexes = list(map(str, range(len(history.direction))))
        history = only_objective(history, int(choices.choose("metric", indexes)))
    runs = [
        Run(name, list(trial.scores), list(trial.scores.values()), None, trial.status, trial.score)
        for name, trial in history.trials.items()
    ]
    assert isinstance(history.direction, str)
    return Source("n4m_pure study", runs, history.direction)


def read_our_journal(path: Path, choices: Choices) -> Source:
    with reading(path) as (_, reader):
        return read_history(reader.read_all().history, choices)
