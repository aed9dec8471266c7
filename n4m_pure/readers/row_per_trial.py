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
from n4m_pure.readers.choices import Choices, flag
from n4m_pure.readers.logs import STATUS
from n4m_pure.readers.runs import Run, Source
from n4m_pure.readers.sheet import INDEX, Sheet, is_blank

CV_COLUMN = r"split(\d+)_test_(.+)"
_METRIC = f"(({names.SPLIT})_)?({names.MEASURE})"
_STEP_COLUMN = re.compile(r"(\D*?)(\d{1,100})(?:\.0)?(\D*)")


def by_trial(whole: Run, sheet: Sheet, column: str | None, choices: Choices) -> list[Run]:
    """Deals the reports of a sheet to the trials that their rows name."""
    cells = sheet.columns[column] if column else range(len(sheet.lines))
    places: dict[TrialId, list[int]] = defaultdict(list)
    known: dict[str, list[int]] = {}  # Each spelling is read once.
    for at, row in enumerate(whole.rows):
        if type(cell := cells[row]) is int:
            own = places[cell]
        elif type(cell) is not str:
            own = places[trial_id(sheet, cell, row)]
        else:
            own = known.get(cell) or known.setdefault(cell, places[trial_id(sheet, cell, row)])
        own.append(at)
    is_vague = column and "trial" not in choices.given and names.fits(f"name|{INDEX}", column)
    if metrics := is_vague and names.named(_METRIC, map(str, places)):
        raise choices.error(
            f"{names.listed(metrics)} could be metrics; if {column!r} does name the trials, "
            f"give it with {flag('trial')}"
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


def _summarizes(run: Run, trials: list[Run]) -> bool:
    """A trial may well be called "mean", so its scores must be the means too."""
    peers: dict[int, list[float]] = defaultdict(list)
    for trial in trials:
        for step, score in zip(trial.steps, trial.scores, strict=True):
            peers[step] += [score] * math.isfinite(score)
    own = [(peers[step], score) for step, score in zip(run.steps, run.scores, strict=True)]
    shared = [(others, score) for others, score in own if len(others) > 1]
    return bool(shared) and any(
        all(math.isclose(of(others), score, rel_tol=0.01) for others, score in shared)
        for of in (sum, min, max, statistics.mean, statistics.median, statistics.stdev)
    )


def _without_summaries(runs: list[Run], sheet: Sheet, choices: Choices) -> list[Run]:
    named = {run.name: run for run in runs if run.rows and names.fits(names.SUMMARY, str(run.name))}
    trials = [run for run in runs if run.name not in named]
    summaries = [name for name, run in named.items() if _summarizes(run, trials)]
    for name, run in named.items():
        if name not in summaries and names.fits(".*totals?", str(name)):
            raise sheet.error(run.rows[0], f"{name!r} looks like a sum; remove or rename it")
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
    trial = None
    if likely or "trial" in choices.given:
        trial = choices.choose("trial", sheet.columns, likely)
    numbers, rows, steps, scores = Numbers(sheet, list(columns)), [], [], []
    # A search that races its candidates says after how many folds each stopped.
    raced = blank is not None and "n_folds" in sheet.columns
    ends = Numbers(sheet, ["n_folds"]).scores("n_folds") if raced else None
    for row, cells in enumerate(zip(*map(numbers.scores, columns), strict=True)):
        for step, cell in zip(columns.values(), cells, strict=True):
            was_run = ends is None or step < (ends[row] or 0)
            if was_run and (score := blank if cell is None else cell) is not None:
                rows.append(row)
                steps.append(step)
                scores.append(score)
    seconds = seconds_in(sheet, "mean_fit_time", rows)
    return by_trial(Run("", steps, scores, seconds, sheet=sheet, rows=rows), sheet, trial, choices)


def read_row_per_trial(sheet: Sheet, choices: Choices) -> Source:
    families = step_columns(sheet.columns)
    family = choices.choose("metric", families)
    runs = _runs(sheet, families[family], choices)
    choices.chosen["metric"] = "the cells" if family == "#" else family
    others = (name for name in sheet.columns if not _STEP_COLUMN.fullmatch(name))
    choices.passed_over["metric"] += names.scores(others)
    nan = None if sheet.is_frame else "diverged"
    if family == "intermediate_values_#":  # Optuna's trials_dataframe()
        nan = "missing"
        if "value" in sheet.columns:
            finals = Numbers(sheet, ["value"]).scores("value")
            runs = [run._replace(final=finals[run.rows[0]]) if run.rows else run for run in runs]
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
