from __future__ import annotations

import threading
from typing import Any
from weakref import WeakKeyDictionary

from optuna import Study, Trial
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from n4m_pure.adapters.optuna.mirror import Mirror
from n4m_pure.history import History, Reported
from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.protocol import as_rule, judge_leniently, judge_of
from n4m_pure.rules.rungs import halving_rules

# For each trial, the report that was last asked about, and the answer.
_Answers = dict[int, tuple[int, Verdict]]


class Pruner(BasePruner):
    """Lets `rule` answer `trial.should_prune()`. One object may serve many studies and threads.

    >>> import optuna
    >>> from n4m_pure import Hyperband
    >>> study = optuna.create_study(pruner=Pruner(Hyperband(27)))
    """

    def __init__(self, rule: Rule) -> None:
        self._rule = as_rule(rule)
        self._judge = judge_of(rule)
        self._has_rungs = bool(halving_rules(rule))
        self._lock = threading.Lock()
        # Names and ids of studies collide between storages, so the object is the key.
        self._studies: WeakKeyDictionary[Study, tuple[Mirror, _Answers]] = WeakKeyDictionary()

    @property
    def rule(self) -> Rule:
        return self._rule

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        """Judges the trial's most recent report. Asking again gives the same answer."""
        step = next(reversed(trial.intermediate_values), None)
        if step is None:
            return False
        with self._lock:
            mirror, answers = self._following(study)
            mirror.catch_up(study, trial)
            history = mirror.history
            report = history.trials[trial.number].report_at(step)
            if report is None:  # Another process ended the trial first.
                return False
            asked, verdict = answers.get(trial.number, (-1, None))
            if verdict is None or asked != report.earlier_reports:
                verdict = self._verdict(history, report, asked)
                answers[trial.number] = report.earlier_reports, verdict
            return verdict.prune

    def _verdict(self, history: History, report: Reported, last_asked: int) -> Verdict:
        verdict = judge_leniently(self._judge, self._rule, history, report)
        if self._has_rungs and not verdict.judged:
            # A rung must not slip by because nobody asked at that very report.
            for back in range(1, report.earlier_reports - last_asked):
                unasked = history.earlier_report(report, back)
                if (missed := judge_leniently(self._judge, self._rule, history, unasked)).judged:
                    return missed
        return verdict

    def verdict(self, study: Study, trial: int | Trial | FrozenTrial) -> Verdict | None:
        """This object's latest verdict on a trial of `study`, or None if it has given none."""
        with self._lock:
            answer = self._following(study)[1].get(getattr(trial, "number", trial))  # type: ignore[arg-type]
        return None if answer is None else answer[1]

    def history(self, study: Study) -> History:
        """`study` as it stands, in the order in which this object learnt of its events."""
        with self._lock:
            mirror, _ = self._following(study)
            mirror.catch_up(study)
            return mirror.history

    def _following(self, study: Study) -> tuple[Mirror, _Answers]:
        state = self._studies.get(study)
        if state is None:
            state = self._studies[study] = Mirror(study, self._rule), {}
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._rule,)

    def __repr__(self) -> str:
        return f"Pruner({self._rule!r})"
