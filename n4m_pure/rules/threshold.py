from __future__ import annotations

from math import inf

import attrs

from n4m_pure.history import History, Reported
from n4m_pure.rules import settings
from n4m_pure.rules.protocol import BaseRule
from n4m_pure.rules.verdict import Verdict


def _bound(*, open_at: float) -> settings.Validator:
    def check(name: str, value: object) -> float | None:
        if value is None or settings.plain_float(value) == open_at:
            return None
        return settings.as_number(name, value, "a finite number or None", lambda _: True)

    return settings.storing(check)


@attrs.frozen
class Threshold(BaseRule):
    """Prunes a score that lies outside the bounds, or is not finite. One on a bound is kept.

    The bounds, `lower` and `upper`, are scores, whatever the direction. It needs no peers, so
    `Threshold()` prunes exactly the diverged scores.

    >>> print(Threshold(upper=2).decide(History().start("x"), "x", 0, 2.5))
    Prune (Threshold): the score 2.5 at step 0 is above the bound 2.
    """

    lower: float | None = attrs.field(default=None, validator=_bound(open_at=-inf))
    upper: float | None = attrs.field(default=None, validator=_bound(open_at=inf))

    exempt_from = ("direction symmetry", "a worse score is never safer")

    def __attrs_post_init__(self) -> None:
        if self.lower is not None and self.upper is not None and self.upper < self.lower:
            raise settings.refusal("Threshold: upper", f"at least lower, {self.lower}", self.upper)

    def judge(self, history: History, report: Reported) -> Verdict:
        lower, upper = self.lower, self.upper
        bounds = {"lower": lower, "upper": upper}
        if report.loss == inf:
            return self.verdict(report, True, "{the_score} is not finite", bounds)
        if lower is not None and report.score < lower:
            return self.verdict(report, True, "{the_score} is below the bound {lower}", bounds)
        if upper is not None and report.score > upper:
            return self.verdict(report, True, "{the_score} is above the bound {upper}", bounds)
        return self.verdict(report, False, "{the_score} is finite and within the bounds", bounds)
