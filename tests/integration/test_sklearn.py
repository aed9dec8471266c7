import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import coo_array
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    RandomizedSearchCV,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from n4m_pure import Never, SettingError, Threshold, read_curves
from n4m_pure.adapters.sklearn import RacingSearchCV
from n4m_pure.adapters.sklearn.folds import Fold
from n4m_pure.adapters.sklearn.race import Race

X, Y = load_wine(return_X_y=True)
X = scale(X)
SPACE = {"C": loguniform(0.01, 10), "gamma": loguniform(0.001, 10)}
GROUPS, WEIGHTS = np.arange(len(Y)) % 6, 1 + np.arange(len(Y)) % 3
CV = StratifiedKFold(5, shuffle=True, random_state=0)


def raced(**settings):
    return RacingSearchCV(SVC(), SPACE, **{"n_iter": 14, "cv": CV, "random_state": 0} | settings)


def assert_same_results(ours, theirs):
    assert set(ours) - set(theirs) == {"status", "n_folds", "reason"}
    for name in (name for name in theirs if not name.endswith("_time")):
        if name.startswith("param"):
            assert repr(list(ours[name])) == repr(list(theirs[name]))
        else:
            np.testing.assert_allclose(ours[name], theirs[name], err_msg=name)


def fails_for_a_high_c(model, x, y):
    return np.array([model.score(x, y)]) if model.C < 2 else 1 / 0


