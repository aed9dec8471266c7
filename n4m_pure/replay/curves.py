"""Recorded scores of past trials."""

from __future__ import annotations

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from reprlib import repr as brief
from typing import Any, Literal, TypeAlias, get_args

import attrs

from n4m_pure.errors import DataError, EventError, SettingError
from n4m_pure.history import Direction, TrialId
from n4m_pure.history.inputs import (
    as_direction,
    as_score_and_loss,
    as_step,
    as_trial_id,
    loss_of,
    unboxed,
)
from n4m_pure.history.statistics import mean_score
from n4m_pure.rules import settings

Final: TypeAlias = Literal["recorded", "last", "mean", "best"]


@attrs.frozen
class Curve:
    """One trial's recorded scores."""

    trial: TrialId
    """Its id."""
    steps: tuple[int, ...]
    """The steps at which it reported, rising."""
    scores: tuple[float, ...]
    """Its score at each of those."""
    cut_short: bool = False
    """Whether its source stopped it early, so that its final score is unknown."""
    durations: tuple[float, ...] | None = None
    """The seconds that each report took, if they are known."""
    final: float | None = None
    """The final score that its source recorded, if any."""

    def __attrs_post_init__(self) -> None:
        lengths = {len(self.steps), len(self.scores), len(self.durations or self.steps)}
        if len(lengths) > 1 or not self.steps:
            raise DataError(f"trial {self.trial!r}: a curve needs one score for each of its steps")
        if any(map(operator.ge, self.steps, self.steps[1:])):
            raise DataError(f"trial {self.trial!r}: the steps of a curve must rise")


def _one_direction(name: str, value: object) -> Direction:
    direction = as_direction(value)
    if not isinstance(direction, str):
        raise SettingError("a replay takes one objective, so direction cannot be a tuple")
    return direction


@attrs.frozen(repr=False)
class Curves:
    """A table of recorded curves, to replay rules on. `read_curves` and `Curves.of` make one."""

    curves: tuple[Curve, ...] = attrs.field(validator=settings.storing(lambda _, many: tuple(many)))
    """One for each trial, in the order in which they start by default."""
    direction: Direction = attrs.field(validator=settings.storing(_one_direction))
    """Whether lower or higher scores are better."""
    final: Final = attrs.field(default=None, validator=settings.one_of(*get_args(Final), None))
    """What a trial's final score is: its "recorded" one, or its "last", "mean" or "best" score.

    By default it is the recorded one, and else the last, or the mean for folds.
    """
    folds: bool = attrs.field(default=False, validator=settings.flag)
    """Whether the steps are cross-validation folds. A `final` of "mean" makes them so."""
    source_steps: tuple[int, ...] | None = attrs.field(default=None, eq=False, kw_only=True)
    """Where the steps were renumbered, the source's own step for each."""
    final_losses: tuple[float, ...] = attrs.field(init=False, eq=False)
    """The loss with which each trial ends: `inf` where it diverged, or was cut short."""

    def __attrs_post_init__(self) -> None:
        if not self.curves:
            raise DataError("there are no reports to replay")
        [(trial, times)] = Counter(curve.trial for curve in self.curves).most_common(1)
        if times > 1:
            raise DataError(f"trial {trial!r} has {times} curves")
        self._settle_final()
        losses = (
            math.inf if curve.cut_short else loss_of(self.final_score(curve), self.direction)
            for curve in self.curves
        )
        object.__setattr__(self, "final_losses", tuple(losses))

    def _settle_final(self) -> None:
        recorded = [
            curve for curve in self.curves if curve.final is not None and not curve.cut_short
        ]
        if self.final == "recorded" and not recorded:
            raise DataError("the source recorded no final scores; use 'last', 'mean' or 'best'")
        final = self.final
        if final is None:
            usual: Final = "mean" if self.folds else "last"
            differs = any(not _same(one.final, self._score(one, usual)) for one in recorded)
            final = "recorded" if differs else usual
        object.__setattr__(self, "final", final)
        object.__setattr__(self, "folds", self.folds if final == "recorded" else final == "mean")

    @classmethod
    def of(cls, scores: Any, *, direction: str, final: str = "last") -> Curves:
        """From rows of scores, or from `{trial: row}`. A row is a sequence or `{step: score}`.

        A score of None is no report; NaN is a diverged one.

        >>> Curves.of({"a": [0.9, 0.4], "b": {0: 0.8, 5: 0.7}}, direction="minimize")
        <Curves: 2 trials, 4 reports, minimize, final score: last>
        """
        curves = (_curve_of(trial, row) for trial, row in _items(scores, "the table"))
        return cls(tuple(filter(None, curves)), direction, final)  # type: ignore[arg-type]

    @property
    def steps(self) -> list[int]:
        """The distinct steps, rising."""
        return sorted(set().union(*(curve.steps for curve in self.curves)))

    @property
    def steps_total(self) -> int:
        """How many reports it has."""
        return sum(len(curve.steps) for curve in self.curves)

    @property
    def cut_short(self) -> int:
        """How many curves their source stopped early."""
        return sum(curve.cut_short for curve in self.curves)

    @property
    def timed(self) -> bool:
        """Whether every curve has durations."""
        return all(curve.durations for curve in self.curves)

    def final_score(self, curve: Curve) -> float:
        """The final score of one of its curves."""
        if self.final != "recorded":
            return self._score(curve, self.final)
        if curve.final is None:
            return self._score(curve, "mean" if self.folds else "last")
        return curve.final

    def _score(self, curve: Curve, final: Final) -> float:
        scores = curve.scores
        if final == "last":
            return scores[-1]
        if final == "best":
            return min(scores, key=lambda score: loss_of(score, self.direction))
        return mean_score(scores)

    def with_curves(self, curves: Iterable[Curve]) -> Curves:
        """A table of other curves, which are scored as these are."""
        curves = tuple(curves)
        has_finals = any(curve.final is not None and not curve.cut_short for curve in curves)
        final: Any = None if self.final == "recorded" and not has_finals else self.final
        return attrs.evolve(self, curves=curves, final=final)

    def renumbered(self) -> Curves:
        """The same curves on steps 0, 1, 2, ..."""
        steps = self.steps
        if steps[-1] == len(steps) - 1:
            return self
        ranks = {step: rank for rank, step in enumerate(steps)}
        source_steps = tuple(self.in_source_steps().steps)
        return attrs.evolve(self._on_steps(ranks.__getitem__), source_steps=source_steps)

    def in_source_steps(self) -> Curves:
        """Undoes `renumbered`."""
        if self.source_steps is None:
            return self
        return attrs.evolve(self._on_steps(self.source_steps.__getitem__), source_steps=None)

    def _on_steps(self, new_step: Callable[[int], int]) -> Curves:
        return self.with_curves(
            attrs.evolve(curve, steps=tuple(map(new_step, curve.steps))) for curve in self.curves
        )

    def __len__(self) -> int:
        return len(self.curves)

    def __repr__(self) -> str:
        return (
            f"<Curves: {len(self)} trials, {self.steps_total} reports, {self.direction}, "
            f"final score: {self.final}>"
        )


