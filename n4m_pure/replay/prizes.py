"""What it costs to end a resampled sweep with a worse trial than its best.

Such a sweep has fewer good trials than a real one, so they lie further apart. To end with its third
best is therefore priced as ending with the third best of the whole table.
"""

from __future__ import annotations

from math import inf
from typing import NamedTuple

import attrs

from n4m_pure.history import statistics
from n4m_pure.replay.curves import Curves
from n4m_pure.replay.simulation import Simulation, as_share_of_the_gap

RUNNERS_UP = 3


class Regret(NamedTuple):
    absolute: float  # In the units of the score.
    relative: float


def better_trials_lost(run: Simulation) -> int | None:
    """How many were better than the best that completed. None where no finite one completed."""
    losses = run.curves.final_losses
    completed = (
        loss for loss, one in zip(losses, run.outcomes, strict=True) if one.fate == "completed"
    )
    found = min(completed, default=inf)
    better = sum(loss < found for loss in losses)
    return None if better and found == inf else better


@attrs.frozen
class Prizes:
    _finals: tuple[float, ...]  # The table's finite final losses, the best first.

    @classmethod
    def of(cls, curves: Curves) -> Prizes | None:
        finals = sorted(loss for loss in curves.final_losses if loss < inf)
        return cls(tuple(finals)) if finals else None

    def regret(self, better_trials_lost: int | None) -> Regret:
        if better_trials_lost is None:
            return Regret(inf, 1.0)
        return self._behind(self._finals[min(better_trials_lost, len(self._finals) - 1)])

    @property
    def typical_loss(self) -> Regret:
        """That of ending with one of the next few scores."""
        next_few = sorted(set(self._finals))[1 : RUNNERS_UP + 1]
        return self._behind(statistics.mean_score(next_few)) if next_few else Regret(0.0, 0.0)

    def _behind(self, loss: float) -> Regret:
        regret = loss - self._finals[0]
        return Regret(regret, as_share_of_the_gap(regret, self._finals))
