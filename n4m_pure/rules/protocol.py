"""What a rule is, and the one way in which every caller asks it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from reprlib import repr as brief
from typing import Any, ClassVar, NamedTuple, NoReturn, Protocol

import attrs

from n4m_pure.errors import RuleError, StepOrderError
from n4m_pure.history import History, Reported, Score, TrialId
from n4m_pure.rules.sentence import Sentence
from n4m_pure.rules.verdict import Verdict

_NO_EVIDENCE: Mapping[str, Any] = {}


class Rule(Protocol):
    """Any frozen value with this method. It needs no base class and no registration."""

    def decide(self, history: History, trial: TrialId, step: int, score: Score, /) -> Verdict: ...


class Rungs(NamedTuple):
    """The steps at which a rule can judge, where it passes over the reports between them.

    From these a host warns when a study misses them all, and judges a rung that went unasked.
    """

    first: int = 0
    last: int | None = None
    only: tuple[int, ...] | None = None  # None where the first report past a rung is judged.
    pools: bool = False  # Its peers are those that passed the rung, at whatever step.
    remedy: str = "number the reports 0, 1, 2, ..."  # What that warning advises.
    remedy_past_last: str = "number the reports 0, 1, 2, ..."

    def can_judge(self, step: int) -> bool:
        return (
            self.first <= step
            and not self.are_behind(step)
            and (self.only is None or step in self.only)
        )

    def are_behind(self, step: int) -> bool:
        return self.last is not None and step > self.last


class BaseRule(ABC):
    """A base for rules: write `judge`, and get `decide`, the guards and lazy sentences.

    >>> @attrs.frozen
    ... class Above(BaseRule):
    ...     limit: float
    ...
    ...     def judge(self, history, report):
    ...         return self.verdict(report, report.loss > self.limit, "{the_score} is what it is")
    >>> print(Above(1).decide(History().start("x"), "x", 0, 2.5))
    Prune (Above): the score 2.5 at step 0 is what it is.
    """

    __slots__ = ()

    # With several objectives it keeps every trial, and says why.
    needs_one_objective: ClassVar[bool] = True
    # It raises `StepOrderError` for a report that came after a higher step.
    needs_rising_steps: ClassVar[bool] = False
    # Its steps are repeated measurements, so a trial's final score is their mean.
    races_folds: ClassVar[bool] = False
    # Raise it when its verdicts change: an audit then passes over those that a journal has.
    revision: ClassVar[int] = 1
    # The names of the default laws that it breaks on purpose. A plain rule may have this too.
    exempt_from: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def judge(self, history: History, report: Reported) -> Verdict:
        """The verdict on a report that has passed the guards, and that `history` may yet hold."""

    def decide(self, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
        return _guarded(self, history, history.preview(trial, step, score))

    def prune(self, *_: object, **__: object) -> NoReturn:
        """Always raises, and names the remedy: Optuna calls it on a rule that was not wrapped."""
        raise RuleError(
            "Optuna needs an adapter around a rule: import Pruner from n4m_pure.adapters.optuna, "
            f"and write pruner=Pruner({type(self).__name__}(...))"
        )

    def rungs(self) -> Rungs | None:
        """None for a rule that may judge any report."""
        return None

    def children(self) -> tuple[Rule, ...] | None:
        """The rules that it consults. None leaves it to hosts to find them in its attributes."""
        return None

    def objectives(self) -> int:
        """The fewest objectives that a study needs for this rule to be of use."""
        return 1

    def verdict(
        self,
        report: Reported,
        prune: bool,
        template: str,
        evidence: Mapping[str, Any] = _NO_EVIDENCE,
        parts: tuple[Verdict, ...] = (),
    ) -> Verdict:
        """A verdict whose reason is written from `template` only when somebody asks for it.

        The template may name any of the `evidence`, `{step}`, `{the_score}` and settings, as in
        `{rule.limit}`. `{peers:peer}` gives "1 peer" or "3 peers". `{deciders}` gives the reasons
        of the `parts` that decided as this verdict does, and `{first_part}` that of the first.
        """
        reason = Sentence(template, self, report, prune, evidence, parts)
        return Verdict(prune, reason, self, True, evidence, parts)

    def unjudged(
        self,
        report: Reported,
        template: str,
        evidence: Mapping[str, Any] = _NO_EVIDENCE,
        parts: tuple[Verdict, ...] = (),
    ) -> Verdict:
        """As `verdict`, where a guard holds the rule back and so the trial is kept."""
        reason = Sentence(template, self, report, False, evidence, parts)
        return Verdict(False, reason, self, False, evidence, parts)


def _hint(no_rule: object) -> str:
    if isinstance(no_rule, str):
        return "; parse_rule reads a rule from text"
    if hasattr(no_rule, "rule"):
        return "; pass its attribute .rule"
    if hasattr(no_rule, "prune"):
        return "; for Optuna's MedianPruner, pass Percentile(compare='best', peers_as_of='now')"
    return ""


def as_rule(value: Any, name: str = "rule") -> Rule:
    """Refuses what is not a rule. `name` is the argument that held it."""
    if isinstance(value, type):
        raise RuleError(f"{name} must be a rule, not its class: write {value.__name__}(...)")
    if not callable(getattr(value, "decide", None)):
        raise RuleError(
            f"{name} must have a method decide(history, trial, step, score), "
            f"and {brief(value)} has none{_hint(value)}"
        )
    rule: Rule = value
    return rule


def consult(rule: Rule, history: History, report: Reported) -> Verdict:
    """The verdict of any rule on a report from `history.preview`. Combinators ask this way."""
    if getattr(type(rule), "decide", None) is BaseRule.decide:
        return _guarded(rule, history, report)  # type: ignore[arg-type]  # It is a BaseRule.
    decide = as_rule(rule).decide
    if (last_step := history.last_step) is not None and report.step >= last_step:
        return _paid_for(rule, last_step)
    return _signed(decide(history, report.trial, report.step, report.score), rule, "decide")


def _guarded(rule: BaseRule, history: History, report: Reported) -> Verdict:
    if (last_step := history.last_step) is not None and report.step >= last_step:
        return _paid_for(rule, last_step)
    if type(report.loss) is tuple and rule.needs_one_objective:
        reason = (
            "the study has {objectives} objectives, and this rule judges one; "
            "choose it with OnObjective"
        )
        return rule.unjudged(report, reason, {"objectives": len(report.loss)})
    if report.step < report.highest_earlier_step and rule.needs_rising_steps:
        raise StepOrderError(
            f"trial {report.trial!r} reported step {report.step} after step "
            f"{report.highest_earlier_step}, and {type(rule).__name__} needs rising steps; "
            "if the steps are cross-validation folds, race them instead"
        )
    answer = rule.judge(history, report)
    is_signed = type(answer) is Verdict and answer.rule is rule
    return answer if is_signed else _signed(answer, rule, "judge")


def _paid_for(rule: object, last_step: int) -> Verdict:
    reason = f"it has reached the last step, {last_step}, so its training is paid for"
    return Verdict(False, reason, rule, judged=False, evidence={"last_step": last_step})


def _signed(answer: object, rule: object, method: str) -> Verdict:
    if not isinstance(answer, Verdict):
        raise RuleError(
            f"{type(rule).__name__}.{method} returned {brief(answer)}; "
            "it must return Verdict(prune=..., reason=...)"
        )
    return answer if answer.rule is rule else attrs.evolve(answer, rule=rule)


def decide(config: Rule, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
    """Should `trial` stop, now that it scores `score` at `step`?

    This is advice: it records nothing and ends nothing. The verdict is the same just before and
    just after the report is recorded.
    """
    return consult(config, history, history.preview(trial, step, score))


def decide_and_report(
    config: Rule, history: History, trial: TrialId, step: int, score: Score
) -> tuple[Verdict, History]:
    """The results of `decide` and of `history.report`, with the report checked only once."""
    report = history.preview(trial, step, score)
    return consult(config, history, report), history.record(report)
