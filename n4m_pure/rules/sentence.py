"""Fills in the reason of a verdict. It runs only when somebody asks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from string import Formatter
from typing import Any

from n4m_pure.history import Reported

FEWEST_DIGITS = 4
EXACT_DIGITS = 17


def _digits_to_tell_apart(numbers: Iterable[float]) -> int:
    """Keeps a sentence from saying that 0.5 is worse than 0.5."""
    distinct = {number for number in numbers if math.isfinite(number)}
    for digits in range(FEWEST_DIGITS, EXACT_DIGITS):
        if len({f"{number:.{digits}g}" for number in distinct}) == len(distinct):
            return digits
    return EXACT_DIGITS


class _Prose(Formatter):
    """`{peers:peer}` gives "1 peer" or "3 peers"."""

    def __init__(self, digits: int) -> None:
        self._digits = digits

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec:
            return f"{value} {format_spec}{'' if value == 1 else 's'}"
        if isinstance(value, float):
            return repr(float(f"{value:.{self._digits}g}")).removesuffix(".0")
        return str(value)


def fill_in(template: str, report: Reported, facts: Mapping[str, Any]) -> str:
    """A template may name any of the `facts`, `{step}` and `{the_score}`."""
    values = (report.score, *facts.values())
    prose = _Prose(_digits_to_tell_apart(value for value in values if isinstance(value, float)))
    kind = "diverged score" if report.loss == math.inf else "score"
    the_score = prose.format("the {} {} at step {}", kind, report.score, report.step)
    return prose.vformat(template, (), {**facts, "step": report.step, "the_score": the_score})
