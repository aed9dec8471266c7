"""Pure, explained and replayable rules for stopping hyperparameter trials early."""

from importlib import import_module
from typing import TYPE_CHECKING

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
    NoPeersWarning,
    Pruned,
    RuleError,
    SettingError,
    SpaceExhaustedError,
    StepOrderError,
    UnknownTrialError,
)
from n4m_pure.history import Event, Finished, History, Reported, Started, Trial, TrialId, View
from n4m_pure.rules import (
    AllOf,
    AnyOf,
    Asha,
    BaseRule,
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
    Rungs,
    Threshold,
    Verdict,
    Warmup,
    consult,
    decide,
    decide_and_report,
    parse_rule,
)
from n4m_pure.version import __version__

if TYPE_CHECKING:
    from n4m_pure.readers import read_curves
    from n4m_pure.replay import Curve, Curves, compare, orders, simulate, simulate_search, sweep
    from n4m_pure.search import Categorical, Float, GridSampler, Int, RandomSampler
    from n4m_pure.shell import Optimizer, Tracker, audit, explain, read_journal

__all__ = [
    "AllOf",
    "AnyOf",
    "Asha",
    "BaseRule",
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
    "NoPeersWarning",
    "OnObjective",
    "Optimizer",
    "Pace",
    "PairedRacing",
    "Patience",
    "Percentile",
    "Plateau",
    "Pruned",
    "Racing",
    "RandomSampler",
    "Reported",
    "Rule",
    "RuleError",
    "Rungs",
    "SettingError",
    "SpaceExhaustedError",
    "Started",
    "StepOrderError",
    "Threshold",
    "Tracker",
    "Trial",
    "TrialId",
    "UnknownTrialError",
    "Verdict",
    "View",
    "Warmup",
    "__version__",
    "audit",
    "compare",
    "consult",
    "decide",
    "decide_and_report",
    "explain",
    "orders",
    "parse_rule",
    "read_curves",
    "read_journal",
    "simulate",
    "simulate_search",
    "sweep",
]


# A program that embeds the kernel does not pay for importing the rest.
_ON_DEMAND = {
    "search": ("Categorical", "Float", "GridSampler", "Int", "RandomSampler"),
    "shell": ("Optimizer", "Tracker", "audit", "explain", "read_journal"),
    "replay": ("Curve", "Curves", "compare", "orders", "simulate", "simulate_search", "sweep"),
    "readers": ("read_curves",),
}

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        for module, names in _ON_DEMAND.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