UNWEIGHTED = make_scorer(lambda truth, guess: np.mean(truth == guess))
WEIGHED = {"sample_weight": WEIGHTS}
STEPS = Pipeline([("model", SVC())])
AS_IN_SKLEARN = {
    "distributions": (SVC(), SPACE, {}, (X, Y), {}),
    "estimators in a list of grids": (
        STEPS,
        [{"model": [DummyClassifier(), SVC()]}, {"model__C": np.array([0.1, 1.0])}],
        {},
        (X, Y),
        {},
    ),
    "groups and weights": (
        SVC(),
        SPACE,
        {"cv": GroupKFold(3)},
        (X, Y),
        {"groups": GROUPS, "sample_weight": WEIGHTS},
    ),
    "several metrics": (
        SVC(),
        SPACE,
        {"scoring": ["accuracy", "f1_macro"], "refit": "f1_macro", "return_train_score": True},
        (pd.DataFrame(X).add_prefix("f"), Y),
        {},
    ),
    "a precomputed kernel": (SVC(kernel="precomputed"), {"C": SPACE["C"]}, {}, (X @ X.T, Y), {}),
    "no target": (GaussianMixture(random_state=0), {"n_components": [1, 2, 3, 4]}, {}, (X,), {}),
    "a sparse matrix and a list of weights": (
        SVC(),
        SPACE,
        {"scoring": "f1_macro", "return_train_score": True},
        (coo_array(X), list(Y)),
        {"sample_weight": list(WEIGHTS)},
    ),
    "weights that a metric does not take": (SVC(), SPACE, {"scoring": UNWEIGHTED}, (X, Y), WEIGHED),
    "weights that a function does not take": (
        SVC(),
        SPACE,
        {"scoring": lambda model, x, y: model.score(x, y)},
        (X, Y),
        WEIGHED,
    ),
    "weights that one of several metrics takes": (
        SVC(),
        SPACE,
        {"scoring": {"plain": UNWEIGHTED, "weighted": "accuracy"}, "refit": "plain"},
        (X, Y),
        WEIGHED,
    ),
    "weights in a series with its own index": (
        STEPS,
        {"model__C": SPACE["C"]},
        {},
        (pd.DataFrame(X, GROUPS), pd.Series(Y, GROUPS)),
        {"model__sample_weight": pd.Series(WEIGHTS, GROUPS)},
    ),
    "a parameter that is not one for each sample": (
        SGDClassifier(random_state=0),
        {"alpha": SPACE["C"]},
        {},
        (X, Y),
        {"intercept_init": [0.0, 1.0, 2.0]},
    ),
    "a metric that fails": (
        SVC(),
        {"C": [0.1, 1, 5, 9]},
        {"scoring": fails_for_a_high_c, "error_score": -1},
        (X, Y),
        {},
    ),
    "one of several metrics fails": (
        SVC(),
        {"C": [0.1, 1, 5, 9]},
        {"scoring": {"sound": "accuracy", "frail": fails_for_a_high_c}, "refit": "sound"},
        (X, Y),
        {},
    ),
    "a number for a failure": (SVC(), {"C": [-1, 0.1, 1, 9]}, {"error_score": 0}, (X, Y), {}),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning", "ignore::UserWarning")
@pytest.mark.parametrize("case", AS_IN_SKLEARN.values(), ids=list(AS_IN_SKLEARN))
def test_without_pruning_it_is_randomized_search(case):
    estimator, space, settings, data, params = case
    ours, theirs = (
        kind(estimator, space, **{"n_iter": 4, "cv": 3, "random_state": 1} | settings | more)
        for kind, more in ((RacingSearchCV, {"pruner": Never()}), (RandomizedSearchCV, {}))
    )
    assert_same_results(
        ours.fit(*data, **params).cv_results_, theirs.fit(*data, **params).cv_results_
    )
    for name in ("best_index_", "best_score_", "n_splits_", "multimetric_", "n_features_in_"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.score(*data) == theirs.score(*data)
    assert repr(ours.scorer_) == repr(theirs.scorer_)
    assert hasattr(ours, "feature_names_in_") == hasattr(theirs, "feature_names_in_")


def test_a_whole_grid_with_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        model = SVC().set_fit_request(sample_weight="mine")
        scoring = make_scorer(accuracy_score).set_score_request(sample_weight=False)
        settings = {"cv": GroupKFold(3), "scoring": scoring}
        ours = RacingSearchCV(model, {"C": [0.1, 1]}, n_iter=None, pruner=Never(), **settings)
        theirs = GridSearchCV(model, {"C": [0.1, 1]}, **settings)
        results = (one.fit(X, Y, mine=WEIGHTS, groups=GROUPS).cv_results_ for one in (ours, theirs))
        assert_same_results(*results)


def test_pruned_candidates_say_why_rank_last_and_are_read_as_cut_short(tmp_path):
    search, whole = raced().fit(X, Y), raced(pruner=Never()).fit(X, Y)
    results = pd.DataFrame(search.cv_results_)
    pruned = results[results["status"] == "pruned"]
    assert search.best_score_ == whole.best_score_
    assert 3 < len(pruned) == (results["n_folds"] < 5).sum()
    assert pruned["reason"].str.contains("behind").all()
    assert set(pruned["rank_test_score"]) == {len(results) - len(pruned) + 1}
    results.to_csv(tmp_path / "results.csv")
    for source in (search, results, tmp_path / "results.csv"):
        curves = read_curves(source)
        assert curves.folds
        assert [(curve.scores, curve.cut_short) for curve in curves.curves] == [
            (full.scores[:count], count < 5)
            for full, count in zip(read_curves(whole).curves, results["n_folds"], strict=True)
        ]


def test_the_usual_ways_to_pick_the_best_row_pass_over_pruned_candidates():
    search = raced().fit(X, Y)
    means, frame = search.cv_results_["mean_test_score"], pd.DataFrame(search.cv_results_)
    assert "pruned" in search.cv_results_["status"]
    assert (means.argmax(), means.max()) == (search.best_index_, search.best_score_)
    for row in (np.argsort(means)[-1], frame.sort_values("mean_test_score").index[-1]):
        assert means[row] == search.best_score_


def test_verbose_tells_the_fits_saved_and_then_each_fate(capsys):
    fits = raced(verbose=1).fit(X, Y).cv_results_["n_folds"].sum()
    assert capsys.readouterr().out == f"Racing 14 candidates on 5 folds\nRan {fits} of 70 fits\n"
    raced(verbose=2).fit(X, Y)
    assert capsys.readouterr().out.count("\nTrial ") == 14


def test_rounds_grow_in_a_long_search_on_several_workers():
    def sizes(workers):
        race = Race(Never(), candidates=200, folds=1, metric=None, error_score=np.nan)
        for entries in race.rounds(workers):
            yield len(entries)
            for index, _ in entries:
                race.take(index, Fold({"test_score": 1.0}))

    assert list(sizes(1)) == [1] * 200
    assert list(sizes(2)) == [4, 4, 4, 6, 9, 13, 20, 30, 45, 65]


def test_the_result_repeats_on_any_backend():
    def folds_run(backend):
        with joblib.parallel_config(backend):
            return list(raced(n_jobs=2).fit(X, Y).cv_results_["n_folds"])

    assert folds_run("threading") == folds_run("loky") != [5] * 14


def test_with_no_metric_named_a_candidate_must_be_behind_on_all():
    def opposed(model, x, y):
        return {"up": (score := model.score(x, y)), "down": -score}

    both, whole = (
        raced(scoring=opposed, refit=False, pruner=rule).fit(X, Y) for rule in (None, Never())
    )
    assert "; and in down, on " in next(filter(None, both.cv_results_["reason"]))
    for name in ("mean_test_up", "mean_test_down"):
        assert np.nanmax(both.cv_results_[name]) == whole.cv_results_[name].max()
    assert raced(scoring=opposed, refit="down").fit(X, Y).best_score_ > -0.5
    for refit in (True, "sideways"):
        with pytest.raises(ValueError, match="For multi-metric scoring, refit must"):
            raced(scoring=opposed, refit=refit).fit(X, Y)


def test_a_callable_refit_cannot_choose_a_pruned_candidate():
    search = raced(refit=lambda results: np.argmax(results["mean_test_score"])).fit(X, Y)
    assert search.best_index_ == raced().fit(X, Y).best_index_


def test_failures():
    def search(values, **settings):
        return RacingSearchCV(SVC(), {"C": values}, n_iter=None, **settings).fit(X, Y)

    with pytest.warns(FitFailedWarning, match="1 fits failed"):
        results = search([-1, 1]).cv_results_
    assert (list(results["status"]), list(results["rank_test_score"])) == (
        ["failed", "completed"],
        [2, 1],
    )
    assert "'C' parameter" in results["reason"][0]
    with pytest.raises(ValueError, match="All the 2 fits failed"):
        search([-1, -2])
    with pytest.raises(ValueError, match="'C' parameter"):
        search([-1, 1], error_score="raise")
    with pytest.raises(ValueError, match="'scoring' parameter"):
        search([1], scoring="nonsense")
    with pytest.raises(ValueError, match="error_score must be 'raise' or a number"):
        search([1], error_score="ignore")
    with pytest.raises(ValueError, match="what a scorer returns must be a number"):
        search([1], scoring=lambda model, x, y: "good")
    with pytest.raises(SettingError, match="no candidate ran all its folds"):
        search([1], pruner=Threshold(lower=2))


def test_in_a_pipeline_nested_cloned_and_pickled():
    inner = RacingSearchCV(
        DecisionTreeClassifier(random_state=0), {"max_depth": [1, 4]}, n_iter=None, cv=3
    )
    model = clone(make_pipeline(StandardScaler(), inner))
    assert cross_val_score(model, X, Y, cv=2).mean() > 0.7
    assert pickle.loads(pickle.dumps(model.fit(X, Y))).predict_proba(X).shape == (len(X), 3)


@pytest.mark.parametrize(("estimator", "space"), [(Ridge(), "alpha"), (LogisticRegression(), "C")])
def test_it_passes_the_estimator_checks_that_randomized_search_passes(estimator, space):
    def passed(kind):
        search = kind(
            estimator, {space: [0.1, 1.0]}, n_iter=2, cv=2, error_score="raise", random_state=0
        )
        with warnings.catch_warnings(action="ignore"):
            results = check_estimator(search, on_fail=None)
        return {one["check_name"] for one in results} - {
            one["check_name"] for one in results if one["status"] != "passed"
        }

    theirs = passed(RandomizedSearchCV)
    assert len(theirs) > 30
    assert theirs - passed(RacingSearchCV) == set()
