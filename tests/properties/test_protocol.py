"""A user's rule can have all that a shipped one has."""

import ast
import dataclasses
import importlib
import pickle
from pathlib import Path
from typing import NamedTuple

import attrs
import optuna
import pytest

import n4m_pure
from n4m_pure import (
    AnyOf,
    Asha,
    BaseRule,
    History,
    Median,
    MissedRungsWarning,
    OnObjective,
    RuleError,
    Rungs,
    SettingError,
    StepOrderError,
    Threshold,
    Tracker,
    Verdict,
    decide,
)
from n4m_pure.adapters.optuna import Pruner
from n4m_pure.rules.nesting import rules_within
from n4m_pure.rules.parse import shipped_rules
from tests.properties.law_table import representative
from tests.script import extended, history_of

SOURCE = Path(n4m_pure.__file__).parent


def home_of(kind):
    """The module of a rule, or its package where it has one."""
    return ".".join(kind.__module__.split(".")[:3])


def nodes_by_module():
    for path in SOURCE.rglob("*.py"):
        module = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
        yield from ((module, node) for node in ast.walk(ast.parse(path.read_text())))


def test_shipped_rules_import_only_public_names():
    packages = [n4m_pure, n4m_pure.rules, n4m_pure.history, n4m_pure.containers]
    public = {name: getattr(package, name) for package in packages for name in package.__all__}
    homes, checked = set(map(home_of, shipped_rules().values())), 0
    for module, node in nodes_by_module():
        home = ".".join(module.split(".")[:3])
        ours = isinstance(node, ast.ImportFrom) and node.module.startswith("n4m_pure")
        if ours and home in homes and not node.module.startswith(home):
            for name in (alias.name for alias in node.names):
                value = getattr(importlib.import_module(node.module), name)
                assert public.get(name) is value, f"{module} imports {name}"
                checked += 1
    assert checked > 50


def test_nothing_tests_for_the_class_of_a_rule():
    for module, node in nodes_by_module():
        is_a_test = isinstance(node, ast.Compare) or (
            isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass")
        )
        names = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)} if is_a_test else ()
        assert not shipped_rules().keys() & names, f"{module}, line {node.lineno}"


@attrs.frozen
class EveryTenth(BaseRule):
    limit: float = 0.5
    template: str = "{the_score} is {gap:.2f} above {rule.limit}, after {earlier:report}"

    needs_rising_steps = True

    def rungs(self):
        return Rungs(first=10, only=(10, 20), remedy="report every step")

    def judge(self, history, report):
        if report.step not in (10, 20):
            return self.unjudged(report, "step {step} is no rung")
        evidence = {"gap": report.loss - self.limit, "earlier": report.earlier_reports}
        return self.verdict(report, report.loss > self.limit, self.template, evidence)


def test_a_users_rule_has_the_guards_and_the_sentences():
    history = history_of("X@3=1")
    verdict = decide(EveryTenth(), history, "X", 10, 2)
    assert verdict.reason == "the score 2 at step 10 is 1.50 above 0.5, after 1 report"
    assert (
        verdict == EveryTenth().decide(history, "X", 10, 2) == pickle.loads(pickle.dumps(verdict))
    )
    with pytest.raises(StepOrderError, match="EveryTenth needs rising steps"):
        decide(EveryTenth(), history, "X", 2, 2)
    several = history_of("X", ["minimize"] * 2)
    assert "choose it with OnObjective" in decide(EveryTenth(), several, "X", 10, (2, 2)).reason


def test_a_sentence_is_written_only_when_it_is_read():
    verdict = decide(EveryTenth(template="it is {absent}"), history_of("X"), "X", 10, 2)
    assert verdict.prune
    with pytest.raises(RuleError, match=r"EveryTenth: cannot fill in .*may name gap, earlier"):
        str(verdict)
    written = []
    lazy = Verdict(True, lambda: written.append(1) or "so it is")
    assert (written.copy(), lazy, lazy.reason) == ([], Verdict(True, "so it is"), "so it is")


