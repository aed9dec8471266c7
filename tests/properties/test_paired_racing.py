"""`PairedRacing` on seeded searches, large enough to overfill its panel and its window."""

import random
from collections import Counter, deque

import pytest

from n4m_pure import History, PairedRacing, decide, decide_and_report
from n4m_pure.testing import reports_of
from tests.properties.test_against_oracle import compare
from tests.properties.test_views import calls_made_by
from tests.script import extended


def scores_of(seed, trials, folds):
    rng = random.Random(seed)
    difficulties = [rng.gauss(0, 2) for _ in range(folds)]
    levels = [rng.gauss(0, 1) for _ in range(trials)]
    return [[level + hard + rng.gauss(0, 0.7) for hard in difficulties] for level in levels]


def search(table, workers, rule=None, *, shuffled=False, last_step=None):
    """The history of trials that take turns. They obey `rule`, if there is one."""
    rng, history = random.Random(0), History(last_step=last_step)
    waiting, running = deque(enumerate(table)), deque()
    while waiting or running:
        if waiting and len(running) < workers:
            trial, scores = waiting.popleft()
            folds = list(enumerate(scores))
            running.append((trial, deque(rng.sample(folds, len(folds)) if shuffled else folds)))
            history = history.start(trial)
            continue
        trial, folds = running.popleft()
        verdict, history = decide_and_report(
            rule or PairedRacing(), history, trial, *folds.popleft()
        )
        if rule and verdict.prune:
            history = history.finish(trial, "pruned")
        elif folds:
            running.append((trial, folds))
        else:
            history = history.finish(trial, "completed")
    return history


def fates(history):
    return [(trial.status, len(trial.reports)) for trial in history.trials.values()]


@pytest.mark.parametrize(
    ("trials", "folds", "workers", "options"),
    [
        (24, 4, 11, {}),
        (16, 4, 12, {"shuffled": True}),
        (5, 14, 4, {}),
        (12, 4, 10, {"last_step": 3}),
    ],
)
def test_it_agrees_with_the_scan(trials, folds, workers, options):
    history, seen = search(scores_of(1, trials, folds), workers, **options), Counter()
    for before, *report in reports_of(history):
        for caution in (0.4, 1):
            started = any(trial.status == "completed" for trial in before.trials.values())
            seen[started, compare(PairedRacing(caution), before, *report)] += 1
        assert compare(PairedRacing(), history, *report) != "too close"
    assert {(done, answer) for done in (False, True) for answer in (False, True)} <= set(seen)


def test_more_caution_never_prunes_what_less_would_keep():
    history = search(scores_of(2, 30, 6), 8)
    answers = {
        tuple(decide(PairedRacing(caution), *report).prune for caution in (0.5, 1, 2))
        for report in reports_of(history)
    }
    assert answers == {(True,) * prunes + (False,) * (3 - prunes) for prunes in range(4)}


@pytest.mark.parametrize("workers", [1, 8, 40])
def test_it_saves_folds_and_completes_the_best_trial(workers):
    table = scores_of(3, 40, 10)
    history = search(table, workers, PairedRacing())
    best = min(range(40), key=lambda trial: sum(table[trial]))
    assert history.trials[best].status == "completed"
    assert sum(reports for _, reports in fates(history)) < 0.6 * 40 * 10
    assert ("pruned", 10) not in fates(history)


def test_copies_of_one_trial_all_complete():
    table = scores_of(4, 1, 6) * 12
    for shuffled in (False, True):
        history = search(table, 5, PairedRacing(0.001), shuffled=shuffled)
        assert fates(history) == [("completed", 6)] * 12


@pytest.mark.parametrize("completed", ["", "A:completed B:completed"])
def test_the_order_of_a_trials_folds_changes_no_verdict(completed):
    rng, peers = random.Random(5), extended(History(), "A=1,4,2,3,0 B=2,4,4,3,1")
    verdicts = []
    for _ in range(8):
        *earlier, last = rng.sample(list(enumerate([3.0, 7.0, 2.0, 6.0])), 4)
        script = " ".join(f"X@{step}={score}" for step, score in earlier)
        verdicts.append(
            decide(PairedRacing(), extended(peers, f"{completed} {script}"), "X", *last)
        )
    assert verdicts[0].evidence["leaders"] == 2
    assert all(each.evidence == pytest.approx(verdicts[0].evidence) for each in verdicts)


def test_the_last_step_tells_the_folds_before_any_trial_completes():
    def verdict(last_step, step):
        history = extended(History(last_step=last_step), "A=1,2,3 X@0=3")
        return decide(PairedRacing(), history, "X", step, 4)

    unknown, known = verdict(None, 1), verdict(3, 1)
    assert (unknown.prune, known.prune) == (False, True)
    assert known.evidence["margin"] == pytest.approx(unknown.evidence["margin"] * 0.5**0.5)
    assert "on 2 shared folds of 4 it is 2 behind the running trial 'A'" in known.reason

    history = extended(History(last_step=2), "A=1,1,1 X@2=9 X@1=9")
    assert decide(PairedRacing(), history, "X", 0, 9).reason == (
        "it has run all 3 folds, so nothing is left to save"
    )


def test_a_report_takes_no_more_work_with_more_trials_folds_or_workers():
    def work(trials, folds, workers):
        table = scores_of(6, trials, folds)
        return calls_made_by(lambda: search(table, workers)) / (trials * folds)

    small = work(12, 12, 8)
    assert max(work(300, 12, 8), work(12, 300, 8), work(300, 12, 256)) < 1.3 * small
