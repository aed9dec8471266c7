"""Rules made of other rules. Their verdicts hold those of their parts."""

from __future__ import annotations

import attrs

from n4m_pure.errors import SettingError, StepOrderError
from n4m_pure.history import History, Reported, only_objective
from n4m_pure.rules import settings
from n4m_pure.rules.protocol import BaseRule, Rule, consult
from n4m_pure.rules.sentence import WARMING_UP
from n4m_pure.rules.verdict import Verdict


class _Combinator(BaseRule):
    __slots__ = ()

    needs_one_objective = False

    def _passing_on(self, report: Reported, inner: Verdict, reason: str = "{deciders}") -> Verdict:
        if not inner.judged:
            return self.unjudged(report, reason, inner.evidence, (inner,))
        return self.verdict(report, inner.prune, reason, inner.evidence, (inner,))


@attrs.frozen(init=False, repr=False)
class _Several(_Combinator):
    rules: tuple[Rule, ...]
    """The rules that it asks."""

    def __init__(self, *rules: Rule) -> None:
        name = type(self).__name__
        if not rules:
            raise SettingError(f"{name} needs at least one rule")
        checked = tuple(settings.as_rule(rule, f"each argument of {name}") for rule in rules)
        object.__setattr__(self, "rules", checked)

    def _parts(self, history: History, report: Reported) -> tuple[Verdict, ...]:
        return tuple([consult(rule, history, report) for rule in self.rules])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.rules))})"


class AnyOf(_Several):
    """Prunes when any of its rules does. It has judged when any of them has.

    >>> from n4m_pure import Median, Threshold
    >>> print(AnyOf(Median(), Threshold(upper=2)).decide(History().start("x"), "x", 0, 2.5))
    Prune (AnyOf): Threshold prunes, as the score 2.5 at step 0 is above the bound 2.
    """

    __slots__ = ()

    def judge(self, history: History, report: Reported) -> Verdict:
        parts = self._parts(history, report)
        if not any(part.judged for part in parts):
            return self.unjudged(report, "{deciders}", parts=parts)
        return self.verdict(report, any(parts), "{deciders}", parts=parts)


class AllOf(_Several):
    """Prunes when all of its rules do. It has judged when all of them have.

    >>> from n4m_pure import Median, Threshold
    >>> print(AllOf(Median(), Threshold(upper=2)).decide(History().start("x"), "x", 0, 2.5))
    Keep (AllOf): Median keeps, as no peer reported at step 0.
    """

    __slots__ = ()

    def judge(self, history: History, report: Reported) -> Verdict:
        parts = self._parts(history, report)
        if not all(part.judged for part in parts):
            return self.unjudged(report, "{deciders}", parts=parts)
        return self.verdict(report, all(parts), "{deciders}", parts=parts)


@attrs.frozen
class Warmup(_Combinator):
    """Holds `rule` back on the steps below `steps`.

    >>> from n4m_pure import Threshold
    >>> print(Warmup(Threshold(upper=2), 3).decide(History().start("x"), "x", 0, 2.5))
    Keep (Warmup): step 0 is within the warm-up, which ends at step 3.
    """

    rule: Rule = attrs.field(validator=settings.rule)
    steps: int = attrs.field(validator=settings.integer(least=0))

    @property
    def warmup_steps(self) -> int:
        """`steps`, by the name that it has in the other rules."""
        return self.steps

    def judge(self, history: History, report: Reported) -> Verdict:
        if report.step < self.steps:
            return self.unjudged(report, WARMING_UP)
        return self._passing_on(report, consult(self.rule, history, report))


@attrs.frozen
class Patience(_Combinator):
    """Prunes when `rule` would prune `reports` reports in a row, ending with this one.

    The earlier reports are judged again, against today's peers. One that `rule` does not judge
    neither counts nor breaks the row. The verdict's parts run from this report backwards.

    >>> from n4m_pure import Threshold
    >>> verdict = Patience(Threshold(upper=2), 2).decide(History().start("x"), "x", 0, 2.5)
    >>> verdict.prune, verdict.parts[0].prune, verdict.evidence["streak"]
    (False, True, 1)
    """

    rule: Rule = attrs.field(validator=settings.rule)
    reports: int = attrs.field(validator=settings.integer(least=1))

    def judge(self, history: History, report: Reported) -> Verdict:
        latest = consult(self.rule, history, report)
        if not latest.prune:
            return self._passing_on(report, latest)

        parts = [latest]
        for back in range(1, report.earlier_reports + 1):
            if len(parts) == self.reports or not parts[-1].prune:
                break
            try:
                earlier = consult(self.rule, history, history.earlier_report(report, back))
            except StepOrderError:  # That report was recorded without being judged.
                continue
            if earlier.judged:
                parts.append(earlier)
        streak = sum(map(bool, parts))
        prune = streak == self.reports
        reason = (
            "{first_part}, which makes {streak:judged report} in a row"
            if prune
            else "{first_part}, but only {streak} of {rule.reports} judged reports in a row"
        )
        evidence = {**latest.evidence, "streak": streak}
        return self.verdict(report, prune, reason, evidence, tuple(parts))


@attrs.frozen
class OnObjective(_Combinator):
    """Applies `rule` to objective `index` alone, as if the study had no other.

    >>> from n4m_pure import Threshold
    >>> history = History(("minimize", "maximize")).start("x")
    >>> print(OnObjective(Threshold(lower=0.5), 1).decide(history, "x", 0, (0.1, 0.2)).reason)
    on objective 1, Threshold prunes, as the score 0.2 at step 0 is below the bound 0.5
    """

    rule: Rule = attrs.field(validator=settings.rule)
    index: int = attrs.field(validator=settings.integer(least=0))

    def objectives(self) -> int:
        return max(self.index + 1, 2)

    def judge(self, history: History, report: Reported) -> Verdict:
        single, seen = only_objective(history, self.index), report
        if single is not history:
            seen = single.preview(report.trial, report.step, report.score[self.index])
        inner = consult(self.rule, single, seen)
        return self._passing_on(report, inner, "on objective {rule.index}, {deciders}")
