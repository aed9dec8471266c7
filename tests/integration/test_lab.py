"""Sweeps, anytime curves, whole searches and manifests."""

import math
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import attrs
import optuna
import pandas as pd
import pytest

from n4m_pure import (
    Asha,
    Curve,
    Curves,
    Float,
    GridSampler,
    Hyperband,
    Median,
    Never,
    Optimizer,
    SettingError,
    Threshold,
    __version__,
    compare,
    orders,
    simulate,
    simulate_search,
    sweep,
)
from n4m_pure.adapters.optuna import Sampler
from n4m_pure.report import plot_anytime
from tests.integration.test_advice import sweep_of

TABLES = {f"table {n}": sweep_of(n, trials=15, steps=3 + n, luck=0.3) for n in range(4)}


def fates(run):
    return [(outcome.fate, outcome.reports) for outcome in run.outcomes]


def test_a_sweep_has_the_record_of_each_replay():
    rules = [Never(), Asha(), Median(3)]
    records = sweep(rules, TABLES, seeds=[3, 5], workers=(1, 4)).records()
    frame = pd.DataFrame(records)
    assert len(frame) == len(frame.groupby(["table", "rule", "seed", "workers"])) == 4 * 3 * 2 * 2
    by_name = dict(zip(["Never()", "Asha()", "Median(min_peers=3)"], rules, strict=True))
    for one in records:
        run = simulate(
            by_name[one["rule"]], TABLES[one["table"]], seed=one["seed"], workers=one["workers"]
        )
        names = "steps_used", "regret", "relative_regret", "best_trial", "pruned"
        assert [one[name] for name in names] == [getattr(run, name) for name in names]
        assert one["cost"] == run.steps_used / run.steps_total + 10 * run.relative_regret
    assert frame["regret"].max() > 0


def test_a_sweep_is_the_same_on_any_executor():
    rules = {"short": Asha(), "fitted": lambda curves: Hyperband(curves.steps[-1] + 1)}
    alone = sweep(rules, TABLES, seeds=2, workers=3, trials=9)
    assert {(one["trials"], one["rule"]) for one in alone.records()} == {
        (9, "short"),
        (9, "fitted"),
    }
    assert repr(Hyperband(6)) in alone.manifest.rules
    for pool in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, get_context("spawn"))):
        with pool:
            assert sweep(rules, TABLES, seeds=2, workers=3, trials=9, executor=pool) == alone


def test_ranks_and_differences_are_over_tables():
    tables = {n: Curves.of([[0] * 4, *[[9] * 4] * n], direction="minimize") for n in (1, 3, 7)}
    harsh = Threshold(upper=5)
    found = sweep([Never(), Threshold(), harsh], tables, seeds=3)
    assert found.ranks() == {"Threshold(upper=5)": 1, "Never()": 2.5, "Threshold()": 2.5}
    assert set(found.ranks("relative_regret").values()) == {2}
    savings = [-3 * n / (4 * (n + 1)) for n in tables]
    mean, low, high = found.difference(harsh, "Never()", "steps_share")
    assert mean == pytest.approx(sum(savings) / 3)
    assert high - mean == mean - low == pytest.approx(4.303 * pd.Series(savings).sem())
    with pytest.raises(SettingError, match="the rule must be 'Never"):
        found.difference(harsh, Asha())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rules": Asha()}, "a list of rules"),
        ({"tables": [*TABLES.values()]}, "a dict from names to Curves"),
        ({"seeds": [-1]}, "each seed"),
        ({"seeds": []}, "at least one"),
        ({"workers": (0,)}, "workers"),
        ({"executor": 4}, "a method submit"),
    ],
)
def test_a_bad_sweep_is_refused(change, message):
    with pytest.raises(SettingError, match=message):
        sweep(**{"rules": [Asha()], "tables": TABLES, "seeds": 1} | change)


def test_workers_matter_on_an_untimed_table_and_orders_shares_the_clock():
    table = sweep_of(0, luck=0.3)
    runs = [simulate(Asha(), table, workers=workers, seed=7) for workers in (1, 4, 40)]
    assert len({tuple(fates(run)) for run in runs}) == 3
    sample = orders(Asha(), table, workers=4, samples=1, seed=7)
    assert list(sample.survival.values()) == [fate != "pruned" for fate, _ in fates(runs[1])]
    backwards = Curves(table.curves[::-1], "minimize")
    assert simulate(Asha(), backwards, workers=4, seed=7).history == runs[1].history


