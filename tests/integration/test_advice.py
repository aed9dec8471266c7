"""What `compare` promises, and when it keeps quiet."""

import math

import attrs
import numpy as np
import optuna
import pytest

from n4m_pure import (
    Asha,
    Curve,
    Curves,
    Median,
    Never,
    Optimizer,
    Pace,
    PairedRacing,
    Threshold,
    compare,
    parse_rule,
    read_curves,
    simulate,
)
from n4m_pure.replay import resample, summary
from n4m_pure.replay.estimates import chance_of, effective_count, mean_of, next_regret

optuna.logging.set_verbosity(optuna.logging.ERROR)


def sweep_of(seed, trials=40, steps=8, luck=0.05, final="last"):
    """`luck` is how little the early scores say of the last."""
    rng = np.random.default_rng(seed)
    early = rng.uniform(size=(trials, 1))
    late = early + luck * rng.normal(size=(trials, 1))
    progress = np.linspace(0, 1, steps)
    scores = early + (late - early) * progress**4 + (final == "last") / (1 + 9 * progress)
    noise = rng.normal(0, 0.1 if final == "mean" else 0.002, scores.shape)
    return Curves.of(scores + noise, direction="minimize", final=final)


@pytest.mark.parametrize("final", ["last", "mean"])
def test_the_promise_holds_on_new_sweeps_of_the_same_kind(final):
    rule, rows = Median(3), []
    for seed in range(40):
        promise = compare(sweep_of(seed, luck=0.3, final=final), [rule], orders=12).recommended
        for later in range(100 + 5 * seed, 105 + 5 * seed):
            run = simulate(rule, sweep_of(later, luck=0.3, final=final))
            steps, share = promise.steps_used, run.steps_used / run.steps_total
            covered = steps.low <= share <= steps.high, run.regret <= promise.regret.high
            rows.append((steps.mean, share, promise.regret.mean, run.regret, *covered))
    steps_promised, steps, regret_promised, regret, *coverage = np.mean(rows, axis=0)
    assert steps == pytest.approx(steps_promised, rel=0.15)
    assert 0 < regret < 1.5 * regret_promised
    assert min(coverage) >= 0.85


def test_a_rule_that_never_lost_this_winner_is_not_promised_to_keep_the_next():
    table = Curves.of([[n, n] for n in range(20)], direction="minimize")
    never, asha = compare(table, [Never(), Asha()]).results
    assert (never.regret, asha.regret) == ((0, 0, 0), (0, 0, 2))
    assert asha.winner_lost.high > 0.2


def test_the_figures_of_the_recommendation_come_from_trials_that_did_not_choose_it():
    table = Curves.of([[0, n] for n in range(20)], direction="minimize")
    choosing, reporting = resample.halves(range(20), resample.seed_for(table, range(20), 0))
    assert sorted(choosing + reporting) == list(range(20))
    # Only the trials that play no part in the choice start badly enough to be pruned.
    curves = [
        attrs.evolve(curve, scores=(9.0, curve.scores[1])) if row in reporting else curve
        for row, curve in enumerate(table.curves)
    ]
    comparison = compare(table.with_curves(curves), [Threshold(upper=5), Never()])
    assert comparison.recommended.rule == Threshold(upper=5)
    assert comparison.recommended.relative_regret.mean == 1
    assert comparison.results[0].relative_regret.mean == 0.5


def test_a_resampled_sweep_has_the_size_asked_for_and_no_good_trial_twice():
    draws = [resample.resampled_rows(range(20), 50, 0, draw, whole=False) for draw in range(40)]
    assert {len(rows) for rows in draws} == {50}
    assert max(rows.count(best) for rows in draws for best in range(4)) == 1
    assert len({rows[0] for rows in draws}) >= 3
    assert set(resample.resampled_rows(range(20), 50, 0, 0, whole=True)) == set(range(20))
    assert compare(sweep_of(0), [Never()], trials=7, orders=2).trials == 7


