import math
import os

import numpy as np
import pytest
from hypothesis import given

from n4m_pure import Curves, Never, OnObjective, Pace, PairedRacing, parse_rule, simulate
from n4m_pure.rules.parse import shipped_rules
from n4m_pure.testing import OPTIONAL_LAWS, check_report, check_rule, pending_reports, prove, rules
from tests.properties.law_table import COUNTER_EXAMPLES, ROWS, proved_scope, representative
from tests.properties.oracles import oracle_of
from tests.script import last_report_of

SHIPPED = pytest.mark.parametrize("kind", shipped_rules().values(), ids=list(shipped_rules()))


@SHIPPED
def test_any_setting_obeys_the_required_laws(kind):
    objectives = 3 if kind is OnObjective else 1

    @given(
        rules(kind).filter(lambda rule: getattr(rule, "index", 0) < objectives),
        pending_reports(objectives=objectives, late_steps=True, max_trials=12),
    )
    def obeys(rule, pending):
        check_report(rule, pending)

    obeys()


@SHIPPED
def test_each_shipped_rule_is_in_the_manuals_table(kind):
    assert type(representative(kind.__name__)) is kind


def claims_of(row):
    """The row's rule, and what it is said to agree with."""
    rule = parse_rule(row["Rule"])
    holding = [law for law in OPTIONAL_LAWS if row[law.name] == "holds"]
    return rule, {"laws": holding, "reference": oracle_of(rule)}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["Rule"])
def test_the_laws_that_the_table_says_hold(row):
    rule, claims = claims_of(row)
    check_rule(rule, **claims, must_prune=rule != Never(), examples=30)


@pytest.mark.parametrize(
    "row", [row for row in ROWS if row["How far"] != "sampled only"], ids=lambda row: row["Rule"]
)
def test_what_the_table_says_is_proved(row):
    rule, claims = claims_of(row)
    scope = proved_scope(row)
    if not os.environ.get("N4M_PROVE_IN_FULL"):
        scope |= {"moves": scope["moves"] - 1, "scores": (0.0, 1.0, math.nan)}
    proof = prove(rule, **claims, **scope)
    print(f"{row['Rule']}: {proof}")
    assert proof.pruned_finite or rule == Never(), "the scope does not reach past its guards"


FAILURES = [
    pytest.param(row["Rule"], law, row[law.name], id=f"{row['Rule']}: {law.name}")
    for row in ROWS
    for law in OPTIONAL_LAWS
    if row[law.name] != "holds"
]


@pytest.mark.parametrize(("text", "law", "cell"), FAILURES)
def test_the_laws_that_the_table_says_fail(text, law, cell):
    rule, words = parse_rule(text), COUNTER_EXAMPLES[cell.removeprefix("fails: ")].split()
    with pytest.raises(AssertionError, match=f"breaks the law: {law.name}"):
        check_report(rule, last_report_of(" ".join(words)), laws=[law])
    # It is minimal: leaving out any one word lets the law hold.
    for left_out in range(len(words) - 1):
        shorter = " ".join(words[:left_out] + words[left_out + 1 :])
        check_report(rule, last_report_of(shorter), laws=[law])


@pytest.mark.parametrize("rule", [Pace(), PairedRacing()])
def test_a_shift_and_a_rescaling_change_no_verdict(rule):
    rng, seen = np.random.default_rng(0), set()
    scores = rng.normal(size=(60, 1)) + rng.normal(size=(60, 8)) / 2 - np.log1p(range(8))
    for factor, shift in ((1, 0), (3.7, -120.5), (1e-180, 0), (1e180, 1e181)):
        run = simulate(rule, Curves.of(scores * factor + shift, direction="minimize"), workers=3)
        seen.add(tuple(outcome.reports for outcome in run.outcomes))
    assert len(seen) == 1
    assert len(set(seen.pop())) > 4
