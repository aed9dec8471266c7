"""The cache of views changes no result, and keeps the number of folds linear."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest

from n4m_pure import History, Reported
from n4m_pure.history.checkpoints import MOST_VIEWS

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
    forks = [History().start(0)] * 10
    for turn in range(SIZE):
        forks[turn % 10] = grown(forks[turn % 10], score=turn)
        forks[turn % 10].view(view)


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


def test_the_cache_is_bounded_and_dropping_a_view_changes_nothing():
    history, first = grown(History().start(0), 9), Fingerprint()
    history.view(first)
    for salt in range(1, MOST_VIEWS + 1):
        assert history.view(Fingerprint(salt)) == from_scratch(history, salt)
    assert history.view(first) == from_scratch(history)
    assert len(first.folds) == 20
