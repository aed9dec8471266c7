"""Searches generated studies, and the user's own, for a report on which a rule breaks a law."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import isfinite
from random import Random
from reprlib import repr as brief
from typing import NamedTuple, TypeAlias, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings

from n4m_pure.errors import SettingError
from n4m_pure.history import History, Reported
from n4m_pure.replay import Curves, simulate
from n4m_pure.rules import Never, Rule, Verdict
from n4m_pure.rules.nesting import objectives_for
from n4m_pure.rules.settings import as_integer
from n4m_pure.testing import large_studies, strategies
from n4m_pure.testing.examiner import Examiner, Failure
from n4m_pure.testing.law import Law
from n4m_pure.testing.laws import Laws
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.purity import folds_purely
from n4m_pure.testing.shrinking import shrunk
from n4m_pure.testing.variants import asked_again, values_of, with_events

Item = TypeVar("Item")
Study: TypeAlias = History | Curves

# A cautious rule gets further searches before it is said never to prune.
MOST_SEARCHES = 3
SHORT_STUDY_REPORTS = 128


class _Effort(NamedTuple):
    """The most reports of one study that get each treatment. None is all of them."""

    judged: int | None  # And compared with the reference.
    cheap_laws: int | None
    all_laws: int


_SMALL_STUDY = _Effort(judged=None, cheap_laws=8, all_laws=2)
_USERS_STUDY = _Effort(judged=None, cheap_laws=None, all_laws=12)


class _Search:
    """Each method raises `AssertionError` at the first failure."""

    def __init__(self, examiner: Examiner, rng: Random) -> None:
        self._examiner, self._rng = examiner, rng
        self._cheap_laws = [law for law in examiner.laws if not law.costly]
        self.saw_prune = self.saw_finite_prune = False

    def study(self, history: History, effort: _Effort) -> None:
        judged, pruned = [], []
        reports = self._reports(history, effort.judged)
        for pending in reports:
            verdict = self.report(pending, self._examiner.agreement[:1])
            if verdict is not None and verdict.judged:
                judged.append(pending)
            if verdict is not None and verdict.prune:
                self.saw_prune = True
                if all(map(isfinite, values_of(pending.score))):
                    self.saw_finite_prune = True
                    pruned.append(pending)
        # Prunes may be rare, and are where most laws bite. Guards may be broken too.
        most = effort.cheap_laws and effort.cheap_laws // 3 + 1
        for group in (reports, judged, pruned) if most else (reports,):
            for pending in self._some(group, most):
                self.report(pending, self._cheap_laws)
        either = [*self._some(judged or reports, effort.all_laws - 1), *self._some(pruned, 1)]
        for pending in either or reports[-1:]:
            self.report(pending, self._examiner.laws)

    def _reports(self, history: History, most: int | None) -> list[PendingReport]:
        """Some of all, and some of the last trial's, so that a single rung is seldom missed."""
        events = [event for event in history.events if isinstance(event, Reported)]
        of_the_last = [event for event in events if event.trial == events[-1].trial]
        chosen = {*self._some(events, most and most // 2 + 1), *self._some(of_the_last, most)}
        in_order = sorted(chosen, key=lambda event: event.position)
        return [asked_again(history.at(event.position), event) for event in in_order]

    def report(self, pending: PendingReport, laws: Sequence[Law]) -> Verdict | None:
        outcome = self._examiner.examine(pending, laws)
        if isinstance(outcome, Failure):
            raise self._examiner.error(self._blamed(outcome))
        return outcome

    def _blamed(self, failure: Failure) -> Failure:
        examiner = self._examiner
        if impure := examiner.impurity_behind(failure):
            return shrunk(examiner.rule, impure) if impure.law is folds_purely else impure
        # A broken law says more than a difference from the reference does.
        first = examiner.examine(failure.pending, examiner.laws)
        return shrunk(examiner.rule, first if isinstance(first, Failure) else failure)

    def _some(self, items: list[Item], most: int | None) -> list[Item]:
        """In their order. The last has the most steps and peers behind it, so it is among them."""
        if most is None or len(items) <= most:
            return items
        places = self._rng.sample(range(len(items) - 1), max(most - 1, 0))
        return [items[place] for place in [*sorted(places), -1][:most]]


@lru_cache(maxsize=2)
def _small_studies(objectives: int, examples: int, random_seed: int) -> list[History]:
    """Shortest first, so that a failure is found on a short one. Drawing them is slow."""
    drawn: list[History] = []

    @seed(random_seed)
    @settings(
        max_examples=examples,
        phases=(Phase.generate,),
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategies.histories(objectives=objectives, late_steps=True))
    def draw(history: History) -> None:
        drawn.append(history)

    draw()
    return sorted(drawn, key=lambda history: len(history.events))


def _users_studies(histories: Iterable[Study] | Study | None) -> Iterator[History]:
    """A table is played in full, on one worker and on four."""
    if histories is None:
        return
    several = isinstance(histories, Iterable) and not isinstance(histories, str | Curves)
    for study in histories if several else [histories]:  # type: ignore[union-attr]
        if isinstance(study, Curves):
            yield from (simulate(Never(), study, workers=count).history for count in (1, 4))
        elif isinstance(history := getattr(study, "history", study), History):
            yield with_events(history, history.events)  # An impure fold must not spoil theirs.
        else:
            raise SettingError(
                "histories takes History and Curves values, and studies that have a history, "
                f"not {brief(study)}; read_curves reads a table from a file"
            )


def check_report(
    rule: Rule,
    pending: PendingReport,
    *,
    laws: Laws = (),
    reference: Rule | None = None,
    exempt_from: Laws = (),
) -> None:
    """`check_rule` on one report: it keeps a counter-example as a regression test."""
    examiner = Examiner(rule, laws, reference, exempt_from)
    report = pending.history.preview(*pending[1:])
    if pending.history.holds(report):  # The laws are about a report that is yet to be recorded.
        examiner.require(pending, examiner.agreement[:1])
    examiner.require(asked_again(pending.history.at(report.position), report), examiner.laws)


def check_rule(
    rule: Rule,
    *,
    laws: Laws = (),
    must_prune: bool = True,
    reference: Rule | None = None,
    histories: Iterable[Study] | Study | None = None,
    exempt_from: Laws = (),
    objectives: int | None = None,
    examples: int = 120,
    random_seed: int = 0,
) -> None:
    """Searches generated studies for a report on which `rule` raises, or breaks a law.

    If it finds one, it raises `AssertionError` with a short counter-example, as code.
    `REQUIRED_LAWS` are always checked, and `DEFAULT_LAWS` unless `exempt_from` names them, here or
    on the rule. `laws` adds to them. A `reference` is a second rule that must decide alike. All are
    tried on `examples` small studies, on a few large ones, and on your own `histories`.

    With `must_prune`, a check that never saw a prune fails, since it proved nothing. `objectives`
    is by default 1, or as many as the rule's `OnObjective` needs.
    """
    examiner = Examiner(rule, laws, reference, exempt_from)
    examples = as_integer("examples", examples, least=1)
    random_seed = as_integer("random_seed", random_seed, least=0)
    objectives = objectives_for(rule) if objectives is None else objectives
    users_studies = list(_users_studies(histories))
    search = _Search(examiner, Random(random_seed))
    # Hypothesis's draws depend on which modules are loaded. The large studies must not.
    rng = Random(random_seed)

    def search_large_study(shape: large_studies.Shape) -> None:
        # The costly laws rebuild the study, so a short one can afford more of them.
        is_short = shape.trials * len(shape.steps) <= SHORT_STUDY_REPORTS
        all_laws = 1 + examples // (20 if is_short else 100)
        effort = _Effort(judged=examples, cheap_laws=8, all_laws=all_laws)
        search.study(large_studies.study_of(shape, objectives, rng), effort)

    def search_small_studies(attempt: int) -> None:
        for history in _small_studies(objectives, examples, random_seed * MOST_SEARCHES + attempt):
            search.study(with_events(history, history.events), _SMALL_STUDY)

    search_small_studies(0)
    for history in users_studies:
        search.study(history, _USERS_STUDY)
    for shape in (*large_studies.ALWAYS, *large_studies.past_the_guards(rule)):
        search_large_study(shape)
    for shape in large_studies.FURTHER:
        if must_prune and not search.saw_finite_prune:
            search_large_study(shape)
    for attempt in range(1, MOST_SEARCHES):
        if must_prune and not search.saw_prune:
            search_small_studies(attempt)

    if impure := examiner.memory():
        raise examiner.error(impure)
    if must_prune and not search.saw_prune:
        raise AssertionError(
            f"{rule!r} never pruned in any study, so the check proved nothing; pass histories= "
            "on which it prunes, loosen its guards, or pass must_prune=False"
        )
