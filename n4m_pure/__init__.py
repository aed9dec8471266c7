"""Pure, explained and replayable rules for stopping hyperparameter trials early."""

from typing import TYPE_CHECKING, Any

from n4m_pure.errors import (
    ConflictingReportError,
    DataError,
    DuplicateTrialError,
    Error,
    EventError,
    FinishedTrialError,
    JournalError,
    JournalLockedError,
    MissedRungsWarning,
    MissingExtraError,
    RuleError,
    SettingError,
    SpaceExhaustedError,
    StepOrderError,
    UnknownTrialError,
)
from n4m_pure.history import Event, Finished, History, Reported, Started, Trial, TrialId, View
from n4m_pure.journal import audit, explain, read_journal
from n4m_pure.optimizer import Optimizer
from n4m_pure.replay import Curve, Curves, compare, orders, simulate
from n4m_pure.rules import (
    AllOf,
    AnyOf,
    Asha,
    Hyperband,
    Median,
    Never,
    OnObjective,
    Pace,
    PairedRacing,
    Patience,
    Percentile,
    Plateau,
    Racing,
    Rule,
    Threshold,
    Verdict,
    Warmup,
    decide,
    decide_and_report,
    parse_rule,
)
from n4m_pure.search import Categorical, Float, GridSampler, Int, RandomSampler

if TYPE_CHECKING:
    from n4m_pure.readers import read_curves

__all__ = [
    "AllOf",
    "AnyOf",
    "Asha",
    "Categorical",
    "ConflictingReportError",
    "Curve",
    "Curves",
    "DataError",
    "DuplicateTrialError",
    "Error",
    "Event",
    "EventError",
    "Finished",
    "FinishedTrialError",
    "Float",
    "GridSampler",
    "History",
    "Hyperband",
    "Int",
    "JournalError",
    "JournalLockedError",
    "Median",
    "MissedRungsWarning",
    "MissingExtraError",
    "Never",
    "OnObjective",
    "Optimizer",
    "Pace",
    "PairedRacing",
    "Patience",
    "Percentile",
    "Plateau",
    "Racing",
    "RandomSampler",
    "Reported",
    "Rule",
    "RuleError",
    "SettingError",
    "SpaceExhaustedError",
    "Started",
    "StepOrderError",
    "Threshold",
    "Trial",
    "TrialId",
    "UnknownTrialError",
    "Verdict",
    "View",
    "Warmup",
    "audit",
    "compare",
    "decide",
    "decide_and_report",
    "explain",
    "orders",
    "parse_rule",
    "read_curves",
    "read_journal",
    "simulate",
]


def __getattr__(name: str) -> Any:
    # The readers bring in packages that a program with only the kernel has no use for.
    if name == "read_curves":
        from n4m_pure.readers import read_curves

        return read_curves
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
