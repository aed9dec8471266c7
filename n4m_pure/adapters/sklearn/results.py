"""The `cv_results_` of a race."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from n4m_pure.adapters.sklearn.race import Entrant


def _parameter(name: str, candidates: Sequence[Mapping[str, Any]]) -> Any:
    values = [candidate[name] for candidate in candidates if name in candidate]
    numeric = all(isinstance(value, Number) for value in values)
    column = np.ma.MaskedArray(
        np.empty(len(candidates), np.array(values).dtype if numeric else object), mask=True
    )
    for index, candidate in enumerate(candidates):
        if name in candidate:
            column[index] = candidate[name]
    return column


def _ranks(means: Any, completed: Any) -> Any:
    """Those without a mean share the last rank, as failed candidates do in scikit-learn."""
    ranked = np.sort(-means[~np.isnan(means)])
    ranks = np.where(np.isnan(means), len(ranked), np.searchsorted(ranked, -means)) + 1
    return np.where(completed | (ranks > 1), ranks, 2).astype(np.int32)


def cv_results(
    candidates: Sequence[Mapping[str, Any]],
    entrants: Sequence[Entrant],
    folds: int,
    error_score: float,
) -> dict[str, Any]:
    """A fold that was not run is NaN."""
    names = next(fold.figures for one in entrants for fold in one.folds if not fold.error)
    completed = np.array([one.status == "completed" for one in entrants])
    pruned = np.array([one.status == "pruned" for one in entrants])
    results: dict[str, Any] = {}
    for name in ("fit_time", "score_time"):
        times = [[fold.figures.get(name, 0.0) for fold in one.folds] for one in entrants]
        results[f"mean_{name}"] = np.array([np.mean(each) for each in times])
        results[f"std_{name}"] = np.array([np.std(each) for each in times])
    for name in dict.fromkeys(name for candidate in candidates for name in candidate):
        results[f"param_{name}"] = _parameter(name, candidates)
    results["params"] = list(candidates)
    for name in (name for name in names if name.startswith(("test_", "train_"))):
        table = np.full((len(entrants), folds), np.nan)
        for row, entrant in zip(table, entrants, strict=True):
            row[: len(entrant.folds)] = [
                fold.figures.get(name, error_score) for fold in entrant.folds
            ]
        results |= {f"split{fold}_{name}": table[:, fold] for fold in range(folds)}
        results[f"mean_{name}"], results[f"std_{name}"] = table.mean(axis=1), table.std(axis=1)
        if name.startswith("test_"):
            results[f"rank_{name}"] = _ranks(results[f"mean_{name}"], completed)
            # NumPy takes NaN for the greatest, so argmax and sorting would pick a pruned one.
            results[f"mean_{name}"][pruned] = -np.inf
    results["status"] = np.array([one.status for one in entrants], object)
    results["n_folds"] = np.array([len(one.folds) for one in entrants])
    results["reason"] = np.array([one.reason for one in entrants], object)
    return results


def only_rows(results: Mapping[str, Any], rows: Sequence[int]) -> dict[str, Any]:
    return {
        name: [column[row] for row in rows] if isinstance(column, list) else column[rows]
        for name, column in results.items()
    }
