"""Invented tables of losses. Each draws its own laws, so a rule must learn them during a study."""

import numpy as np


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _traits(rng, trials, count):
    """Independent normal traits, each a column with a row for each trial."""
    return rng.normal(size=(count, trials, 1))


def _drifting(shocks, memory):
    """Noise of the same size as `shocks`, in which each step remembers the one before."""
    for step in range(1, shocks.shape[1]):
        shocks[:, step] = memory * shocks[:, step - 1] + np.sqrt(1 - memory**2) * shocks[:, step]
    return shocks


def _time(rng, fewest, most):
    steps = int(log_uniform(rng, fewest, most))
    return np.arange(1, steps + 1) / steps


def networks(rng, trials):
    """Decay to a floor, with or without a slow start, a schedule, overfitting, noise and deaths."""
    time = _time(rng, 8, 160)
    if rng.random() < 0.15:  # The first report comes before any training.
        time = np.linspace(0, 1, len(time))
    haste, bent, flaw, heat, overfit, frailty = _traits(rng, trials, 6)
    speed = rng.uniform(-1.7, 1.7, (trials, 1))
    pace = log_uniform(rng, 0.15, 1.8) * speed + log_uniform(rng, 0.05, 0.5) * haste
    work = log_uniform(rng, 3, 60) * np.exp(pace) * time
    bend = log_uniform(rng, 1.2, 3) if rng.random() < 0.2 else log_uniform(rng, 0.6, 1.1)
    bend, tail = bend * np.exp(log_uniform(rng, 0.02, 0.25) * bent), log_uniform(rng, 0.4, 6)
    left = (1 + work**bend / tail) ** -tail
    mistuning = rng.uniform(0, 0.5) * (speed - rng.uniform(-1.5, 1.7)) ** 2
    mistuning += rng.uniform(0.1, 1) * np.exp(rng.uniform(0.3, 1.2) * flaw)
    floor = 1 - np.exp(-log_uniform(rng, 0.01, 0.5) * mistuning)
    losses, size = floor + (1 - floor) * left, np.median(floor) - floor.min() + 0.002

    heat, schedule = size * np.exp(rng.uniform(0, 0.9) * speed + 0.3 * heat), 1.0
    if rng.random() < 0.35:
        drops = 0.25 ** (time > rng.uniform(0.3, 0.8)) * 0.3 ** (time > rng.uniform(0.7, 1.1))
        schedule = drops if rng.random() < 0.45 else 0.53 + np.cos(np.pi * time) / 2
        losses += log_uniform(rng, 0.1, 1.5) * heat * schedule * (1 - left)
    if rng.random() < 0.4:
        overfit = log_uniform(rng, 0.1, 3) * np.exp(0.7 * overfit - rng.uniform(0, 0.5) * flaw)
        losses += size * overfit * np.log1p(work / log_uniform(rng, 4, 40)) ** 2
    if rng.random() < 0.88:
        shocks = rng.normal(size=losses.shape)
        shocks = np.exp(shocks) / 1.5 - 1 if rng.random() < 0.4 else shocks
        noise = _drifting(shocks, rng.uniform(0, 0.85)) * (1 + rng.uniform(-1, 3) * left)
        losses += log_uniform(rng, 0.01, 0.7) * heat * np.sqrt(schedule) * noise
    if rng.random() < 0.35:
        chance = 1 + log_uniform(rng, 0.001, 0.03) * rng.normal(size=losses.shape)
        losses = np.where(speed + frailty > rng.uniform(0, 2.5), chance, losses)

    metric = rng.random()
    if metric < 0.25:  # As a perplexity.
        losses = np.exp(np.minimum(losses, 3) * rng.uniform(0.5, 4))
    elif metric < 0.5:  # As a count of errors.
        losses = np.round(np.minimum(losses, 1.02) * log_uniform(rng, 100, 3000))
        losses /= max(losses.max(), 1)
    return losses


def boosting(rng, trials):
    """Learning rates far apart. The slow ones end lower, if they have the time."""
    time, (depth, flaw) = _time(rng, 25, 300), _traits(rng, trials, 2)
    slowest = log_uniform(rng, 0.5, 8)
    fastest = min(slowest * log_uniform(rng, 10, 200), max(len(time), 4 * slowest))
    rate = log_uniform(rng, slowest, fastest, (trials, 1))
    work, coarseness = rate * time * np.exp(0.2 * depth), np.sqrt(rate / fastest)
    tail = log_uniform(rng, 1, 8)
    left = (1 + work / tail) ** -tail
    floor = rng.uniform(0.1, 0.7) * np.exp(0.7 * flaw) + rng.uniform(0, 2) * coarseness
    floor += rng.uniform(0, 0.4) * (depth - rng.normal()) ** 2
    overfit = np.exp(0.8 * depth) * np.log1p(work / log_uniform(rng, 5, 30)) ** 2
    noise = _drifting(rng.normal(size=work.shape), rng.uniform(0.7, 0.98))
    noise *= log_uniform(rng, 0.02, 0.5) * coarseness * (1 + rng.uniform(-1, 2) * left)
    excess = floor * (1 - left) + log_uniform(rng, 0.05, 2) * overfit + noise
    return left + log_uniform(rng, 0.01, 0.2) * excess


