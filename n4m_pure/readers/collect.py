"""Groups reports, in whatever order they were written, into curves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from itertools import pairwise

from n4m_pure.errors import DataError
from n4m_pure.history import TrialId
from n4m_pure.replay.curves import Curve, natural_key

_TOTALS = ("total", "totals", "grand total")


def collect(
    trials: Sequence[TrialId],
    steps: Sequence[int],
    scores: Sequence[float],
    places: Callable[[int, int], str],
    *,
    hint: str = "",
    cut_short: Container[TrialId] = (),
    durations: Sequence[float] | None = None,
) -> tuple[Curve, ...]:
    """`places` says where two conflicting reports stand. Exact repeats count once.

    Trials keep the order in which they first appear, unless the rows are so jumbled that their
    order cannot mean anything: then they are sorted by id.
    """
    reports: dict[TrialId, dict[int, int]] = defaultdict(dict)
    for at, (trial, step) in enumerate(zip(trials, steps, strict=True)):
        first = reports[trial].setdefault(step, at)
        if first != at and repr(scores[first] + 0.0) != repr(scores[at] + 0.0):
            raise DataError(
                f"{places(first, at)}: trial {trial!r} has two scores at step {step}, "
                f"{scores[first]} and {scores[at]}{hint}"
            )

    if str(last := next(reversed(reports), "")).casefold() in _TOTALS:
        at = next(iter(reports[last].values()))
        raise DataError(f"{places(at, at)}: {last!r} looks like a sum; remove or rename it")

    curves, rising = [], True
    for trial, rows in reports.items():
        ordered = sorted(rows)
        rising = rising and ordered == list(rows)
        kept = [rows[step] for step in ordered]
        times = tuple(map(durations.__getitem__, kept)) if durations else None
        own_scores = tuple(map(scores.__getitem__, kept))
        curves.append(Curve(trial, tuple(ordered), own_scores, trial in cut_short, times))
    if not rising and sum(one != other for one, other in pairwise(trials)) >= len(curves):
        curves.sort(key=lambda curve: natural_key(curve.trial))
    return tuple(curves)
