"""What has happened in a study, as values that never change. Rules read these.

A *loss* is a score turned into "lower is better". It is `inf` for NaN and for both infinities.
"""

from n4m_pure.containers import EMPTY_COLUMN, EMPTY_TABLE, Column, Table
from n4m_pure.history import statistics
from n4m_pure.history.checkpoints import View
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
from n4m_pure.history.losses import LossesByStep, without_own
from n4m_pure.history.objective import only_objective
from n4m_pure.history.trial import Trial

__all__ = [
    "EMPTY_COLUMN",
    "EMPTY_TABLE",
    "Column",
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
    "only_objective",
    "statistics",
    "without_own",
]
