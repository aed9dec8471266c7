"""Tries laws on one report after another, and blames the law that is really broken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from traceback import walk_tb
from typing import NamedTuple

from n4m_pure.errors import StepOrderError
from n4m_pure.history import History, Score, TrialId
from n4m_pure.rules import Rule, Verdict, decide
from n4m_pure.rules.protocol import as_rule
from n4m_pure.testing.law import Law, unless_same_finding
from n4m_pure.testing.laws import DEFAULT_LAWS, REQUIRED_LAWS, Laws, default_laws, named_laws
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.purity import folds_purely, repeatable
from n4m_pure.testing.reference import BrokenReferenceError, agreement_with
from n4m_pure.testing.snapshots import snapshot, surroundings

# How often a call is repeated to pin down a fault that comes and goes.
RETRIES = 60
# So many of the first verdicts are kept, to be asked for again after all the others.
REMEMBERED = 200


class Failure(NamedTuple):
    pending: PendingReport
    law: Law | None  # None where the rule raised as soon as it was asked.
    problem: str
    cause: Exception | None = None


def _broken(law: Law, pending: PendingReport, verdict: Verdict, problem: str) -> Failure:
    text = f"breaks the law: {law.name}.\nIts verdict is: {verdict}\nBut {problem}"
    if law in DEFAULT_LAWS:
        text += f"\nIf that is meant, give the rule or this check exempt_from=[{law.name!r}]."
    return Failure(pending, law, text)


def _passed_through_a_rule(error: Exception) -> bool:
    """Or else the law's own code raised it, as a user's may."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
    return any(module.startswith("n4m_pure.rules.") for module in modules)


def tried(rule: Rule, pending: PendingReport, laws: Iterable[Law]) -> Failure | Verdict | None:
    """The first failure, or else the verdict. None where the rule refuses a late step."""
    law = None
    try:
        verdict = decide(rule, *pending)
        for law in laws:
            for problem in law.problems(rule, pending, verdict):
                return _broken(law, pending, verdict, problem)
    except BrokenReferenceError as error:
        return Failure(pending, law, f"cannot be compared: {error} on a legal input.", error)
    except Exception as error:
        report = pending.history.preview(*pending[1:])
        if isinstance(error, StepOrderError) and report.step < report.highest_earlier_step:
            return None
        if law and not _passed_through_a_rule(error):
            return Failure(pending, law, f"makes the law {law.name!r} raise {error!r}.", error)
        context = f", while checking that {law.name}" if law else ""
        return Failure(pending, law, f"raises {error!r} on a legal input{context}.", error)
    return verdict


class _Forgetful(NamedTuple):
    """Answers each call with a new copy of a rule that was never asked."""

    unused: Rule

    def decide(self, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
        return decide(deepcopy(self.unused), history, trial, step, score)


class _Witness(NamedTuple):
    """Passes each call on, and notes those that raise."""

    rule: Rule
    raising: list[PendingReport]

    def decide(self, history: History, trial: TrialId, step: int, score: Score) -> Verdict:
        try:
            return decide(self.rule, history, trial, step, score)
        except Exception:
            if isinstance(history, History):
                self.raising.append(PendingReport(history, trial, step, score))
            raise


def _at_the_call_that_raised(rule: Rule, failure: Failure) -> Failure:
    """A law asks about other reports too, and the counter-example must be the one that raises."""
    if failure.cause is not None and failure.law is not None:
        witness = _Witness(rule, [])
        tried(witness, failure.pending, [failure.law])
        if witness.raising and isinstance(direct := tried(rule, witness.raising[-1], ()), Failure):
            return direct
    return failure


class Examiner:
    """One rule, the laws that apply to it, and what it was like before it was first asked."""

    def __init__(self, rule: Rule, laws: Laws, reference: Rule | None, exempt_from: Laws) -> None:
        self.rule = as_rule(rule)
        named = named_laws(laws)
        self.agreement: tuple[Law, ...] = ()
        if reference is not None:
            self.agreement = agreement_with(as_rule(reference, "reference"))
        self.named = named
        exact = {law.name for law in named}
        defaults = (
            law for law in default_laws([rule, reference], exempt_from) if law.name not in exact
        )
        self.laws = (*REQUIRED_LAWS, *named, *defaults, *self.agreement)

        self._fields, self._surroundings = snapshot(rule), surroundings(rule)
        self._forgetful: Rule | None = None
        with suppress(Exception):  # A rule need not be one that can be copied.
            self._forgetful = _Forgetful(deepcopy(rule))
        self._remembered: list[tuple[PendingReport, Verdict]] = []

    def examine(self, pending: PendingReport, laws: Iterable[Law]) -> Failure | Verdict | None:
        outcome = tried(self.rule, pending, laws)
        if isinstance(outcome, Verdict) and outcome.judged and len(self._remembered) < REMEMBERED:
            self._remembered.append((pending, outcome))
        if isinstance(outcome, Failure):
            return _at_the_call_that_raised(self.rule, outcome)
        return outcome

    def require(self, pending: PendingReport, laws: Iterable[Law]) -> Verdict | None:
        """As `examine`, but a failure is raised, as it stands and unshrunk."""
        outcome = self.examine(pending, laws)
        if isinstance(outcome, Failure):
            raise self.error(self.impurity_behind(outcome) or outcome)
        return outcome

    def memory(self) -> Failure | None:
        """A verdict that depends on the calls that came before it."""
        for pending, verdict in sorted(
            self._remembered, key=lambda one: len(one[0].history.events)
        ):
            for problem in self._changes_of_mind(pending, verdict):
                return _broken(repeatable, pending, verdict, f"it is not pure: {problem}")
        return None

    def _changes_of_mind(self, pending: PendingReport, verdict: Verdict) -> Iterator[str]:
        askings = {"asked again after other calls": self.rule}
        if unused := self._unused_if_changed():
            askings["asked of a copy that was made before any call"] = unused
        for when, rule in askings.items():
            again = tried(rule, pending, ())
            if isinstance(again, Verdict):
                yield from unless_same_finding(verdict, again, when)

    def _unused_if_changed(self) -> Rule | None:
        return self._forgetful if snapshot(self.rule) != self._fields else None

    def impurity_behind(self, failure: Failure) -> Failure | None:
        """An impure rule would seem to break any law, so purity is ruled out first."""
        pending = failure.pending
        direct = tried(self.rule, pending, (folds_purely, *[repeatable] * RETRIES))
        if isinstance(direct, Failure) and direct.cause is None:
            return direct
        if remembered := self.memory():
            return remembered
        laws = [failure.law] if failure.law else []
        for rule in filter(None, (self.rule, self._unused_if_changed())):
            if isinstance(verdict := tried(rule, pending, laws), Verdict):
                symptom = failure.problem.replace("breaks the law:", "seemed to deny that")
                problem = f"it is not pure: only after other calls, it {symptom}"
                return _broken(repeatable, pending, verdict, problem)
        return None

    def error(self, failure: Failure) -> AssertionError:
        now = surroundings(self.rule)
        changed = [name for name, held in now.items() if held != self._surroundings.get(name)]
        note = (
            f"\nThe cause may be that it is not pure: its calls changed {', '.join(changed)}."
            if changed
            else ""
        )
        code = failure.pending.as_code()
        error = AssertionError(f"{self.rule!r} {failure.problem}{note}\n\n{code}")
        error.__cause__ = failure.cause
        return error
