"""The rules, their verdicts, and what you need to write your own.

The shipped rules use only these names, and those of `history` and `containers`.
"""

from n4m_pure.rules import settings
from n4m_pure.rules.combinators import AllOf, AnyOf, OnObjective, Patience, Warmup
from n4m_pure.rules.halving import Asha, Hyperband
from n4m_pure.rules.median import Median
from n4m_pure.rules.never import Never
from n4m_pure.rules.pace import Pace
from n4m_pure.rules.paired_racing import PairedRacing
from n4m_pure.rules.parse import parse_rule
from n4m_pure.rules.percentile import Percentile
from n4m_pure.rules.plateau import Plateau
from n4m_pure.rules.protocol import BaseRule, Rule, Rungs, consult, decide, decide_and_report
from n4m_pure.rules.racing import Racing
from n4m_pure.rules.sentence import WARMING_UP
from n4m_pure.rules.threshold import Threshold
from n4m_pure.rules.verdict import Verdict

__all__ = [
    "WARMING_UP",
    "AllOf",
    "AnyOf",
    "Asha",
    "BaseRule",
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
    "Rungs",
    "Threshold",
    "Verdict",
    "Warmup",
    "consult",
    "decide",
    "decide_and_report",
    "parse_rule",
    "settings",
]
