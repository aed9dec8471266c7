"""Our own histories and journals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from n4m_pure.history import History, TrialId
from n4m_pure.history.objective import only_objective
from n4m_pure.journal.entries import Report, Start
from n4m_pure.journal.reader import reading
from n4m_pure.readers import names
from n4m_pure.readers.reading import Choices, Reading, without_reports
from n4m_pure.replay import Curve
from n4m_pure.shell import read_journal


def read_history(
    history: History,
    source: str,
    choices: Choices,
    times: Mapping[TrialId, Sequence[float]] | None = None,
) -> Reading:
    """`times` gives the moment of each trial's start, and of each of its reports."""
    metric = "the score"
    if isinstance(history.direction, tuple):
        indexes = list(map(str, range(len(history.direction))))
        metric = names.choose_name("metric", choices.metric, indexes, source)
        history = only_objective(history, int(metric))
    curves = []
    for name, trial in history.trials.items():
        reports = sorted(trial.reports, key=lambda report: report.step)
        moments = times.get(name, ()) if times else ()
        took = [max(end - start, 0.0) for start, end in pairwise(moments)]
        timed = len(took) == len(reports)
        if reports:
            curves.append(
                Curve(
                    name,
                    tuple(report.step for report in reports),
                    tuple(report.score for report in reports),
                    cut_short=trial.status != "completed",
                    durations=tuple(took[one.earlier_reports] for one in reports)
                    if timed
                    else None,
                )
            )
    assert isinstance(history.direction, str)
    return Reading(
        source=source,
        format="n4m_pure study",
        curves=tuple(curves),
        chosen={"metric": metric},
        direction=history.direction,
        notes=without_reports(len(history.trials) - len(curves)),
    )


def read_our_journal(path: Path, choices: Choices) -> Reading:
    times: dict[TrialId, list[float]] = defaultdict(list)
    with reading(path) as (header, reader):
        for _, entry, time in reader.lines():
            if isinstance(entry, Start | Report) and isinstance(time, float):
                times[entry.trial].append(time)
    # An adapter learns of a start only with the first report, so it cannot time that one.
    known_times = None if header.sampler is None else times
    return read_history(read_journal(path).history, str(path), choices, known_times)
