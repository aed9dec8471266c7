from collections import Counter

import pytest
from hypothesis import given

from n4m_pure import AllOf, AnyOf, Never, OnObjective, Patience, Verdict, Warmup, decide
from n4m_pure.testing import histories, reports_of, rules
from tests.properties.reach import run_until_reached


class Always:
    def decide(self, *_):
        return Verdict(prune=True, reason="it always does")


EQUATIONS = {
    "Never is the identity of AnyOf": lambda a, b, c: (AnyOf(a, Never()), a),
    "Always is the identity of AllOf": lambda a, b, c: (AllOf(Always(), a), a),
    "AnyOf is idempotent": lambda a, b, c: (AnyOf(a, a), AnyOf(a)),
    "AllOf is idempotent": lambda a, b, c: (AllOf(a, a), AllOf(a)),
    "AnyOf commutes": lambda a, b, c: (AnyOf(a, b), AnyOf(b, a)),
    "AllOf commutes": lambda a, b, c: (AllOf(a, b), AllOf(b, a)),
    "AnyOf associates": lambda a, b, c: (AnyOf(AnyOf(a, b), c), AnyOf(a, AnyOf(b, c))),
    "AllOf associates": lambda a, b, c: (AllOf(AllOf(a, b), c), AllOf(a, AllOf(b, c))),
    "AllOf distributes": lambda a, b, c: (AllOf(a, AnyOf(b, c)), AnyOf(AllOf(a, b), AllOf(a, c))),
    "a Patience of 1 is its rule": lambda a, b, c: (Patience(a, 1), a),
    "a Warmup of 0 is its rule": lambda a, b, c: (Warmup(a, 0), a),
    "the longer Warmup wins": lambda a, b, c: (Warmup(Warmup(a, 1), 2), Warmup(a, 2)),
    "the only objective is objective 0": lambda a, b, c: (OnObjective(a, 0), a),
}


@pytest.mark.parametrize("equation", EQUATIONS.values(), ids=list(EQUATIONS))
def test_both_sides_prune_and_judge_alike(equation):
    seen, part = Counter(), rules(depth=0)

    @given(part, part, part, histories(max_trials=8, max_steps=6))
    def holds(a, b, c, history):
        for pending in reports_of(history):
            left, right = (decide(side, *pending) for side in equation(a, b, c))
            assert (left.prune, left.judged) == (right.prune, right.judged)
            seen[left.prune, left.judged] += 1

    run_until_reached(holds, lambda: len(seen) == 3)