def annealing(rng, trials):
    """A high learning rate looks bad until it drops or cools."""
    time, (flaw,) = _time(rng, 12, 120), _traits(rng, trials, 1)
    speed = rng.uniform(-1.5, 1.5, (trials, 1))
    rate = np.exp(speed * rng.uniform(0.4, 1.5))
    onset = rng.uniform(0, 0.9, (trials, 1) if rng.random() < 0.5 else None)
    if rng.random() < 0.65:
        schedule = np.minimum((1 - time) / (1 - onset), 1)
    else:
        schedule = np.where(time > 0.3 + 0.6 * onset, 0.15, 1.0)
    work = np.cumsum(rate * (schedule + 0.1), axis=1) / len(time) * log_uniform(rng, 10, 200)
    left = (1 + work) ** -rng.uniform(0.4, 1.2)
    noise = log_uniform(rng, 0.01, 0.6) * _drifting(rng.normal(size=work.shape), 0.3)
    heat = rate ** rng.uniform(0.4, 1) * schedule * (log_uniform(rng, 0.3, 3) + noise)
    floor = log_uniform(rng, 0.05, 0.8) * np.exp(0.7 * flaw)
    floor += rng.uniform(0, 0.4) * np.maximum(speed, 0) ** 2
    return left + np.median(left[:, -1]) * log_uniform(rng, 0.2, 2) * (heat + floor)


def rewards(rng, trials):
    """Near zero at first, then a noisy rise that may come late, as in reinforcement learning."""
    time, (skill, delay) = _time(rng, 8, 60), _traits(rng, trials, 2)
    delay = rng.uniform(0.2, 1) * delay - rng.uniform(-0.3, 0.7) * skill
    rise = 1 / (1 + (log_uniform(rng, 0.05, 0.7) * np.exp(delay) / time) ** log_uniform(rng, 1, 5))
    reward = rise / (1 + np.exp(-log_uniform(rng, 0.3, 2.5) * skill - rng.uniform(-1.5, 2.5)))
    swings, jitter = (_drifting(rng.normal(size=rise.shape), rng.uniform(0, 0.85)) for _ in "ab")
    reward *= 1 + log_uniform(rng, 0.02, 0.35) * swings
    return -np.minimum(reward + log_uniform(rng, 0.002, 0.06) * jitter, 1)


FAMILIES = {networks: 0.5, boosting: 0.17, annealing: 0.13, rewards: 0.2}


def invented_table(rng, trials):
    family = rng.choice(list(FAMILIES), p=list(FAMILIES.values()))
    if rng.random() < 0.2:  # The trials fall into a few kinds, such as optimizers.
        kinds, own_share = int(rng.integers(2, 16)), rng.uniform(0.15, 0.7)
        both = family(rng, kinds + trials)
        table = own_share * both[kinds:] + (1 - own_share) * both[rng.integers(kinds, size=trials)]
    else:
        table = family(rng, trials)
    if rng.random() < 0.12:  # Untrained scores come first.
        level = np.quantile(table[:, 0], 0.95)
        table = np.c_[level + log_uniform(rng, 1e-4, 0.03) * rng.normal(size=trials), table]
    if rng.random() < 0.15:
        spikes = rng.random(table.shape) < log_uniform(rng, 0.005, 0.08)
        table = table + spikes * log_uniform(rng, 0.01, 1, table.shape)
    if rng.random() < 0.12:  # Some trials are wild from the start.
        wild = rng.random((trials, 1)) < rng.uniform(0, 0.4)
        sizes = log_uniform(rng, 0.5, 100, (trials, 1)) * rng.lognormal(0, 0.4, table.shape)
        table = table + wild * sizes
    if rng.random() < 0.3:  # Some collapse for good: to chance, to far beyond it, or to NaN.
        onset = table.shape[1] * (rng.random((trials, 1)) / rng.uniform(0.05, 0.5)) ** 2
        chance = np.quantile(table[:, 0], 0.9) + 0.01 * rng.normal(size=table.shape)
        beyond = rng.choice([0, 0, log_uniform(rng, 1, 1e4), np.inf])
        table = np.where(np.arange(table.shape[1]) > onset, chance + beyond, table)
    return table
