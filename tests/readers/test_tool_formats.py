"""What other tools write: Optuna and scikit-learn for real, and odd cases of others by hand."""

import json
import math
import sqlite3
import statistics
from contextlib import closing
from operator import itemgetter

import optuna
import pandas as pd
import pytest
from optuna_integration import OptunaSearchCV
from sklearn.datasets import load_iris
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from n4m_pure import (
    Curve,
    DataError,
    Never,
    Optimizer,
    PairedRacing,
    Patience,
    Threshold,
    Tracker,
    read_curves,
    simulate,
)
from n4m_pure.readers import inspect
from tests.integration.test_optuna_pruner import storage_at
from tests.readers.files import seen, write


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


OPTUNA_CURVES = str([(0, {1: 0.5, 2: math.nan}, False), (1, {1: -math.inf}, True)])


@pytest.mark.parametrize(
    ("kind", "file"), [("memory", None), ("sqlite", "study.db"), ("journal", "log")]
)
def test_optuna_studies_are_read_and_never_changed(kind, file, tmp_path):
    storage = storage_at(kind, tmp_path)
    optuna.create_study(storage=storage, study_name="no reports")
    study = optuna.create_study(storage=storage, study_name="wanted", direction="maximize")
    first, second, _ = study.ask(), study.ask(), study.ask()
    for trial, step, score in ((first, 2, math.nan), (first, 1, 0.5), (second, 1, -math.inf)):
        trial.report(score, step)
    study.tell(first, 1)
    study.tell(second, state=optuna.trial.TrialState.PRUNED)
    source, before = tmp_path / file if file else study, snapshot(tmp_path)
    assert seen(source, study="wanted") == OPTUNA_CURVES
    assert [curve.final for curve in inspect(source, study="wanted").curves] == [1, None]
    for option in ("metric", "step", "trial"):
        with pytest.raises(DataError, match=f"--{option} .* has no use in this source"):
            inspect(source, study="wanted", **{option: "nonsense"})
    with pytest.raises(DataError, match="there is no study 'other'"):
        inspect(source, study="other")
    assert read_curves(source, study="wanted").direction == "maximize"
    with pytest.raises(DataError, match="says that its direction is maximize"):
        read_curves(source, study="wanted", direction="minimize")
    frame = study.trials_dataframe(attrs=("number", "state", "intermediate_values"))
    assert seen(frame) == str([(0, {1: 0.5}, False), (1, {1: -math.inf}, True)])
    if file:
        with pytest.raises(DataError, match="'no reports', 'wanted'; choose one with --study"):
            inspect(source)
        with pytest.raises(DataError, match="has final values and no steps"):
            inspect(source, study="no reports")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("kind", "file"), [("memory", None), ("sqlite", "study.db"), ("journal", "log")]
)
@pytest.mark.parametrize(
    ("returned", "final", "folds"),
    [(min, "recorded", False), (statistics.fmean, "mean", True), (itemgetter(-1), "last", False)],
)
def test_the_final_score_is_the_one_that_optuna_recorded(
    kind, file, returned, final, folds, tmp_path
):
    study, rows = optuna.create_study(storage=storage_at(kind, tmp_path)), [[5, 1, 9], [4, 3, 2.5]]
    for row in rows:
        trial = study.ask()
        for step, score in enumerate(row):
            trial.report(score, step)
        study.tell(trial, returned(row))
    frame = study.trials_dataframe(attrs=("number", "value", "state", "intermediate_values"))
    source = tmp_path / file if file else study
    curves = read_curves(source)
    assert (curves.final, curves.folds) == (final, folds)
    assert curves.final_losses == read_curves(frame, direction="minimize").final_losses
    assert curves.final_losses == tuple(map(returned, rows))
    assert simulate(Never(), curves).best_trial == study.best_trial.number
    assert read_curves(source, final="last").final_losses == (9, 2.5)


def test_a_report_that_optuna_refused_is_not_read_from_its_journal(tmp_path):
    study = optuna.create_study(storage=storage_at("journal", tmp_path))
    trial = study.ask()
    trial.report(1, 0)
    study.tell(trial, 1)
    with pytest.raises(optuna.exceptions.UpdateFinishedTrialError):
        trial.report(0, 1)
    assert seen(tmp_path / "log") == str([(0, {0: 1.0}, False)])


