"""What a rule is, and the one way in which every caller asks it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from reprlib import repr as brief
from typing import Any, ClassVar, Protocol, TypeAlias

from n4m_pure.errors import RuleError, StepOrderError
from n4m_pure.history import History, Reported, Score, TrialId
from n4m_pure.rules.verdict import UNJUDGED, Verdict, ruling, signed

Judge: TypeAlias = Callable[[History, Reported], Verdict]


class Rule(Protocol):
    """Any frozen value with this method. It needs no base class and no registration."""

    def decide(self, history: History, trial: TrialId, step: int, score: Score, /) -> Verdict: ...


class ShippedRule(ABC):
    """The guards that this library's rules share. They work on a report that is already checked."""

    __slots__ = ()

    needs_one_objective: ClassVar[bool] = True
    needs_rising_steps: ClassVar[bool] = False

    def decide(self, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
        return self._guarded(history, history.preview(trial, step, score))

    def _guarded(self, history: History, report: Reported) -> Verdict:
        if type(report.loss) is tuple and self.needs_one_objective:
            reason = (
                "the study has {objectives} objectives, and this rule judges one; "
                "choose it with OnObjective"
            )
            return ruling(self, report, UNJUDGED, reason, {"objectives": len(report.loss)})
        if report.step < report.highest_earlier_step and self.needs_rising_steps:
            raise StepOrderError(
                f"trial {report.trial!r} reported step {report.step} after step "
                f"{report.highest_earlier_step}, and {type(self).__name__} needs rising steps; "
                "if the steps are cross-validation folds, race them instead"
            )
        return self._judge(history, report)

    @abstractmethod
    def _judge(self, history: History, report: Reported) -> Verdict: ...


_SHIPPED_DECIDE = ShippedRule.decide


def as_rule(value: Any, name: str = "rule") -> Rule:
    """Refuses what is not a rule. `name` is the argument that held it."""
    if isinstance(value, type):
        raise RuleError(f"{name} must be a rule, not its class: write {value.__name__}(...)")
    if not callable(getattr(value, "decide", None)):
        hint = "; parse_rule reads a rule from text" if isinstance(value, str) else ""
        raise RuleError(
            f"{name} must have a method decide(history, trial, step, score), "
            f"and {brief(value)} has none{hint}"
        )
    rule: Rule = value
    return rule


def judge_of(rule: Any) -> Judge:
    """How to get the verdict of `rule` on a report that came from `history.preview`."""
    if getattr(type(rule), "decide", None) is _SHIPPED_DECIDE:
        judge: Judge = rule._guarded
        return judge
    return partial(_consult, as_rule(rule))


def _consult(rule: Rule, history: History, report: Reported) -> Verdict:
    verdict = rule.decide(history, report.trial, report.step, report.score)
    if not isinstance(verdict, Verdict):
        raise RuleError(
            f"{type(rule).__name__}.decide returned {brief(verdict)}; "
            "it must return Verdict(prune=..., reason=...)"
        )
    return signed(verdict, rule)


def judge_leniently(judge: Judge, rule: object, history: History, report: Reported) -> Verdict:
    """For hosts that allow steps in any order: a report that a rule refuses is kept, unjudged."""
    try:
        return judge(history, report)
    except StepOrderError:
        reason = "step {step} arrived after step {highest_step}, and the rule needs rising steps"
        return ruling(rule, report, UNJUDGED, reason, {"highest_step": report.highest_earlier_step})


def decide(config: Rule, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
    """Should `trial` stop, now that it scores `score` at `step`?

    This is advice: it records nothing and ends nothing. The verdict is the same just before and
    just after the report is recorded.
    """
    return judge_of(config)(history, history.preview(trial, step, score))


def decide_and_report(
    config: Rule, history: History, trial: TrialId, step: int, score: Score
) -> tuple[Verdict, History]:
    """The results of `decide` and of `history.report`, with the report checked only once."""
    report = history.preview(trial, step, score)
    return judge_of(config)(history, report), history._record(report)
