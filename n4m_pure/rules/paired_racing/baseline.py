"""The best completed trials, and what they say about each fold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from n4m_pure.history import Finished, TrialId, statistics
from n4m_pure.rules.paired_racing.noise import PANEL, Noise, noise_of, profile_of


class Finisher(NamedTuple):
    """Finishers sort with the most folds first, since a mean over fewer may be over easy ones."""

    fewer_folds: int
    mean: float
    number: int
    trial: TrialId
    losses: Mapping[int, float]  # By rising step.


class Fold(NamedTuple):
    loss: float  # Of the best trial.
    luck: float  # How much worse that would be, had the fold suited it no more than the panel.


class Baseline(NamedTuple):
    trial: TrialId
    folds: Mapping[int, Fold]
    noise: Noise


def finisher_of(ending: Finished) -> Finisher | None:
    """None unless the trial completed, with finite scores on its folds."""
    if ending.status != "completed":
        return None
    losses = dict(sorted((report.step, report.loss) for report in ending.reports))
    if not losses or inf in losses.values():
        return None
    mean = statistics.mean_score(list(losses.values()))
    return Finisher(-len(losses), mean, ending.number, ending.trial, losses)


def baseline_of(finishers: Sequence[Finisher]) -> Baseline | None:
    if not finishers:
        return None
    best = finishers[0]
    own, *others = (
        profile_of(list(finisher.losses.values()))
        for finisher in finishers[:PANEL]
        if finisher.losses.keys() == best.losses.keys()
    )
    folds = {
        step: Fold(loss, sum([each - mine for each in theirs]) / (1 + len(theirs)))
        for (step, loss), mine, *theirs in zip(best.losses.items(), own, *others, strict=True)
    }
    return Baseline(best.trial, folds, noise_of(own, others))
