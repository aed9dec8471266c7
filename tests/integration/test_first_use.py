"""What people try on their first day gives the right result, or an error that names the remedy."""

import attrs
import numpy as np
import optuna
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier

from n4m_pure import (
    BaseRule,
    Curves,
    DataError,
    History,
    Median,
    Pace,
    RuleError,
    SettingError,
    Threshold,
    Tracker,
    Verdict,
    audit,
    compare,
    read_curves,
    simulate,
)
from n4m_pure.adapters.optuna import Pruner
from n4m_pure.adapters.sklearn import RacingSearchCV
from n4m_pure.history import LossesByStep
from n4m_pure.report import plot_curves, plot_survival, write_page
from n4m_pure.testing import Law, check_rule, prove

optuna.logging.set_verbosity(optuna.logging.ERROR)
TABLE = Curves.of([[level + 1.0, level + 0.5, level] for level in range(12)], direction="minimize")


def reports_twice(trial):
    for step in range(2):
        trial.report(trial.number, step)
        if step and trial.should_prune():
            raise optuna.TrialPruned
    return trial.number


def test_a_rule_and_a_pruner_of_optuna_in_each_others_place():
    with pytest.raises(RuleError, match=r"write pruner=Pruner\(Pace\(...\)\)"):
        optuna.create_study(pruner=Pace()).optimize(reports_twice, 1)
    with pytest.raises(RuleError, match="for Optuna's MedianPruner, pass Percentile"):
        Pruner(optuna.pruners.MedianPruner())
    with pytest.raises(SettingError, match="the trial's number must be an integer"):
        Pruner(Pace()).verdict(optuna.create_study(), "6")


def test_a_last_step_that_counts_reports_and_not_steps(caplog):
    Tracker(Pace(), last_step=200).report("a", 200, 1.0)
    assert not caplog.text
    tracker = Tracker(Pace(), last_step=1)
    for step in (100, 200):
        tracker.report("a", step, 1.0)
    [message] = caplog.messages
    assert "reported step 100, but last_step is 1" in message


def test_explaining_a_trial_that_optunas_own_pruner_stopped(tmp_path, command):
    url = f"sqlite:///{tmp_path / 'study.db'}"
    optuna.create_study(storage=url).optimize(reports_twice, 7)
    assert command("explain", tmp_path / "study.db", 6).out.splitlines()[1:] == [
        "  step 0, score 6.0",
        "  step 1, score 6.0: Prune: another pruner, or the objective, stopped it and gave no "
        "reason.",
        "It ended as pruned",
    ]
    assert "without sqlite:///" in command("explain", url, 6).error


def test_a_search_is_read_and_plotted_on_the_metric_that_raced():
    space, scoring = {"n_neighbors": [1, 9, 99]}, ["accuracy", "neg_log_loss"]
    search = RacingSearchCV(
        KNeighborsClassifier(), space, n_iter=None, scoring=scoring, refit="neg_log_loss"
    )
    with pytest.raises(DataError, match="has not been fitted"):
        read_curves(search)
    search.fit(*load_wine(return_X_y=True))
    assert read_curves(search) == read_curves(search, metric="neg_log_loss")
    assert read_curves(search) != read_curves(search, metric="accuracy")
    assert plot_curves(search, Figure().subplots()).get_xlabel() == "fold"
    with pytest.raises(SettingError, match="results of a comparison"):
        plot_survival(search, TABLE)
    with pytest.raises(SettingError, match="what compare"):
        write_page(search, "page.html")


def test_a_cut_that_is_off_the_scale_is_marked_at_its_edge():
    rows = [[1.0 + level / 10] * 3 for level in range(9)] + [[900.0] * 3]
    run = simulate(Threshold(upper=5), Curves.of(rows, direction="minimize"))
    ax = plot_curves(run, Figure().subplots())
    [cuts] = (line for line in ax.lines if line.get_label() == "cut here")
    assert list(cuts.get_ydata()) == [ax.get_ylim()[1]]
    assert ax.get_ylim()[1] < 900


def test_a_comparison_prints_as_the_command_does():
    folds = compare(attrs.evolve(TABLE, final="mean"), orders=2)
    assert str(folds).startswith("Recommended: PairedRacing()")
    assert "RacingSearchCV(estimator, space, pruner=PairedRacing())" in str(folds)
    with pytest.raises(RuleError, match=r"pass its attribute \.rule"):
        Tracker(folds.recommended)


