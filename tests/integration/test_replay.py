import math
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import attrs
import pytest

from n4m_pure import (
    Asha,
    Curve,
    Curves,
    DataError,
    Median,
    Never,
    Optimizer,
    PairedRacing,
    Reported,
    SettingError,
    Threshold,
    compare,
    read_curves,
    simulate,
)
from tests.conftest import ROOT

DIGITS = read_curves(ROOT / "examples" / "digits_mlp.csv", direction="minimize")


def arrivals(run):
    return "".join(event.trial for event in run.history.events if isinstance(event, Reported))


def test_one_worker_does_what_the_shell_does():
    study = Optimizer(pruner=Median())
    study.optimize(lambda params: iter(DIGITS.curves[params.id].scores), len(DIGITS))
    run = simulate(Median(), DIGITS)
    assert [len(trial.scores) for trial in study.history.trials.values()] == [
        o.reports for o in run.outcomes
    ]
    assert 0 < run.pruned < run.trials


def test_workers_take_turns_on_the_virtual_clock():
    curves = Curves.of({"a": [1, 1, 1], "b": [1], "c": [1, 1]}, direction="minimize")
    assert [arrivals(simulate(Never(), curves, workers=n)) for n in (1, 2, 9)] == [
        "aaabcc",
        "abacac",
        "abcaca",
    ]
    seconds = {"a": (5, 5, 5), "b": (1,), "c": (1, 9)}
    timed = Curves(
        [attrs.evolve(one, durations=seconds[one.trial]) for one in curves.curves], "minimize"
    )
    assert arrivals(simulate(Never(), timed, workers=2)) == "bcaaca"
    assert simulate(Threshold(upper=0), timed).time_share == 7 / 26


def test_every_verdict_is_obeyed_and_none_prunes_at_the_tables_last_step():
    table = [
        Curve("ends early", (0,), (9.0,)),
        Curve("kept", (0,), (0.0,), True),
        Curve("cut", (0,), (9.0,), True),
        Curve("long", (0, 1, 2), (9.0, 5.0, 1.0)),
        Curve("paid for", (0, 2), (0.0, 9.0)),
    ]
    run = simulate(Threshold(upper=5), Curves(table, "minimize"))
    fates = [outcome.fate for outcome in run.outcomes]
    assert fates == ["pruned", "censored", "pruned", "pruned", "completed"]
    assert (run.best_trial, run.regret, run.censored, run.steps_unknown) == ("paid for", 8, 1, 2)


@pytest.mark.parametrize(
    ("final", "best"), [("last", ("a", 5)), ("mean", ("b", 4)), ("best", ("c", 9))]
)
def test_final_scores(final, best):
    scores = {"a": [1, 5], "b": [4, 4], "c": [9, math.inf]}
    run = simulate(Never(), Curves.of(scores, direction="maximize", final=final))
    assert (run.best_trial, run.best_score, run.regret) == (*best, 0)


def test_regret_without_a_finisher_and_without_a_winner():
    assert (
        simulate(Threshold(upper=0), Curves.of([[1, 1]], direction="minimize")).regret == math.inf
    )
    hopeless = Curves.of([[math.nan]], direction="minimize")
    assert simulate(Never(), hopeless).regret is compare(hopeless).recommended is None


def test_bad_input_is_refused():
    for error, call in [
        (SettingError, lambda: simulate(Never(), DIGITS, workers=0)),
        (SettingError, lambda: simulate(Never(), DIGITS, order=["0"])),
        (SettingError, lambda: compare(DIGITS, [])),
        (SettingError, lambda: compare(DIGITS, Median())),
        (SettingError, lambda: Curves.of([[1]], direction="minimize", final="median")),
        (DataError, lambda: simulate(Never(), [[1.0]])),
        (DataError, lambda: Curve("a", (1, 0), (1.0, 1.0))),
        (DataError, lambda: Curves([DIGITS.curves[0]] * 2, "minimize")),
    ]:
        with pytest.raises(error):
            call()


def test_the_result_is_the_same_under_any_executor_and_row_order():
    rules = [Median(), Asha(), Asha(2), Asha(4), Never()]
    alone = compare(DIGITS, rules, workers=3, orders=4)
    for pool in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, get_context("spawn"))):
        with pool:
            assert compare(DIGITS, rules, workers=3, orders=4, executor=pool) == alone
    assert (
        compare(Curves(DIGITS.curves[::-1], "minimize"), rules, workers=3, orders=4).results
        == alone.results
    )


def test_the_front_holds_the_rules_that_nothing_beats():
    curves = Curves.of([[2, 2], [3, 0], [9, 9]] * 9, direction="minimize")
    rules = [Never(), Threshold(upper=5), Threshold(upper=2.5)]
    comparison = compare(curves, rules)
    assert [result.rule for result in comparison.front] == rules[1:]
    assert list(comparison.results[2].survival.values()) == [1, 0, 0] * 9


def test_folds_get_races():
    folds = Curves.of([[1, 2], [3, 4]], direction="minimize", final="mean")
    assert PairedRacing() in [result.rule for result in compare(folds).results]
