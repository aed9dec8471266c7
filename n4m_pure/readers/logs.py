"""Logs of several metrics, among which the metric and the step are chosen once for all runs."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeAlias

from n4m_pure.readers import names
from n4m_pure.readers.cells import Numbers, seconds_in, status_in
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.epochs import lined_up
from n4m_pure.readers.reading import with_nan_settled
from n4m_pure.readers.restarts import with_resumed_joined
from n4m_pure.readers.runs import Run
from n4m_pure.readers.sheet import ABSENT, INDEX, Sheet, is_blank, limit_cells

Point: TypeAlias = tuple[float, int, float]  # The moment in seconds, the step and the value.
_LABEL = "metric(_name)?|tag|key|variable|split|phase|mode|stage|set"
STATUS = "(trial_|run_)?(status|state)"


class Log(NamedTuple):
    run: str
    header: Collection[str]  # What could be the step.
    metrics: Collection[str]
    sheet_of: Callable[[str], Sheet]  # Has a column of that name. Other metrics need not be read.
    status: str | None = None
    settings: str | None = None


def metric_name(label: str, name: str) -> str:
    """The label, such as "val", comes from a path or a column."""
    if not label or f"_{names.simplified(label)}_" in f"_{names.simplified(name)}_":
        return name
    return label if names.fits("value", name) else f"{label}/{name}"


def _label_column(sheet: Sheet) -> str | None:
    """One that says which split or which metric a row holds."""
    for name in names.named(_LABEL, sheet.columns):
        labels = set(map(str, sheet.columns[name]))
        if len(labels) > 1 and not sheet.holds_numbers(name) and names.scores(labels):
            return name
    return None


def table_log(run: str, sheet: Sheet, label: str = "", taken: Collection[str] = ()) -> Log:
    by = _label_column(sheet)
    header = [name for name in sheet.columns if name != by and name not in taken]
    free = [name for name in header if not names.fits(f"{names.STEP}|{INDEX}", name)]
    labels = list(map(str, sheet.columns[by])) if by else [label]
    fields = {
        metric_name(one, name): (one, name)
        for name in list(filter(sheet.holds_numbers, free)) or free
        for one in dict.fromkeys(labels)
    }

    def sheet_of(metric: str) -> Sheet:
        wanted, name = fields[metric]
        cells = sheet.columns[name]
        if by:
            cells = [cell if labels[row] == wanted else None for row, cell in enumerate(cells)]
        return sheet.with_column(metric, cells)

    return Log(run, header, fields, sheet_of)


def series_log(
    run: str,
    source: str,
    tags: Collection[str],
    points_of: Callable[[str], Sequence[Point]],
    start: float | None,
    label: str = "",
) -> Log:
    """For tools that keep each metric apart, the epoch too."""
    counters = names.named(names.STEP, tags)
    fields = {metric_name(label, tag): tag for tag in tags if tag not in counters}

    def sheet_of(metric: str) -> Sheet:
        points = points_of(fields[metric])
        moments, steps, values = zip(*points, strict=True) if points else ((), (), ())
        clock = [math.nan if start is None else start, *moments]
        seconds = [end - begin for begin, end in pairwise(clock)]
        columns: dict[str, Sequence[Any]] = {"seconds": seconds, metric: values}
        for tag in counters:
            _, own_steps, counts = zip(*points_of(tag), strict=True)
            at_step = dict(zip(own_steps, counts, strict=True)).get
            columns[tag] = counts if own_steps == steps else list(map(at_step, steps))
        lines = range(1, len(steps) + 1)
        return Sheet(f"{source}, {metric!r}", "log", columns | {"step": steps}, lines, "report")

    return Log(run, ["step", *counters], fields, sheet_of)


def _spelling(name: str) -> str:
    """Logs that were saved by hand differ in case and spacing."""
    return name.casefold().replace(" ", "_")


def _all_of(lists: Iterable[Collection[str]]) -> list[str]:
    return list({_spelling(name): name for name in chain.from_iterable(lists)}.values())


def _own(name: str, among: Collection[str]) -> str | None:
    alike = (one for one in among if _spelling(one) == _spelling(name))
    return name if name in among else next(alike, None)


def choose_metric(logs: Sequence[Log], choices: Choices, hint: str = "") -> str:
    metrics, header = _all_of(log.metrics for log in logs), _all_of(log.header for log in logs)
    steps = names.matching(choices.given.get("step"), header) or names.steps(header)
    return choices.metric([name for name in metrics if name not in steps], hint)


def run_in(log: Log, step: str, metric: str, choices: Choices) -> Run:
    own_step, metric = _own(step, log.header), _own(metric, log.metrics) or metric
    if own_step is None:
        return Run(log.run, (), ())
    sheet = log.sheet_of(metric)
    run = Numbers(sheet, (metric, own_step)).run(log.run, own_step, metric)
    if unscored := len(sheet.lines) - len(run.rows):
        choices.counts["Rows without a score, left out"] += unscored
        for row, cell in enumerate(sheet.columns[metric]):
            if cell is ABSENT and not all(is_blank(other[row]) for other in sheet.columns.values()):
                raise sheet.error(row, f"the line ends before the column {metric!r}")
    if choices.given.get("nan") == "missing":  # So that such rows do not count as progress.
        run = with_nan_settled(run, "missing", choices)
    column = next(iter(names.named(STATUS, sheet.columns)), None)
    return run._replace(
        seconds=seconds_in(sheet, "duration|seconds|time_this_iter_s", run.rows),
        status=log.status or status_in(sheet, column, range(len(sheet.lines))),
    )


def read_logs(
    logs: Sequence[Log], metric: str, choices: Choices, usual_step: str = ""
) -> list[Run]:
    """A run may have several logs, such as one for training and one for validation."""
    every_run = dict.fromkeys(log.run for log in logs)
    logs = [log for log in logs if _own(metric, log.metrics)]
    holders = {log.run for log in logs}
    choices.note(f"Runs without {metric!r}", [run for run in every_run if run not in holders])
    header = _all_of(log.header for log in logs)
    likely = [usual_step] if usual_step else names.steps(header)
    # Lightning and Transformers write both, and which of them lines the runs up depends on them.
    has_both = sorted(map(names.simplified, likely)) == ["epoch", "step"]
    has_both = has_both and all(_own("step", log.header) for log in logs)
    step = choices.choose("step", header, names.matching("step", likely) if has_both else likely)
    has_both, runs, cells = has_both and step in likely, [], 0
    for log, name in zip(logs, names.distinct(log.run for log in logs), strict=True):
        runs.append(run_in(log._replace(run=name), "step" if has_both else step, metric, choices))
        limit_cells(cells := cells + 3 * len(runs[-1].steps), choices.source)
    if has_both:
        runs = lined_up(runs, names.simplified(step) if "step" in choices.given else None, choices)
    settings = {log.run: log.settings for log in logs if log.settings is not None}
    return with_resumed_joined(runs, settings, choices)
