"""MLflow's file store: experiments hold runs, and a run holds a file for each metric."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import attrs

from n4m_pure.errors import DataError
from n4m_pure.readers import names
from n4m_pure.readers.collect import collect
from n4m_pure.readers.reading import Choices, Reading, without_reports
from n4m_pure.readers.sheet import limit_cells
from n4m_pure.readers.text import open_text
from n4m_pure.replay import Curve

FINISHED = 3


def _meta(folder: Path) -> dict[str, Any]:
    import yaml

    path = folder / "meta.yaml"
    try:
        meta = yaml.safe_load(open_text(path)) if path.exists() else {}
    except yaml.YAMLError as error:
        raise DataError(f"{path} is not valid YAML: {error}") from None
    return meta if isinstance(meta, dict) else {}


def _curve(path: Path, trial: str, meta: dict[str, Any]) -> Curve | None:
    lines, moments, steps, scores = [], {}, [], []
    for number, line in enumerate(open_text(path), 1):
        if fields := line.split():
            try:
                moment, score, step = int(fields[0]), float(fields[1]), int([*fields, "0"][2])
                if step < 0:
                    raise ValueError
            except (ValueError, IndexError):
                raise DataError(
                    f"{path}, line {number}: expected a time, a score and a step of 0 or more"
                ) from None
            lines.append(number)
            steps.append(step)
            scores.append(score)
            moments[step] = moment
    hint = "; MLflow puts a metric that is logged without step= at step 0"
    for curve in collect(
        [trial] * len(steps),
        steps,
        scores,
        lambda a, b: f"{path}, lines {lines[a]} and {lines[b]}",
        hint=hint,
    ):
        clock: list[Any] = [meta.get("start_time"), *map(moments.__getitem__, curve.steps)]
        timed = isinstance(clock[0], int) and clock == sorted(clock)
        durations = tuple((end - start) / 1000 for start, end in pairwise(clock)) if timed else None
        return attrs.evolve(
            curve, cut_short=meta.get("status", FINISHED) != FINISHED, durations=durations
        )
    return None


def read_store(folder: Path, run_folders: Sequence[Path], choices: Choices) -> Reading:
    experiments: dict[Path, list[tuple[Path, dict[str, Any]]]] = defaultdict(list)
    for run in run_folders:
        if (meta := _meta(run)).get("lifecycle_stage") != "deleted" and "model_id" not in meta:
            experiments[run.parent].append((run, meta))
    by_name = {
        str(_meta(place).get("name", place.name)): runs for place, runs in experiments.items()
    }
    study = names.choose_name("study", choices.study, list(by_name), str(folder))
    runs = sorted(by_name[study], key=lambda run: run[1].get("start_time") or 0)
    logged = {
        path.relative_to(run / "metrics").as_posix()
        for run, _ in runs
        for path in (run / "metrics").rglob("*")
        if path.is_file()
    }
    metric = names.choose_metric(choices.metric, sorted(logged), str(folder))
    trials = names.distinct(str(meta.get("run_name") or run.name) for run, meta in runs)
    curves, cells = [], 0
    for trial, (run, meta) in zip(trials, runs, strict=True):
        if (path := run / "metrics" / metric).is_file() and (curve := _curve(path, trial, meta)):
            limit_cells(cells := cells + 3 * len(curve.steps), str(folder))
            curves.append(curve)
    return Reading(
        source=str(folder),
        format="MLflow file store",
        curves=tuple(curves),
        chosen={"study": study, "metric": metric},
        notes=without_reports(len(runs) - len(curves)),
    )
