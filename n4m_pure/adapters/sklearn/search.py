from __future__ import annotations

import time
from math import nan
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.model_selection import ParameterGrid, ParameterSampler, RandomizedSearchCV, check_cv
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.parallel import Parallel, delayed

from n4m_pure.adapters.sklearn.folds import OneSplit, fit_fold, warn_of
from n4m_pure.adapters.sklearn.race import Race
from n4m_pure.adapters.sklearn.results import cv_results, only_rows
from n4m_pure.errors import SettingError
from n4m_pure.rules import PairedRacing, Rule, settings

# With more candidates than workers in a round, one slow fit leaves fewer of them idle.
CANDIDATES_PER_WORKER = 2


class RacingSearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """`RandomizedSearchCV` that stops a candidate once its first folds show that it will not win.

    It takes the same arguments, and draws the same candidates. With `n_iter=None` it tries a whole
    grid, as `GridSearchCV` does. `pruner` is the rule, by default `PairedRacing()`.

    >>> from sklearn.datasets import load_wine
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> search = RacingSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 130]}, n_iter=None)
    >>> search.fit(*load_wine(return_X_y=True)).best_params_
    {'n_neighbors': 1}
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int | None = 10,
        pruner: Rule | None = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.pruner = pruner

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:  # noqa: N803  Its usual name.
        """`params` go to the estimator, the scorers and the splitter, as in scikit-learn."""
        rule = PairedRacing() if self.pruner is None else settings.as_rule(self.pruner, "pruner")
        candidates, data = self._candidates(), tuple(indexable(X, y))
        split_params, fit_params = self._routed(params)
        cv = check_cv(self.cv, data[1], classifier=is_classifier(self.estimator))
        splits = [OneSplit(cv, split) for split in cv.split(*data, **split_params)]
        if not candidates or not splits:
            raise SettingError("No fits were performed: there is no candidate, or cv has no split")
        error_score = nan if isinstance(self.error_score, str) else self.error_score
        metric = self.refit if isinstance(self.refit, str) else None
        race = Race(rule, len(candidates), len(splits), metric, error_score)
        names = "estimator", "scoring", "error_score", "return_train_score"
        shared, workers = (
            {name: getattr(self, name) for name in names},
            effective_n_jobs(self.n_jobs),
        )
        with Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:
            for tasks in race.rounds(1 if workers == 1 else CANDIDATES_PER_WORKER * workers):
                done = parallel(
                    delayed(fit_fold)(shared, candidates[index], splits[fold], data, params)
                    for index, fold in tasks
                )
                for (index, _), fold in zip(tasks, done, strict=True):
                    self._refuse_ambiguous_refit(fold.multimetric)
                    race.take(index, fold)
                    self._tell(race, index, candidates[index])

        folds = [fold for entrant in race.entrants for fold in entrant.folds]
        warn_of([fold.error for fold in folds if fold.error], len(folds))
        fitted = next(fold for fold in folds if not fold.error)
        self.scorer_, self.multimetric_ = fitted.scorer, fitted.multimetric
        self.cv_results_ = cv_results(candidates, race.entrants, len(splits), error_score)
        self.n_splits_, self.history_ = len(splits), race.history
        if self.refit or not self.multimetric_:
            self._choose(metric if metric and self.multimetric_ else "score")
        if self.refit:
            self._refit(data, fit_params)
        return self

    def _candidates(self) -> list[dict[str, Any]]:
        if self.n_iter is None:
            return list(ParameterGrid(self.param_distributions))
        count = settings.as_integer("n_iter", self.n_iter, least=1)
        return list(
            ParameterSampler(self.param_distributions, count, random_state=self.random_state)
        )

    def _routed(self, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those for the splitter, and those for the estimator's `fit`."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            return routed.splitter.split, routed.estimator.fit
        others = {name: value for name, value in params.items() if name != "groups"}
        return {"groups": params.get("groups")}, others

    def _refuse_ambiguous_refit(self, multimetric: bool) -> None:
        if multimetric and self.refit is True:
            raise SettingError(
                "For multi-metric scoring, refit must name the metric, or be a callable or False"
            )

    def _tell(self, race: Race, index: int, candidate: dict[str, Any]) -> None:
        entrant = race.entrants[index]
        if self.verbose and entrant.status != "running":
            why = f": {entrant.reason}" if entrant.reason else ""
            print(f"{candidate} {entrant.status} after {len(entrant.folds)} folds{why}")

    def _choose(self, metric: str) -> None:
        results = self.cv_results_
        completed = np.flatnonzero(results["status"] == "completed").tolist()
        if not completed:
            raise SettingError(
                f"no candidate ran all its folds; of the first, {results['reason'][0]}"
            )
        if callable(self.refit):
            # It sees only those that have a mean, since argmax would take a NaN for the best.
            self.best_index_ = completed[self.refit(only_rows(results, completed))]
        else:
            self.best_index_ = min(completed, key=results[f"rank_test_{metric}"].__getitem__)
            self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]

    def _refit(self, data: tuple[Any, ...], fit_params: dict[str, Any]) -> None:
        # A parameter may itself be an estimator.
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        start = time.perf_counter()
        best.fit(*(data[:1] if data[1] is None else data), **fit_params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_
