"""The cache of views changes no result, and keeps the number of folds linear."""

import random
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import attrs
import pytest

from n4m_pure import History, Optimizer, Percentile, Reported, decide
from n4m_pure.history.checkpoints import MOST_NEW_VIEWS

SIZE = 1500


@attrs.frozen
class Fingerprint:
    """Depends on every score and on their order, and counts its own folds."""

    salt: int = 0
    folds: list = attrs.field(factory=list, eq=False)

    def empty(self):
        return self.salt

    def fold(self, state, event):
        self.folds.append(None)
        return hash((state, event.score)) if isinstance(event, Reported) else state


def from_scratch(history, salt=0):
    view, state = Fingerprint(), salt
    for event in history.events:
        state = view.fold(state, event)
    return state


def grown(history, count=1, score=0.5):
    for _ in range(count):
        history = history.report(0, len(history.events), score)
    return history


def deciding_on_the_older_history(view):
    history = History().start(0)
    for _ in range(SIZE):
        older, history = history, grown(history)
        history.view(view)
        older.view(view)


def forks_in_turn(view):
    forks = [History().start(0)] * 100
    for turn in range(SIZE):
        forks[turn % 100] = grown(forks[turn % 100], score=turn)
        forks[turn % 100].view(view)


def forks_that_grow_before_they_are_asked(view):
    forks = [History().start(0)] * 10
    for turn in range(SIZE):
        older, forks[turn % 10] = forks[turn % 10], grown(forks[turn % 10], score=turn)
        older.view(view)


def snapshots_in_turn(view):
    snapshots = [History().start(0)]
    for _ in range(50):
        snapshots.append(grown(snapshots[-1], SIZE // 50))
    for snapshot in snapshots * 20:
        snapshot.view(view)


def a_fork_at_every_event(view):
    history = History().start(0)
    for _ in range(SIZE // 2):
        grown(history, score=9).view(view)
        history = grown(history)
        history.view(view)


def many_long_forks_from_a_long_history(view):
    history = grown(History().start(0), SIZE // 2)
    for fork in range(SIZE // 20):
        branch = history
        for _ in range(10):
            branch = grown(branch, score=fork)
            branch.view(view)


def rising_at(view):
    history = grown(History().start(0), SIZE)
    for size in range(SIZE):
        history.at(size).view(view)


def falling_at(view):
    history = grown(History().start(0), SIZE)
    for size in reversed(range(SIZE)):
        history.at(size).view(view)


@pytest.mark.parametrize(
    ("use", "folds_per_event"),
    [
        (deciding_on_the_older_history, 4),
        (forks_in_turn, 1.1),
        (forks_that_grow_before_they_are_asked, 1.1),
        (snapshots_in_turn, 3),
        (a_fork_at_every_event, 3),
        (many_long_forks_from_a_long_history, 5),
        (rising_at, 1),
        (falling_at, 40),
    ],
)
def test_folds_stay_linear(use, folds_per_event):
    view = Fingerprint()
    use(view)
    assert SIZE / 2 < len(view.folds) <= folds_per_event * SIZE


def wander(seed, histories, view):
    rng = random.Random(seed)
    for _ in range(150):
        history = rng.choice(histories[-8:])
        if rng.random() < 0.3:
            history = history.at(rng.randint(1, len(history.events)))
        history = grown(history, rng.choice([0, 1, 1, 3, 70]), rng.random())
        histories.append(history)
        assert history.view(view) == from_scratch(history)


def test_no_fork_sees_the_events_of_another():
    wander(0, [History().start(0)], Fingerprint())


def test_threads_may_share_histories():
    histories, view, interval = [History().start(0)], Fingerprint(), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda seed: wander(seed, histories, view), range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert len(histories) == 601


def test_any_number_of_views_in_turn_fold_each_event_about_once():
    history, views = History().start(0), [Fingerprint(n) for n in range(MOST_NEW_VIEWS + 50)]
    for _ in range(30):
        history = grown(history)
        states = [history.view(view) for view in views]
    assert states == [from_scratch(history, view.salt) for view in views]
    assert max(len(view.folds) for view in views) <= len(history.events) + 2


@attrs.frozen
class Box:
    """Its state can be watched for its end."""

    name: int = 0

    def empty(self):
        return set()

    def fold(self, state, event):
        return {event.position}


def test_views_that_never_come_back_and_dead_branches_are_let_go():
    history = grown(History().start(0), 9)
    of_views = [weakref.ref(history.view(Box(n))) for n in range(2 * MOST_NEW_VIEWS)]
    assert sum(state() is not None for state in of_views) <= MOST_NEW_VIEWS
    of_forks = [weakref.ref(grown(history, score=n).view(Box())) for n in range(300)]
    assert sum(state() is not None for state in of_forks) < 40


def test_equal_views_of_two_classes_have_a_state_each():
    class Lowest(NamedTuple):
        start: float

        def empty(self):
            return self.start

        def fold(self, state, event):
            return min(state, getattr(event, "score", state))

    class Highest(Lowest):
        def fold(self, state, event):
            return max(state, getattr(event, "score", state))

        def _select(self):
            """No name of a method means anything to the cache."""

    history = History().start(0).report(0, 0, 1).report(0, 1, 9)
    assert Lowest(5) == Highest(5)
    assert (history.view(Lowest(5)), history.view(Highest(5))) == (1, 9)


def calls_made_by(job):
    calls = []
    sys.setprofile(lambda frame, event, argument: calls.append(None))
    try:
        job()
    finally:
        sys.setprofile(None)
    return len(calls)


def test_rejudging_an_ended_trial_and_forking_take_no_more_work_in_a_larger_study():
    def work(trials):
        rule, rng = Percentile(), random.Random(0)
        study = Optimizer(pruner=rule)
        study.optimize(lambda params: iter([rng.random(), rng.random()]), trials)
        history = study.history
        firsts = [history.trials[n].reports[0] for n in rng.sample(range(10, trials), 21)]

        def rejudge(reports):
            assert all(decide(rule, history, r.trial, r.step, r.score).judged for r in reports)

        rejudge(firsts[:1])
        return calls_made_by(lambda: rejudge(firsts[1:])), calls_made_by(study.fork)

    assert work(2000) == pytest.approx(work(200), rel=0.1)
