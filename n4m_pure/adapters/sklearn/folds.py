"""Fits and scores one candidate on one fold, as scikit-learn's own searches do.

Its public way to do that, a search of one candidate, doubles the time of a quick fit.
"""

from __future__ import annotations

import time
import traceback
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import _safe_indexing, get_tags, indexable  # All three are in its public API.

from n4m_pure.adapters.sklearn.scoring import Scoring
from n4m_pure.errors import SettingError


class Fold(NamedTuple):
    """What one fit gave. `figures` are by their names in `cv_results_`, such as test_score."""

    figures: Mapping[str, float]
    multimetric: bool = False
    error: str | None = None  # Where the fit failed.


def _length(value: Any) -> int | None:
    """None for what is no array."""
    if shape := getattr(value, "shape", None):
        return int(shape[0])
    is_sized = hasattr(value, "__len__") and not hasattr(value, "shape")
    return len(value) if is_sized and not isinstance(value, str | Mapping) else None


def _rows(values: Any, rows: Any) -> Any:
    # For a small array, asking what kind of table it is takes longer than a quick model's scoring.
    return values[rows] if type(values) is np.ndarray else _safe_indexing(values, rows)


class Task(NamedTuple):
    """What all fits of a search share."""

    estimator: Any
    x: Any
    y: Any
    fit_params: Mapping[str, Any]
    score_params: Mapping[str, Any]
    scoring: Scoring
    with_train_score: bool

    def model(self, candidate: Mapping[str, Any]) -> Any:
        # A parameter may itself be an estimator.
        return clone(self.estimator).set_params(**clone(candidate, safe=False))

    def run(self, candidate: Mapping[str, Any], train: Any, test: Any) -> Fold:
        model, start = self.model(candidate), time.perf_counter()
        columns = train if get_tags(model).input_tags.pairwise else None
        data = {"test": self._data(test, columns), "train": self._data(train, columns)}
        try:
            model.fit(*data["train"], **self._at(train, self.fit_params))
        except Exception:
            if self.scoring.error_score == "raise":
                raise
            return Fold({"fit_time": time.perf_counter() - start}, error=traceback.format_exc())
        figures, multimetric = {"fit_time": (fitted := time.perf_counter()) - start}, False
        for part, rows in (("test", test), ("train", train))[: 1 + self.with_train_score]:
            scores = self.scoring.of(model, data[part], self._at(rows, self.score_params))
            figures.setdefault("score_time", time.perf_counter() - fitted)
            multimetric = isinstance(scores, dict)
            named = scores if isinstance(scores, dict) else {"score": scores}
            figures |= {f"{part}_{name}": score for name, score in named.items()}
        return Fold(figures, multimetric)

    def _data(self, rows: Any, columns: Any) -> tuple[Any, ...]:
        """A precomputed kernel keeps only the `columns` of the rows that are trained on."""
        x = _rows(self.x, rows)
        if columns is not None:
            if getattr(self.x, "shape", None) != (_length(self.x),) * 2:
                raise SettingError("X should be a square kernel matrix, as an array")
            x = _safe_indexing(x, columns, axis=1)
        return (x,) if self.y is None else (x, _rows(self.y, rows))

    def _at(self, rows: Any, params: Mapping[str, Any]) -> dict[str, Any]:
        """A parameter with a value for each sample is split as the samples are."""
        return {
            name: _rows(indexable(value)[0], rows) if _length(value) == _length(self.x) else value
            for name, value in params.items()
        }


def warn_of(errors: list[str], fits: int) -> None:
    details = "\n\n".join(dict.fromkeys(errors))
    if len(errors) == fits:
        raise ValueError(f"All the {fits} fits failed, with these errors:\n{details}")
    if errors:
        message = (
            f"{len(errors)} fits failed out of a total of {fits}, with these errors:\n{details}"
        )
        warnings.warn(message, FitFailedWarning, stacklevel=3)