@pytest.mark.parametrize("prunes", [True, False])
def test_an_optuna_search_gives_its_study_where_it_prunes(prunes):
    search = OptunaSearchCV(
        SGDClassifier(random_state=0),
        {"alpha": optuna.distributions.FloatDistribution(1e-4, 1, log=True)},
        study=optuna.create_study(direction="maximize", pruner=PrunesOddTrials()),
        cv=2,
        n_trials=4,
        max_iter=3,
        enable_pruning=prunes,
    ).fit(*load_iris(return_X_y=True))
    curves = read_curves(search)
    shapes = [(len(curve.steps), curve.cut_short) for curve in curves.curves]
    assert shapes == ([(3, False), (1, True)] * 2 if prunes else [(2, False)] * 4)
    assert curves.folds != prunes


class PrunesOddTrials(optuna.pruners.BasePruner):
    def prune(self, study, trial):
        return trial.number % 2 == 1


OLD_SCHEMAS = {
    "before 2.4": """
        CREATE TABLE studies AS SELECT 1 study_id, 'old' study_name, 'MAXIMIZE' direction;
        CREATE TABLE trial_values (trial_id, step, value);
        INSERT INTO trial_values VALUES (7, 1, 0.5), (7, 2, NULL), (8, 1, -9e999);""",
    "before 3.0": """
        CREATE TABLE studies AS SELECT 1 study_id, 'old' study_name;
        CREATE TABLE study_directions AS SELECT 1 study_id, 'MAXIMIZE' direction, 0 objective;
        CREATE TABLE trial_intermediate_values (trial_id, step, intermediate_value);
        INSERT INTO trial_intermediate_values VALUES (7, 1, 0.5), (7, 2, NULL), (8, 1, -9e999);""",
}


