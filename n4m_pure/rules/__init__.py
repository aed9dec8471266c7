"""Verdicts, the rule protocol and the rules. Pure."""

from n4m_pure.rules.asha import Asha
from n4m_pure.rules.hyperband import Hyperband
from n4m_pure.rules.median import Median
from n4m_pure.rules.never import Never
from n4m_pure.rules.parse import parse_rule
from n4m_pure.rules.percentile import Percentile
from n4m_pure.rules.protocol import Rule, decide, decide_and_report
from n4m_pure.rules.racing import Racing
from n4m_pure.rules.verdict import Verdict

__all__ = [
    "Asha",
    "Hyperband",
    "Median",
    "Never",
    "Percentile",
    "Racing",
    "Rule",
    "Verdict",
    "decide",
    "decide_and_report",
    "parse_rule",
]
