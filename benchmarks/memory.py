"""Bytes held for each report, as the growth of a fresh process's resident memory. Linux only."""

import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import getpagesize

from benchmarks.workloads import print_header, print_row
from n4m_pure import History, Optimizer, decide_and_report, parse_rule

STEPS = 27


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * getpagesize()


def in_a_history(rule, reports, keep_every_snapshot=False):
    history, kept, rng = History(), [], random.Random(0)
    for trial in range(reports // STEPS):
        history = history.start(trial)
        for step in range(STEPS):
            _, history = decide_and_report(rule, history, trial, step, rng.random())
            if keep_every_snapshot:
                kept.append(history)
        history = history.finish(trial, "completed", rng.random())
    return history, kept


def in_every_snapshot(rule, reports):
    return in_a_history(rule, reports, keep_every_snapshot=True)


def in_a_study_that_prunes(rule, reports):
    study, rng = Optimizer(pruner=rule), random.Random(0)
    while reports > 0:
        trial, level = study.ask().id, rng.random()
        for step in range(STEPS):
            reports -= 1
            if study.tell_intermediate(trial, step, level + rng.random() / 10):
                break
        else:
            study.tell(trial, level)
    return study


def bytes_per_report(build, text, reports):
    before = resident()
    held = build(parse_rule(text), reports)
    return held and round((resident() - before) / reports)


def main():
    ways = {in_a_history: 1_000_000, in_a_study_that_prunes: 1_000_000, in_every_snapshot: 200_000}
    print_header("Rule", *(build.__name__.replace("_", " ") for build in ways))
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as pool:
        for text in ("Median()", "Percentile()", "Asha()", "Hyperband(27)", "Racing()", "Pace()"):
            futures = [
                pool.submit(bytes_per_report, build, text, size) for build, size in ways.items()
            ]
            print_row(f"`{text}`", *(future.result() for future in futures))


if __name__ == "__main__":
    main()
