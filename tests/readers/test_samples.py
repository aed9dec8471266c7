"""Files that the real tools wrote, through make_samples.py or here."""

import gzip
import json
import math
import shutil
import struct
import sys
from pathlib import Path

import pytest
from tensorboard import context
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.scalar.scalars_plugin import ScalarsPlugin

from n4m_pure import DataError
from n4m_pure.errors import MissingExtraError
from n4m_pure.readers import inspect
from tests.readers.files import scores, seen

SAMPLES = Path(__file__).parent / "samples"
KERAS = {"a": {0: 1.0, 1: 0.25}, "b": {0: 4.0, 1: 1.0}}


def by_epoch(level, epochs=3):
    return {epoch: level + 1 / 4 ** (epoch + 1) for epoch in range(epochs)}


def by_half_epoch(level, epochs=3, first=0):
    return {first + half: level + 1 / 2 ** (half + 1) for half in range(2 * epochs)}


@pytest.fixture(params=["csv", "events"])
def lightning(request):
    return SAMPLES / "lightning" / request.param


def test_a_validation_before_or_after_the_fit_is_no_report(lightning):
    found = scores(lightning / "validated", metric="val_loss")
    assert found == {f"version_{n}": by_epoch(n + 1) for n in range(3)}
    notes = inspect(lightning / "validated", metric="val_loss").notes
    assert "Scores from before or after the fit, left out: 4." in notes


def test_batch_sizes_line_up_by_progress_in_epochs(lightning):
    folder = lightning / "twice_an_epoch"
    expected = {"version_0": by_half_epoch(1), "version_1": by_half_epoch(2)}
    assert scores(folder, metric="val_loss") == expected
    assert scores(folder, metric="val_loss", step="epoch") == expected
    assert inspect(folder, metric="val_loss").chosen["step"] == "epoch, in 2 parts"
    assert list(scores(folder, metric="val_loss", step="step")["version_0"]) == [1, 3, 5, 7, 9, 11]


def test_a_resumed_run_is_one_curve(lightning, tmp_path):
    expected = {"version_0": by_epoch(1, 4), "version_1": by_epoch(2, 2)}
    assert scores(lightning / "resumed", metric="val_loss") == expected
    assert len(scores(lightning / "resumed", metric="val_loss", restarts="separate")) == 3
    unsettled = shutil.ignore_patterns("hparams.yaml")
    folder = shutil.copytree(lightning / "resumed", tmp_path / "logs", ignore=unsettled)
    with pytest.raises(DataError, match="'version_2' starts at step 2, as if it resumed"):
        inspect(folder, metric="val_loss")


@pytest.fixture
def database(tmp_path):
    content = gzip.decompress((SAMPLES / "mlflow" / "mlflow.db.gz").read_bytes())
    (tmp_path / "mlflow.db").write_bytes(content)
    yield tmp_path / "mlflow.db"
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]


def test_both_mlflow_stores_join_experiments_and_leave_out_parents(database):
    sweep = [("a", {0: 0.5, 1: 0.25}, False), ("bb", {0: math.inf, 1: math.nan}, False)]
    for store in (database, database.parent, SAMPLES / "mlflow" / "mlruns"):
        assert seen(store, metric="val/loss") == str([*sweep, ("ccc", {0: 0.75}, True)])
        assert seen(store, study="sweep") == str(sweep)
        reading = inspect(store, metric="val/loss")
        assert {"Parent runs, left out: 'parent'.", "Deleted runs, left out: 'deleted'."} <= set(
            reading.notes
        )
        assert reading.curves[0].durations == (2, 2)
        with pytest.raises(DataError, match="there is no step 'epoch' among 'step'"):
            inspect(store, study="sweep", step="epoch")


def test_lightnings_epochs_in_mlflow(database):
    options = {"study": "lightning", "metric": "val_loss"}
    expected = {"batch 4": by_epoch(1), "batch 2": by_epoch(2)}
    assert scores(database, **options) == scores(database, step="epoch", **options) == expected
    assert list(scores(database, step="step", **options)["batch 2"]) == [7, 15, 23]


