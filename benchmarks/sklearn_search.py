"""Wall time of real searches: ours, `RandomizedSearchCV` and `HalvingRandomSearchCV`.

All get the same candidates and folds. Each winner is then scored on data that no search saw.
"""

import warnings
from functools import partial
from statistics import fmean

import numpy as np
from scipy.stats import loguniform, randint, uniform
from sklearn import datasets, ensemble, linear_model, neighbors, neural_network, svm
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    HalvingRandomSearchCV,
    KFold,
    RandomizedSearchCV,
    train_test_split,
)
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.workloads import print_header, print_row, seconds
from n4m_pure.adapters.sklearn import RacingSearchCV

CANDIDATES = 40
DIGITS = datasets.load_digits(return_X_y=True)
CLUSTERS = datasets.make_classification(2400, 30, n_informative=12, flip_y=0.03, random_state=7)
WAVES = datasets.make_friedman2(1600, noise=30, random_state=7)
PEAKS = datasets.make_friedman1(1000, noise=1, random_state=7)

SEARCHES = {
    "SVM, digits": (DIGITS, svm.SVC(), {"C": loguniform(0.1, 1e3), "gamma": loguniform(1e-4, 0.3)}),
    "SVM, regression": (WAVES, svm.SVR(), {"C": loguniform(1, 1e4), "gamma": loguniform(1e-3, 3)}),
    "Boosting": (
        PEAKS,
        ensemble.GradientBoostingRegressor(n_estimators=40, max_features=0.5, random_state=0),
        {
            "learning_rate": loguniform(0.02, 1),
            "max_depth": randint(1, 6),
            "subsample": uniform(0.4, 0.6),
        },
    ),
    "Forest": (
        CLUSTERS,
        ensemble.ExtraTreesClassifier(20, random_state=0),
        {"min_samples_leaf": randint(1, 30), "max_features": uniform(0.05, 0.7)},
    ),
    "MLP": (
        DIGITS,
        neural_network.MLPClassifier(32, max_iter=15, random_state=0),
        {"learning_rate_init": loguniform(1e-4, 0.3), "alpha": loguniform(1e-5, 3)},
    ),
    "Linear": (
        DIGITS,
        linear_model.SGDClassifier(max_iter=15, tol=None, random_state=0),
        {"alpha": loguniform(1e-6, 1), "loss": ["hinge", "log_loss", "modified_huber"]},
    ),
    "Neighbours": (
        CLUSTERS,
        neighbors.KNeighborsClassifier(p=1),
        {"n_neighbors": randint(1, 150), "weights": ["uniform", "distance"]},
    ),
}
KINDS = {
    "ours": partial(RacingSearchCV, n_iter=CANDIDATES),
    "randomized": partial(RandomizedSearchCV, n_iter=CANDIDATES),
    "halving": partial(HalvingRandomSearchCV, n_candidates=CANDIDATES, min_resources="exhaust"),
}


def contest(data, estimator, space, folds):
    x, test_x, y, test_y = train_test_split(scale(data[0]), data[1], test_size=0.4, random_state=0)
    cv, times, searches = KFold(folds, shuffle=True, random_state=0), {}, {}
    for name, kind in KINDS.items():
        search = kind(estimator, space, cv=cv, random_state=0)
        times[name], searches[name] = seconds(partial(search.fit, x, y))
    whole = searches["randomized"]
    noise = whole.cv_results_["std_test_score"][whole.best_index_] / np.sqrt(folds - 1)
    speed_ups = [times["randomized"] / times[name] for name in ("ours", "halving")]
    tests = [search.score(test_x, test_y) for search in searches.values()]
    return *speed_ups, (whole.best_score_ - searches["ours"].best_score_) / noise, *tests


def main():
    warnings.simplefilter("ignore")
    print_header(
        *("Search", "Folds", "Our speed-up", "Halving's", "Our CV loss, in standard errors"),
        *("Test score: ours", "randomized", "halving"),
    )
    for folds in (10, 5):
        rows = {name: contest(*search, folds) for name, search in SEARCHES.items()}
        rows["Mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
        for name, (ours, halving, loss, *tests) in rows.items():
            print_row(
                name,
                folds,
                f"{ours:.2f}x",
                f"{halving:.2f}x",
                f"{loss:.2f}",
                *(f"{one:.3f}" for one in tests),
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