@pytest.mark.parametrize("schema", OLD_SCHEMAS)
def test_older_optuna_schemas(schema, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a study?#.db")) as database:
        database.executescript(f"""{OLD_SCHEMAS[schema]}
            CREATE TABLE trials (trial_id, study_id, state, value,
                                 datetime_start, datetime_complete);
            INSERT INTO trials VALUES
                (7, 1, 'COMPLETE', 1, '2020-01-01 10:00:00', '2020-01-01 10:00:06'),
                (8, 1, 'RUNNING', NULL, '2020-01-01 10:00:00', NULL);""")
    assert seen(path) == OPTUNA_CURVES
    assert (inspect(path).direction, inspect(path).curves[0].durations) == ("maximize", (3, 3))


def test_another_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as database:
        database.execute("CREATE TABLE runs (id)")
    with pytest.raises(DataError, match="neither Optuna's nor MLflow's"):
        inspect(tmp_path / "mlflow.db")


def test_our_own_journal_and_study(tmp_path):
    study = Optimizer(pruner=Threshold(upper=5), direction="maximize", journal=tmp_path / "study")
    study.optimize(lambda params: iter([1 + 9 * params.id, 2]), 2)
    expected = str([(0, {0: 1.0, 1: 2.0}, False), (1, {0: 10.0}, True)])
    assert seen(tmp_path / "study") == seen(study) == seen(study.history) == expected
    assert read_curves(tmp_path / "study").curves[0].durations
    several = Optimizer(direction=("minimize", "maximize"))
    several.optimize(lambda params: iter([(1, 2)]), 1)
    assert (seen(several, metric=1), inspect(several, metric=1).direction) == (
        "[(0, {0: 2.0}, False)]",
        "maximize",
    )


@pytest.mark.parametrize("rule", [PairedRacing(), Patience(PairedRacing(), 1), Never()])
def test_our_own_steps_are_folds_where_the_rule_races_them(rule, tmp_path, command):
    rows = [[1, 1, 4], [3, 3, 3]]
    study = Optimizer(pruner=rule, journal=tmp_path / "study")
    tracker = Tracker(rule, journal=tmp_path / "tracked")
    for trial, row in enumerate(rows):
        study.ask()
        for step, score in enumerate(row):
            study.tell_intermediate(trial, step, 0)
            tracker.report(trial, step, score)
        study.tell(trial, 7)
        tracker.finish(trial, "completed")
    folds = rule != Never()
    for source in (study, tmp_path / "study"):
        curves = read_curves(source)
        assert (curves.folds, curves.final, curves.final_losses) == (folds, "recorded", (7, 7))
    for source in (tracker, tmp_path / "tracked"):
        assert read_curves(source).final_losses == ((2, 3) if folds else (4, 3))
    compared = command("compare", tmp_path / "study", "--orders", 2, "--json").json
    assert any("PairedRacing" in result["rule"] for result in compared["rules"]) == folds


def test_one_objective_of_a_journal_with_its_final_score(tmp_path):
    with Tracker(Never(), ("minimize", "maximize"), journal=tmp_path / "study") as tracker:
        tracker.report("\udc80", 0, (1, math.inf))
        tracker.finish("\udc80", "completed", (3, 4))
    for source in (tracker, tmp_path / "study"):
        assert inspect(source, metric=1).curves == (Curve("\udc80", (0,), (math.inf,), final=4),)


def test_lightning_logs(tmp_path):
    log = "epoch,step,train_loss,val_loss\n0,0,9,\n0,1,8,\n0,1,,{}\n1,3,,0.25\n"
    files = {f"version_{n}/metrics.csv": log.format(n) for n in (10, 2)}
    write(tmp_path, files | {"version_3/metrics.csv": "", "version_2/hparams.yaml": "{}"})
    expected = [(f"version_{n}", {0: float(n), 1: 0.25}, False) for n in (2, 10)]
    assert seen(tmp_path, metric="val_loss") == str(expected)
    assert inspect(tmp_path, metric="train_loss").chosen["step"] == "step"
    assert "version_3" in inspect(tmp_path, metric="val_loss").notes[0]
    with pytest.raises(DataError, match="'train_loss', 'val_loss'; choose one with --metric"):
        inspect(tmp_path)


def test_keras_logs(tmp_path):
    files = {"lr0.1.log": "epoch,loss,val_loss\n0,3,NA\n1,2,1.5\n", "stdout.log": "Training..."}
    write(tmp_path, files | {"b.csv": "epoch;loss;val_loss\r\n0;3;0,5\r\n"})
    assert seen(tmp_path, metric="val_loss") == str(
        [("b", {0: 0.5}, False), ("lr0.1", {1: 1.5}, False)]
    )
    write(tmp_path, {"all.csv": "trial,epoch,val_loss\na,0,1\nb,0,1\n"})
    with pytest.raises(DataError, match="pass that file, not its folder"):
        inspect(tmp_path)


def test_a_ray_tune_experiment(tmp_path):
    def log(trial, *results):
        fields = {"trial_id": trial, "time_this_iter_s": 2.0, "config": {"loss": "mse"}}
        return "".join(
            json.dumps({"loss": loss, "training_iteration": n, "done": done, **fields}) + "\n"
            for n, loss, done in results
        )

    state = {"trial_data": [[json.dumps({"trial_id": "c", "status": "RUNNING"}), "{}"]]}
    files = {
        "run/train_a/result.json": log("a", (1, 3, False), (2, 9, False), (2, 2, True)),
        "run/train_b/result.json": log("b", (1, 4, True)),
        "run/train_c/result.json": log("c", (1, 5, False)) + '{"loss": 1, "train',
        "run/train_d/progress.csv": "loss,training_iteration,done,trial_id\n6,1,False,d\n",
        "run/train_e/result.json": "",
        "run/experiment_state-2027.json": json.dumps(state),
    }
    expected = [("a", {0: 3.0, 1: 2.0}, False), ("b", {0: 4.0}, True), ("c", {0: 5.0}, True)]
    assert (
        seen(write(tmp_path, files))
        == seen(tmp_path / "run")
        == str([*expected, ("d", {0: 6.0}, False)])
    )
    assert inspect(tmp_path).curves[0].durations == (2, 2)


def test_how_a_ray_trial_ended(tmp_path):
    endings = {  # Its scores, whether the log and the saved state end as done, and if it is cut.
        "longest": ([0.1, 0.2, 0.3], False, True, False),
        "met its goal": ([0.1, 0.9], True, True, False),
        "pruned": ([0.1, 0.2], True, True, True),
        "returned": ([0.1, "null"], False, True, False),
        "ran out of time": ([0.1, 0.2], False, False, True),
    }
    state = []
    for name, (scores, logged, saved, _) in endings.items():
        results = (
            {"acc": acc, "training_iteration": n, "done": logged and n == len(scores)}
            for n, acc in enumerate(scores, 1)
        )
        write(tmp_path, {f"{name}/result.json": "\n".join(map(json.dumps, results))})
        trial = {"trial_id": name, "status": "TERMINATED", "stopping_criterion": {"acc": 0.9}}
        state.append([json.dumps(trial), json.dumps({"last_result": {"done": saved}})])
    write(tmp_path, {"experiment_state-1.json": json.dumps({"trial_data": state})})
    curves = {curve.trial: curve for curve in inspect(tmp_path).curves}
    assert {name: curves[name].cut_short for name in endings} == {
        name: ending[-1] for name, ending in endings.items()
    }
    assert math.isnan(curves["returned"].scores[-1])


@pytest.mark.parametrize(
    ("text", "cause"), [("[" * 5000, "nested too deeply"), ("a: [\nb: {", "not valid YAML: while")]
)
def test_bad_yaml_is_one_line_with_its_cause(text, cause, tmp_path):
    write(tmp_path, {"1/a/meta.yaml": text, "1/a/metrics/loss": "1 1 0"})
    with pytest.raises(DataError, match=f"^.*meta.yaml.*{cause}.*$"):
        inspect(tmp_path)


def test_an_mlflow_file_store(tmp_path):
    meta = "run_name: twin\nstatus: {}\nstart_time: {}\nlifecycle_stage: {}\n"
    files = {
        "0/meta.yaml": "name: Default\n",
        "1/meta.yaml": "name: sweep\n",
        "1/z/meta.yaml": meta.format(3, 1000, "active"),
        "1/z/metrics/val/loss": "3000 0.5 0\n4000 nan 1\n",
        "1/z/metrics/lr": "3000 0.1 0\n3001 0.2 0\n",
        "1/y/meta.yaml": meta.format(5, 2000, "active"),
        "1/y/metrics/val/loss": "3000 0.7 0 dataset digest\n",
        "1/x/meta.yaml": meta.format(3, 0, "deleted"),
        "1/x/metrics/val/loss": "1 0 0\n",
    }
    expected = [("twin", {0: 0.5, 1: math.nan}, False), ("twin (2)", {0: 0.7}, True)]
    assert seen(write(tmp_path, files)) == str(expected)
    assert inspect(tmp_path / "1").curves[0].durations == (2, 1)
    with pytest.raises(DataError, match=r"'lr', reports 1 and 2: .* --restarts"):
        inspect(tmp_path, metric="lr")
    assert inspect(tmp_path, metric="lr", restarts="continue").curves[0].steps == (0, 1)


def test_cv_results_are_folds_to_maximize(tmp_path):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 50]}, cv=3).fit(
        *load_iris(return_X_y=True)
    )
    frame = pd.DataFrame(search.cv_results_)
    frame.to_csv(tmp_path / "cv.csv", sep=";", decimal=",")
    for source in (search, search.cv_results_, frame, tmp_path / "cv.csv"):
        curves = read_curves(source)
        assert (curves.direction, curves.steps) == ("maximize", [0, 1, 2])
        assert list(map(curves.final_score, curves.curves)) == pytest.approx(
            frame["mean_test_score"]
        )


