"""The view of each trial's first loss at or past each rung."""

from __future__ import annotations

from math import inf

import attrs

from n4m_pure.containers import EMPTY_COLUMN, EMPTY_TABLE, Column, Table
from n4m_pure.history import Event, History, Reported, without_own


@attrs.frozen(cache_hash=True)
class Pools:
    """Trials need not share their steps: a report joins the pool of each rung that it has passed.

    They are dealt into `brackets` in start order. A diverged score joins no pool.
    """

    min_resource: int
    reduction_factor: int
    max_resource: float = inf
    brackets: int = 1

    def empty(self) -> Table[int, Column]:
        return EMPTY_TABLE

    def fold(self, pools: Table[int, Column], event: Event) -> Table[int, Column]:
        if not isinstance(event, Reported) or event.loss == inf or event.step >= self.max_resource:
            return pools
        rung, resource = 0, self.min_resource
        while resource <= event.step + 1:
            if resource > event.highest_earlier_step + 1:
                key = self._key(event, rung)
                pools = pools.set(key, pools.get(key, EMPTY_COLUMN).add(event.loss))
            rung, resource = rung + 1, resource * self.reduction_factor
        return pools

    def peers(self, history: History, report: Reported, rung: int) -> Column:
        """The other trials' losses at `rung`, which `report` must be the first to pass."""
        pool = history.view(self).get(self._key(report, rung), EMPTY_COLUMN)
        return without_own(pool, history, report)

    def _key(self, report: Reported, rung: int) -> int:
        return rung * self.brackets + report.number % self.brackets