def test_a_trainers_checkpoints_are_one_trial():
    expected = [
        ("run-1", by_half_epoch(1, 2, first=2), False),
        ("run-2", by_half_epoch(2, 2, first=2), False),
        ("run-3", by_half_epoch(3, 1, first=2), True),
    ]
    assert seen(SAMPLES / "transformers") == str(expected)
    assert inspect(SAMPLES / "transformers").chosen["metric"] == "eval_loss"
    assert set(scores(SAMPLES / "transformers", metric="loss")["run-2"].values()) == {9}
    for alone in ("run-2", "run-2/trainer_state.json", "run-2/checkpoint-16"):
        [curve] = inspect(SAMPLES / "transformers" / alone).curves
        assert (curve.steps, curve.scores[-1]) == ((4, 8, 12, 16), 2.0625)


def test_keras_histories():
    folder = SAMPLES / "keras" / "history"
    assert scores(folder, metric="val_loss") == KERAS
    for source in (folder / "a.json", json.loads((folder / "a.json").read_text())):
        assert scores(source, metric="val_loss") == {"0": KERAS["a"]}
        with pytest.raises(DataError, match="could be 'loss', 'val_loss'"):
            inspect(source)


def test_a_second_fit_in_one_keras_log(command):
    folder = SAMPLES / "keras" / "appended"
    error = command("inspect", folder, "--metric", "val_loss").error
    assert "a.csv, lines 2 and 4" in error
    assert "--restarts" in error
    mended = command("inspect", folder, "--metric", "val_loss", "--restarts", "continue", "--json")
    assert mended.json.items() >= {"trials": 2, "last_step": 3, "restarts": "continue"}.items()
    found = {
        policy: scores(folder, metric="val_loss", restarts=policy)
        for policy in ("continue", "replace", "separate")
    }
    assert found["continue"]["b"] == {0: 4, 1: 1, 2: 1 / 4, 3: 1 / 16}
    assert found["replace"]["b"] == found["separate"]["b #2"] == {0: 1 / 4, 1: 1 / 16}
    assert found["separate"]["b #1"] == KERAS["b"]


def test_keras_writes_training_and_validation_events_side_by_side():
    folder = SAMPLES / "keras" / "events"
    with pytest.raises(DataError, match="could be 'train/epoch_loss', 'validation/epoch_loss'"):
        inspect(folder)
    assert scores(folder, metric="validation/epoch_loss") == KERAS


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_tensorboards_downloads(ending, tmp_path):
    events = plugin_event_multiplexer.EventMultiplexer()
    events.AddRunsFromDirectory(str(SAMPLES / "keras" / "events")).Reload()
    plugin = ScalarsPlugin(
        TBContext(data_provider=data_provider.MultiplexerDataProvider(events, ""))
    )
    for run, tags in events.Runs().items():
        for tag in {"epoch_loss", "epoch_learning_rate"} & set(tags["tensors"]):
            body, _ = plugin.scalars_impl(context.RequestContext(), tag, run, "", ending)
            name = f"run-{Path(run).as_posix().replace('/', '_')}-tag-{tag}.{ending}"
            (tmp_path / name).write_text(body if ending == "csv" else json.dumps(body), newline="")
    assert scores(tmp_path, metric="validation/epoch_loss") == KERAS
    assert scores(tmp_path, metric="epoch_learning_rate")["b"] == {0: 0.25, 1: 0.25}


def test_an_event_file_that_is_torn_or_damaged(tmp_path, monkeypatch):
    content = next((SAMPLES / "keras" / "events" / "a" / "validation").iterdir()).read_bytes()
    (file := tmp_path / "events.out.tfevents.1").write_bytes(content[:-9])
    assert list(scores(file).values()) == [{0: 1.0}]
    assert "break off" in inspect(file).notes[0]
    file.write_bytes(content[:12] + b"\xff" * 20 + content[32:])
    with pytest.raises(DataError, match="is damaged"):
        inspect(file)
    one = struct.pack("<f", 1.0)
    file.write_bytes(content.replace(one, struct.pack("<f", 0.25)))  # It would still decode.
    with pytest.raises(DataError, match="is damaged at byte"):
        inspect(file)
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    with pytest.raises(MissingExtraError, match="'tensorboard' extra"):
        inspect(file)


def test_keras_tuner_keeps_no_curves():
    with pytest.raises(DataError, match="Keras Tuner keeps only each trial's best score"):
        inspect(SAMPLES / "keras" / "tuner")
