from __future__ import annotations

import time
from itertools import starmap
from math import nan
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.model_selection import ParameterGrid, ParameterSampler, RandomizedSearchCV, check_cv
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.parallel import Parallel, delayed

from n4m_pure.adapters.sklearn.folds import Task, warn_of
from n4m_pure.adapters.sklearn.race import Race
from n4m_pure.adapters.sklearn.results import cv_results, only_rows
from n4m_pure.adapters.sklearn.scoring import Scoring
from n4m_pure.errors import SettingError
from n4m_pure.rules import PairedRacing, Rule, settings


class RacingSearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """`RandomizedSearchCV` that stops a candidate once its first folds make it unlikely to win.

    It takes the same arguments, and draws the same candidates. With `n_iter=None` it tries a whole
    grid, as `GridSearchCV` does. `pruner` is the rule, by default `PairedRacing()`.

    `cv_results_` gains the columns `status`, `n_folds` and `reason`. A pruned candidate has the
    `mean_test_score` -inf, and shares the last rank. `history_` holds the race as a `History`.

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
        candidates, (task, split_params) = self._candidates(), self._task(X, y, params)
        cv = check_cv(self.cv, task.y, classifier=is_classifier(self.estimator))
        splits = [[*map(np.asarray, one)] for one in cv.split(task.x, task.y, **split_params)]
        if not candidates or not splits:
            raise SettingError("No fits were performed: there is no candidate, or cv has no split")
        error_score = nan if isinstance(self.error_score, str) else self.error_score
        metric = self.refit if isinstance(self.refit, str) else None
        race = Race(rule, len(candidates), len(splits), metric, error_score)
        self._run(race, task, candidates, splits)

        folds = [fold for entrant in race.entrants for fold in entrant.folds]
        warn_of([fold.error for fold in folds if fold.error], len(folds))
        if self.verbose:
            print(f"Ran {len(folds):,} of {len(candidates) * len(splits):,} fits")
        self.scorer_ = task.scoring.by_name or task.scoring.scorer
        self.multimetric_ = any(fold.multimetric for fold in folds)
        self.cv_results_ = cv_results(candidates, race.entrants, len(splits), error_score)
        self.n_splits_, self.history_ = len(splits), race.history
        if self.refit or not self.multimetric_:
            self._choose(metric if metric and self.multimetric_ else "score")
        if self.refit:
            self._refit(task)
        return self

    def _run(
        self, race: Race, task: Task, candidates: list[dict[str, Any]], splits: list[Any]
    ) -> None:
        if self.verbose:
            print(f"Racing {len(candidates):,} candidates on {len(splits)} folds")
        workers = effective_n_jobs(self.n_jobs)
        with Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:
            for entries in race.rounds(workers):
                fits = [(candidates[index], *splits[fold]) for index, fold in entries]
                # On one worker, joblib would only add a tenth of a millisecond to each fit.
                done = (
                    starmap(task.run, fits)
                    if workers == 1
                    else parallel(delayed(Task.run)(task, *fit) for fit in fits)
                )
                for (index, _), fold in zip(entries, done, strict=True):
                    self._refuse_ambiguous_refit(fold.multimetric)
                    race.take(index, fold)
                    self._tell(race, index, candidates[index])

    def _candidates(self) -> list[dict[str, Any]]:
        if self.n_iter is None:
            return list(ParameterGrid(self.param_distributions))
        count = settings.as_integer("n_iter", self.n_iter, least=1)
        return list(
            ParameterSampler(self.param_distributions, count, random_state=self.random_state)
        )

    def _task(self, x: Any, y: Any, params: dict[str, Any]) -> tuple[Task, dict[str, Any]]:
        """With the parameters that go to the splitter."""
        routed = get_config()["enable_metadata_routing"]
        scoring = Scoring.checked(self.estimator, self.scoring, self.error_score, routed=routed)
        if routed:
            to = process_routing(self, "fit", **params)
            to_split, to_fit, to_score = to.splitter.split, to.estimator.fit, to.scorer.score
        else:
            to_fit, weights = dict(params), params.get("sample_weight")
            to_split = {"groups": to_fit.pop("groups", None)}
            to_score = {} if weights is None else {"sample_weight": weights}
        x, y = indexable(x, y)
        with_train_score = bool(self.return_train_score)
        return Task(self.estimator, x, y, to_fit, to_score, scoring, with_train_score), to_split

    def _refuse_ambiguous_refit(self, multimetric: bool) -> None:
        if multimetric and self.refit is True:
            raise SettingError(
                "For multi-metric scoring, refit must name the metric, or be a callable or False"
            )

    def _tell(self, race: Race, index: int, candidate: dict[str, Any]) -> None:
        entrant = race.entrants[index]
        if self.verbose > 1 and entrant.status != "running":
            params = ", ".join(f"{name}={value}" for name, value in candidate.items())
            why = f": {entrant.reason}" if entrant.reason else ""
            print(f"Trial {index} ({params}) {entrant.status} at fold {len(entrant.folds)}{why}")

    def _choose(self, metric: str) -> None:
        results = self.cv_results_
        completed = np.flatnonzero(results["status"] == "completed").tolist()
        if not completed:
            raise SettingError(
                f"no candidate ran all its folds; of the first, {results['reason'][0]}"
            )
        if callable(self.refit):
            # It sees only those that ran every fold, since it may choose by any column.
            self.best_index_ = completed[self.refit(only_rows(results, completed))]
        else:
            self.best_index_ = min(completed, key=results[f"rank_test_{metric}"].__getitem__)
            self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]

    def _refit(self, task: Task) -> None:
        best, start = task.model(self.best_params_), time.perf_counter()
        best.fit(*([task.x] if task.y is None else [task.x, task.y]), **task.fit_params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - start
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_
