"""A deliberately broken rule for each law, and the law that catches it."""

import itertools
import math
import random

import attrs
import pytest
from hypothesis import find, given

from n4m_pure import (
    History,
    Median,
    Never,
    Percentile,
    Reported,
    SettingError,
    Verdict,
    decide,
    testing,
)
from n4m_pure.containers import EMPTY_TABLE
from n4m_pure.testing import check_rule, histories, pending_reports


def answer(prune, score=0.0, reason="so it is"):
    return Verdict(prune=prune or not math.isfinite(score), reason=reason)


def peers(history, trial, step):
    others = (other.scores.get(step) for name, other in history.trials.items() if name != trial)
    return [score for score in others if score is not None and math.isfinite(score)]


def loss(history, score):
    return score if history.direction == "minimize" else -score


@attrs.frozen
class Lambda:
    decide: object = attrs.field(repr=False)


def one_call_in_ten():
    rng = random.Random(0)
    return Lambda(lambda history, trial, step, score: answer(rng.random() < 0.1, score))


def every_tenth_call():
    calls = itertools.count()
    return Lambda(lambda history, trial, step, score: answer(next(calls) % 10 == 9, score))


@attrs.frozen
class Leaky:
    """Its fold changes a list within the state that it was given."""

    def empty(self):
        return EMPTY_TABLE

    def fold(self, state, event):
        events = state.get("events", [])
        events.append(event)
        return state.set("events", events)


@attrs.frozen
class Token:
    """Its state is one object for all histories that share a cache."""

    def empty(self):
        return object()

    def fold(self, state, event):
        return state


class NewAtEachCall:
    def empty(self):
        return 0

    def fold(self, state, event):
        return state


def by_identity():
    first_seen = {}

    def decide(history, trial, step, score):
        key = history.at(history.preview(trial, step, score).position)
        token = history.view(Token())
        return answer(first_seen.setdefault(key, token) is not token, score)

    return Lambda(decide)


def by_length():
    """It caches by the number of events, as if a history had one future."""
    cache = {}

    def decide(history, trial, step, score):
        own = history.trials[trial].scores.get(step, score)
        key = history.view(Token()), len(history.events), history.trials[trial].status
        if step in history.trials[trial].scores:
            own = cache.setdefault(key, own)
        return Verdict(False, "so it is", evidence={"own": own})

    return Lambda(decide)


def far_from_the_peers(history, trial, step, score):
    return any(abs(score - other) > 2 for other in peers(history, trial, step))


def beside_an_infinity(history, trial, step, score):
    return any(
        one.scores.get(step) == math.inf for one in history.trials.values() if one.id != trial
    )


def against_the_first_peer(history, trial, step, score):
    others = peers(history, trial, step)
    return answer(bool(others) and loss(history, score) > loss(history, others[0]), score)


def pruning_when(condition):
    return lambda: Lambda(lambda *call: answer(condition(*call), call[-1]))


BROKEN = {
    "every verdict has a reason": [
        lambda: Lambda(lambda history, trial, step, score: answer(True, reason=" " * step or "x"))
    ],
    "the same call gives the same verdict": [one_call_in_ten, every_tenth_call],
    "an equal history gives the same verdict": [by_identity],
    "the verdict is the same before and after the report is recorded": [
        pruning_when(lambda history, trial, step, score: len(peers(history, None, step)) > 2)
    ],
    "a fold leaves its state alone": [pruning_when(lambda history, *_: not history.view(Leaky()))],
    "a fork changes no verdict": [by_length],
    "the same call asks for equal views": [
        pruning_when(lambda history, *_: history.view(NewAtEachCall()))
    ],
    "a trial's later reports change no verdict": [
        pruning_when(lambda history, trial, step, score: step + 1 in history.trials[trial].scores)
    ],
    "a trial's own ending changes no verdict": [
        pruning_when(lambda history, trial, *_: history.trials[trial].status == "completed")
    ],
    "earlier non-finite scores count alike": [pruning_when(beside_an_infinity)],
    "no trial is pruned for leading": [pruning_when(far_from_the_peers)],
    "non-finite scores are handled": [lambda: Lambda(lambda *call: answer(call[-1] > 1))],
    "direction symmetry": [pruning_when(lambda history, trial, step, score: score > 1)],
    "a worse score is never safer": [pruning_when(lambda *call: abs(call[-1]) < 1)],
    "the order of peers is irrelevant": [lambda: Lambda(against_the_first_peer)],
    "a positive rescaling is irrelevant": [
        pruning_when(lambda history, trial, step, score: loss(history, score) > 1)
    ],
}


