"""Races support vector machines over cross-validation folds."""

from statistics import fmean

from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from n4m_pure import Float, Optimizer, PairedRacing

x, y = load_wine(return_X_y=True)
# Made once, so that a step means the same fold in every trial.
folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(x, y))


def objective(params):
    model, scores = make_pipeline(StandardScaler(), SVC(**params)), []
    for train, valid in folds:
        scores.append(model.fit(x[train], y[train]).score(x[valid], y[valid]))
        yield scores[-1]
    return fmean(scores)


space = {"C": Float(1e-2, 1e3, log=True), "gamma": Float(1e-5, 10, log=True)}
study = Optimizer(space, pruner=PairedRacing(), direction="maximize")
study.optimize(objective, n_trials=40)

fits = sum(len(trial.scores) for trial in study.history.trials.values())
print(f"{fits} of {40 * len(folds)} fits; best mean accuracy {study.best().score:.3f}")
print(study.best().params)
