"""The virtual clock that every replay runs on: workers, and reports that fall due."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from typing import Literal, NamedTuple, TypeAlias

from n4m_pure.history import History, TrialId
from n4m_pure.replay.curves import Curve, Curves, natural_key
from n4m_pure.rules import Rule, Verdict
from n4m_pure.rules.transition import take_report

Fate: TypeAlias = Literal["completed", "pruned", "censored"]


class Job(NamedTuple):
    """A trial to play."""

    curve: Curve
    final_score: float
    durations: Sequence[float]  # Of each report.
    due: Sequence[float] = ()  # Where given, the moment of each report, whatever it takes.


class Outcome(NamedTuple):
    """What became of one trial in a replay."""

    trial: TrialId
    """Its id."""
    fate: Fate
    """It is "censored" where the rule kept it, but its source had cut its curve short."""
    reports: int
    """How many of its reports were played."""
    verdict: Verdict
    """The verdict on the last of those."""


class Ending(NamedTuple):
    outcome: Outcome
    steps: int  # Of all trials, up to this moment.
    time: float


def play(rule: Rule, history: History, job: Job, index: int) -> tuple[History, Outcome | None]:
    """Delivers one report of a running trial, and ends the trial where that is due."""
    curve = job.curve
    report = history.preview(curve.trial, curve.steps[index], curve.scores[index])
    verdict, history = take_report(rule, history, report, obey=True)
    fate: Fate
    if verdict.prune:
        fate = "pruned"
    elif index + 1 < len(curve.steps):
        return history, None
    elif curve.cut_short:
        fate, history = "censored", history.finish(curve.trial, "cancelled")
    else:
        fate, history = "completed", history.finish(curve.trial, "completed", job.final_score)
    return history, Outcome(curve.trial, fate, index + 1, verdict)


def run_jobs(
    rule: Rule, history: History, workers: int, next_job: Callable[[History], Job | None]
) -> tuple[History, list[Ending]]:
    """An idle worker starts the next job at once. Reports due together come as they were begun."""
    now, steps, idle, tie_breaker = 0.0, 0, workers, count()
    due: list[tuple[float, int, int, Job]] = []
    endings: list[Ending] = []
    while True:
        if idle and (job := next_job(history)):
            history, idle, index = history.start(job.curve.trial), idle - 1, 0
        elif due:
            idle = 0  # No job is left for an idle worker, so none need ask again.
            now, _, index, job = heappop(due)
            history, outcome = play(rule, history, job, index)
            steps, index = steps + 1, index + 1
            if outcome:
                idle += 1
                endings.append(Ending(outcome, steps, now))
                continue
        else:
            return history, endings
        moment = job.due[index] if job.due else now + job.durations[index]
        heappush(due, (moment, next(tie_breaker), index, job))


def empty_history(curves: Curves) -> History:
    """A replay declares the table's last step, as a live study may."""
    return History(curves.direction, last_step=max(curve.steps[-1] for curve in curves.curves))


def listed_jobs(curves: Curves) -> list[Job]:
    """In the table's order. A report takes its recorded time if all have one, and else one tick."""
    timed = curves.timed
    return [
        Job(
            curve,
            curves.final_score(curve),
            (timed and curve.durations) or (1.0,) * len(curve.steps),
        )
        for curve in curves.curves
    ]


def random_durations(reports: int, *entropy: int) -> list[float]:
    """Of one tick on average, and such that any running trial is as likely to report next."""
    import numpy as np

    durations: list[float] = np.random.default_rng(entropy).exponential(size=reports).tolist()
    return durations


def seeded_jobs(curves: Curves, seed: int, draw: int = 0) -> list[Job]:
    """Shuffled, with random times where none were recorded. The table's order plays no part."""
    import numpy as np

    jobs = sorted(listed_jobs(curves), key=lambda job: natural_key(job.curve.trial))
    jobs = [jobs[place] for place in np.random.default_rng([seed, draw]).permutation(len(jobs))]
    if curves.timed:
        return jobs
    times = iter(random_durations(curves.steps_total, seed, draw, 1))
    return [job._replace(durations=list(islice(times, len(job.durations)))) for job in jobs]
