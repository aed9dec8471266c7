"""What a user chose within a source, and what a reader understood of it."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from n4m_pure.errors import DataError
from n4m_pure.history import Direction
from n4m_pure.replay import Curve, Curves


def _name(value: object) -> str | None:
    return None if value is None else str(value)


@attrs.frozen(kw_only=True)
class Choices:
    """The names of the columns, and of the study, where the source has several."""

    trial: str | None = attrs.field(default=None, converter=_name)
    step: str | None = attrs.field(default=None, converter=_name)
    metric: str | None = attrs.field(default=None, converter=_name)
    study: str | None = attrs.field(default=None, converter=_name)


@attrs.frozen(kw_only=True)
class Reading:
    source: str
    format: str
    curves: tuple[Curve, ...]
    chosen: Mapping[str, str]  # The name that was taken for the trial, the step and the metric.
    direction: Direction | None = None
    folds: bool = False
    notes: tuple[str, ...] = ()

    def __attrs_post_init__(self) -> None:
        if not self.curves:
            raise DataError(f"{self.source}: it holds no reports")

    def remarks(self) -> list[str]:
        """What a user should know before trusting a replay of these curves."""
        longest = max(curve.steps[-1] for curve in self.curves)
        cut = sum(curve.cut_short for curve in self.curves)
        short = sum(not curve.cut_short and curve.steps[-1] < longest for curve in self.curves)
        remarks = list(self.notes)
        if cut:
            remarks.append(
                f"{cut:,} of {len(self.curves):,} curves were cut short at the source, "
                "so how they would have gone on is unknown."
            )
        if short:
            remarks.append(
                f"{short:,} of {len(self.curves):,} curves end before the last step; nothing says "
                "that they were stopped, so each completes where it ends."
            )
        return remarks

    def to_curves(
        self, direction: str | None = None, final: str | None = None, raw_steps: bool = False
    ) -> Curves:
        if direction is None and self.direction is None:
            raise DataError(
                f"{self.source} does not say whether lower or higher scores are better: "
                "add --direction minimize or --direction maximize (in Python, direction=...)"
            )
        if direction is not None and self.direction not in (None, direction):
            raise DataError(
                f"{self.source} says that its direction is {self.direction}, not {direction!r}"
            )
        final = final or ("mean" if self.folds else "last")
        curves = Curves(self.curves, self.direction or direction, final)  # type: ignore[arg-type]
        return curves if raw_steps else curves.renumbered()


def without_reports(trials: int) -> tuple[str, ...]:
    return (f"Trials without a report were left out: {trials:,}.",) if trials else ()
