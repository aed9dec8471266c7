"""Rules and verdicts as values: settings, text, pickling, and users' own rules."""

import math
import pickle
import re

import attrs
import numpy as np
import pytest
from hypothesis import given

import n4m_pure
from n4m_pure import (
    AnyOf,
    Asha,
    Hyperband,
    Median,
    Never,
    OnObjective,
    Percentile,
    Plateau,
    Racing,
    RuleError,
    SettingError,
    Threshold,
    Verdict,
    Warmup,
    decide,
    decide_and_report,
    parse_rule,
)
from n4m_pure.rules.expression import expression
from n4m_pure.rules.parse import MOST_LEVELS, shipped_rules
from n4m_pure.rules.rungs import missed_rungs
from n4m_pure.rules.transition import consult_leniently
from n4m_pure.testing import rules
from tests.script import history_of


@attrs.frozen
class Above:
    limit: float

    def decide(self, history, trial, step, score):
        return Verdict(
            prune=np.bool_(score > self.limit), reason="{it} is so.", evidence={"step": step}
        )


@given(rules() | rules(OnObjective))
def test_a_rule_reads_back_from_its_text(rule):
    for twin in (
        parse_rule(repr(rule)),
        parse_rule(expression(rule)),
        eval(repr(rule), vars(n4m_pure)),
    ):
        assert twin == rule
        assert hash(twin) == hash(rule)
    assert pickle.loads(pickle.dumps(rule)) == rule


def test_every_shipped_rule_is_exported_and_frozen():
    assert {"Median", "AnyOf", "Never"} <= set(shipped_rules())
    assert all(getattr(n4m_pure, name) is kind for name, kind in shipped_rules().items())
    with pytest.raises(AttributeError):
        AnyOf(Never()).rules = ()


def test_defaults():
    assert Median() == Median(10, 0)
    assert Asha() == Asha(3, 1, False)
    assert Hyperband(9) == Hyperband(9, 3, 1, False)
    assert Racing() == Racing(0.05, None)
    assert Plateau(3) == Plateau(3, 0)
    assert Percentile.variance_aware() == Percentile(
        50, startup_trials=5, warmup_steps=0, min_trials=1, interval_steps=1,
        dispersion="std", kappa=1, compare="latest", peers_as_of="ask",
    )  # fmt: skip


def test_settings_become_plain_values():
    assert repr(Asha(np.int64(4), every_step=np.True_)) == repr(Asha(4, 1, True))
    assert Threshold(-math.inf, np.inf) == Threshold()


def test_schedules():
    assert Asha().schedule(1) == (0,)
    assert Asha(2, 3).schedule(12) == (2, 5, 11)
    assert Asha(2, 3, every_step=True).schedule(5) == (2, 3, 4)
    assert Hyperband(10, 2, 3).schedule() == ((2, 5), (5,))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Median(min_peers=0)", "Median: min_peers must be an integer of 1 or more, not 0"),
        ("Median(min_peers=2.0)", "min_peers must be an integer"),
        ("Median(warmup_steps=True)", "warmup_steps must be an integer"),
        ("Percentile(0)", "strictly between 0 and 100, not 0"),
        ("Percentile(100)", "strictly between 0 and 100"),
        ("Percentile(nan)", "strictly between 0 and 100"),
        ("Percentile(kappa=-1)", "kappa must be a finite number of 0 or more"),
        ("Percentile(kappa=inf)", "kappa must be a finite number"),
        ("Percentile(dispersion='var')", "dispersion must be 'std' or 'iqr' or 'mad' or None"),
        ("Percentile(interval_steps=0)", "interval_steps must be"),
        ("Asha(reduction_factor=1)", "reduction_factor must be an integer of 2 or more"),
        ("Asha(every_step=1)", "every_step must be True or False, not 1"),
        ("Hyperband(2, min_resource=3)", "max_resource must be at least min_resource, 3, not 2"),
        ("Hyperband()", "missing 1 required .* 'max_resource'"),
        ("Racing(delta=1)", "delta must be a number strictly between 0 and 1"),
        ("Racing(score_range=0)", "score_range must be a finite number above 0"),
        ("Threshold(2, 1)", "upper must be at least lower"),
        ("Threshold(upper=-inf)", "upper must be a finite number or None"),
        ("Plateau(0)", "patience must be"),
        ("AnyOf()", "AnyOf needs at least one rule"),
        ("AllOf([Median()])", "each argument of AllOf must have a method decide"),
        ("Patience(Median(), 0)", "reports must be"),
        ("Warmup('Median()', 1)", "parse_rule reads a rule from text"),
        ("OnObjective(Median(), -1)", "index must be"),
        ("Median(peers=3)", "unexpected keyword argument 'peers'.*min_peers, warmup_steps"),
        ("Median(min_peers=1, min_peers=2)", "given twice"),
        ("median()", "did you mean Median"),
        ("Wilcoxon()", "the rules are AllOf, AnyOf"),
        ("Median(", "cannot read the rule"),
        ("", "cannot read the rule"),
        ("3", "is not a rule"),
        ("Median(1 + 1)", "cannot read '1 \\+ 1'"),
        ("Median(**{'min_peers': 3})", "unexpected keyword"),
        ("__import__('os').getcwd()", "no rule named"),
        ("Median.decide()", "no rule named"),
        ("Median(" + "-" * 10_000 + "1)", "cannot read the rule|nested"),
        ("AnyOf(" * 100 + "Never()" + ")" * 100, f"nested at most {MOST_LEVELS} levels"),
        ("Median()" + " " * 30_000, "at most 20,000 characters"),
    ],
    ids=lambda text: re.sub(r"\W+", "-", text[:40]),
)
def test_a_bad_rule_is_refused_by_name(text, message):
    with pytest.raises(n4m_pure.Error, match=message):
        parse_rule(text)


