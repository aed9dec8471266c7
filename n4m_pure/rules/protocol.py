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
    """Any frozen value with this method is a rule. It needs no base class and no registration."""

    def decide(self, history: History, trial: TrialId, step: int, score: Score, /) -> Verdict:
        """Whether `trial` should stop, now that it has `score` at `step`.

        The report may or may not be in `history` yet, and the verdict must be the same either way.
        """


class Rungs(NamedTuple):
    """Describes a rule that judges only at certain steps, its *rungs*, as `Hyperband` does.

    Return it from `BaseRule.rungs`. A study then warns if its reports miss every rung. And where a
    user of Optuna did not ask at a rung, that report is judged the next time that they ask.
    """

    first: int = 0
    """The step of the first rung."""
    last: int | None = None
    """The highest step that the rule can judge, or None for no limit."""
    only: tuple[int, ...] | None = None
    """The exact steps that it judges. None where it judges the first report past each rung."""
    pools: bool = False
    """True where its peers are all trials that have passed the rung, at whatever step."""
    remedy: str = "number the reports 0, 1, 2, ..."
    """What the warning advises."""
    remedy_past_last: str = "number the reports 0, 1, 2, ..."
    """What it advises where every report comes after `last`."""

    def can_judge(self, step: int) -> bool:
        """Whether the rule might judge a report at `step`."""
        return (
            self.first <= step
            and not self.are_behind(step)
            and (self.only is None or step in self.only)
        )

    def are_behind(self, step: int) -> bool:
        """Whether `step` comes after `last`."""
        return self.last is not None and step > self.last


class BaseRule(ABC):
    """A base for rules. You write `judge`, and it checks the input and writes your reasons.

    Override the class attributes and the methods below where your rule differs from their defaults.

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

    needs_one_objective: ClassVar[bool] = True
    """True by default. In a study with several objectives, the rule then keeps every trial, and
    says why.
    """
    needs_rising_steps: ClassVar[bool] = False
    """If true, a report that comes after a higher step of its trial raises `StepOrderError`."""
    races_folds: ClassVar[bool] = False
    """If true, steps are taken for folds: a trial that returns no final score gets their mean."""
    revision: ClassVar[int] = 1
    """1 by default. Raise it when verdicts change, so that `audit` passes over older ones."""
    exempt_from: ClassVar[tuple[str, ...]] = ()
    """The names of the default laws that it breaks on purpose. A plain rule may have this too."""

    @abstractmethod
    def judge(self, history: History, report: Reported) -> Verdict:
        """Your verdict on a checked `report`. `history` may or may not hold it yet."""

    def decide(self, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
        """As in `Rule`. It checks the report, and then calls `judge`."""
        return _guarded(self, history, history.preview(trial, step, score))

    def prune(self, *_: object, **__: object) -> NoReturn:
        """Always raises, and names the remedy: Optuna calls it on a rule that was not wrapped."""
        raise RuleError(
            "Optuna needs an adapter around a rule: import Pruner from n4m_pure.adapters.optuna, "
            f"and write pruner=Pruner({type(self).__name__}(...))"
        )

    def rungs(self) -> Rungs | None:
        """The steps at which it judges. By default None: it may judge any report."""
        return None

    def children(self) -> tuple[Rule, ...] | None:
        """The rules that it consults. By default None: they are then found in its attributes."""
        return None

    def objectives(self) -> int:
        """How many objectives `check_rule` gives the studies that it makes. By default 1."""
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
        """As `verdict`, for a trial that is kept because the rule has too little to go on."""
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
    """`value`, if it is a rule. Otherwise it raises `RuleError`, in which `name` stands for it."""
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
    """Asks any rule about a report from `history.preview`. Use it in a rule made of others."""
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
    """Should `trial` stop, now that it has `score` at `step`? `config` is the rule.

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
