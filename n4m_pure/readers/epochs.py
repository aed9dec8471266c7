"""Lines up runs that count both epochs and global steps, which depend on the batch size."""

from __future__ import annotations

import math
from collections import Counter

from n4m_pure.readers import names
from n4m_pure.readers.cells import Numbers
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.restarts import stride
from n4m_pure.readers.runs import Run


def _within_fit(run: Run, choices: Choices) -> Run:
    """Lightning's fit logs at steps n - 1, 2n - 1 and so on.

    Its `validate()` logs at step 0, or else one step and one epoch after the fit.
    """
    steps, start, end = run.steps, 0, len(run.steps)
    if steps and steps[0] == 0 and (end == 1 or stride(steps[1:3]) == steps[1] + 1 > 1):
        start = 1
    if last := steps and steps.index(steps[-1]):
        fitted = [-1, *steps[start:last]]
        follows = steps[last] == fitted[-1] + 1 and stride(fitted[-2:]) > 1
        if steps[last] == 0 or (follows and stride((_epochs(run) or [])[last - 1 :]) == 1):
            end = last
    choices.counts["Scores from before or after the fit, left out"] += len(steps) - end + start
    return run.only(range(start, end)) if start or end < len(steps) else run


def _epochs(run: Run) -> list[float] | None:
    """None unless each report has one."""
    if not run.sheet or not (found := names.matching("epoch", run.sheet.columns)):
        return None if run.steps else []
    cells = map(Numbers(run.sheet, found).scores(found[0]).__getitem__, run.rows)
    epochs = [cell for cell in cells if cell is not None and 0 <= cell < math.inf]
    return epochs if len(epochs) == len(run.rows) else None


def _progress(marks: list[tuple[int, int]], count: int, parts: int) -> list[int]:
    """Each report's epoch and step, as a number of parts of an epoch, which has `count` reports."""
    seen, progress = Counter[int](), {}
    for epoch, step in sorted(set(marks)):
        seen[epoch] += 1
        progress[epoch, step] = epoch * parts + seen[epoch] * parts // count - 1
    return list(map(progress.__getitem__, marks))


def lined_up(runs: list[Run], wanted: str | None, choices: Choices) -> list[Run]:
    """By epoch where each has one score, by step where all report alike, and else by progress."""
    if any(max(run.steps, default=0) > len(run.steps) for run in runs):
        runs = [_within_fit(run, choices) for run in runs]
    choices.passed_over["step"] = ["epoch"]
    epochs = [own for own in map(_epochs, runs) if own is not None]
    if len(epochs) < len(runs) and wanted == "epoch":
        raise choices.error("some of its scores have no epoch; use --step step")
    if len(epochs) < len(runs) or wanted == "step":
        return runs
    whole = [list(map(math.ceil, own)) for own in epochs]  # Transformers logs fractions.
    if all(len(set(own)) == len(own) for own in whole) and (wanted or whole == epochs):
        choices.chosen["step"], choices.passed_over["step"] = "epoch", ["step"]
        return [run._replace(steps=own) for run, own in zip(runs, whole, strict=True)]
    strides = {stride(run.steps) for run in runs if len(run.steps) > 1}
    if not wanted and len(strides) < 2 and all(run.steps == sorted(run.steps) for run in runs):
        return runs
    marks = [list(zip(own, run.steps, strict=True)) for run, own in zip(runs, whole, strict=True)]
    per_epoch = [Counter(epoch for epoch, _ in set(own)) for own in marks]
    most = max(count for own in per_epoch for count in own.values())
    counts = [max(own.values()) if len(own) > 1 else most for own in per_epoch]
    parts = math.lcm(*counts)
    choices.chosen["step"] = "epoch" if parts == 1 else f"epoch, in {parts} parts"
    choices.passed_over["step"] = ["step"]
    return [
        run._replace(steps=_progress(own, count, parts))
        for run, own, count in zip(runs, marks, counts, strict=True)
    ]
