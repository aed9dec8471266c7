"""The laws and guarantees of `Pace` that the shared table of laws does not cover."""

from collections import Counter
from itertools import accumulate, pairwise
from math import inf, nan

import attrs
import numpy as np
import pytest

from n4m_pure import History, Pace, Reported, decide, decide_and_report
from n4m_pure.rules.pace.model import Model
from n4m_pure.rules.pace.sight import sight_in
from n4m_pure.rules.pace.signals import SHORTFALLS, Signals, signals_of
from tests.properties.oracles import Scan
from tests.properties.oracles.pace import Study, promise, signals

FINALS = {"last": lambda curve: curve[-1], "best": min, "none": lambda curve: None}


@attrs.frozen
class Merciless(Pace):
    """Its model would prune everything, so only a guarantee can keep a trial."""

    model = Model(dict.fromkeys(Signals._fields, (0.0,)), (0.0,), (0.0,), -1.0)


def noisy_curves(seed, trials=16, steps=12):
    """Of several lengths. Some overfit, and some start late."""
    rng = np.random.default_rng(seed)
    speed, floor, overfit = rng.lognormal([[[-1]], [[-1.5]], [[-5]]], 0.6, (3, trials, 1))
    time = np.arange(steps)
    table = floor + np.exp(-speed * time) + overfit * time + rng.normal(0, 0.02, (trials, steps))
    firsts, ends = rng.choice([0] * 7 + [2], trials), steps - rng.choice([0, 0, 3], trials)
    rows = zip(table.tolist(), firsts.tolist(), ends, strict=True)
    return [dict(enumerate(row[first:end], first)) for row, first, end in rows]


def play(curves, final, workers, rule=Pace(), spell=lambda step: step):  # noqa: B008  It is frozen.
    """Yields each verdict, with the history before it and the report."""
    history, waiting, running = History(), list(enumerate(curves)), []
    while waiting or running:
        while waiting and len(running) < workers:
            trial, curve = waiting.pop(0)
            history = history.start(trial)
            running.append((trial, list(curve.items())))
        trial, ((step, score), *rest) = running.pop(0)
        before, report = history, (trial, spell(step), score)
        verdict, history = decide_and_report(rule, before, *report)
        yield verdict, before, report
        if verdict.prune:
            history = history.finish(trial, "pruned")
        elif rest:
            running.append((trial, rest))
        else:
            history = history.finish(trial, "completed", FINALS[final]([*curves[trial].values()]))


STUDIES = [
    (noisy_curves(seed), final, workers) for seed, final in enumerate(FINALS) for workers in (1, 5)
]


@pytest.fixture(scope="module")
def weighed():
    """The reports that were left to the model."""
    played = (each for study in STUDIES for each in play(*study))
    found = [each for each in played if "promise" in each[0].evidence]
    assert min(Counter(verdict.prune for verdict, _, _ in found)[fate] for fate in (0, 1)) > 30
    return found


def test_each_signal_and_the_promise_agree_with_the_scan(weighed):
    varied = set()
    for verdict, history, report in weighed:
        expected = signals(Study(Scan(history, *report)))
        found = signals_of(sight_in(history, history.preview(*report)))._asdict()
        assert [*map(float, found.values())] == pytest.approx([+expected.get(n, 0) for n in found])
        exact = promise(Pace.model, expected)
        assert verdict.evidence["promise"] == pytest.approx(exact - 0.005, abs=0.0051)
        varied |= {name for name, value in found.items() if value}
    assert varied == set(Signals._fields)


def test_the_signs_of_the_model_let_no_shortfall_raise_the_promise():
    for name in SHORTFALLS:
        products = np.multiply(Pace.model.weights[name], Pace.model.outputs)
        assert products.max() <= 0 > products.min(), name


def test_a_worse_score_lowers_no_shortfall_and_moves_no_other_signal(weighed):
    for _, history, (trial, step, score) in weighed[::3]:
        scores = [score + change for change in (-9, -0.2, -0.05, -0.01, 0, 0.01, 0.1, 9)]
        sights = (sight_in(history, history.preview(trial, step, each)) for each in scores)
        for better, worse in pairwise(signals_of(sight)._asdict() for sight in sights):
            for name in Signals._fields:
                rises = worse[name] >= better[name] and name in SHORTFALLS
                assert rises or worse[name] == better[name], name
        fates = [decide(Pace(), history, trial, step, each).prune for each in (*scores, nan)]
        assert fates == sorted(fates)
        assert (fates[0], fates[-1]) == (False, True)


