"""A study's trials as plain records, and what stands out among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

from n4m_pure.history import Finished, History, Reported, Trial, TrialId, statistics
from n4m_pure.shell.collector import no_full_collections
from n4m_pure.shell.study import Study


@no_full_collections()
def records_of(study: Study, why_pruned: Callable[[Trial], str | None]) -> list[dict[str, Any]]:
    """As in scikit-learn's `cv_results_`, parameters come whole, and in a column each."""
    records = []
    for trial, member in zip(study.history.trials.values(), study.plan.members, strict=True):
        params, last = dict(member.assignment.params), trial.reports.last()
        records.append(
            {
                "trial": trial.id,
                "status": trial.status,
                "score": trial.score,
                "steps": len(trial.reports),
                "last_score": last and last.score,
                "reason": why_pruned(trial) if trial.status == "pruned" else trial.error,
                "params": params,
                **{f"param_{name}": value for name, value in params.items()},
            }
        )
    return records


def steps_saved(history: History) -> int | None:
    """An estimate: each pruned trial would have run as long as the median completed one."""
    trials = history.trials.values()
    lengths = [len(one.reports) for one in trials if one.status == "completed" and one.reports]
    if not lengths:
        return None
    usual = median(lengths)
    return round(sum(max(usual - len(one.reports), 0) for one in trials if one.status == "pruned"))


def overlooked(history: History, best: Finished | None, *, folds: bool) -> dict[TrialId, float]:
    """The pruned trials whose best score, or mean on folds, beat the best completed trial's."""
    if best is None or best.loss is None:
        return {}

    def standing(reports: Sequence[Reported]) -> float:
        return (
            statistics.mean_score([one.loss for one in reports]) if folds else reports[-1].best_loss
        )

    bar = best.loss
    if last := best.reports.last():  # Its final score may be of another metric than the reports.
        bar = standing(best.reports) if folds else min(max(bar, last.best_loss), last.loss)
    return {
        trial.id: history.score_of(loss)
        for trial in history.trials.values()
        if trial.status == "pruned" and trial.reports and (loss := standing(trial.reports)) < bar
    }
