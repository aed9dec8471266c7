"""Tables with many reports in each row: a column for each trial, or one for each step."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs

from n4m_pure.errors import DataError
from n4m_pure.history import TrialId
from n4m_pure.readers import names
from n4m_pure.readers.cells import Numbers, holds_only_words, is_blank, trial_id
from n4m_pure.readers.collect import collect
from n4m_pure.readers.extra_columns import cut_short_rows, seconds_in
from n4m_pure.readers.reading import Choices, Reading
from n4m_pure.readers.sheet import Sheet
from n4m_pure.replay import Curve

_UNNAMED = ("", "Unnamed: 0", "index")
_CV_COLUMN = re.compile(r"split(\d+)_test_(.+)")
_STEP_COLUMN = re.compile(r"(\D*?)(\d{1,100})(?:\.0)?(\D*)")
_CHART_COLUMN = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")


def _column_per_trial(
    sheet: Sheet, step: int, columns: Sequence[tuple[str, int]], kind: str, metric: str
) -> Reading:
    numbers = Numbers(sheet, [*(at for _, at in columns), step])
    every_row = [
        row
        for row in range(len(sheet.lines))
        if any(not is_blank(sheet.columns[at][row]) for _, at in columns)
    ]
    step_of = dict(zip(every_row, numbers.steps(step, every_row), strict=True))
    trials: list[TrialId] = []
    rows: list[int] = []
    scores: list[float] = []
    for trial, (_, at) in zip(names.distinct(name for name, _ in columns), columns, strict=True):
        for row, score in enumerate(numbers.scores(at)):
            if score is not None:
                trials.append(trial)
                rows.append(row)
                scores.append(score)
    hint = "; if a column names the trials, give it with --trial"
    steps = [step_of[row] for row in rows]
    return Reading(
        source=sheet.source,
        format=kind,
        curves=collect(trials, steps, scores, sheet.places_of(rows), hint=hint),
        chosen={"trial": "one column each", "step": sheet.names[step], "metric": metric},
        folds=names.names_folds(sheet.names[step]),
    )


def read_column_per_trial(sheet: Sheet, choices: Choices) -> Reading:
    header = sheet.names
    step = names.choose(
        "step", choices.step, header, names.candidates("step", header), sheet.source
    )
    columns = [(name, at) for at, name in enumerate(header) if name and at != step]
    remarks = [name for name, at in columns if holds_only_words(sheet.columns[at])]
    kept = [(name, at) for name, at in columns if name not in remarks] or columns
    reading = _column_per_trial(sheet, step, kept, f"wide {sheet.format} table", "the cells")
    note = f"These columns hold no number, and were left out: {names.listed(remarks)}."
    return attrs.evolve(reading, notes=(note,) * bool(remarks))


def is_chart_export(header: Sequence[str]) -> bool:
    metrics = [parts[2] for parts in map(_CHART_COLUMN.fullmatch, header) if parts]
    shared = len(set(metrics)) < len(metrics) or len(metrics) == 1
    return shared and 2 * len(metrics) >= sum(map(bool, header))


def read_chart_export(sheet: Sheet, choices: Choices) -> Reading:
    """W&B names a column "run - metric", and adds twins for the band that it draws around it."""
    header = sheet.names
    others = [at for at, name in enumerate(header) if name and not _CHART_COLUMN.fullmatch(name)]
    by_metric: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for at, name in enumerate(header):
        if (parts := _CHART_COLUMN.fullmatch(name)) and not parts[3] and parts[2] != "_step":
            by_metric[parts[2]].append((parts[1], at))
    metric = names.choose_name("metric", choices.metric, list(by_metric), sheet.source)
    step = names.choose(
        "step", choices.step, header, names.candidates("step", header) or others, sheet.source
    )
    return _column_per_trial(sheet, step, by_metric[metric], "W&B chart export", metric)


def step_columns(header: Sequence[str]) -> dict[str, dict[int, int]]:
    """Families of names that differ only in a step, as "epoch 1" and "epoch 2" do.

    For each family, the step of each of its places.
    """
    families: dict[str, dict[int, int]] = defaultdict(dict)
    for at, name in enumerate(header):
        if parts := _STEP_COLUMN.fullmatch(name):
            families[f"{parts[1]}#{parts[3]}"][at] = int(parts[2])

    def counts_steps(family: str, numbers: list[int]) -> bool:
        """Unlike "x1" and "x2", "run1" and "run2", or the first row of a table without a header."""
        if family == "#":
            named = len(numbers) == len(header) or header[0] in _UNNAMED
            return numbers == sorted(set(numbers)) and (
                named or bool(names.candidates("trial", header))
            )
        words = names.simplified(family)
        if names.candidates("step", words.split("_")) or words == "intermediate_values":
            return True
        return len(numbers) > 2 and bool(names.candidates("metric", [words]))

    return {
        family: columns
        for family, columns in families.items()
        if len(columns) > 1 and counts_steps(family, list(columns.values()))
    }


def _row_per_trial(
    sheet: Sheet, choices: Choices, columns: Mapping[int, int], seconds: Sequence[float] | None
) -> tuple[tuple[Curve, ...], str]:
    """The curves, and what named their trials."""
    header = sheet.names
    # Data frames write their index first, under no name.
    likely = names.candidates("trial", header) or ([0] if header[0] in _UNNAMED else [])
    trial = None
    if choices.trial is not None or likely:
        trial = names.choose("trial", choices.trial, header, likely, sheet.source)
    numbers = Numbers(sheet, list(columns))
    trials: list[TrialId] = []
    rows: list[int] = []
    steps: list[int] = []
    scores: list[float] = []
    for row, cells in enumerate(zip(*map(numbers.scores, columns), strict=True)):
        reports = [
            pair for pair in zip(columns.values(), cells, strict=True) if pair[1] is not None
        ]
        if reports:
            name = row if trial is None else trial_id(sheet, sheet.columns[trial][row], row)
            trials += [name] * len(reports)
            rows += [row] * len(reports)
            steps += (step for step, _ in reports)
            scores += (score for _, score in reports)
    cut_rows = cut_short_rows(sheet)
    curves = collect(
        trials,
        steps,
        scores,
        sheet.places_of(rows),
        cut_short={name for name, row in zip(trials, rows, strict=True) if row in cut_rows},
        durations=seconds and [seconds[row] for row in rows],
    )
    return curves, "the row" if trial is None else header[trial] or "the first column"


def read_row_per_trial(sheet: Sheet, choices: Choices) -> Reading:
    families = step_columns(sheet.names)
    family = names.choose_name("metric", choices.metric, list(families), sheet.source)
    curves, trial = _row_per_trial(sheet, choices, families[family], None)
    return Reading(
        source=sheet.source,
        format=f"wide {sheet.format} table",
        curves=curves,
        chosen={"trial": trial, "step": "one column each", "metric": family.replace("#", "<step>")},
        folds=names.names_folds(family),
    )


def is_cv_results(header: Sequence[str]) -> bool:
    return any(map(_CV_COLUMN.fullmatch, header))


def read_cv_results(sheet: Sheet, choices: Choices) -> Reading:
    """scikit-learn turns every score so that higher is better."""
    header = sheet.names
    if "n_resources" in header:
        raise DataError(
            f"{sheet.source}: a halving search scores its rows on different amounts of data, so "
            "they cannot race; keep the rows of one iteration, and drop the column n_resources"
        )
    by_metric: dict[str, dict[int, int]] = defaultdict(dict)
    for at, name in enumerate(header):
        if parts := _CV_COLUMN.fullmatch(name):
            by_metric[parts[2]][at] = int(parts[1])
    metric = names.choose_name("metric", choices.metric, list(by_metric), sheet.source)
    seconds = seconds_in(sheet, ["mean_fit_time"])
    curves, trial = _row_per_trial(sheet, choices, by_metric[metric], seconds)
    return Reading(
        source=sheet.source,
        format="scikit-learn cv_results_",
        curves=curves,
        chosen={"trial": trial, "step": "the splits", "metric": metric},
        direction="maximize",
        folds=True,
    )
