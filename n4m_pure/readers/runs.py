"""What every source gives: plain records, a column at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from n4m_pure.history import Direction, TrialId
from n4m_pure.readers.sheet import Sheet


class Run(NamedTuple):
    """One run's reports of one metric, in the order in which they were written."""

    name: TrialId
    steps: Sequence[int]
    scores: Sequence[float]
    seconds: Sequence[float] | None = None
    status: str | None = None  # In the source's own word.
    final: float | None = None
    sheet: Sheet | None = None
    rows: Sequence[int] = ()  # Where in the sheet each report stands.

    def only(self, places: Sequence[int]) -> Run:
        return self._replace(
            steps=[self.steps[at] for at in places],
            scores=[self.scores[at] for at in places],
            seconds=self.seconds and [self.seconds[at] for at in places],
            rows=self.rows and [self.rows[at] for at in places],
        )


class Source(NamedTuple):
    format: str
    runs: Sequence[Run]
    direction: Direction | None = None
    folds: bool = False
    # Each of these stands unless an option says otherwise. None makes the user say.
    metric: str = "score"
    step: str = "step"
    nan: str | None = "diverged"
    restarts: str | None = None
