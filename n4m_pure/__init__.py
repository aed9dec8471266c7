"""Pure, explained and replayable rules for stopping hyperparameter trials early."""

from n4m_pure.errors import (
    ConflictingReportError,
    DataError,
    DuplicateTrialError,
    Error,
    EventError,
    FinishedTrialError,
    MissedRungsWarning,
    RuleError,
    SettingError,
    StepOrderError,
    UnknownTrialError,
)
from n4m_pure.history import Event, Finished, History, Reported, Started, Trial, TrialId, View
from n4m_pure.optimizer import Optimizer
from n4m_pure.replay import Curve, Curves, compare, simulate
from n4m_pure.rules import (
    Asha,
    Hyperband,
    Median,
    Never,
    Percentile,
    Racing,
    Rule,
    Verdict,
    decide,
    decide_and_report,
    parse_rule,
)

__all__ = ["Asha", "ConflictingReportError", "Curve", "Curves", "DataError", "DuplicateTrialError", "Error", "Event", "EventError", "Finished", "FinishedTrialError", "History", "Hyperband", "Median", "MissedRungsWarning", "Never", "Optimizer", "Percentile", "Racing", "Reported", "Rule", "RuleError", "SettingError", "Started", "StepOrderError", "Trial", "TrialId", "UnknownTrialError", "Verdict", "View", "compare", "decide", "decide_and_report", "parse_rule", "simulate"]
