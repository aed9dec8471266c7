"""Reports from callbacks, totals, records and plots."""

import copy
import pickle

import optuna
import pandas as pd
import pytest
from matplotlib.figure import Figure

from n4m_pure import (
    EventError,
    Float,
    Median,
    Never,
    Optimizer,
    Pruned,
    SettingError,
    Threshold,
    Tracker,
    read_journal,
)
from n4m_pure.adapters.optuna import Pruner
from n4m_pure.report import plot_anytime, plot_curves, plot_front
from tests.integration.test_optuna_pruner import objective as optuna_objective


def plainly(params, study):
    for step in range(3):
        params.report(step, params.id * step)


def swallowing(params, study):
    for step in range(3):
        try:
            params.report(step, params.id * step)
        except Exception:
            continue
    return 0


def wrapping(params, study):
    try:
        plainly(params, study)
    except Pruned as error:
        raise RuntimeError("a callback failed") from error


def by_the_study(params, study):
    return any(study.tell_intermediate(params.id, step, params.id * step) for step in range(3)) + 0


@pytest.mark.parametrize("train", [plainly, swallowing, wrapping, by_the_study])
def test_a_report_may_come_from_a_callback(train):
    study = Optimizer(pruner=Threshold(upper=1))
    study.optimize(lambda params: train(params, study), 3)
    assert [(one["status"], one["steps"], one["score"]) for one in study.records()] == [
        ("completed", 3, 0),
        ("pruned", 3, None),
        ("pruned", 2, None),
    ]


def test_an_objective_may_prune_itself_and_copy_its_parameters():
    def objective(params):
        for twin in (copy.deepcopy(params), pickle.loads(pickle.dumps(params))):
            assert (twin, twin.id) == (params, 0)
            with pytest.raises(EventError, match="a copy of params cannot report"):
                twin.report(0, 1)
        raise Pruned

    study = Optimizer({"x": Float(0, 1)})
    study.optimize(objective, 1)
    assert study.history.trials[0].status == "pruned"


def test_total_finishes_a_study_to_its_size(tmp_path):
    with Optimizer(journal=tmp_path / "study") as study:
        study.optimize(lambda params: 1, n_trials=3, total=9)
        study.ask()  # Left running, as by a crash.
    for workers in (3, 1):
        with Optimizer(journal=tmp_path / "study") as study:
            study.optimize(lambda params: 1, workers=workers, total=9)
        statuses = [record["status"] for record in study.records()]
        assert sorted(statuses) == ["cancelled"] + ["completed"] * 9
    with pytest.raises(SettingError, match="needs n_trials, total or timeout"):
        study.optimize(lambda params: 1)


ROWS = [[4, 3, 2, 2], [1, 9, 9, 9], [7, 7, 7, 7], [0, "out of memory"]]


@pytest.fixture
def study(tmp_path):
    with Optimizer({"x": Float(0, 1)}, Threshold(upper=5), journal=tmp_path / "study") as study:
        study.optimize(lambda params: iter(ROWS[params.id]), 4, catch=EventError)
    return study


def test_records_are_the_same_live_resumed_and_read(study, tmp_path):
    records = study.records()
    with Optimizer(journal=tmp_path / "study") as resumed:
        assert records == resumed.records() == read_journal(tmp_path / "study").records()
    frame = pd.DataFrame(records)
    assert list(frame["steps"]) == [4, 2, 1, 1]
    assert list(frame["param_x"]) == [study.params(trial)["x"] for trial in range(4)]
    assert records[1]["reason"] == "the score 9 at step 1 is above the bound 5"
    assert "out of memory" in records[3]["reason"]


@pytest.mark.parametrize("final", [-50, 2, 50])
def test_final_scores_of_another_metric_make_no_trial_seem_overlooked(final, tmp_path, command):
    with Tracker(Never(), journal=tmp_path / "study") as tracker:
        for trial, score in {"best": 2, "behind": 3, "ahead": 1}.items():
            tracker.report(trial, 0, score)
            tracker.finish(trial, *(("completed", final) if trial == "best" else ("pruned",)))
    found = command("trials", tmp_path / "study", "--json").json
    assert found["overlooked"] == [{"trial": "ahead", "score": 1}]


def test_the_command_lists_the_trials_and_points_out_one_that_was_overlooked(
    study, tmp_path, command
):
    found = command("trials", tmp_path / "study", "--json").json
    assert (found["trials"], found["best"]["trial"]) == (study.records(), 0)
    assert (found["steps_used"], found["steps_saved"]) == (8, 5)
    assert found["overlooked"] == [{"trial": 1, "score": 1}]
    text = command("trials", tmp_path / "study").out
    for words in (
        "The best is trial 0, with 2 at x=",
        "about 5 (38%)",
        "Trial 1 was pruned, but its 1",
    ):
        assert words in text


def test_the_plots_take_a_study(study, tmp_path):
    theirs = optuna.create_study(pruner=Pruner(Median(2)))
    theirs.optimize(optuna_objective, 8)
    for source in (study, study.history, tmp_path / "study", theirs):
        legend = plot_curves(source, Figure().subplots()).get_legend()
        assert {"pruned", "completed", "cut here"} <= {text.get_text() for text in legend.texts}
    [line] = plot_anytime(study, Figure().subplots()).lines
    assert line.get_xydata().tolist() == [[4, 2], [8, 2]]
    with pytest.raises(SettingError, match="compare"):
        plot_front(study)
