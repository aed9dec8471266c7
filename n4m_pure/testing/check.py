"""Searches for a report on which a rule breaks a law."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings

from n4m_pure.errors import SettingError, StepOrderError
from n4m_pure.history import History
from n4m_pure.rules import Rule, decide
from n4m_pure.rules.nesting import objectives_for
from n4m_pure.rules.protocol import as_rule
from n4m_pure.rules.settings import as_integer
from n4m_pure.testing.laws import OPTIONAL_LAWS, REPEATABLE, REQUIRED_LAWS, Law
from n4m_pure.testing.pending import PendingReport, reports_of
from n4m_pure.testing.strategies import histories

# Of each history, about this many reports get the laws that rebuild it.
COSTLY_CHECKS = 3
# How often a call is repeated to pin down a fault that comes and goes.
RETRIES = 60
# A cautious rule gets further searches before it is said never to prune.
MOST_SEARCHES = 3


class _Failure(NamedTuple):
    pending: PendingReport
    problem: str
    cause: Exception | None = None

    def error(self, rule: Rule) -> AssertionError:
        error = AssertionError(f"{rule!r} {self.problem}\n\n{self.pending.as_code()}")
        error.__cause__ = self.cause
        return error


def _try(rule: Rule, pending: PendingReport, laws: Iterable[Law]) -> _Failure | bool:
    """The first failure, or else whether the rule prunes."""
    context = ""
    try:
        verdict = decide(rule, *pending)
        for law in laws:
            context = f", while checking that {law.name}"
            for problem in law.check(rule, pending, verdict):
                # A rule that wavers would seem to break any law: blame the one that it does break.
                for _ in range(RETRIES):
                    if wavering := next(REPEATABLE.check(rule, pending, verdict), None):
                        law, problem = REPEATABLE, wavering
                        break
                text = f"breaks the law: {law.name}.\nIts verdict is: {verdict}\nBut {problem}"
                return _Failure(pending, text)
    except Exception as error:
        report = pending.history.preview(*pending[1:])
        if isinstance(error, StepOrderError) and report.step < report.highest_earlier_step:
            return False
        return _Failure(pending, f"raises {error!r} on a legal input{context}.", error)
    return verdict.prune


def _with_required(laws: Iterable[Law | str]) -> tuple[Law, ...]:
    known = {law.name: law for law in OPTIONAL_LAWS}
    chosen = [laws] if isinstance(laws, Law | str) else list(laws)
    for law in chosen:
        if not isinstance(law, Law) and not (isinstance(law, str) and law in known):
            raise SettingError(f"there is no law {law!r}; the optional laws are {list(known)}")
    return (*REQUIRED_LAWS, *(known[law] if isinstance(law, str) else law for law in chosen))


def check_report(rule: Rule, pending: PendingReport, *, laws: Iterable[Law | str] = ()) -> None:
    """`check_rule` on one report: it keeps a counter-example as a regression test."""
    outcome = _try(as_rule(rule), pending, _with_required(laws))
    if isinstance(outcome, _Failure):
        raise outcome.error(rule)


class _Search:
    def __init__(self, rule: Rule, laws: Sequence[Law]) -> None:
        self._rule, self._laws = rule, laws
        self._cheap_laws = [law for law in laws if not law.costly]
        # Hypothesis cannot shrink a failure that does not repeat, so each history is tried once.
        self._broken: dict[History, bool] = {}
        self.smallest: _Failure | None = None
        self.saw_prune = False

    def breaks(self, history: History) -> bool:
        if history not in self._broken:
            failure = self._first_failure(list(reports_of(history)))
            self._broken[history] = failure is not None
            if failure:
                self.smallest = min(
                    failure,
                    self.smallest or failure,
                    key=lambda one: len(one.pending.history.events),
                )
        return self._broken[history]

    def _first_failure(self, reports: list[PendingReport]) -> _Failure | None:
        stride, pruned = len(reports) // COSTLY_CHECKS + 1, []
        attempts = [
            (pending, self._cheap_laws if (len(reports) - count) % stride else self._laws)
            for count, pending in enumerate(reports, 1)
        ]
        if self.smallest:
            attempts += attempts[-1:] * (RETRIES if len(reports) <= COSTLY_CHECKS else 0)
        for pending, laws in attempts:
            outcome = _try(self._rule, pending, laws)
            if isinstance(outcome, _Failure):
                return outcome
            if outcome:
                pruned.append(pending)
        # Prunes may be rare, and are where most laws bite.
        self.saw_prune = self.saw_prune or bool(pruned)
        outcomes = (_try(self._rule, pending, self._laws) for pending in pruned[:1] + pruned[-1:])
        return next((outcome for outcome in outcomes if isinstance(outcome, _Failure)), None)


def check_rule(
    rule: Rule,
    *,
    laws: Iterable[Law | str] = (),
    must_prune: bool = True,
    objectives: int | None = None,
    examples: int = 120,
    random_seed: int = 0,
) -> None:
    """Raises `AssertionError`, with a shrunk counter-example, where `rule` breaks a law or raises.

    `REQUIRED_LAWS` are always checked, and `laws` adds to them. They are tried on the reports of
    `examples` generated studies. With `must_prune`, a check that never saw a prune fails, since it
    proved nothing. `objectives` is by default 1, or as many as the rule's `OnObjective` needs.
    """
    search = _Search(as_rule(rule), _with_required(laws))
    if objectives is None:
        objectives = objectives_for(rule)

    @settings(
        max_examples=as_integer("examples", examples, least=1),
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(histories(objectives=objectives, late_steps=True))
    def search_histories(history: History) -> None:
        if search.breaks(history):
            raise AssertionError

    for attempt in range(MOST_SEARCHES):
        with suppress(AssertionError):
            seed(random_seed * MOST_SEARCHES + attempt)(search_histories)()
        if search.smallest:
            raise search.smallest.error(rule)
        if search.saw_prune or not must_prune:
            return
    raise AssertionError(
        f"{rule!r} never pruned in {examples * MOST_SEARCHES} generated studies, so the check "
        "proved nothing; loosen its guards, or pass must_prune=False"
    )
