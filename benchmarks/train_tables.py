"""Trains tables of curves and folds for the quality benchmark: train_tables.py FOLDER"""

import csv
import gzip
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn import datasets, metrics
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

TRIALS = {"curves": 150, "folds": 80}


def scaled(data):
    return StandardScaler().fit_transform(data[0]), data[1]


DIGITS = scaled(datasets.load_digits(return_X_y=True))
CANCER = scaled(datasets.load_breast_cancer(return_X_y=True))
DIABETES = scaled(datasets.load_diabetes(return_X_y=True))
FRIEDMAN = scaled(datasets.make_friedman1(1000, noise=1.0, random_state=0))
CLUSTERS = scaled(
    datasets.make_classification(1500, 25, n_informative=10, flip_y=0.05, random_state=0)
)
SPECTRA = datasets.make_regression(300, 120, effective_rank=12, noise=1.0, random_state=0)


def split(data):
    return train_test_split(*data, test_size=0.35, random_state=0)


def log_uniform(rng, low, high):
    return float(10 ** rng.uniform(low, high))


def network(kind, rng):
    return kind(
        hidden_layer_sizes=(int(2 ** rng.uniform(3, 6.5)),) * int(rng.integers(1, 3)),
        solver=str(rng.choice(["adam", "sgd"])),
        learning_rate_init=log_uniform(rng, -4, -1),
        alpha=log_uniform(rng, -5, 0.5),
        batch_size=int(2 ** rng.integers(5, 9)),
        random_state=int(rng.integers(1000)),
    )


def error_rate(model, x, y):
    return 1 - model.score(x, y)


def log_loss(model, x, y):
    return metrics.log_loss(y, model.predict_proba(x))


def rmse(model, x, y):
    return metrics.root_mean_squared_error(y, model.predict(x))


def by_epoch(make_model, data, epochs, loss):
    def train(rng):
        model, (x, valid_x, y, valid_y) = make_model(rng), split(data)
        classes = {} if loss is rmse else {"classes": np.unique(y)}
        for _ in range(epochs):
            try:
                yield loss(model.partial_fit(x, y, **classes), valid_x, valid_y)
            except ValueError:  # The weights have overflowed.
                yield np.nan

    return train


def by_boosting_round(rng):
    x, valid_x, y, valid_y = split(CLUSTERS)
    model = HistGradientBoostingClassifier(
        learning_rate=log_uniform(rng, -2, 0),
        max_iter=80,
        max_leaf_nodes=int(2 ** rng.uniform(1, 5)),
        min_samples_leaf=int(2 ** rng.uniform(1, 6)),
        max_features=rng.uniform(0.2, 1),
        max_bins=32,
        random_state=0,
    )
    return [metrics.log_loss(valid_y, p) for p in model.fit(x, y).staged_predict_proba(valid_x)]


def by_component(rng):
    x, valid_x, y, valid_y = split(SPECTRA)
    kept = rng.random(x.shape[1]) < rng.uniform(0.5, 1)
    models = (PLSRegression(count).fit(x[:, kept], y) for count in range(1, 16))
    return [rmse(model, valid_x[:, kept], valid_y) for model in models]


def by_sample_size(rng):
    x, valid_x, y, valid_y = split(CLUSTERS)
    model = SVC(C=log_uniform(rng, -1.5, 3), gamma=log_uniform(rng, -4, 0))
    sizes = np.geomspace(30, len(x), 12).astype(int)
    return [error_rate(model.fit(x[:size], y[:size]), valid_x, valid_y) for size in sizes]


def by_fold(make_model, data, folds, scoring):
    splits = KFold(folds, shuffle=True, random_state=0)
    return lambda rng: -cross_val_score(make_model(rng), *data, cv=splits, scoring=scoring)


def classifier(rng):
    return network(MLPClassifier, rng)


def linear(rng):
    return SGDClassifier(
        "log_loss",
        alpha=log_uniform(rng, -6, -1),
        learning_rate=str(rng.choice(["constant", "invscaling"])),
        eta0=log_uniform(rng, -4, 0),
        random_state=0,
    )


def neighbours(rng):
    weights = str(rng.choice(["uniform", "distance"]))
    return KNeighborsClassifier(int(2 ** rng.uniform(0, 7)), weights=weights, p=rng.integers(1, 3))


def forest(rng):
    leaf, features = int(2 ** rng.uniform(0, 6)), rng.uniform(0.1, 1)
    return RandomForestRegressor(15, min_samples_leaf=leaf, max_features=features, random_state=0)


def tree(rng):
    depth, leaf = int(rng.integers(2, 15)), int(2 ** rng.uniform(0, 6))
    return DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=0)


def support_vectors(rng):
    return SVR(C=log_uniform(rng, -1, 2.5), gamma=log_uniform(rng, -3, 0))


RMSE = "neg_root_mean_squared_error"
TABLES = {
    "curves/own__digits_mlp_12": by_epoch(classifier, DIGITS, 12, error_rate),
    "curves/own__cancer_mlp_30": by_epoch(classifier, CANCER, 30, log_loss),
    "curves/own__clusters_mlp_40": by_epoch(classifier, CLUSTERS, 40, log_loss),
    "curves/own__friedman_mlp_50": by_epoch(lambda r: network(MLPRegressor, r), FRIEDMAN, 50, rmse),
    "curves/own__digits_sgd_20": by_epoch(linear, DIGITS, 20, log_loss),
    "curves/own__clusters_boosting_80": by_boosting_round,
    "curves/own__spectra_pls_15": by_component,
    "curves/own__clusters_svc_sizes_12": by_sample_size,
    "folds/own__cancer_knn_10": by_fold(neighbours, CANCER, 10, "accuracy"),
    "folds/own__clusters_tree_10": by_fold(tree, CLUSTERS, 10, "accuracy"),
    "folds/own__diabetes_forest_5": by_fold(forest, DIABETES, 5, RMSE),
    "folds/own__friedman_svr_5": by_fold(support_vectors, FRIEDMAN, 5, RMSE),
    "folds/own__cancer_logistic_8": by_fold(
        lambda rng: LogisticRegression(C=log_uniform(rng, -4, 3)), CANCER, 8, "neg_log_loss"
    ),
}


def main(folder):
    warnings.simplefilter("ignore")
    for name, train in TABLES.items():
        path = folder / f"{name}.csv.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(path, "wt", newline="") as file:
            table = csv.writer(file)
            table.writerow(["trial", "step", "score"])
            for trial in range(TRIALS[path.parent.name]):
                losses = train(np.random.default_rng(trial))
                table.writerows((trial, step, loss) for step, loss in enumerate(losses))
    rows = "".join(f"{name}.csv.gz,minimize\n" for name in TABLES)
    (folder / "index.csv").write_text(f"file,direction\n{rows}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
