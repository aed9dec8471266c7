"""Tables whose rows name their trial, and among them those with a column for each step."""

from __future__ import annotations

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping

from n4m_pure.history import TrialId
from n4m_pure.readers import names
from n4m_pure.readers.cells import Numbers, seconds_in, status_in, trial_id
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.logs import STATUS
from n4m_pure.readers.runs import Run, Source
from n4m_pure.readers.sheet import INDEX, Sheet, is_blank

CV_COLUMN = r"split(\d+)_test_(.+)"
_STATISTICS = (sum, min, max, statistics.mean, statistics.median, statistics.stdev)
_STEP_COLUMN = re.compile(r"(\D*?)(\d{1,100})(?:\.0)?(\D*)")


def by_trial(whole: Run, sheet: Sheet, column: str | None, choices: Choices) -> list[Run]:
    """Deals the reports of a sheet to the trials that their rows name."""
    cells = sheet.columns[column] if column else range(len(sheet.lines))
    places: dict[TrialId, list[int]] = defaultdict(list)
    known: dict[str, list[int]] = {}
    for at, row in enumerate(whole.rows):
        if type(cell := cells[row]) is not str:
            places[cell if type(cell) is int else trial_id(sheet, cell, row)].append(at)
        else:
            (known.get(cell) or known.setdefault(cell, places[trial_id(sheet, cell, row)])).append(
                at
            )
    unscored = defaultdict(list)
    for row in sorted(set(range(len(cells))).difference(whole.rows)):
        if not is_blank(cells[row]) and cells[row] == cells[row]:
            unscored[trial_id(sheet, cells[row], row)].append(row)
    statuses = names.named(STATUS, sheet.columns)
    runs = [Run(name, (), ()) for name in unscored if name not in places]
    for name, own in places.items():
        run, status = whole.only(own), None
        if statuses:
            by_step = [row for _, row in sorted(zip(run.steps, run.rows, strict=True))]
            closing = [row for row in unscored[name] if row > by_step[-1]]
            status = status_in(sheet, statuses[0], by_step + closing)
        runs.append(run._replace(name=name, status=status))
    return _without_summaries(runs, sheet, choices)


def _without_summaries(runs: list[Run], sheet: Sheet, choices: Choices) -> list[Run]:
    """A trial may well be called "mean", so its first score must be one too."""
    named = [run for run in runs if run.steps and names.fits(names.SUMMARY, str(run.name))]
    trials, summaries = {run.name for run in runs} - {run.name for run in named}, []
    for run in named:
        step, score = run.steps[0], run.scores[0]
        peers = [
            one.scores[one.steps.index(step)]
            for one in runs
            if one.name in trials and step in one.steps
        ]
        is_plain = len(peers) > 1 and all(abs(peer) < 1e100 for peer in peers)
        if is_plain and any(math.isclose(of(peers), score, rel_tol=0.01) for of in _STATISTICS):
            summaries.append(run.name)
        elif names.fits(".*totals?", str(run.name)):
            raise sheet.error(run.rows[0], f"{run.name!r} looks like a sum; remove or rename it")
    choices.note("Summaries of the other trials, left out", summaries)
    return [run for run in runs if run.name not in summaries]


def step_columns(header: Collection[str]) -> dict[str, dict[str, int]]:
    """Families of names that differ only in a step, as "epoch 1" and "epoch 2" do."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for name in header:
        if parts := _STEP_COLUMN.fullmatch(name):
            families[f"{parts[1]}#{parts[3]}"][name] = int(parts[2])

    def counts_steps(family: str, numbers: list[int]) -> bool:
        """Unlike "x1" and "x2", "run1" and "run2", or the first row of a table without a header."""
        if family == "#":
            named = len(numbers) == len(header) or INDEX in header or names.trials(header)
            return numbers == sorted(set(numbers)) and bool(named)
        words = names.simplified(family).split("_")
        if names.steps(words) or words == ["intermediate", "values"]:
            return True
        return len(numbers) > 2 and all(
            names.fits(f"{names.SPLIT}|{names.MEASURE}|mean|best", word) for word in words
        )

    return {
        family: columns
        for family, columns in families.items()
        if len(columns) > 1 and counts_steps(family, list(columns.values()))
    }


def _runs(
    sheet: Sheet, columns: Mapping[str, int], choices: Choices, blank: float | None = None
) -> list[Run]:
    likely = names.trials(sheet.columns) or names.named(INDEX, sheet.columns)
    trial = (
        choices.choose("trial", sheet.columns, likely)
        if likely or "trial" in choices.given
        else None
    )
    rows, steps, scores = [], [], []
    for row, cells in enumerate(
        zip(*map(Numbers(sheet, list(columns)).scores, columns), strict=True)
    ):
        for step, cell in zip(columns.values(), cells, strict=True):
            if (score := blank if cell is None else cell) is not None:
                rows.append(row)
                steps.append(step)
                scores.append(score)
    seconds = seconds_in(sheet, "mean_fit_time", rows)
    return by_trial(Run("", steps, scores, seconds, sheet=sheet, rows=rows), sheet, trial, choices)


def read_row_per_trial(sheet: Sheet, choices: Choices) -> Source:
    families = step_columns(sheet.columns)
    family = choices.choose("metric", families)
    runs = _runs(sheet, families[family], choices)
    choices.passed_over["metric"] += (
        name
        for name in sheet.columns
        if not _STEP_COLUMN.fullmatch(name) and name != choices.chosen.get("trial")
    )
    nan = None if sheet.format == "data frame" else "diverged"
    if family == "intermediate_values_#":  # Optuna's trials_dataframe()
        finals = Numbers(sheet, ["value"]).scores("value") if "value" in sheet.columns else ()
        nan = "missing"
        runs = [
            run._replace(final=finals[run.rows[0]]) if finals and run.rows else run for run in runs
        ]
    folds = names.fits(names.FOLD, family)
    return Source(f"wide {sheet.format} table", runs, folds=folds, step="one column each", nan=nan)


def read_cv_results(sheet: Sheet, choices: Choices) -> Source:
    """scikit-learn turns every score so that higher is better, and leaves a failed fit empty."""
    if "n_resources" in sheet.columns:
        raise choices.error(
            "a halving search scores its rows on different amounts of data, so they cannot race; "
            "keep the rows of one iteration, and drop the column n_resources"
        )
    by_metric: dict[str, dict[str, int]] = defaultdict(dict)
    for name in sheet.columns:
        if parts := re.fullmatch(CV_COLUMN, name):
            by_metric[parts[2]][name] = int(parts[1])
    runs = _runs(sheet, by_metric[choices.choose("metric", by_metric)], choices, blank=math.nan)
    return Source("scikit-learn cv_results_", runs, "maximize", folds=True, step="split")
