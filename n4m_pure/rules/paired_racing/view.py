"""The view for paired racing: the best finishers, and the leaders on each set of folds.

Both rankings hold one trial more than the panel, so that the judged trial can be left out.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import attrgetter
from typing import NamedTuple

import attrs

from n4m_pure.containers import EMPTY_LOG, EMPTY_TABLE, Log, Table
from n4m_pure.history import Event, Finished, History, Reported, TrialId
from n4m_pure.rules.paired_racing.baseline import Baseline, Finisher, baseline_of, finisher_of
from n4m_pure.rules.paired_racing.noise import PANEL, Profile, profile_of
from n4m_pure.rules.paired_racing.tally import Tally

# Until a trial completes, the noise is measured on this many folds at most, to take constant time.
WINDOW = 10

_STEP = attrgetter("step")


class Leader(NamedTuple):
    """A trial as it stood when it had run just one set of folds."""

    total: float
    number: int
    trial: TrialId
    profile: Profile  # On its window. It is empty once every trial has a finisher to race.


class Run(NamedTuple):
    tally: Tally
    reports: Log[Reported]  # The tally is redone from them for a new baseline.
    window: Sequence[Reported]  # Those with the highest steps.

    def against(self, baseline: Baseline | None) -> Tally:
        tally = self.tally
        return tally if tally.baseline is baseline else tally.against(baseline, self.reports)


class Race(NamedTuple):
    finishers: Sequence[Finisher]
    baseline: Baseline | None
    running: Table[int, Run]  # By trial number.
    leaders: Table[int, Sequence[Leader]]  # By `Tally.fold_set`.

    def tally(self, history: History, report: Reported) -> Tally:
        """The trial's reports up to `report`, against the best other completed trials."""
        baseline = self.baseline
        if run := self.running.get(report.number):
            if run.tally.folds == report.earlier_reports:
                return run.against(baseline).add(report)
            if run.tally.folds == report.earlier_reports + 1:
                return run.against(baseline)
        elif not history.holds(report):
            return Tally(baseline).add(report)
        elif any(one.number == report.number for one in self.finishers):
            baseline = baseline_of([one for one in self.finishers if one.number != report.number])
        reports = history.trials[report.trial].reports.prefix(report.earlier_reports + 1)
        return reduce(Tally.add, reports, Tally(baseline))

    def leaders_beside(self, history: History, report: Reported, tally: Tally) -> Sequence[Leader]:
        """The best other trials on just the folds of `tally`, best first."""
        leaders = self.leaders.get(tally.fold_set, ())
        if history.holds(report):
            leaders = [leader for leader in leaders if leader.number != report.number]
        return leaders[:PANEL]

    def can_still_win(self, leader: Leader) -> bool:
        run = self.running.get(leader.number)
        return run is not None and not run.tally.diverged


@attrs.frozen(cache_hash=True)
class Races:
    def empty(self) -> Race:
        return Race((), None, EMPTY_TABLE, EMPTY_TABLE)

    def fold(self, race: Race, event: Event) -> Race:
        if type(event) is Reported:
            return _after_report(race, event)
        if type(event) is Finished:
            return _after_ending(race, event)
        return race


def _after_report(race: Race, report: Reported) -> Race:
    finishers, baseline, running, leaders = race
    run = running.get(report.number) or Run(Tally(baseline), EMPTY_LOG, ())
    tally = run.against(baseline).add(report)
    # With two finishers even a finisher has another to race, so no profile is read again.
    window = sorted([*run.window, report], key=_STEP)[-WINDOW:] if len(finishers) < 2 else ()
    best = leaders.get(tally.fold_set, ())
    if not tally.diverged and (len(best) <= PANEL or tally.total <= best[-1].total):
        profile = profile_of([each.loss for each in window]) if window else ()
        new = Leader(tally.total, report.number, report.trial, profile)
        leaders = leaders.set(tally.fold_set, sorted([*best, new])[: PANEL + 1])
    running = running.set(report.number, Run(tally, run.reports.append(report), window))
    return Race(finishers, baseline, running, leaders)


def _after_ending(race: Race, ending: Finished) -> Race:
    finishers, baseline, running, leaders = race
    if new := finisher_of(ending):
        finishers = sorted([*finishers, new])[: PANEL + 1]
        if any(finisher is new for finisher in finishers[:PANEL]):
            baseline = baseline_of(finishers)
    return Race(finishers, baseline, running.without(ending.number), leaders)
