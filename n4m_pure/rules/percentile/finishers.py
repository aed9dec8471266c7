"""The views of the completed trials' losses at each step. A diverged score enters none."""

from __future__ import annotations

from math import inf, nan
from typing import Literal, NamedTuple

import attrs

from n4m_pure.containers import EMPTY_COLUMN, EMPTY_TABLE, Column, Table
from n4m_pure.history import Event, Finished, History, Reported, Started, statistics

_NO_MOMENTS = statistics.Moments()


class Peers(NamedTuple):
    """The completed trials at one step, in figures. One that they are too few for is NaN."""

    completed: int
    at_this_step: int
    percentile: float
    spread: float


class Gauge(NamedTuple):
    """Which figures are wanted."""

    percentile: float
    dispersion: Literal["std", "iqr", "mad"] | None
    maximize: bool

    def read(self, completed: int, losses: Column, moments: statistics.Moments) -> Peers:
        count, bar, spread = len(losses), nan, nan
        if count:
            bar = statistics.percentile(losses, self.percentile, maximize=self.maximize)
        if count > 1 and self.dispersion == "std":
            spread = moments.standard_deviation()
        elif count > 1 and self.dispersion == "iqr":
            spread = statistics.interquartile_range(losses)
        elif count > 1 and self.dispersion == "mad":
            spread = statistics.median_absolute_deviation(losses)
        return Peers(completed, count, bar, spread)


class _Pool(NamedTuple):
    """The trials that had completed at some moment, by step."""

    completed: int
    columns: Table[int, Column]
    moments: Table[int, statistics.Moments]

    def joined_by(self, ending: Finished, *, with_moments: bool) -> _Pool:
        columns, moments = self.columns, self.moments
        for report in ending.reports:
            step, loss = report.step, report.loss
            if loss != inf:
                columns = columns.set(step, columns.get(step, EMPTY_COLUMN).add(loss))
                if with_moments:
                    moments = moments.set(step, moments.get(step, _NO_MOMENTS).add(loss))
        return _Pool(self.completed + 1, columns, moments)

    def peers(self, report: Reported, gauge: Gauge, *, among_them: bool = False) -> Peers:
        losses = self.columns.get(report.step, EMPTY_COLUMN)
        moments = self.moments.get(report.step, _NO_MOMENTS)
        if among_them and report.loss != inf:
            losses, moments = losses.without(report.loss), moments.add(report.loss, -1)
        return gauge.read(self.completed - among_them, losses, moments)


class _Pools(NamedTuple):
    now: _Pool
    at_start: Table[int, _Pool]  # By the number of each running trial.


@attrs.frozen(cache_hash=True)
class Finishers:
    """With `at_start`, a trial's peers are those that had completed when it started."""

    at_start: bool
    with_moments: bool

    def empty(self) -> _Pools:
        return _Pools(_Pool(0, EMPTY_TABLE, EMPTY_TABLE), EMPTY_TABLE)

    def fold(self, pools: _Pools, event: Event) -> _Pools:
        if isinstance(event, Started) and self.at_start:
            return _Pools(pools.now, pools.at_start.set(event.number, pools.now))
        if not isinstance(event, Finished):
            return pools
        now = pools.now
        if event.status == "completed":
            now = now.joined_by(event, with_moments=self.with_moments)
        return _Pools(now, pools.at_start.without(event.number))

    def completed_by_now(self, history: History) -> int:
        return history.view(self).now.completed

    def peers(self, history: History, report: Reported, gauge: Gauge) -> Peers:
        own = history.trials[report.trial] if history.holds(report) else None
        if not self.at_start:
            among_them = own is not None and own.status == "completed"
            return history.view(self).now.peers(report, gauge, among_them=among_them)
        if own is not None and own.finished:
            return history.view(_PastPeers(self, gauge)).peers[report.position]
        return history.view(self).at_start[report.number].peers(report, gauge)


class _Past(NamedTuple):
    pools: _Pools
    peers: Table[int, Peers]  # By the position of each report.


@attrs.frozen
class _PastPeers:
    """Serves the reports of trials that have ended, so only a study that asks for those pays.

    It keeps their figures, since the pool of every trial would take kilobytes for each report.
    """

    finishers: Finishers
    gauge: Gauge

    def empty(self) -> _Past:
        return _Past(self.finishers.empty(), EMPTY_TABLE)

    def fold(self, past: _Past, event: Event) -> _Past:
        if not isinstance(event, Reported):
            return _Past(self.finishers.fold(past.pools, event), past.peers)
        peers = past.pools.at_start[event.number].peers(event, self.gauge)
        return _Past(past.pools, past.peers.set(event.position, peers))