def test_the_default_stays_unless_another_rule_is_clearly_better():
    assert compare(sweep_of(0), orders=12).recommended.rule == Pace()
    assert compare(sweep_of(0, final="mean"), orders=12).recommended.rule == PairedRacing()
    # The worse a trial looks, the better it ends: every rule that prunes loses every winner.
    perverse = Curves.of([[9 + n] * 7 + [8 - n / 9] for n in range(60)], direction="minimize")
    assert compare(perverse, [Pace(), Never()]).recommended.rule == Never()
    # The first score tells all, and the table has so many good trials that none is worth much.
    plain = Curves.of([[n // 30] * 4 for n in range(300)], direction="minimize")
    harsh = Threshold(upper=0)
    assert compare(plain, [Pace(), harsh], regret_weight=0).recommended.rule == harsh


def test_curves_that_a_rule_has_cut_support_no_advice():
    study, table = Optimizer(pruner=Median(3)), sweep_of(0, steps=20)
    study.optimize(lambda params: iter(table.curves[params.id].scores), len(table))
    comparison = compare(read_curves(study), orders=4)
    assert comparison.recommended is None
    assert "Let 20 or more trials run unpruned" in "".join(summary.advice(comparison))
    shares = [result.steps_used_at_most for result in comparison.results]
    assert 0 < min(shares) < max(shares) == pytest.approx(1)


def test_trials_that_diverged_and_stopped_do_not_stand_in_the_way():
    diverged = [Curve(f"d{n}", (0,), (math.nan,), cut_short=True) for n in range(20)]
    table = Curves([*sweep_of(0).curves, *diverged], "minimize")
    assert compare(table, [Pace()], orders=2).recommended.rule == Pace()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            [{n + 20 * k: 1 / (n + k + 1) for k in range(5)} for n in range(20)],
            "no two trials share",
        ),
        (
            [{0: 1} | {n + 20 * k: n for k in range(1, 5)} for n in range(20)],
            "few steps are shared",
        ),
        ([[1, 2], [3, 4], [5, math.nan]], "only 2 of the curves"),
    ],
)
def test_a_table_that_supports_no_advice_says_why(rows, cause):
    comparison = compare(Curves.of(rows, direction="minimize"), orders=2)
    assert (comparison.recommended, summary.code(comparison)) == (None, [])
    assert cause in comparison.why_none


@pytest.fixture
def by_hundreds(tmp_path):
    table, path = sweep_of(3, trials=24, steps=12), tmp_path / "steps.csv"
    rows = (
        f"{curve.trial},{100 * (step + 1)},{score}"
        for curve in table.curves
        for step, score in zip(curve.steps, curve.scores, strict=True)
    )
    path.write_text("\n".join(["trial,step,score", *rows]))
    return path


def reports_made(table, ask, prunes, end):
    made = []
    for curve in table.curves:
        trial, count = ask(), 0
        for step, score in zip(curve.steps, curve.scores, strict=True):
            count += 1
            if pruned := bool(prunes(trial, step, score)):
                break
        end(trial, None if pruned else score)
        made.append((pruned, count))
    return made


def test_printed_code_gives_the_fates_of_the_replay(by_hundreds, command):
    table = read_curves(by_hundreds, direction="minimize", raw_steps=True)
    options = by_hundreds, "--direction", "minimize", "--orders", 2, "--processes", 1
    grid = [row["rule"] for row in command("compare", *options, "--json").json["rules"]]
    assert repr(Asha(min_resource=101)) in grid
    assert grid == [repr(one.rule) for one in compare(table.renumbered(), orders=2).results]
    for text in grid:
        printed = command("compare", *options, "--rule", text).out.splitlines()
        lines = [line.strip() for line in printed if line.startswith("    ")]
        parted = next(at for at, line in enumerate(lines) if "in Optuna" in line)
        exec("\n".join(lines[:parted]), names := {})
        ours = names["study"]
        exec("\n".join(lines[parted:]), names)
        theirs, pruned = names["study"], optuna.trial.TrialState.PRUNED
        run = simulate(parse_rule(text), table)
        expected = [(outcome.fate == "pruned", outcome.reports) for outcome in run.outcomes]
        assert expected == reports_made(
            table,
            lambda ours=ours: ours.ask().id,
            ours.tell_intermediate,
            lambda trial, score, ours=ours: score is None or ours.tell(trial, score),
        )
        assert expected == reports_made(
            table,
            theirs.ask,
            lambda trial, step, score: trial.report(score, step) or trial.should_prune(),
            lambda trial, score, theirs=theirs, pruned=pruned: theirs.tell(
                trial, score, pruned if score is None else None
            ),
        )
        assert run.pruned or text == "Never()"


def test_intervals():
    assert chance_of([False] * 99, count=20) == pytest.approx((0, 0, 0.161), abs=1e-3)
    assert chance_of([True, False], count=100) == pytest.approx((0.5, 0.404, 0.596), abs=1e-3)
    assert (effective_count("abcd"), effective_count("aaaa")) == (4, 1)
    assert next_regret([0, 0, 0, 8], cost_of_a_loss=1) == (2, 0, 8)
    scipy = pytest.importorskip("scipy.stats")
    for count in (2, 5, 6, 9, 60):
        values = list(np.random.default_rng(count).normal(size=count))
        interval = scipy.ttest_1samp(values, 0).confidence_interval()
        assert mean_of(values)[1:] == pytest.approx(tuple(interval), abs=0.005)
