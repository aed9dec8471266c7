"""What each level of checking catches. `benchmarks/checking.py` prints the rates."""

import pytest

from n4m_pure.testing import Naive, check_rule
from tests.properties.planted import bandit, halving, median

PLANTED = {median.MedianStopping: median, halving.Halving: halving, bandit.Bandit: bandit}
PURITY = "the same call gives the same verdict"
SYMMETRY, MONOTONY = "direction symmetry", "a worse score is never safer"
# The bugs that need no reference, and what each is blamed on.
BY_DEFAULT = {
    "inverted": f"{MONOTONY}|pruned for leading",
    "own_peer": "before and after the report is recorded",
    "own_finished_peer": "own ending",
    "skips_finished_trials": "own ending",
    "reads_later_reports": "later reports",
    "ignores_direction": f"{SYMMETRY}|{MONOTONY}|pruned for leading",
    "peers_keep_their_sign": f"{SYMMETRY}|pruned for leading",
    "slack_in_the_scores_sign": f"{SYMMETRY}|pruned for leading",
    "best_is_always_the_least": SYMMETRY,
    "slack_subtracted": "pruned for leading",
    "absolute_gap": f"pruned for leading|{MONOTONY}",
    "nan_score_kept": "non-finite scores are handled",
    "nan_peers_kept": "non-finite scores count alike",
    "minus_infinity_leads": "non-finite scores count alike",
    "fold_changes_state": "a fold leaves its state alone",
    "remembers_bar": PURITY,
    "remembers_leader": PURITY,
    "counts_calls": PURITY,
    "crashes_at_step_60": "raises IndexError",
    "crashes_past_512_peers": "raises IndexError",
}
BUGS = [(kind, bug) for kind, module in PLANTED.items() for bug in module.BUGS]


def test_half_of_the_bugs_need_no_reference():
    assert 2 * sum(bug in BY_DEFAULT for _, bug in BUGS) >= len(BUGS) >= 40


@pytest.mark.parametrize(("kind", "bug"), BUGS)
def test_a_bug_is_caught_and_rightly_blamed(kind, bug):
    reference = None if bug in BY_DEFAULT else Naive(PLANTED[kind].definition)
    with pytest.raises(AssertionError) as caught:
        check_rule(kind(bug), reference=reference)
    caught.match(rf"\A.*({BY_DEFAULT.get(bug, 'agrees with its reference')})")


@pytest.mark.parametrize("kind", PLANTED)
def test_the_correct_rule_raises_no_alarm(kind):
    check_rule(kind(), reference=Naive(PLANTED[kind].definition), examples=40)