def test_a_verdict_is_an_attrs_value():
    verdict = decide(Threshold(upper=0), history_of("X"), "X", 0, 1)
    spared = attrs.evolve(verdict, prune=False)
    assert (spared.prune, spared.reason, spared.evidence) == (
        False,
        verdict.reason,
        verdict.evidence,
    )


def test_judge_may_pass_on_a_verdict_and_must_return_one():
    @attrs.frozen
    class Answering(BaseRule):
        answer: object

        def judge(self, history, report):
            return self.answer

    inner = decide(Threshold(upper=0), history_of("X"), "X", 0, 1)
    assert str(decide(Answering(inner), history_of("X"), "X", 0, 1)) == str(inner).replace(
        "Threshold", "Answering"
    )
    with pytest.raises(RuleError, match=r"Answering\.judge returned True"):
        decide(Answering(True), history_of("X"), "X", 0, 1)


def test_hosts_learn_a_users_rungs():
    tracker = Tracker(AnyOf(Median(), EveryTenth()))
    tracker.report("a", 11, 1)
    with pytest.warns(MissedRungsWarning, match="rung of EveryTenth.*report every step"):
        tracker.finish("a", "completed", 1)
    trial = optuna.create_study(pruner=Pruner(EveryTenth())).ask()
    for step in (9, 10, 11):
        trial.report(1, step)
    assert trial.should_prune()


def passing_on(self, *report):
    return decide(self.inner, *report)


@dataclasses.dataclass(frozen=True)
class InDataclass:
    inner: object
    decide = passing_on


@dataclasses.dataclass(frozen=True, slots=True)
class InSlots:
    inner: object
    decide = passing_on


@attrs.frozen
class InAttrs:
    inner: object
    decide = passing_on


class InNamedTuple(NamedTuple):
    inner: object

    def decide(self, *report):
        return passing_on(self, *report)


class InDict:
    def __init__(self, inner):
        self.parts = {"first": [inner], "itself": self}

    def decide(self, *report):
        return decide(self.parts["first"][0], *report)


def in_class(rule):
    return type("InClass", (), {"inner": rule, "decide": passing_on})()


def in_closure(rule):
    class Declaring(BaseRule):
        def children(self):
            return (rule,)

        def judge(self, history, report):
            return n4m_pure.consult(rule, history, report)

    return Declaring()


@pytest.mark.parametrize(
    "wrap", [InDataclass, InSlots, InAttrs, InNamedTuple, InDict, in_class, in_closure]
)
def test_a_wrapped_rule_keeps_its_rungs_however_it_is_held(wrap):
    def pruned(rule):
        study, count = optuna.create_study(pruner=Pruner(rule)), 0
        for level in range(9):
            trial = study.ask()
            trial.report(level, 0)
            trial.report(level, 1)
            count += trial.should_prune()
        return count

    assert rules_within(wrap(Asha()))[1:] == [Asha()]
    assert pruned(wrap(Asha())) == pruned(Asha()) == 7


@pytest.mark.parametrize("name", [*shipped_rules(), "a plain rule"])
def test_no_rule_prunes_at_the_last_step_or_past_it(name):
    rule = InAttrs(Threshold()) if name == "a plain rule" else representative(name)
    several = isinstance(rule, OnObjective)
    history = History(("minimize",) * (1 + several), last_step=2).start("X")
    for step in (2, 3):
        verdict = decide(rule, history, "X", step, (float("nan"),) * 2 if several else float("nan"))
        assert (verdict.prune, verdict.judged, verdict.rule) == (False, False, rule)
        assert verdict.evidence == {"last_step": 2}


def test_the_last_step_is_part_of_a_historys_value():
    history = extended(History(last_step=2), "A=1,2 B=3")
    assert history != history_of("A=1,2 B=3")
    assert history == pickle.loads(pickle.dumps(history))
    assert history == History.from_events(history.events, direction="minimize", last_step=2)
    assert history.at(1).last_step == 2
    assert decide(Threshold(upper=0), history, "B", 1, 1).prune
    for bad in (-1, 2.0, True, "2"):
        with pytest.raises(SettingError, match="last_step must be an integer of 0 or more"):
            History(last_step=bad)
