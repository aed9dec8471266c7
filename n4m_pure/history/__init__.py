"""Persistent histories, and the views that index them. Pure."""

from n4m_pure.history.checkpoints import View
from n4m_pure.history.column import EMPTY_COLUMN, Column
from n4m_pure.history.events import (
    Direction,
    Ending,
    Event,
    Finished,
    Reported,
    Score,
    Started,
    Status,
    TrialId,
)
from n4m_pure.history.history import History
from n4m_pure.history.table import EMPTY_TABLE, Table
from n4m_pure.history.trial import Trial
from n4m_pure.history.views import CompletedLosses, LossesByStep

__all__ = [
    "EMPTY_COLUMN",
    "EMPTY_TABLE",
    "Column",
    "CompletedLosses",
    "Direction",
    "Ending",
    "Event",
    "Finished",
    "History",
    "LossesByStep",
    "Reported",
    "Score",
    "Started",
    "Status",
    "Table",
    "Trial",
    "TrialId",
    "View",
]
