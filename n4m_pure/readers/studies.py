"""Our own studies and their journals."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias, cast

from n4m_pure.history import Direction, History, TrialId
from n4m_pure.history.inputs import as_ending, as_score_and_loss, as_step, as_trial_id
from n4m_pure.journal.entries import Finish, Report, Start
from n4m_pure.journal.reader import DAMAGE, reading
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.runs import Run, Source
from n4m_pure.rules.nesting import races_folds

Directions: TypeAlias = Direction | tuple[Direction, ...]


def _source(runs: list[Run], direction: Directions, folds: bool, choices: Choices) -> Source:
    if isinstance(direction, tuple):
        at = int(choices.choose("metric", list(map(str, range(len(direction))))))
        direction, several = direction[at], list[Any](runs)
        runs = [
            run._replace(scores=[one[at] for one in run.scores], final=run.final and run.final[at])
            for run in several
        ]
    return Source("n4m_pure study", runs, direction, folds)


def read_history(history: History, owner: object, choices: Choices) -> Source:
    """`owner` may be an optimizer or a tracker, whose rule tells whether the steps are folds."""
    runs = []
    for name, trial in history.trials.items():
        reports: list[Any] = list(trial.reports)
        steps, scores = [one.step for one in reports], [one.score for one in reports]
        runs.append(Run(name, steps, scores, None, trial.status, cast(float, trial.score)))
    folds = races_folds(getattr(owner, "pruner", None) or getattr(owner, "rule", None))
    return _source(runs, history.direction, folds, choices)


def _ending(entry: Finish, direction: Directions) -> dict[str, Any]:
    final = entry.score and as_score_and_loss(entry.score, direction, entry.trial, None)[0]
    return {"status": as_ending(entry.status, entry.trial), "final": final}


def read_our_journal(path: Path, choices: Choices) -> Source:
    """No history is built, which would take several times as long."""
    trials: dict[TrialId, tuple[list[int], list[Any], list[Any]]] = {}  # Steps, scores and times.
    endings: dict[TrialId, dict[str, Any]] = {}
    with reading(path) as (header, reader):
        direction = header.direction
        usual_type = float if isinstance(direction, str) else None
        for number, entry, time in reader.lines(verdicts=False):
            try:
                if type(entry) is Report:
                    step, score = entry.step, entry.score
                    if type(score) is not usual_type or type(step) is not int or step < 0:
                        step = as_step(step, entry.trial)
                        score, _ = as_score_and_loss(score, direction, entry.trial, step)
                    steps, scores, times = trials[entry.trial]
                    steps.append(step)
                    scores.append(score)
                    times.append(time)
                    if entry.ended:
                        endings[entry.trial] = {"status": "pruned"}
                elif type(entry) is Start:
                    trials[as_trial_id(entry.trial)] = [], [], [time]
                elif type(entry) is Finish:
                    endings[entry.trial] = _ending(entry, direction)
            except DAMAGE as error:
                raise reader.damaged(number, error) from None
    runs = []
    for trial, (steps, scores, times) in trials.items():
        seconds = None
        # An adapter learns of a start only with the first report, so it cannot time that one.
        if header.sampler is not None and set(map(type, times)) == {float}:
            seconds = [end - start if end > start else 0.0 for start, end in pairwise(times)]
        runs.append(Run(trial, steps, scores, seconds, **endings.get(trial, {"status": "running"})))
    return _source(runs, direction, header.folds, choices)
