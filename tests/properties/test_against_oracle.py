from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from n4m_pure import Never, OnObjective, Reported, StepOrderError, decide
from n4m_pure.rules.parse import shipped_rules
from n4m_pure.testing import histories, reports_of, rules, scores
from n4m_pure.testing.reference import ROUNDING, differing_evidence
from tests.properties.oracles import LADDERS, oracle_of
from tests.properties.oracles.errors import TooCloseError
from tests.properties.reach import run_until_reached


def compare(rule, history, *report):
    try:
        expected = decide(oracle_of(rule), history, *report)
    except TooCloseError:
        return "too close"
    except StepOrderError:
        with pytest.raises(StepOrderError):
            decide(rule, history, *report)
        return "refused"
    verdict = decide(rule, history, *report)
    assert (verdict.prune, verdict.judged) == (expected.prune, expected.judged), verdict
    assert not differing_evidence(verdict, expected, ROUNDING), (verdict, expected)
    assert str(verdict).startswith(f"{'Prune' if expected else 'Keep'} ({type(rule).__name__}): ")
    assert "{" not in str(verdict)
    return expected.prune if expected.judged else None


def with_forks(history, other_score):
    """Each report when it was new, in turn with a fork in which it went otherwise; and again
    when it is old."""
    for before, trial, step, score in reports_of(history):
        yield "new", before, trial, step, score
        if len(before.events) % 5 == 0:
            yield "fork", before.report(trial, step, other_score), trial, step, other_score
        for earlier in before.trials[trial].reports[-2:]:
            yield "old", before, trial, earlier.step, earlier.score
    for event in history.events[::2]:
        if isinstance(event, Reported):
            yield "old", history, event.trial, event.step, event.score


@pytest.mark.parametrize("kind", shipped_rules().values(), ids=list(shipped_rules()))
def test_rule_agrees_with_a_naive_scan(kind):
    seen, several = Counter(), kind is OnObjective

    @settings(max_examples=settings().max_examples * (3 if kind.__name__ == "Percentile" else 1))
    @given(
        rules(kind).filter(lambda rule: not several or rule.index < 3),
        histories(max_trials=14, max_steps=12, late_steps=True, objectives=3 if several else 1),
        st.tuples(scores(), scores(), scores()) if several else scores(),
    )
    def agrees(rule, history, other_score):
        for when, *report in with_forks(history, other_score):
            seen[when, compare(rule, *report)] += 1

    answers = [None] if kind is Never else [True, False]
    answers += ["refused"] if kind.__name__ in LADDERS else []
    wanted = {(when, answer) for when in ("new", "fork", "old") for answer in answers}
    run_until_reached(agrees, lambda: wanted <= set(seen))
