"""`inspect` on a million reports from each source: python -m benchmarks.readers [CHECKOUT]

CHECKOUT is a folder with another version of the package, which is then timed beside this one.
"""

import gzip
import json
import math
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from itertools import chain
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend

from benchmarks.workloads import ask_report_tell, learning_curves, print_header, print_row, seconds
from n4m_pure import Optimizer
from n4m_pure.journal.lines import Cursor, sealed

COMMAND = [sys.executable, "-m", "n4m_pure"]
ROOT = Path(__file__).parent.parent
REPORTS = 1_000_000
RUN_STEPS = 1000  # In the sources with files for each run. The others have 50.


def timed(*command, cwd=None):
    return seconds(lambda: subprocess.check_output(list(map(str, command)), cwd=cwd))


def process(*command, cwd=None):
    """Seconds, and peak MB. A small go-between keeps our own memory out of the count."""
    go_between = (
        "import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    took, peak = timed(sys.executable, "-c", go_between, *command, cwd=cwd)
    return took, int(peak)


@cache
def table(trials, steps=50):
    """The scores as text, since spelling them anew for each source takes longer than reading."""
    return [list(map(str, row)) for row in learning_curves(trials, steps)]


def reports(trials):
    rows = table(min(trials, REPORTS // 50))
    return ((n, step, x) for n in range(trials) for step, x in enumerate(rows[n % len(rows)]))


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def write_long(path, trials):
    rows = (f"{n},{step},{x}" for n, step, x in reports(trials))
    return write_lines(path, chain(["trial,step,score"], rows))


def long_csv(path, count):
    write_long(path, count // 50)


def decimal_commas(path, count):
    path.write_text(write_long(path, count // 50).read_text().translate(str.maketrans(",.", ";,")))


def wide_csv(path, count):
    rows = (",".join([str(n), *row]) for n, row in enumerate(table(count // 50)))
    write_lines(path, [",".join(["trial", *map(str, range(50))]), *rows])


def json_lines(path, count):
    write_lines(
        path, (f'{{"trial":{n},"step":{s},"score":{x}}}' for n, s, x in reports(count // 50))
    )


def runs(count):
    return enumerate(table(count // RUN_STEPS, RUN_STEPS))


def lightning(folder, count):
    for n, row in runs(count):
        rows = (f"{epoch},{9 * epoch + 8},{x}" for epoch, x in enumerate(row))
        write_lines(folder / f"version_{n}" / "metrics.csv", ["epoch,step,val_loss", *rows])


def keras(folder, count):
    for n, row in runs(count):
        write_lines(folder / f"{n}.json", [f'{{"val_loss": [{", ".join(row)}]}}'])


def transformers(folder, count):
    for n, row in runs(count):
        log = (
            f'{{"epoch": {e}.0, "eval_loss": {x}, "step": {9 * e}}}' for e, x in enumerate(row, 1)
        )
        state = f'{{"log_history": [{", ".join(log)}]}}'
        write_lines(folder / f"run-{n}" / "checkpoint-9000" / "trainer_state.json", [state])


def ray(folder, count, filled_in=""):
    for n, row in runs(count):
        log = (
            f'{{"loss": {x}, "training_iteration": {s}{filled_in}}}' for s, x in enumerate(row, 1)
        )
        write_lines(folder / str(n) / "result.json", log)


def ray_in_full(folder, count):
    fields = {
        "timestamp": 1798892874,
        "checkpoint_dir_name": None,
        "done": False,
        "pid": 5906,
        "date": "2027-01-02_12-27-54",
        "hostname": "node",
        "node_ip": "127.0.0.1",
        **dict.fromkeys(("time_this_iter_s", "time_total_s", "time_since_restore"), 1 / 3),
        "config": {"lr": 0.01},
        "iterations_since_restore": 1,
    }
    ray(folder, count, ", " + json.dumps(fields)[1:-1])


def tensorboard_downloads(folder, count):
    for n, row in runs(count):
        rows = (f"{1600000000 + step}.5,{step},{x}" for step, x in enumerate(row))
        write_lines(folder / f"run-{n}-tag-val_loss.csv", ["Wall time,Step,Value", *rows])


def tensorboard_events(folder, count):
    """One run, copied: TensorBoard's writer is slow."""
    from tensorboard.summary import Writer

    writer = Writer(str(folder / "0"))
    for step, x in enumerate(table(1, RUN_STEPS)[0]):
        writer.add_scalar("val_loss", float(x), step)
    writer.close()
    for n in range(1, count // RUN_STEPS):
        shutil.copytree(folder / "0", folder / str(n))


def mlflow_files(folder, count):
    for n, row in runs(count):
        write_lines(folder / "1" / str(n) / "meta.yaml", ["status: 3", "start_time: 0"])
        log = (f"{step} {x} {step}" for step, x in enumerate(row))
        write_lines(folder / "1" / str(n) / "metrics" / "loss", log)


def mlflow_database(path, count):
    sample = ROOT / "tests" / "readers" / "samples" / "mlflow" / "mlflow.db.gz"
    path.write_bytes(gzip.decompress(sample.read_bytes()))
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("DELETE FROM metrics; DELETE FROM runs; PRAGMA cache_size = -500000")
        for n, row in runs(count):
            database.execute(
                "INSERT INTO runs (run_uuid, status, start_time, experiment_id) "
                "VALUES (?, 'FINISHED', ?, 1)",
                (run := f"{n:032}", start := n * RUN_STEPS),
            )
            rows = ((x, start + step, run, step) for step, x in enumerate(row))
            database.executemany("INSERT INTO metrics VALUES ('loss', ?, ?, ?, ?, 0)", rows)


def one_optuna_trial(storage):
    optuna.create_study(storage=storage).optimize(lambda trial: trial.report(1, 0) or 1, 1)


def optuna_database(path, count):
    one_optuna_trial(f"sqlite:///{path}")
    with closing(sqlite3.connect(path)) as database, database:
        for n in range(2, count // 50 + 2):
            database.execute(
                "INSERT INTO trials SELECT ?, ?, study_id, state, datetime_start, "
                "datetime_complete FROM trials WHERE trial_id = 1",
                (n, n - 1),
            )
        database.executemany(
            "INSERT INTO trial_intermediate_values VALUES (NULL, ? + 2, ?, ?, 'FINITE')",
            reports(count // 50),
        )


def optuna_journal(path, count):
    one_optuna_trial(optuna.storages.JournalStorage(JournalFileBackend(str(path))))
    study, start, report, end = path.read_text().splitlines()
    opening, lines = report.partition('"trial_id"')[0], [study]
    for n, row in enumerate(table(count // 50)):
        log = (
            f'{opening}"trial_id":{n},"step":{s},"intermediate_value":{x}}}'
            for s, x in enumerate(row)
        )
        lines += [start, *log, end.replace('"trial_id":0', f'"trial_id":{n}')]
    write_lines(path, lines)


def our_journal(path, count):
    """A real study of 200 trials, again and again."""
    with Optimizer(journal=path, fsync=False) as study:
        used = ask_report_tell(study, learning_curves(200, 50))
    header, *entries = map(json.loads, path.read_text().splitlines())
    for fields in (header, *entries):
        del fields["sum"]
    with path.open("wb") as file:
        line, cursor = sealed(header, Cursor())
        file.write(line)
        for first in range(0, 200 * math.ceil(count / used), 200):
            for entry in entries:
                moved = {"n": cursor.entries, "trial": first + entry["trial"]}
                line, cursor = sealed(entry | moved, cursor)
                file.write(line)


SOURCES = {
    "long CSV": long_csv,
    "long CSV, decimal commas": decimal_commas,
    "wide CSV": wide_csv,
    "JSON Lines": json_lines,
    "1,000 Lightning logs": lightning,
    "1,000 MLflow runs, file store": mlflow_files,
    "1,000 Ray trials, two fields a result": ray,
    "Optuna's SQLite": optuna_database,
}
# An earlier version refuses these, misreads them or takes minutes.
MORE_SOURCES = {
    "Optuna's journal": optuna_journal,
    "1,000 Ray trials, all fields": ray_in_full,
    "our journal": our_journal,
    "1,000 MLflow runs, SQLite": mlflow_database,
    "1,000 TensorBoard event files": tensorboard_events,
    "1,000 TensorBoard downloads": tensorboard_downloads,
    "1,000 Trainer states": transformers,
    "1,000 Keras histories": keras,
    "long CSV, ten times the size": lambda path, count: long_csv(path, 10 * count),
}


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    others = sys.argv[1:]
    print_header(f"`inspect`, {REPORTS:,} reports", "Seconds", "Peak MB", *others)
    for name, write in (SOURCES | MORE_SOURCES).items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "source"), REPORTS)
            took, peak = process(*COMMAND, "inspect", path, cwd=ROOT)
            beside = (
                f"{timed(*COMMAND, 'inspect', path, cwd=other)[0]:.1f}" if name in SOURCES else ""
                for other in others
            )
            print_row(name, f"{took:.1f}", f"{peak:,}", *beside)
