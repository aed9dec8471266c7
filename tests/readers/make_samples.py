"""Has the real tools write the files in samples/: python make_samples.py [TOOL ...]

It needs torch, lightning, tensorboard, tensorflow, keras, keras-tuner, transformers, accelerate and
mlflow. Scores are set and not learnt, so that the tests know them: see `score`.
"""

import gzip
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_ALLOW_FILE_STORE": "true"}
SAMPLES = Path(__file__).resolve().parent / "samples"
ROWS = 16


def score(level, report):
    return level + 1 / 2**report


def fit_lightning(
    loggers, level, batch, *, epochs=3, before=False, after=False, resume=None, **how
):
    import lightning
    import torch

    class Model(lightning.LightningModule):
        def __init__(self, level):
            super().__init__()
            self.save_hyperparameters()
            self.layer = torch.nn.Linear(1, 1)

        def training_step(self, rows, _):
            self.log("train_loss", 9.0)
            return self.layer(rows).sum()

        def validation_step(self, rows, _):
            halves = self.global_step * batch * 2 // ROWS
            self.log("val_loss", score(level, halves) if self.trainer.state.fn == "fit" else -1.0)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    model, rows = Model(level), torch.utils.data.DataLoader(torch.zeros(ROWS, 1), batch_size=batch)
    quiet = {"enable_checkpointing": False, "enable_progress_bar": False, "log_every_n_steps": 4}
    trainer = lightning.Trainer(logger=loggers, max_epochs=epochs, **quiet, **how)
    if before:
        trainer.validate(model, rows)
    trainer.fit(model, rows, rows, ckpt_path=resume)
    trainer.save_checkpoint("last.ckpt")
    if after:
        trainer.validate(model, rows, ckpt_path=after if isinstance(after, str) else None)


def lightning():
    from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

    def loggers(name):
        return [CSVLogger("out/csv", name), TensorBoardLogger("out/events", name)]

    fit_lightning(False, 3, 8, epochs=1)
    shutil.copy("last.ckpt", "best.ckpt")
    fit_lightning(loggers("validated"), 1, 4, before=True)
    fit_lightning(loggers("validated"), 2, 2, after=True)
    fit_lightning(loggers("validated"), 3, 8, before=True, after="best.ckpt")
    for level, batch in ((1, 4), (2, 2)):
        fit_lightning(loggers("twice_an_epoch"), level, batch, val_check_interval=0.5, after=True)
    fit_lightning(loggers("resumed"), 1, 4, epochs=2)
    shutil.copy("last.ckpt", "first.ckpt")
    fit_lightning(loggers("resumed"), 2, 4, epochs=2)
    fit_lightning(loggers("resumed"), 1, 4, epochs=4, resume="first.ckpt")


def mlflow():
    from lightning.pytorch.loggers import MLFlowLogger
    from mlflow import MlflowClient
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    nowhere = "mlflow-artifacts:/"
    SqlAlchemyStore(
        "sqlite:///mlflow.db", nowhere
    )  # Else the default experiment names this folder.
    for uri in ("sqlite:///mlflow.db", "file:out/mlruns"):
        client = MlflowClient(uri)
        sweep, more = (client.create_experiment(name, nowhere) for name in ("sweep", "more"))

        def run(experiment, name, scores, status="FINISHED", client=client, **tags):
            made = client.create_run(experiment, 1000 * len(name), tags, name).info
            for step, value in enumerate(scores):
                moment = made.start_time + 2000 * (step + 1)
                client.log_metric(made.run_id, "val/loss", value, moment, step)
                client.log_metric(made.run_id, "lr", 0.1, moment, step)
            client.set_terminated(made.run_id, status)
            return made.run_id

        child = {"mlflow.parentRunId": run(sweep, "parent", [0.25])}
        run(sweep, "a", [0.5, 0.25], **child)
        run(sweep, "bb", [float("inf"), float("nan")], **child)
        run(more, "ccc", [0.75], "KILLED")
        client.delete_run(run(more, "deleted", [0.0]))
    client = MlflowClient("sqlite:///mlflow.db")
    client.create_experiment("lightning", nowhere)
    for level, batch in ((1, 4), (2, 2)):
        logger = MLFlowLogger("lightning", tracking_uri="sqlite:///mlflow.db")
        logger._run_id = client.create_run("3", 9000 + level, run_name=f"batch {batch}").info.run_id
        fit_lightning(logger, level, batch)
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.execute("VACUUM")
    Path("out/mlflow.db.gz").write_bytes(gzip.compress(Path("mlflow.db").read_bytes(), mtime=0))
    shutil.rmtree("out/mlruns/0", ignore_errors=True)


