"""The view for paired racing: the best finishers, and each running trial's distance from them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from math import inf
from typing import NamedTuple, TypeAlias

import attrs

from n4m_pure.containers import EMPTY_LOG, EMPTY_TABLE, Log, Table
from n4m_pure.history import Event, Finished, History, Reported, TrialId

FINISHERS = 3
# How much more a runner-up's differences say about the noise than the best trial's own spread.
RUNNER_UP_WEIGHT = 3


class Finisher(NamedTuple):
    """Finishers sort with the most folds first, since a mean over fewer may be over easy ones."""

    fewer_folds: int
    mean: float
    number: int
    trial: TrialId
    losses: Mapping[int, float]


class Baseline(NamedTuple):
    trial: TrialId
    # For each fold: the best trial's loss, and how much worse that tends to be without its luck.
    folds: Mapping[int, tuple[float, float]]
    noise: float  # The standard deviation of one fold's difference.


def _mean(values: Sequence[float]) -> float:
    # Measured from the first value, equal values give exactly themselves.
    first = values[0] / 2
    return 2 * (first + math.fsum((value / 2 - first) / len(values) for value in values))


def _centred(values: Sequence[float]) -> list[float]:
    mean = _mean(values)
    return [value - mean for value in values]


def baseline_of(finishers: Sequence[Finisher]) -> Baseline | None:
    if not finishers:
        return None
    best, *others = finishers[:FINISHERS]
    steps = sorted(best.losses)
    own = _centred([best.losses[step] for step in steps])
    profiles = [
        _centred([other.losses[step] for step in steps])
        for other in others
        if other.losses.keys() == best.losses.keys()
    ]
    differences = [[a - b for a, b in zip(profile, own, strict=True)] for profile in profiles]
    lucks = [sum(fold) / (len(profiles) + 1) for fold in zip(*differences, strict=True)]
    weighted = (math.sqrt(RUNNER_UP_WEIGHT) * math.hypot(*each) for each in differences)
    freedom = max(len(steps) - 1, 1) * (1 + RUNNER_UP_WEIGHT * len(profiles))
    folds = {
        step: (best.losses[step], luck)
        for step, luck in zip(steps, lucks or [0.0] * len(steps), strict=True)
    }
    return Baseline(best.trial, folds, math.hypot(*own, *weighted) / math.sqrt(freedom))


class Pairing(NamedTuple):
    """A trial's reports against one baseline."""

    baseline: Baseline | None
    reports: int = 0
    diverged: bool = False
    shared: int = 0
    gaps: float = 0.0  # Summed over the shared folds, like `luck`.
    luck: float = 0.0

    def add(self, report: Reported) -> Pairing:
        baseline, reports, diverged, shared, gaps, luck = self
        if baseline and (fold := baseline.folds.get(report.step)):
            shared, gaps, luck = shared + 1, gaps + (report.loss - fold[0]), luck + fold[1]
        return Pairing(baseline, reports + 1, diverged or report.loss == inf, shared, gaps, luck)


def _paired(baseline: Baseline | None, reports: Iterable[Reported]) -> Pairing:
    return reduce(Pairing.add, reports, Pairing(baseline))


# One finisher more than a baseline takes, so that any can be left out; their baseline; and for
# each running trial, its pairing and its reports, from which that is redone for a new baseline.
_State: TypeAlias = tuple[
    tuple[Finisher, ...], Baseline | None, Table[int, tuple[Pairing, Log[Reported]]]
]


@attrs.frozen(cache_hash=True)
class Pairings:
    def empty(self) -> _State:
        return (), None, EMPTY_TABLE

    def fold(self, state: _State, event: Event) -> _State:
        finishers, baseline, running = state
        if type(event) is Reported:
            pairing, reports = running.get(event.number) or (Pairing(baseline), EMPTY_LOG)
            if pairing.baseline is not baseline:
                pairing = _paired(baseline, reports)
            updated = pairing.add(event), reports.append(event)
            return finishers, baseline, running.set(event.number, updated)
        if type(event) is not Finished:
            return state
        if event.status == "completed":
            losses = {report.step: report.loss for report in event.reports}
            if losses and inf not in losses.values():
                mean = _mean([losses[step] for step in sorted(losses)])
                new = Finisher(-len(losses), mean, event.number, event.trial, losses)
                finishers = tuple(sorted([*finishers, new]))[: FINISHERS + 1]
                if any(finisher is new for finisher in finishers[:FINISHERS]):
                    baseline = baseline_of(finishers)
        return finishers, baseline, running.without(event.number)

    def pairing(self, history: History, report: Reported) -> Pairing:
        """The trial's reports up to `report`, against the best other completed trials."""
        finishers, baseline, running = history.view(self)
        if report.earlier_reports == 0 and not history.holds(report):
            return Pairing(baseline).add(report)
        if (known := running.get(report.number)) is None:  # It has ended, and may be among them.
            baseline = baseline_of([one for one in finishers if one.number != report.number])
        elif known[0].baseline is baseline and known[0].reports == report.earlier_reports:
            return known[0].add(report)
        elif known[0].baseline is baseline and known[0].reports == report.earlier_reports + 1:
            return known[0]
        earlier = history.trials[report.trial].reports[: report.earlier_reports]
        return _paired(baseline, earlier).add(report)
