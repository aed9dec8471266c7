"""The readers go ahead on evidence, ask otherwise, and say what they did."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from n4m_pure import Curve, Curves, DataError, Never, SettingError, read_curves, simulate
from n4m_pure.readers import inspect
from tests.readers.files import scores, seen, write

TWO = {"a": {0: 4.0, 1: 3.0}, "b": {0: 2.0, 1: 1.0}}


@pytest.fixture
def table(tmp_path):
    def table(*lines):
        return write(tmp_path, {"table": "\n".join(lines) + "\n"}) / "table"

    return table


@pytest.mark.parametrize(
    "header", ["r1,r2,r3", "f1,f2,f3", "adam,sgd,lion", "lr=0.1,lr=0.01,lr=1e-3", "config_a,b,c"]
)
def test_columns_are_trials_though_one_is_spelt_like_a_metric(header, table):
    assert list(scores(table(f"step,{header}", "0,3,2,1", "1,2,1,0.5"))) == header.split(",")


@pytest.mark.parametrize(
    "other",
    [
        "lr",
        "learning rate",
        "lr-Adam",
        "time (s)",
        "elapsed",
        "Mean",
        "best",
        "std",
        "GPU_mem",
        "run_time",
    ],
)
def test_a_setting_or_a_summary_is_no_trial(other, table):
    path = table(f"epoch,a,b,{other}", "0,4,2,3", "1,3,1,2")
    assert scores(path) == scores(path, trial="a, b") == TWO
    assert f"Columns that are no trials (see --trial): {other!r}." in inspect(path).notes
    assert len(scores(path, trial="*")) == 3


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("a,b,tokens", "4,2,9000", "'tokens' is on another scale"),
        ("a,b,dice", "4,2,3", "could be trials or metrics"),
        ("run a,run b,val_loss", "4,2,3", "could be trials or metrics"),
        ("g_loss,d_loss,acc", "4,2,3", "could be 'g_loss', 'd_loss', 'acc'"),
        ("acc1,acc5,top1", "4,2,3", "could be trials or metrics"),
    ],
)
def test_columns_that_could_be_trials_or_metrics_are_a_question(header, row, cause, table):
    path, (first, second, _) = table(f"epoch,{header}", f"0,{row}"), header.split(",")
    with pytest.raises(DataError, match=f"{cause}.*--metric.*--trial"):
        inspect(path)
    assert scores(path, trial=f"{first},{second}") == {first: {0: 4}, second: {0: 2}}
    assert scores(path, metric=second) == {"0": {0: 2}}


@pytest.mark.parametrize(
    ("header", "chosen"),
    [
        ("lr,val_dice", "val_dice"),
        ("dropout,score", "score"),
        ("loss_scale,loss", "loss"),
        ("lr,train_loss", "train_loss"),
        ("train_loss,val_hausdorff", None),
        ("train_loss,hausdorff", None),
        ("val_loss,val_hausdorff", None),
        ("lr,dropout", None),
    ],
)
def test_the_metric_is_chosen_only_on_evidence(header, chosen, table):
    path, (first, second) = table(f"trial,epoch,{header}", "a,0,1,2"), header.split(",")
    if chosen is None:
        with pytest.raises(DataError, match="--metric"):
            inspect(path)
    reading = inspect(path, metric=None if chosen else second)
    assert (reading.chosen["metric"], reading.passed_over) == (second, {"metric": [first]})
    assert reading.curves[0].scores == (2,)


def test_a_learning_rate_alone_is_no_score(table):
    with pytest.raises(DataError, match="cannot tell the metric among 'lr'"):
        inspect(table("trial,epoch,lr", "a,0,0.1"))


@pytest.mark.parametrize(
    ("header", "wanted", "other", "metric"),
    [("metric,value", "val_loss", "lr", None), ("phase,loss", "val", "train", "val/loss")],
)
def test_a_column_may_say_what_each_row_holds(header, wanted, other, metric, table):
    rows = (
        f"{trial},{step},{wanted},{score}\n{trial},{step},{other},9"
        for trial, curve in TWO.items()
        for step, score in curve.items()
    )
    assert scores(table(f"run,step,{header}", *rows), metric=metric) == TWO


def test_a_row_of_means_is_no_trial_but_a_trial_may_be_called_mean(table):
    path = table("run,epoch_0,epoch_1", "a,4,3", "b,2,1", "Average,3,2", "Total,6,4")
    assert scores(path) == TWO
    assert inspect(path).notes == ("Summaries of the other trials, left out: 'Average', 'Total'.",)
    assert len(scores(table("run,epoch_0,epoch_1", "a,4,3", "b,2,1", "mean,2.5,2"))) == 3


def statuses(table, *words):
    return table("trial,step,score,status", *(f"{n},0,1,{word}" for n, word in enumerate(words)))


def test_status_words(table):
    cut = ["early_stopped", "Early Stopped", "TIMEOUT", "aborted", "RunStatus.KILLED"]
    reading = inspect(statuses(table, *cut, "Succeeded", "COMPLETE", ""))
    assert [curve.cut_short for curve in reading.curves] == [True] * 5 + [False] * 3


def test_an_unknown_status_is_a_question(table, command):
    path = statuses(table, "done", "halted", "plateau")
    assert "status 'halted', 'plateau' cuts a curve short" in command("inspect", path).error
    curves = read_curves(path, direction="minimize", completed="done,plateau").curves
    assert [curve.cut_short for curve in curves] == [False, True, False]
    printed = command("inspect", path, "--completed", "done,plateau").out
    assert "Statuses read as cut short: 'halted'." in printed
    assert "lists 'dne'" in command("inspect", path, "--completed", "dne").error


def test_a_status_counts_on_a_row_without_a_score(table):
    path = table("trial,step,score,status", "a,0,1,", "a,,,crashed", "b,0,,failed", "c,0,2,")
    assert seen(path) == str([("a", {0: 1.0}, True), ("c", {0: 2.0}, False)])
    assert inspect(path).notes == (
        "Trials without a report, left out: 'b'.",
        "Rows without a score, left out: 2.",
    )


@pytest.mark.parametrize(("index", "columns"), [("trial", "epoch"), ("epoch", "trial")])
def test_the_padding_of_a_pivot_is_a_question(index, columns, tmp_path):
    rows = [("a", 0, 4.0), ("a", 1, 3.0), ("b", 0, 2.0)]
    frame = pd.DataFrame(rows, columns=["trial", "epoch", "loss"])
    pivot = frame.pivot(index=index, columns=columns, values="loss")
    with pytest.raises(DataError, match=r"trial 'b' holds NaN.* nan=\.\.\."):
        inspect(pivot)
    pivot.to_csv(tmp_path / "pivot.csv")
    pivot.to_json(tmp_path / "pivot.json")
    assert scores(pivot, nan="missing") == scores(frame) == scores(tmp_path / "pivot.csv")
    assert scores(tmp_path / "pivot.json") == scores(frame)
    assert math.isnan(scores(pivot, nan="diverged")["b"][1])
    with pytest.raises(SettingError, match="nan must be 'diverged' or 'missing'"):
        inspect(pivot, nan="zero")


def test_nan_elsewhere_is_diverged_with_a_word(caplog):
    array = np.array([[4, 3], [2, math.nan]])
    assert read_curves(array, direction="minimize").final_losses == (3, math.inf)
    assert caplog.messages == ["the ndarray: NaN scores, read as diverged (see --nan): 1."]
    assert read_curves(array, direction="minimize", nan="missing").final_losses == (3, 2)


def test_json_with_numbers_on_both_axes_is_a_question(table):
    path = table(pd.DataFrame([[4, 3], [2, 1]]).to_json())
    with pytest.raises(DataError, match="could be trials or steps"):
        inspect(path)
    assert scores(path, trial="index") == {"0": TWO["a"], "1": TWO["b"]}
    assert scores(path, step="index") == {"0": {0: 4, 1: 2}, "1": {0: 3, 1: 1}}


def test_a_dict_of_trials_that_are_named_like_metrics():
    with pytest.raises(DataError, match="--trial"):
        inspect({"mse": [4, 3], "mae": [2]})
    assert scores({"mse": [4, 3], "mae": [2]}, trial="*") == {"mse": TWO["a"], "mae": {0: 2}}


def log(column, curve):
    return f"epoch,{column}\n" + "".join(f"{step},{score}\n" for step, score in curve.items())


@pytest.mark.parametrize(
    ("wanted", "other", "column", "metric"),
    [
        ("{}/val.csv", "{}/train.csv", "loss", "val/loss"),
        ("{}_valid.csv", "{}_train.csv", "loss", "valid/loss"),
        ("eval/{}.csv", "train/{}.csv", "loss", "eval/loss"),
        ("{}/val_log.csv", "{}/log.csv", "loss", "val/loss"),
        ("{}/test/progress.csv", "{}/train/progress.csv", "loss", "test/loss"),
        ("{}/val.csv", "{}/train.csv", "value", "val"),
        ("{}/val_loss.csv", "{}/acc.csv", "value", "val_loss"),
        ("run-{}-tag-val_loss.csv", "run-{}-tag-loss.csv", "Value", "val_loss"),
    ],
)
def test_logs_side_by_side_are_metrics_of_one_trial(wanted, other, column, metric, tmp_path):
    for trial, curve in TWO.items():
        files = {wanted: log(column, curve), other: log(column, {0: 9, 1: 9})}
        write(tmp_path, {name.format(trial): text for name, text in files.items()})
    with pytest.raises(DataError, match=f"the metric could be .*{metric!r}"):
        inspect(tmp_path)
    assert scores(tmp_path, metric=metric) == TWO


@pytest.mark.parametrize("trials", [("train", "train2"), ("mse", "mae"), ("test_1", "test_2")])
def test_a_word_in_a_path_alone_does_not_join_trials(trials, tmp_path):
    write(tmp_path, {f"{trial}/results.csv": log("val_acc", TWO["a"]) for trial in trials})
    assert scores(tmp_path) == dict.fromkeys(trials, TWO["a"])


def test_settings_and_final_scores_in_a_folder_are_no_trials(tmp_path):
    for trial, curve in TWO.items():
        files = {
            "history": {"val_loss": list(curve.values())},
            "final": {"epoch": 1, "val_loss": 0},
            "config": {"epochs": 2, "layers": [8, 8]},
        }
        write(tmp_path / trial, {f"{name}.json": json.dumps(one) for name, one in files.items()})
    assert scores(tmp_path) == TWO
    assert "'a/config.json', 'a/final.json'" in inspect(tmp_path).notes[0]


def test_a_log_that_starts_where_another_ends_is_a_question(tmp_path):
    write(tmp_path, {"a.csv": log("loss", TWO["a"]), "b.csv": log("loss", {2: 2, 3: 1})})
    with pytest.raises(DataError, match="'b' starts at step 2, as if it resumed 'a'"):
        inspect(tmp_path)
    assert scores(tmp_path, restarts="replace") == {"a": {0: 4, 1: 3, 2: 2, 3: 1}}
    assert list(scores(tmp_path, restarts="separate")) == ["a", "b"]


def test_a_resumption_from_an_older_checkpoint_is_a_question(tmp_path):
    curves = [{0: 4, 1: 9, 2: 9}, {1: 3, 2: 2, 3: 1}]
    write(tmp_path, {f"version_{n}/metrics.csv": log("loss", one) for n, one in enumerate(curves)})
    with pytest.raises(DataError, match="as if it resumed"):
        inspect(tmp_path)
    assert scores(tmp_path, restarts="replace") == {"version_0": {0: 4, 1: 3, 2: 2, 3: 1}}


def test_a_last_report_one_step_on_is_kept_within_an_epoch(table):
    path = table("epoch,step,eval_loss", "0.48,10,3", "0.95,20,2", "1,21,1")
    assert scores(path) == {"0": {10: 3, 20: 2, 21: 1}}


def test_a_lightning_log_that_pandas_has_read(table):
    path = table("epoch,step,loss,val_loss", "0,4,9,", "0,9,,4", "1,14,9,", "1,19,,3", "0,0,,1")
    found = scores(pd.read_csv(path), metric="val_loss", nan="missing")
    assert found == scores(path, metric="val_loss") == {"0": TWO["a"]}


@pytest.mark.parametrize(
    "lines", [("name,step,value", "loss,0,1", "acc,0,2"), (",0,1", "loss,1,1", "acc,2,2")]
)
def test_rows_that_are_named_like_metrics_are_a_question(lines, table):
    with pytest.raises(DataError, match="'loss', 'acc' could be metrics"):
        inspect(table(*lines))
    assert list(scores(table(*lines), trial=lines[0].split(",")[0] or "index")) == ["loss", "acc"]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_wide_frame_as_json(orient, table):
    assert scores(table(pd.DataFrame(TWO).rename_axis("epoch").to_json(orient=orient))) == TWO


def test_zeros_that_could_be_padding_are_named():
    [note] = inspect([[4, 3, 2], [5, 0, 0]]).notes
    assert note == "Trials that end in zeros, read as scores and not as padding: '1'."


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_a_long_frame_as_json(orient, table):
    frame = pd.DataFrame({"trial": [7, 7], "step": [0, 1], "hausdorff": [4, 3]})
    assert scores(table(frame.to_json(orient=orient))) == scores(frame) == {7: TWO["a"]}


@pytest.mark.parametrize("steps", [(0, 50, 100), (49, 49, 49), (0, 1, 2)])
def test_other_logs_with_epochs_and_steps_lose_no_row(steps, table):
    path = table("Epoch,Step,val_loss", *(f"{n},{step},{n}" for n, step in enumerate(steps)))
    assert scores(path) == {"0": {0: 0, 1: 1, 2: 2}}


SOURCES = {
    "long": ["trial,step,score", "a,0,1"],
    "a column per trial": ["step,a,b", "0,1,2"],
    "a row per trial": ["run,epoch_1,epoch_2", "a,1,2"],
    "one log": ["epoch,val_loss", "0,1"],
    "chart": ["Step,a - loss,b - loss", "0,1,2"],
    "cv_results_": ["split0_test_score,split1_test_score", "1,2"],
    "rows of scores": ["[[1, 2], [3, 4]]"],
    "dict": ['{"a": [1, 2], "b": [3, 4]}'],
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("option", ["trial", "step", "metric", "study", "completed"])
def test_no_option_is_ignored(source, option, table, command):
    assert command("inspect", table(*SOURCES[source])).status == 0
    assert f"--{option}" in command("inspect", table(*SOURCES[source]), f"--{option}", "x").error


@pytest.mark.parametrize("name", ["inspect", "simulate", "compare", "orders"])
def test_every_command_says_what_it_used_and_passed_over(name, table, command):
    path = table("My sweep", "run,epoch,lr,val_loss", "a,0,1,4", "a,0,1,4", "b,0,1,2", "b,1,1,")
    arguments = name, path, "--direction", "minimize"
    facts = {"metric": "val_loss", "step": "epoch", "final": "last"}
    result = command(*arguments, "--json").json
    assert result.items() >= (facts | {"passed_over": {"metric": ["lr"]}}).items()
    notes = [
        "Passed over as the metric: 'lr'.",
        "Lines above a header, left out: 1.",
        "Rows without a score, left out: 1.",
        "Reports that a later one repeats or replaces: 1.",
    ]
    assert set(notes) <= set(result["notes"])
    text = command(*arguments).out
    assert all(words in text for words in (*facts.values(), *notes))


def test_a_recorded_final_score_stands_unless_another_is_asked_for():
    curves = [Curve("a", (0, 1), (1.0, 5.0), final=1.0), Curve("b", (0, 1), (4.0, 2.0))]
    assert simulate(Never(), Curves(curves, "minimize")).best_trial == "a"
    assert Curves(curves, "minimize").final_losses == (1, 2)
    assert Curves(curves, "minimize", folds=True).final_losses == (1, 3)
    assert Curves(curves, "minimize", folds=True).renumbered().folds
    assert Curves(curves, "minimize", "last").final_losses == (5, 2)
    with pytest.raises(DataError, match="recorded no final scores"):
        Curves(curves[1:], "minimize", "recorded")