LAWS = {
    law.name: law for law in testing.REQUIRED_LAWS + testing.DEFAULT_LAWS + testing.OPTIONAL_LAWS
}


@pytest.mark.parametrize("name", LAWS)
def test_each_law_catches_its_broken_rule(name):
    optional = [name] if LAWS[name] in testing.OPTIONAL_LAWS else []
    others = [law for law in testing.DEFAULT_LAWS if law.name != name]
    for make in BROKEN[name]:
        with pytest.raises(AssertionError, match=f"breaks the law: {name}") as caught:
            check_rule(make(), laws=optional, exempt_from=others)
        assert str(caught.value).count("\n    .") <= 8, "the counter-example was not shrunk"
        if optional:
            check_rule(make(), examples=10, must_prune=False)


def test_a_rule_that_raises_fails_with_code_that_reproduces_it():
    rule = Lambda(lambda h, t, s, x: answer(int(x) > 0))
    with pytest.raises(AssertionError, match=r"raises .* on a legal input") as caught:
        check_rule(rule)
    assert isinstance(caught.value.__cause__, ValueError | OverflowError)

    rule = Lambda(
        lambda h, t, s, x: answer(
            max([0] + [int(e.score) for e in h.events if isinstance(e, Reported) and e.trial != t])
            > 0,
            x,
        )
    )
    once_ended = Lambda(lambda h, t, s, x: answer(h.trials[t].finished and int("no number"), x))
    for raising in (rule, once_ended):
        with pytest.raises(AssertionError) as caught:
            check_rule(raising, exempt_from=testing.DEFAULT_LAWS)
        code = str(caught.value).partition("\n\n")[2]
        with pytest.raises((ValueError, OverflowError)):
            exec(code, {"History": History, "decide": decide, "rule": raising})


def test_a_check_that_saw_no_prune_proved_nothing():
    with pytest.raises(AssertionError, match="never pruned"):
        check_rule(Never(), examples=10)
    check_rule(Never(), examples=10, must_prune=False)


def test_an_unknown_law_is_refused():
    with pytest.raises(SettingError, match="direction symmetry"):
        check_rule(Median(), laws=["symmetry"])


def reports(history):
    return [event for event in history.events if isinstance(event, Reported)]


@pytest.mark.parametrize(
    ("reached", "most_events"),
    [
        (lambda case: case.score in peers(*case[:3]), 4),
        (lambda case: case.step > len(case.history.trials[case.trial].scores), 3),
        (lambda case: not math.isfinite(case.score), 3),
        (lambda case: decide(Median(), *case).prune, 23),
        (lambda case: decide(Percentile(), *case).prune, 18),
    ],
    ids=["a tie", "a gap", "a diverged score", "ten peers", "five finishers"],
)
def test_the_strategies_reach_and_shrink(reached, most_events):
    case = find(pending_reports(), reached, random=random.Random(0))
    assert len(case.history.events) <= most_events


@given(testing.event_logs(objectives=2), histories(direction="maximize", max_trials=3, max_steps=2))
def test_the_strategies_keep_to_their_shape(events, small):
    assert History.from_events(events, direction=["minimize"] * 2).events[0].number == 0
    assert small.direction == "maximize"
    assert len(small.trials) <= 3
    assert len(reports(small)) <= 6
