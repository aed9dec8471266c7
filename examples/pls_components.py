"""Tunes the preprocessing of a PLS model, with the number of components as the step."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import root_mean_squared_error

from n4m_pure import Asha, Float, Int, Optimizer

MOST_COMPONENTS = 9

# Synthetic spectra: six overlapping peaks and noise. The target is the first peak's height.
rng = np.random.default_rng(0)
wavelengths = np.linspace(0, 1, 120)
heights = rng.random((240, 6))
peaks = np.exp(-(((wavelengths - rng.random((6, 1))) / 0.12) ** 2))
spectra, target = heights @ peaks + rng.normal(0, 0.05, (240, 120)), heights[:, 0]


def objective(params):
    window = np.ones(params["window"]) / params["window"]
    smooth = np.apply_along_axis(np.convolve, 1, spectra, window, "same")
    x = smooth[:, np.abs(wavelengths - 0.5) <= params["band"]]
    errors = []
    for components in range(1, MOST_COMPONENTS + 1):
        model = PLSRegression(components, scale=params["scale"]).fit(x[:160], target[:160])
        errors.append(root_mean_squared_error(target[160:], model.predict(x[160:])))
        yield errors[-1]
    return min(errors)


space = {"window": Int(1, 21, step=2), "band": Float(0.1, 0.5), "scale": [True, False]}
study = Optimizer(space, pruner=Asha(min_resource=3))
study.optimize(objective, n_trials=30)

fits = sum(len(trial.scores) for trial in study.history.trials.values())
print(f"{fits} of {30 * MOST_COMPONENTS} fits; best RMSE {study.best().score:.4f}")
print(study.best().params)
