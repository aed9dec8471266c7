"""Verdicts, the rule protocol and the rules. Pure."""

from n4m_pure.rules.asha import Asha
from n4m_pure.rules.combinators import AllOf, AnyOf, OnObjective, Patience, Warmup
from n4m_pure.rules.hyperband import Hyperband
from n4m_pure.rules.median import Median
from n4m_pure.rules.never import Never
from n4m_pure.rules.pace import Pace
from n4m_pure.rules.paired_racing import PairedRacing
from n4m_pure.rules.parse import parse_rule
from n4m_pure.rules.percentile import Percentile
from n4m_pure.rules.plateau import Plateau
from n4m_pure.rules.protocol import Rule, decide, decide_and_report
from n4m_pure.rules.racing import Racing
from n4m_pure.rules.threshold import Threshold
from n4m_pure.rules.verdict import Verdict

__all__ = [
    "AllOf",
    "AnyOf",
    "Asha",
    "Hyperband",
    "Median",
    "Never",
    "OnObjective",
    "Pace",
    "PairedRacing",
    "Patience",
    "Percentile",
    "Plateau",
    "Racing",
    "Rule",
    "Threshold",
    "Verdict",
    "Warmup",
    "decide",
    "decide_and_report",
    "parse_rule",
]
