"""Replays, the order search, `compare` and start-up."""

import compileall
import sys
import tempfile
from pathlib import Path

import optuna

import n4m_pure
from benchmarks import workloads
from benchmarks.readers import COMMAND, process, timed, write_long
from benchmarks.workloads import learning_curves, print_header, print_row, seconds
from n4m_pure import Asha, Curves, Hyperband, Median, Pace, Percentile, Racing, orders, simulate
from n4m_pure.rules.expression import expression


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


def default_compare(folder):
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
        default_compare(Path(name))