@pytest.mark.filterwarnings("ignore")
def test_a_candidate_with_a_failed_fit_ranks_last(tmp_path):
    rows, labels = load_iris(return_X_y=True)
    splits = [([*range(0, 150, by)], [*range(1, 150, by)]) for by in (10, 2)]
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [15, 16, 500]}, cv=splits)
    frame = pd.DataFrame(search.fit(rows, labels).cv_results_)
    frame.to_csv(tmp_path / "cv.csv")
    assert frame["split1_test_score"][1] > frame["mean_test_score"][0]
    for source in (search, frame, tmp_path / "cv.csv"):
        curves = read_curves(source)
        assert curves.final_losses[1:] == (math.inf, math.inf)
        assert int(simulate(Never(), curves).best_trial) == search.best_index_ == 0


def test_public_samples(public_tables):
    if not (saved := public_tables / "saved").is_dir():
        pytest.skip("that folder has no files as their tools saved them")
    assert read_curves(saved / "optuna_study.db", study="amp_tune").steps_total == 3639
    assert len(inspect(saved / "wandb_export.csv").curves) == 8
    assert inspect(saved / "lightning_logs", metric="val_loss").curves[0].steps == tuple(range(700))
    with pytest.raises(DataError, match="no steps"):
        inspect(saved / "optuna_trials.csv")


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(DataError, match="no logs with steps"):
        inspect(tmp_path)