@pytest.mark.parametrize("trials", [4, 20])
@pytest.mark.parametrize("timed", [False, True])
def test_any_witness_can_be_replayed(trials, timed):
    table = sweep_of(1, trials=trials, steps=2 if trials == 4 else 5)
    if timed:
        table = table.with_curves(
            attrs.evolve(one, durations=(1.0 + one.trial,) * len(one.steps)) for one in table.curves
        )
    found = orders(Median(1), table, workers=3, samples=20)
    assert found.exhaustive == (trials == 4)
    for side, is_pruned in ((found.witness.pruned, True), (found.witness.survived, False)):
        run = simulate(Median(1), table, workers=3, order=side.arrivals)
        assert run.history == side.history
        assert (run.outcomes[found.witness.trial].fate == "pruned") == is_pruned


def test_the_anytime_curve_and_its_budget():
    table = [
        Curve("slow", (0, 1), (1.0, 9.0), durations=(5.0, 5.0)),
        Curve("quick", (0, 1), (1.0, 4.0), durations=(1.0, 1.0)),
        Curve("worse", (0, 1), (1.0, 2.0), durations=(1.0, 1.0)),
        Curve("diverged", (0,), (math.inf,), durations=(9.0,)),
    ]
    run = simulate(Never(), Curves(table, "maximize"), workers=2)
    anytime = run.anytime
    assert anytime.improvements == ((2, 2, "quick", 4), (6, 10, "slow", 9))
    assert (anytime.steps, anytime.time) == (7, 13)
    assert [anytime.best_within(steps) for steps in (1, 5, 6)] == [None, *anytime.improvements]
    assert anytime.best_within(time=9.9).trial == "quick"
    with pytest.raises(SettingError, match="a budget of 0 or more"):
        anytime.best_within(-1)
    figure = pytest.importorskip("matplotlib.figure").Figure()
    line, budget = plot_anytime(run, figure.subplots(), against="time", budget=8).lines
    assert (line.get_xydata().tolist(), budget.get_xdata()[0]) == ([[2, 4], [10, 9], [13, 9]], 8)


SPACE = {"x": Float(0, 1)}


def benchmark(params):
    return [abs(params["x"] - 0.3) + 1 / (step + 1) for step in range(5)]


def tpe(seed):
    return Sampler(optuna.samplers.TPESampler(seed=seed, n_startup_trials=4))


def test_a_search_on_one_worker_is_the_live_study():
    study = Optimizer(SPACE, Median(3), tpe(5), last_step=4)
    study.optimize(lambda params: iter(benchmark(params)), 15)
    run = simulate_search(Median(3), benchmark, SPACE, trials=15, sampler=tpe, last_step=4, seed=5)
    assert run.history == study.history
    assert list(run.params) == [study.params(trial) for trial in range(15)]
    assert 0 < run.pruned < 15 == run.trials


def test_one_seed_gives_one_history_and_the_sampler_reacts_to_pruning():
    sampler = tpe(0)

    def search(rule, seed=0):
        return simulate_search(
            rule, benchmark, SPACE, trials=20, sampler=sampler, workers=4, seed=seed
        )

    first = search(Asha())
    assert first.history == search(Asha()).history != search(Asha(), seed=1).history
    assert first.manifest == search(Asha()).manifest
    assert first.params[:4] == search(Never()).params[:4]
    assert first.params != search(Never()).params


def test_a_search_ends_with_its_grid_and_takes_a_curves_times_and_final_score():
    def timed(params):
        return Curve("any name", (10, 20), (1.0, 1.0), durations=(2.0, 3.0), final=params["x"])

    run = simulate_search(Never(), timed, SPACE, trials=99, sampler=GridSampler(4), workers=2)
    assert (run.trials, run.anytime.time, run.best_score) == (4, 10, 0)


def test_a_manifest_tells_apart_all_that_changes_a_figure():
    table, other = TABLES["table 0"], TABLES["table 1"]
    manifest = simulate(Asha(), table, seed=1).manifest
    assert (manifest.version, manifest.rules, manifest.seed) == (__version__, (repr(Asha()),), 1)
    assert manifest == simulate(Asha(), pickle.loads(pickle.dumps(table)), seed=1).manifest
    trials = list(range(len(table)))
    manifests = [
        manifest,
        simulate(Asha(2), table, seed=1).manifest,
        simulate(Asha(), other, seed=1).manifest,
        simulate(Asha(), table, seed=1, workers=2).manifest,
        simulate(Asha(), attrs.evolve(table, final="best"), seed=1).manifest,
        simulate(Asha(), attrs.evolve(table, direction="maximize"), seed=1).manifest,
        simulate(Asha(), table).manifest,
        simulate(Asha(), table, order=trials).manifest,
        simulate(Asha(), table, order=trials[::-1]).manifest,
        *(orders(Asha(), table, samples=count).manifest for count in (2, 3)),
        *(compare(table, [Asha()], orders=2, trials=count).manifest for count in (5, 6)),
        *(sweep([Asha()], {"a": table}, seeds=count).manifest for count in (1, 2)),
    ]
    assert all(manifests.count(one) == 1 for one in manifests)
