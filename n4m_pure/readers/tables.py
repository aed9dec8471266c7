"""Tells which layout a table has, and reads those that have a column of steps."""

from __future__ import annotations

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from n4m_pure.history import TrialId
from n4m_pure.readers import names
from n4m_pure.readers.cells import Numbers
from n4m_pure.readers.choices import Choices, flag
from n4m_pure.readers.logs import choose_metric, read_logs, run_in, table_log
from n4m_pure.readers.row_per_trial import (
    CV_COLUMN,
    by_trial,
    read_cv_results,
    read_row_per_trial,
    step_columns,
)
from n4m_pure.readers.runs import Run, Source
from n4m_pure.readers.sheet import INDEX, Sheet
from n4m_pure.replay.curves import natural_key

_CHART_COLUMN = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")
_AS_TRIALS = f"list the columns that are trials, as in 'a,b' or 'run*', in {flag('trial')}"
_EITHER = f"{flag('metric')}, or {_AS_TRIALS}"
_PLAINLY_A_SCORE = f"({names.SPLIT})_.*({names.MEASURE}).*"
# A column this many times larger or smaller than the others measures something else.
_OTHER_SCALE = 10


def read_table(sheet: Sheet, choices: Choices) -> Source:
    header, given = sheet.columns, choices.given
    step_is_given = names.matching(given.get("step"), header)
    if not step_is_given and names.named(CV_COLUMN, header):
        return read_cv_results(sheet, choices)
    if not step_is_given and not names.named(names.STEP, header):
        if step_columns(header):
            return read_row_per_trial(sheet, choices)
        if {"number", "state"} <= header.keys():
            raise choices.error(
                "this is Optuna's trials_dataframe(), which holds final values and no steps; "
                "pass the study's SQLite file (.db) or journal file instead"
            )
    if "trial" in given:
        lists_columns = re.search("[*,]", given["trial"]) and given["trial"] not in header
        return (_read_column_per_trial if lists_columns else _read_long_table)(sheet, choices)
    metrics = [parts[2] for parts in map(_CHART_COLUMN.fullmatch, header) if parts]
    if (len(set(metrics)) < len(metrics) or len(metrics) == 1) and 2 * len(metrics) >= len(header):
        return _read_chart_export(sheet, choices)
    if names.trials(header):
        return _read_long_table(sheet, choices)
    if "metric" not in given:
        trials, scores = set(_named_like_trials(header)), names.scores(header)
        if trials.issuperset(scores):
            return _read_column_per_trial(sheet, choices)
        unknown = set(_possible_trials(sheet)).difference(scores, step_is_given)
        if unknown & trials or (unknown and not names.named(_PLAINLY_A_SCORE, scores)):
            raise choices.error(f"its columns could be trials or metrics; name one with {_EITHER}")
    log = table_log("0", sheet)
    metric = choose_metric([log], choices, f", or {_AS_TRIALS}")
    return Source("log of one trial", read_logs([log], metric, choices))


def _read_long_table(sheet: Sheet, choices: Choices) -> Source:
    """Trials keep their order, unless the rows are so jumbled that it cannot mean anything."""
    trial = choices.choose("trial", sheet.columns, names.trials(sheet.columns))
    log = table_log("", sheet, taken=[trial])
    step = choices.choose("step", [trial, *log.header], names.steps(log.header))
    whole = run_in(log, step, choose_metric([log], choices), choices)
    runs = by_trial(whole, sheet, trial, choices)
    falls = any(list(dict.fromkeys(run.steps)) != sorted(set(run.steps)) for run in runs)
    rows = sorted((run.rows[0], run.rows[-1]) for run in runs if run.rows)
    if falls and any(one[1] > other[0] for one, other in pairwise(rows)):
        runs.sort(key=lambda run: natural_key(run.name))
    return Source(f"long {sheet.format} table", runs)


def _named_like_trials(header: Collection[str]) -> list[str]:
    """As "run a" is, and "r1" beside "r2", but not "acc1" beside "acc5"."""
    stems = {name: re.sub(r"[\d.]+(e-\d+)?", "#", name) for name in header}
    families = Counter(stems.values())
    return [
        name
        for name, stem in stems.items()
        if names.fits(r"(run|trial|config|model|exp|seed)[_\d].*", name)
        or (families[stem] > 1 and not names.fits(f"(.*_)?({names.MEASURE}|top|lr_pg)", stem))
    ]


def _columns_as_runs(sheet: Sheet, step: str, columns: Sequence[str], kind: str) -> Source:
    numbers = Numbers(sheet, [*columns, step])
    runs = [numbers.run(name, step, name) for name in columns]
    return Source(kind, runs, metric="the cells", nan=None if sheet.is_frame else "diverged")


def _possible_trials(sheet: Sheet) -> list[str]:
    beside = f"{names.ASIDE}|{names.SUMMARY}|{names.STEP}|{names.MAYBE_STEP}"
    return [
        one for one in sheet.columns if not names.fits(beside, one) and sheet.holds_numbers(one)
    ]


def _read_column_per_trial(sheet: Sheet, choices: Choices) -> Source:
    step = choices.choose("step", sheet.columns, names.steps(sheet.columns))
    others = [name for name in sheet.columns if name != step]
    if "trial" in choices.given:
        columns = sure = choices.several("trial", others)
    else:
        columns = [name for name in _possible_trials(sheet) if name != step]
        choices.chosen["trial"], sure = "one column each", _named_like_trials(others)
    choices.note("Columns that are no trials (see --trial)", sorted({*others} - {*columns, INDEX}))
    source = _columns_as_runs(sheet, step, columns, f"wide {sheet.format} table")
    if strays := sorted(_of_another_scale(source.runs).difference(sure), key=str):
        raise choices.error(
            f"{names.listed(strays)} is on another scale; name one column with {_EITHER}"
        )
    return source


def _of_another_scale(runs: Sequence[Run]) -> set[TrialId]:
    sizes = {run.name: [abs(one) for one in run.scores if 0 < abs(one) < math.inf] for run in runs}
    ranges = {name: (min(own), max(own)) for name, own in sizes.items() if own}
    usual = statistics.median_low([high for _, high in ranges.values()] or [0])
    return {
        name
        for name, (low, high) in ranges.items()
        if not low / _OTHER_SCALE <= usual <= high * _OTHER_SCALE
    }


def _read_chart_export(sheet: Sheet, choices: Choices) -> Source:
    """W&B names a column "run - metric", and adds twins for the band that it draws around it."""
    by_metric: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sheet.columns:
        parts = _CHART_COLUMN.fullmatch(re.sub(r" \(\d+\)$", "", name))
        if parts and not parts[3] and parts[2] != "_step":
            by_metric[parts[2]][name] = parts[1]
    columns = by_metric[choices.choose("metric", by_metric)]
    others = [name for name in sheet.columns if not _CHART_COLUMN.fullmatch(name)]
    step = choices.choose("step", sheet.columns, names.steps(others) or others)
    banded = [
        run
        for name, run in columns.items()
        if sheet.columns.get(f"{name}__MIN") not in (None, sheet.columns.get(f"{name}__MAX"))
    ]
    choices.note("Means of a group of runs, or of sampled steps", banded)
    source = _columns_as_runs(sheet, step, list(columns), "W&B chart export")
    named = zip(source.runs, names.distinct(columns.values()), strict=True)
    return source._replace(runs=[run._replace(name=name) for run, name in named])
