"""Fits and scores one candidate on one fold, exactly as scikit-learn's own searches do."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils.metadata_routing import get_routing_for_object


class Fold(NamedTuple):
    """What one fit gave. `figures` are by their names in `cv_results_`, such as test_score."""

    figures: Mapping[str, float]
    scorer: Any = None
    multimetric: bool = False
    error: str | None = None  # Where the fit failed.


class OneSplit:
    """A splitter that gives one split of `cv`, and asks for the metadata that `cv` does."""

    def __init__(self, cv: Any, split: tuple[Any, Any]) -> None:
        self._routing, self._split = get_routing_for_object(cv), split

    def split(self, *_: object, **__: object) -> Iterator[tuple[Any, Any]]:
        yield self._split

    def get_n_splits(self, *_: object, **__: object) -> int:
        return 1

    def get_metadata_routing(self) -> Any:
        return self._routing


def fit_fold(
    settings: Mapping[str, Any],
    candidate: Mapping[str, Any],
    split: OneSplit,
    data: tuple[Any, Any],
    params: Mapping[str, Any],
) -> Fold:
    """A search of one candidate is the public way to get their weights, kernels and errors."""
    grid = {name: [value] for name, value in candidate.items()}
    search = GridSearchCV(param_grid=grid, cv=split, refit=False, **settings)
    try:
        search.fit(*data, **params)
    except ValueError as error:
        _, failed, details = str(error).partition("1 fits failed with the following error:\n")
        if not failed:
            raise
        return Fold({}, error=details.strip())
    figures = {
        name.removeprefix("mean_"): float(values[0])
        for name, values in search.cv_results_.items()
        if name.startswith("mean_")
    }
    return Fold(figures, search.scorer_, search.multimetric_)


def warn_of(errors: list[str], fits: int) -> None:
    details = "\n\n".join(dict.fromkeys(errors))
    if len(errors) == fits:
        raise ValueError(f"All the {fits} fits failed, with these errors:\n{details}")
    if errors:
        message = (
            f"{len(errors)} fits failed out of a total of {fits}, with these errors:\n{details}"
        )
        warnings.warn(message, FitFailedWarning, stacklevel=3)
