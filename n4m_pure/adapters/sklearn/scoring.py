"""Scores a fitted model, with scikit-learn's handling of weights and of scorers that fail."""

from __future__ import annotations

import traceback
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from sklearn.metrics import check_scoring

from n4m_pure.history.inputs import plain_float
from n4m_pure.rules import settings


class Scoring(NamedTuple):
    scorer: Any  # For several metrics, it gives a dict, with a traceback for each that failed.
    by_name: dict[str, Any] | None  # None unless `scoring` lists several.
    error_score: Any
    routed: bool  # With metadata routing, a scorer gets only what it has asked for.

    @classmethod
    def checked(cls, estimator: Any, scoring: Any, error_score: Any, *, routed: bool) -> Scoring:
        if not isinstance(error_score, Real) and error_score != "raise":
            raise settings.refusal("error_score", "'raise' or a number", error_score)
        scorer, by_name = check_scoring(estimator, scoring, raise_exc=error_score == "raise"), None
        if isinstance(scoring, list | tuple | set | dict):
            given = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
            by_name = {name: check_scoring(estimator, one) for name, one in given.items()}
        return cls(scorer, by_name, error_score, routed)

    def of(
        self, model: Any, data: tuple[Any, ...], params: Mapping[str, Any]
    ) -> float | dict[str, float]:
        try:
            scores = self._called(model, data, params)
        except Exception:
            if self.error_score == "raise":
                raise
            return self._failed(traceback.format_exc())
        if not isinstance(scores, dict):
            return _as_number(scores)
        return {
            name: self._failed(one) if self.by_name and isinstance(one, str) else _as_number(one)
            for name, one in scores.items()
        }

    def _called(self, model: Any, data: tuple[Any, ...], params: Mapping[str, Any]) -> Any:
        """Without routing, `params` are weights. Only a call shows whether a metric takes them."""
        try:
            return self.scorer(model, *data, **params)
        except TypeError as error:
            refuses_weights = "unexpected keyword argument 'sample_weight'" in str(error)
            if self.routed or self.by_name or not (params and refuses_weights):
                raise
        message = f"The scoring {self.scorer} does not support sample_weight, so it is unweighted."
        warnings.warn(message, stacklevel=2)
        return self.scorer(model, *data)

    def _failed(self, details: str) -> float:
        message = f"Scoring failed, so this fold's score is {self.error_score}. Details:\n{details}"
        warnings.warn(message, stacklevel=2)
        return float(self.error_score)


def _as_number(score: Any) -> float:
    number = plain_float(score.item() if getattr(score, "size", None) == 1 else score)
    if number is None:
        raise settings.refusal("what a scorer returns", "a number, or a dict of numbers", score)
    return number
