"""Fits a model by gradient descent on the expected steps plus a price for the expected regret.

Each trial is taken to need a promise of its own, drawn from a logistic law. So its chance of
passing a choice is the logistic function of its least promise so far, which has a gradient.
"""

import numpy as np

from n4m_pure.rules.pace.model import Model
from n4m_pure.rules.pace.signals import SHORTFALLS, Signals

UNITS = 16
PRICE_OF_REGRET = 9.0
STUDIES_PER_BATCH = 24
RATE = 0.01
PULL_TO_ZERO, DECAY = 4e-4, 0.02
# Added to every promise, since a model is surer of the sources that it knows than it should be.
LENIENCY = 0.5
DIGITS = 3

_IS_SHORTFALL = np.isin(Signals._fields, SHORTFALLS)
_FAR = 1e4  # Further than any two promises lie apart.


def slopes_of(promises, batch):
    """The gradient of the batch's mean objective in the promise at each choice."""
    choices = np.concatenate([stakes.choices for stakes in batch])
    # Each trial lies far below the one before, so that one running minimum serves them all.
    lowered = promises - _FAR * np.repeat(np.arange(len(choices)), choices)
    is_least = lowered == np.minimum.accumulate(lowered)
    least = np.maximum.accumulate(np.arange(len(promises)) * is_least)
    going_on = ((1 + np.tanh(promises / 2)) / 2)[least]
    slopes = np.concatenate([stakes.costs for stakes in batch]) * going_on * (1 - going_on)

    lasts, trials = choices.cumsum() - 1, np.array([len(stakes.choices) for stakes in batch])
    present = np.arange(trials.max()) < trials[:, None]
    completing, regrets = np.zeros((2, *present.shape))
    completing[present] = going_on[lasts]
    regrets[present] = np.concatenate([stakes.regrets for stakes in batch])
    expected = regrets * np.cumprod(1 - completing, axis=1)
    from_here_on = expected[:, ::-1].cumsum(axis=1)[:, ::-1]
    slopes[lasts] -= PRICE_OF_REGRET * (completing * from_here_on)[present]
    return np.bincount(least, slopes, len(promises)) / len(batch)


def fitted(groups, shares, *, batches, seed=0):
    """The model for lists of `Stakes`, each list drawn from in proportion to its share."""
    rng = np.random.default_rng(seed)
    sample = np.concatenate([stakes.inputs for group in groups for stakes in group[:100]])
    centre, scale = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.05)[:, None]
    signs = np.resize(np.float32([-1, 1]), UNITS)
    weights = rng.normal(0, 0.12, (len(centre), UNITS)).astype(np.float32)
    weights[_IS_SHORTFALL] = -signs * abs(weights[_IS_SHORTFALL]) / 2
    biases, outputs, offset = np.zeros_like(signs), signs / 10, np.ones(1, np.float32)
    parts = weights, biases, outputs, offset
    momenta, squares, means = ([np.zeros_like(part) for part in parts] for _ in range(3))

    for count in range(1, batches + 1):
        drawn = rng.choice(len(groups), STUDIES_PER_BATCH, p=np.divide(shares, sum(shares)))
        batch = [groups[at][rng.integers(len(groups[at]))] for at in drawn]
        inputs, scaled = np.concatenate([stakes.inputs for stakes in batch]), weights / scale
        units = np.maximum(inputs @ scaled + (biases - centre @ scaled), 0)
        slopes = slopes_of(units @ outputs + offset, batch).astype(np.float32)
        felt = np.flatnonzero(abs(slopes) > 2e-7)
        slopes, units, inputs = slopes[felt], units[felt], inputs[felt] - centre
        back = slopes[:, None] * outputs * (units > 0)
        gradients = inputs.T @ back / scale, back.sum(axis=0), slopes @ units, slopes.sum()

        # Adam, with a warm-up and a falling rate. The result is the mean over the later half.
        rate = RATE * min(1, count / 30, 1.7 - 1.4 * count / batches)
        for part, slope, momentum, square in zip(parts, gradients, momenta, squares, strict=True):
            shrunk = part * (part is weights or part is outputs)
            gradient = slope + PULL_TO_ZERO * shrunk
            momentum += (gradient - momentum) / 10
            square += (gradient**2 - square) / 100
            part -= rate * (
                momentum / (np.sqrt(square / (1 - 0.99**count)) + 1e-8) + DECAY * shrunk
            )
        weights[_IS_SHORTFALL] = signs * np.minimum(signs * weights[_IS_SHORTFALL], 0)
        outputs[:] = signs * np.maximum(signs * outputs, 0)
        if count > batches // 2:
            for part, mean in zip(parts, means, strict=True):
                mean += (part - mean) / (count - batches // 2)

    weights, biases, outputs, offset = means
    weights /= scale
    return Model(
        dict(zip(Signals._fields, map(_rounded, weights), strict=True)),
        _rounded(biases - centre @ weights),
        _rounded(outputs),
        round(offset.item() + LENIENCY, DIGITS),
    )


def mean_of(models):
    """One model whose promise is the mean of theirs."""
    return Model(
        {name: sum((model.weights[name] for model in models), ()) for name in Signals._fields},
        sum((model.biases for model in models), ()),
        _rounded(np.concatenate([model.outputs for model in models]) / len(models)),
        round(sum(model.offset for model in models) / len(models), DIGITS),
    )


def _rounded(numbers):
    return tuple(round(number, DIGITS) + 0.0 for number in numbers.tolist())
