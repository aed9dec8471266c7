"""Replays, the order search, the readers and start-up."""

import compileall
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import optuna

import n4m_pure
from benchmarks import workloads
from benchmarks.workloads import learning_curves, print_header, print_row, seconds
from n4m_pure import Asha, Curves, Hyperband, Median, Pace, Percentile, Racing, orders, simulate
from n4m_pure.rules.expression import expression

COMMAND = [sys.executable, "-m", "n4m_pure"]


def against_optuna():
    print_header("Replay of 1,000 trials", "Ours, µs a report", "Optuna's", "Speed-up")
    rows = learning_curves(1000)
    curves = Curves.of(rows, direction="minimize")
    for name, rule, make in (
        ("median", Percentile(compare="best", peers_as_of="now"), optuna.pruners.MedianPruner),
        ("Hyperband", Hyperband(27), lambda: optuna.pruners.HyperbandPruner(1, 27)),
    ):
        jobs = (
            lambda rule=rule: simulate(rule, curves).steps_used,
            lambda make=make: workloads.optuna_ask_report_tell(
                optuna.create_study(sampler=optuna.samplers.RandomSampler(0), pruner=make()), rows
            ),
        )
        ours, theirs = workloads.microseconds_per_report(jobs, rounds=5)
        print_row(name, f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.1f}x")


def all_orders():
    print_header("All 5,040 orders of 7 trials of 10 steps", "Seconds")
    curves = Curves.of(learning_curves(7, 10), direction="minimize")
    for rule in (Asha(), Median(2), Pace(), Median(), Percentile(startup_trials=7), Racing()):
        print_row(
            f"`{expression(rule)}`", f"{seconds(lambda rule=rule: orders(rule, curves))[0]:.2f}"
        )


def timed(*command):
    return seconds(lambda: subprocess.check_output(list(map(str, command))))


def process(*command):
    """Seconds, and peak MB. A small go-between keeps our own memory out of the count."""
    go_between = (
        "import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    took, peak = timed(sys.executable, "-c", go_between, *command)
    return took, int(peak)


def long_csv(rows, first=0):
    reports = (
        (first + trial, *report) for trial, row in enumerate(rows) for report in enumerate(row)
    )
    return "".join(f"{trial},{step},{score}\n" for trial, step, score in reports)


def write_long(path, trials, spell=str, header="trial,step,score\n"):
    with path.open("w") as file:
        file.write(spell(header))
        for first in range(0, trials, 1000):
            file.write(spell(long_csv(learning_curves(1000, 50, seed=first), first)))
    return path


def as_json_lines(text):
    rows = (line.split(",") for line in text.splitlines())
    return "".join(f'{{"trial":{trial},"step":{step},"score":{x}}}\n' for trial, step, x in rows)


def write_wide(path, trials):
    lines = (",".join(map(str, [n, *row])) for n, row in enumerate(learning_curves(trials, 50)))
    path.write_text("\n".join([",".join(["trial", *map(str, range(50))]), *lines]))
    return path


def write_folder(folder, files, spell, **beside):
    for trial in range(1000):
        path = folder / "runs" / str(trial) / files
        path.parent.mkdir(parents=True)
        path.write_text(spell(enumerate(learning_curves(1, 1000, seed=trial)[0])))
        for name, text in beside.items():
            (folder / "runs" / str(trial) / f"{name}.yaml").write_text(text)
    return folder


def sources(folder):
    yield "long CSV", write_long(folder / "long.csv", 20_000)
    german = write_long(folder / "de.csv", 20_000, lambda t: t.replace(",", ";").replace(".", ","))
    yield "long CSV, decimal commas", german
    yield "wide CSV", write_wide(folder / "wide.csv", 20_000)
    yield "JSON Lines", write_long(folder / "long.jsonl", 20_000, as_json_lines, header="")
    yield (
        "1,000 Lightning logs",
        write_folder(
            folder / "lightning",
            "metrics.csv",
            lambda log: "epoch,step,val_loss\n" + "".join(f"{n},{9 * n},{x}\n" for n, x in log),
        ),
    )
    yield (
        "1,000 MLflow runs",
        write_folder(
            folder / "mlflow",
            "metrics/loss",
            lambda log: "".join(f"{n} {x} {n}\n" for n, x in log),
            meta="status: 3",
        ),
    )
    yield (
        "1,000 Ray trials",
        write_folder(
            folder / "ray",
            "result.json",
            lambda log: "".join(
                json.dumps({"loss": x, "training_iteration": n + 1}) + "\n" for n, x in log
            ),
        ),
    )
    yield "long CSV, ten times the size", write_long(folder / "huge.csv", 200_000)


def commands(folder):
    print_header("`inspect`, 1,000,000 reports", "Seconds", "Peak MB")
    for name, path in sources(folder):
        took, peak = process(*COMMAND, "inspect", path)
        print_row(name, f"{took:.1f}", f"{peak:,}")
    print_header("Default `compare`", "Seconds", "Peak MB")
    for trials in (1000, 10_000):
        path = write_long(folder / "compare.csv", trials)
        took, peak = process(*COMMAND, "compare", path, "--direction", "minimize")
        print_row(f"{trials:,} trials of 50 steps", f"{took:.1f}", f"{peak:,}")


def start_up():
    compileall.compile_dir(Path(n4m_pure.__file__).parent, quiet=1)  # As pip would have.
    print_header("Fresh process", "Milliseconds")
    table = Path(__file__).parent.parent / "examples" / "digits_mlp.csv"
    for name, command in {
        "python -c pass": [sys.executable, "-c", "pass"],
        "import n4m_pure": [sys.executable, "-c", "import n4m_pure"],
        "import optuna": [sys.executable, "-c", "import optuna"],
        "n4m-pure --help": [*COMMAND, "--help"],
        "n4m-pure simulate": [*COMMAND, "simulate", table, "--direction", "minimize"],
    }.items():
        print_row(f"`{name}`", f"{1000 * min(timed(*command)[0] for _ in range(9)):.0f}")


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    against_optuna()
    all_orders()
    start_up()
    with tempfile.TemporaryDirectory() as name:
        commands(Path(name))