def test_a_bare_name_a_tuple_and_the_deepest_nesting_are_read():
    assert parse_rule(" Median ") == Median()
    assert parse_rule("Above((inf, Never()))", Above=Above) == Above((math.inf, Never()))
    assert parse_rule("AnyOf(" * (MOST_LEVELS - 1) + "Never()" + ")" * (MOST_LEVELS - 1))


def test_users_classes_are_parsed_only_when_passed():
    rule = Warmup(Above(-math.inf), 2)
    assert parse_rule(repr(rule), {"Above": Above}) == parse_rule(repr(rule), Above=Above) == rule
    with pytest.raises(SettingError, match="no rule named 'Above'"):
        parse_rule(repr(rule))


def test_a_users_rule_gets_the_history_unaltered_and_the_users_sign():
    calls, history = [], history_of("X", "maximize")

    class Spy:
        def decide(self, *arguments):
            calls.append(arguments)
            return Verdict(prune=False, reason="watching")

    verdict, after = decide_and_report(Spy(), history, "X", np.int8(2), np.float32(0.5))
    assert calls == [(history, "X", 2, 0.5)]
    assert calls[0][0] is history
    assert (str(verdict), after) == ("Keep (Spy): watching.", history.report("X", 2, 0.5))


def test_a_subclass_may_override_decide():
    class Merciful(Threshold):
        def decide(self, *report):
            return Verdict(prune=False, reason=super().decide(*report).reason)

    assert "above the bound" in decide(Merciful(upper=0), history_of("X"), "X", 0, 1.0).reason
    assert not decide(Merciful(upper=0), history_of("X"), "X", 0, 1.0)


def test_a_verdict_is_a_value_and_users_words_stay_as_they_are():
    verdict = decide(Warmup(Above(0), 0), history_of("X"), "X", 0, 1.0)
    assert str(verdict) == "Prune (Warmup): Above prunes, as {it} is so."
    assert (verdict.parts[0].rule, verdict.parts[0].prune) == (Above(0), True)
    assert type(verdict.parts[0].prune) is bool
    assert len({verdict, pickle.loads(pickle.dumps(verdict)), verdict.parts[0]}) == 2
    assert verdict != "Prune"
    twice = decide(AnyOf(Above(0), Above(0)), history_of("X"), "X", 0, 1.0)
    assert "is so; and Above" in twice.reason
    assert str(verdict.parts[0]) == "Prune (Above): {it} is so."
    with pytest.raises(AttributeError):
        verdict.prune = False
    with pytest.raises(TypeError):
        verdict.evidence["step"] = 1


class Bare:
    def decide(self, *_):
        return True


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Median, r"write Median\(...\)"),
        (None, "None has none"),
        (Bare(), "Bare.decide returned True"),
    ],
)
def test_what_is_no_rule_is_refused(rule, message):
    with pytest.raises(RuleError, match=message):
        decide(rule, history_of("X"), "X", 0, 1.0)


def test_a_verdict_cannot_contradict_itself():
    with pytest.raises(RuleError, match="cannot have judged=False"):
        Verdict(prune=True, reason="why not", judged=False)
    with pytest.raises(RuleError, match="must be a string"):
        Verdict(prune=True, reason=None)


def test_an_absent_objective_is_an_error():
    assert decide(OnObjective(Threshold(upper=0), 0), history_of("X"), "X", 0, 1.0).prune
    with pytest.raises(SettingError, match="no objective with the index 1: the study has 1"):
        decide(OnObjective(Median(), 1), history_of("X"), "X", 0, 1.0)
    with pytest.raises(SettingError, match="index 2: the study has 2"):
        decide(OnObjective(Median(), 2), history_of("X", ["minimize"] * 2), "X", 0, (1.0, 1.0))


def test_expressions_leave_out_the_defaults():
    text = "AnyOf(Warmup(Percentile(percentile=25), 2), Above(limit=0.5), Racing(delta=0.5))"
    assert expression(parse_rule(text, Above=Above)) == text


@pytest.mark.parametrize(
    ("rule", "steps_that_can_be_judged"),
    [
        (Asha(min_resource=3), [2, 3, 4, 5, 6]),
        (Warmup(AnyOf(Never(), Hyperband(6, 2, 2)), 1), [1, 3]),
        (Hyperband(5, 2, 2, catch_up=True), [1, 2, 3, 4]),
    ],
)
def test_missed_rungs(rule, steps_that_can_be_judged):
    assert [step for step in range(7) if not missed_rungs(rule, [step])] == steps_that_can_be_judged


def test_a_lenient_host_keeps_a_late_report_unjudged():
    history = history_of("X@5=1")
    verdict = consult_leniently(Median(), history, history.preview("X", 3, 1))
    assert (verdict.judged, dict(verdict.evidence)) == (False, {"highest_step": 5})
    assert (
        str(verdict)
        == "Keep (Median): step 3 arrived after step 5, and the rule needs rising steps."
    )