def keras():
    import keras
    import keras_tuner
    import numpy as np

    def model(_=None):
        made = keras.Sequential([keras.layers.Dense(1, kernel_initializer="zeros")])
        made.compile(keras.optimizers.SGD(0.25), "mse")
        return made

    def data(level):
        """Each epoch halves the error, so val_loss is level ** 2 / 4 ** (epoch + 1)."""
        rows = np.zeros((4, 1)), np.full((4, 1), float(level))
        return {"x": rows[0], "y": rows[1], "validation_data": rows, "verbose": 0}

    for folder in ("out/history", "out/appended"):
        Path(folder).mkdir(parents=True)
    for name, level in (("a", 2), ("b", 4)):
        board = keras.callbacks.TensorBoard(f"out/events/{name}", write_graph=False)
        log, made = keras.callbacks.CSVLogger(f"out/appended/{name}.csv", append=True), model()
        history = made.fit(**data(level), epochs=2, callbacks=[board, log])
        Path(f"out/history/{name}.json").write_text(json.dumps(history.history))
        made.fit(**data(level), epochs=2, callbacks=[log])
    tuner = keras_tuner.RandomSearch(model, "val_loss", 1, directory="out", project_name="tuner")
    tuner.search(**data(2), epochs=2)
    for weights in Path("out").rglob("*.h5"):
        weights.unlink()


def transformers():
    import torch
    from transformers import Trainer, TrainingArguments

    class Model(torch.nn.Linear):
        def forward(self, x, labels):
            return {"loss": super().forward(x).sum() * 0 + 9, "logits": x}

    class SetScores(Trainer):
        def evaluation_loop(self, *arguments, **options):
            output = super().evaluation_loop(*arguments, **options)
            value = score(self.args.seed, round(2 * self.state.epoch))
            output.metrics["eval_loss"] = value if self.is_in_train else -1.0
            return output

    rows = [{"x": torch.zeros(1), "labels": 0}] * ROWS
    for level, batch in ((1, 4), (2, 2), (3, 4)):
        half = ROWS // batch // 2
        arguments = TrainingArguments(
            f"out/run-{level}",
            seed=level,
            num_train_epochs=2,
            per_device_train_batch_size=batch,
            eval_strategy="steps",
            eval_steps=half,
            logging_steps=half,
            save_strategy="epoch",
            report_to="none",
            use_cpu=True,
        )
        trainer = SetScores(Model(1, 1), arguments, train_dataset=rows, eval_dataset=rows)
        trainer.train()
        if level == 2:
            trainer.evaluate()
            trainer.save_state()
    shutil.rmtree("out/run-3/checkpoint-8")  # As if it had been killed in its second epoch.
    for file in Path("out").rglob("*.*"):
        if file.name != "trainer_state.json":
            file.unlink()


if __name__ == "__main__":
    tools = {tool.__name__: tool for tool in (lightning, mlflow, keras, transformers)}
    for name in sys.argv[1:] or tools:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            tools[name]()
            events = sorted(Path("out").rglob("events.out.tfevents.*"), key=os.path.getmtime)
            for number, file in enumerate(events):
                file.rename(file.with_name(f"events.out.tfevents.{number:02}"))  # No host name.
            shutil.rmtree(SAMPLES / name, ignore_errors=True)
            shutil.copytree("out", SAMPLES / name)
