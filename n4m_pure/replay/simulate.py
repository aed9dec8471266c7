"""Feeds recorded curves through a rule."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.history import History, Reported, Started, TrialId
from n4m_pure.replay.clock import Job, empty_history, listed_jobs, run_jobs, seeded_jobs
from n4m_pure.replay.curves import Curves, as_curves
from n4m_pure.replay.manifest import digest
from n4m_pure.replay.simulation import Simulation
from n4m_pure.rules import Rule, settings


class Arrival(NamedTuple):
    """A start or a report, as one place in an order."""

    trial: TrialId
    """The trial's id."""
    step: int | None
    """The step of the report, or None for the start."""

    def __str__(self) -> str:
        what = "the start" if self.step is None else f"step {self.step}"
        return f"{what} of trial {self.trial}"


def arrivals_of(history: History) -> tuple[Arrival, ...]:
    """The starts and the reports, as they happened."""
    return tuple(
        Arrival(event.trial, event.step if isinstance(event, Reported) else None)
        for event in history.events
        if isinstance(event, Started | Reported)
    )


def simulate(
    rule: Rule,
    curves: Curves,
    *,
    workers: int = 1,
    seed: int | None = None,
    order: Iterable[TrialId] | Iterable[Arrival] | None = None,
) -> Simulation:
    """Replays `curves` under `rule`. Trials start as listed, in `order`, or shuffled by `seed`.

    A report takes its recorded duration if all have one. Otherwise it takes one tick or, with a
    seed, a random time. An `order` may also be the `arrivals` of a witness, which fix the order of
    the reports too.
    """
    rule, curves = settings.as_rule(rule), as_curves(curves)
    given: dict[str, object] = {
        "workers": (workers := settings.as_integer("workers", workers, least=1))
    }
    if seed is not None and order is not None:
        raise SettingError("give a seed or an order, not both")
    if seed is not None:
        jobs = seeded_jobs(curves, seed := settings.as_integer("seed", seed, least=0))
    elif order is None:
        jobs = listed_jobs(curves)
    else:
        moves = [
            Arrival(*one) if isinstance(one, tuple | list) else Arrival(one, None) for one in order
        ]
        jobs, given["order"] = jobs_in_order(curves, moves), digest(*moves)
    return attrs.evolve(replay(rule, curves, workers, jobs), seed=seed, settings=given)


def replay(rule: Rule, curves: Curves, workers: int, jobs: Iterable[Job]) -> Simulation:
    waiting = iter(jobs)
    history, endings = run_jobs(rule, empty_history(curves), workers, lambda _: next(waiting, None))
    return Simulation(rule, curves, history, tuple(endings))


def jobs_in_order(curves: Curves, arrivals: Sequence[Arrival]) -> list[Job]:
    """Named reports come in that order, as far as the workers allow, and the rest after them."""
    jobs = {job.curve.trial: job for job in listed_jobs(curves)}
    trials = [arrival.trial for arrival in arrivals if arrival.step is None]
    if len(trials) != len(jobs) or jobs.keys() != set(trials):
        raise SettingError("order must name each trial of the curves exactly once")
    if len(trials) == len(arrivals):
        return [jobs[trial] for trial in trials]
    places = {arrival: place for place, arrival in enumerate(arrivals)}
    return [
        jobs[trial]._replace(
            due=[
                places.get(Arrival(trial, step), len(arrivals)) for step in jobs[trial].curve.steps
            ]
        )
        for trial in trials
    ]