def test_more_caution_never_prunes_what_less_would_keep(weighed):
    counts = set()
    for _, history, report in weighed:
        cautions = 1e-300, 0.5, 1, 1.01, 2, 4, 1e300
        fates = [decide(Pace(caution), history, *report).prune for caution in cautions]
        assert fates == sorted(fates, reverse=True)
        counts.add(sum(fates))
    assert counts >= {1, 2, 4, 5, 6}


@pytest.mark.parametrize(
    "spell",
    [lambda step: step + 1, lambda step: 100 * (step + 1), lambda step: 10 ** (400 + step)],
    ids=["from one", "in hundreds", "beyond floats"],
)
def test_the_spelling_of_steps_changes_nothing(spell):
    def promises(*study, **spelling):
        return [(v.prune, v.evidence.get("promise")) for v, _, _ in play(*study, **spelling)]

    for study in STUDIES:
        assert promises(*study, spell=spell) == promises(*study)


def test_an_old_report_is_judged_without_the_trials_later_reports_or_its_ending():
    *_, (_, history, _) = play(*STUDIES[1])
    weighed = 0
    for report in (event for event in history.events[::3] if isinstance(event, Reported)):
        others = (
            e for e in history.events if e.trial != report.trial or e.position < report.position
        )
        without = History.from_events(others, direction="minimize")
        asked = report.trial, report.step, report.score
        assert decide(Pace(), history, *asked) == decide(Pace(), without, *asked)
        weighed += "promise" in decide(Pace(), history, *asked).evidence
    assert weighed > 10


def after(curves, final):
    """All have completed."""
    history = History()
    for trial, curve in enumerate(curves):
        history = history.start(trial)
        for step, score in curve.items():
            history = history.report(trial, step, score)
        history = history.finish(trial, "completed", final([*curve.values()]))
    return history.start("x")


def prunes(history, curve):
    for step, score in curve.items():
        verdict, history = decide_and_report(Merciless(), history, "x", step, score)
        yield verdict.prune


@pytest.mark.parametrize("final", [FINALS["last"], min])
@pytest.mark.parametrize("seed", range(8))
def test_a_trial_that_is_never_behind_the_leader_is_kept(seed, final):
    rng, curves = np.random.default_rng(seed), noisy_curves(seed, trials=6)
    leader = min(curves, key=lambda curve: final([*curve.values()]))
    history = after(curves, final)
    assert not any(prunes(history, leader))
    assert not any(prunes(history, {s: x - rng.choice([0, 0.01]) for s, x in leader.items()}))
    assert any(prunes(history, {step: score + 0.5 for step, score in leader.items()}))


@pytest.mark.parametrize(
    ("final", "kept"),
    [
        (min, True),
        (lambda curve: round(min(curve), 2), True),
        (FINALS["none"], True),
        (FINALS["last"], False),
    ],
    ids=["best", "rounded best", "no final score", "last"],
)
def test_a_record_holder_is_kept_unless_last_scores_count(final, kept):
    for seed in range(8):
        curves = noisy_curves(seed, trials=8)
        history, record = after(curves, final), min(min(c.values()) for c in curves) - 0.01
        relapse = dict(enumerate(accumulate([record] + [0.5] * 11)))
        assert any(prunes(history, relapse)) is not kept
        assert list(prunes(history, {0: record, 5: inf})) == [False, True]


@pytest.mark.parametrize("metric", [lambda loss: loss + 100, lambda loss: loss - 100, np.sqrt])
def test_final_scores_of_another_metric_give_the_fates_of_the_reported_one(metric):
    curves = [{step: floor + 0.5**step for step in range(8)} for floor in (0.1, 0.2, 0.3, 0.4)]
    same, other = after(curves, min), after(curves, lambda curve: metric(min(curve)))
    behind, relapse = dict.fromkeys(range(8), 2.0), {0: 0.05, 1: 2.0, 2: 2.0}
    for curve, pruned in ((behind, True), (dict.fromkeys(range(8), 0.3), True), (relapse, False)):
        assert list(prunes(other, curve)) == list(prunes(same, curve))
        assert any(prunes(other, curve)) is pruned


def test_numbers_at_the_ends_of_the_floats_raise_nothing():
    rng, fates = np.random.default_rng(0), set()
    extremes = [-1.7e308, -1.0, -5e-324, 0.0, 5e-324, 1.0, 1.7e308]
    for final in FINALS:
        curves = [dict(enumerate(row)) for row in rng.choice(extremes, (40, 8)).tolist()]
        for verdict, _, _ in play(curves, final, 3, Pace(8)):
            assert "nan" not in str(verdict)
            fates.add(verdict.prune)
    assert fates == {True, False}