def test_advice_on_ones_own_list_of_rules():
    assert "not compared with the default, Pace()" in str(compare(TABLE, [Median()], orders=2))
    deadly = compare(TABLE, [Threshold(upper=-1)], orders=2)
    assert (deadly.recommended, "lets no trial finish" in deadly.why_none) == (None, True)


OWN_RULES = """
import attrs
from n4m_pure import BaseRule, Median

@attrs.frozen
class {name}(BaseRule):
    limit: float {default}

    def judge(self, history, report):
        return self.verdict(report, report.loss > self.limit, "so it is")
"""


def test_a_module_without_a_rule_is_used_or_refused(tmp_path, command, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (table := tmp_path / "t.csv").write_text("trial,step,score\na,0,1\na,1,1\nb,0,2\nb,1,2\n")
    for name, default in (("Ready", "= 5.0"), ("Needy", "")):
        (tmp_path / f"{name}Rules.py").write_text(OWN_RULES.format(name=name, default=default))
    given = table, "--direction", "minimize"
    found = command("compare", *given, "--module", "ReadyRules", "--json").json
    assert {"Ready(limit=5.0)", "Pace(caution=1.0)"} < {one["rule"] for one in found["rules"]}
    assert "with --rule" in command("compare", *given, "--module", "NeedyRules").error
    assert "no use without" in command("simulate", *given, "--module", "ReadyRules").error
    assert "add --module" in command("simulate", *given, "--rule", "Ready()").error


@attrs.frozen
class WithAnArray:
    def decide(self, history, trial, step, score):
        return Verdict(False, "so it is", evidence={"peers": np.array([1.0, 2.0])})


def test_evidence_that_holds_an_array_is_audited(tmp_path):
    with Tracker(WithAnArray(), journal=tmp_path / "study") as tracker:
        tracker.report("a", 0, 1.0)
    found = audit(tmp_path / "study", WithAnArray())
    assert (found.verdicts, found.mismatches) == (1, 0)


def above(revision, **fields):
    def judge(self, history, report):
        return self.verdict(report, report.loss > sum(attrs.astuple(self)), "so it is")

    fields = {name: attrs.field(default=default) for name, default in fields.items()}
    body = {"judge": judge, "revision": revision}
    return attrs.make_class("Above", fields, (BaseRule,), body, frozen=True)


def test_a_revision_that_adds_a_setting_resumes_and_raises_no_false_alarm(tmp_path):
    path, revised = tmp_path / "study", above(2, limit=1.0, margin=0.5)
    with Tracker(above(1, limit=1.0)(), journal=path) as tracker:
        assert tracker.report("a", 0, 1.2).prune
    with pytest.raises(SettingError, match="was written with the rule"):
        Tracker(revised(margin=0.1), journal=path)
    with Tracker(revised(), journal=path) as tracker:
        assert not tracker.report("b", 0, 1.2).prune
    found = audit(path, revised())
    assert (found.verdicts, found.unchecked, found.mismatches) == (2, 1, 0)


def test_a_class_in_place_of_a_view():
    with pytest.raises(RuleError, match=r"write LossesByStep\(...\)"):
        History().view(LossesByStep)


def asserting(rule, pending, verdict):
    assert not verdict.prune


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (lambda rule, pending, verdict: ["it pruned"] * verdict.prune, "But it pruned"),
        (lambda rule, pending, verdict: "it pruned" if verdict.prune else None, "But it pruned"),
        (lambda rule, pending, verdict: True, "makes the law 'mine' raise .*must yield a sentence"),
        (lambda rule, pending: (), "makes the law 'mine' raise TypeError"),
        (asserting, "makes the law 'mine' raise AssertionError"),
    ],
)
def test_a_law_of_ones_own(check, words):
    with pytest.raises(AssertionError, match=words):
        check_rule(Threshold(upper=1), laws=[Law("mine", check)], examples=5)


def test_a_proof_says_when_it_shows_little():
    said = (str(prove(Median(peers), trials=2, steps=1, scores=(0, 1))) for peers in (1, 10))
    assert ["shows little" in text for text in said] == [False, True]