def _same(recorded: Any, score: float) -> bool:
    """Up to the last bits, in which two ways to take a mean differ."""
    both_nan = math.isnan(recorded) and math.isnan(score)
    return both_nan or math.isclose(recorded, score, rel_tol=1e-14)


def as_curves(value: object) -> Curves:
    if not isinstance(value, Curves):
        raise DataError(
            f"expected Curves, not {brief(value)}; read_curves makes them of a study or a table"
        )
    return value


def natural_key(trial: TrialId) -> tuple[list[tuple[int, str]], str]:
    """Sorts run2 before run10."""
    pieces = re.split("([0-9]+)", str(trial))
    return [
        (len(piece.lstrip("0")), piece.lstrip("0")) if place % 2 else (0, piece)
        for place, piece in enumerate(pieces)
    ], repr(trial)


def _items(collection: Any, what: str) -> Iterable[tuple[Any, Any]]:
    # A pandas Series is a mapping if its index has a name; otherwise that only numbers its rows.
    if isinstance(collection, Mapping) or getattr(getattr(collection, "index", None), "name", None):
        items: Iterable[tuple[Any, Any]] = collection.items()
        return items
    plain = unboxed(collection)
    if isinstance(plain, str | bytes) or not isinstance(plain, Iterable):
        raise DataError(f"{what} must be a sequence or a mapping, not {brief(collection)}")
    return enumerate(plain)


def _curve_of(trial: Any, row: Any) -> Curve | None:
    try:
        trial = as_trial_id(trial)
        if type(row) is list and set(map(type, row)) == {float} and not math.isnan(sum(row)):
            return Curve(trial, tuple(range(len(row))), tuple(row))  # Nothing needs converting.
        reports = sorted(
            (as_step(step, trial), as_score_and_loss(score, "minimize", trial, step)[0])
            for step, score in _items(row, f"the scores of trial {trial!r}")
            if score is not None
        )
    except EventError as error:
        raise DataError(str(error)) from None
    return Curve(trial, *zip(*reports, strict=True)) if reports else None  # type: ignore[arg-type]
