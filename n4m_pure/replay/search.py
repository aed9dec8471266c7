"""A whole search on the virtual clock: the sampler reacts to what the rule has pruned."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

import attrs

from n4m_pure.errors import SpaceExhaustedError
from n4m_pure.history import History
from n4m_pure.replay.clock import Job, random_durations, run_jobs
from n4m_pure.replay.curves import Curve, Curves, Final
from n4m_pure.replay.simulation import Simulation
from n4m_pure.rules import Rule, settings
from n4m_pure.search import Assignment, Params, RandomSampler, Request, Sampler
from n4m_pure.search.samplers import as_sampler, assign
from n4m_pure.search.space import as_space


def _own_sampler(sampler: Sampler | Callable[[int], Sampler] | None, seed: int) -> Sampler:
    if sampler is None:
        return RandomSampler()
    if callable(sampler) and not hasattr(sampler, "sample"):
        return as_sampler(sampler(seed))
    return copy.copy(as_sampler(sampler))  # So that the next search finds it as it was.


def simulate_search(
    rule: Rule,
    benchmark: Callable[[Params], Any],
    space: Mapping[str, Any],
    *,
    trials: int,
    sampler: Sampler | Callable[[int], Sampler] | None = None,
    direction: str = "minimize",
    final: Final | None = None,
    last_step: int | None = None,
    workers: int = 1,
    seed: int = 0,
) -> Simulation:
    """Replays a whole search, in which the sampler reacts to what the rule has pruned.

    `benchmark(params)` stands in for training, and gives a trial's whole curve at once: a sequence
    of scores, `{step: score}`, or a `Curve`, which may have durations and a final score. `sampler`
    may be a function from the seed to a sampler, as Optuna's need.
    """
    rule, dimensions = settings.as_rule(rule), as_space(space)
    if not callable(benchmark):
        raise settings.refusal("benchmark", "a function from parameters to a curve", benchmark)
    trials = settings.as_integer("trials", trials, least=1)
    workers = settings.as_integer("workers", workers, least=1)
    chooser = _own_sampler(sampler, seed := settings.as_integer("seed", seed, least=0))
    assignments: dict[int, Assignment] = {}
    curves: list[Curve] = []

    def table(*curves: Curve) -> Curves:
        return Curves(curves, direction, final)  # type: ignore[arg-type]  # It checks them.

    def next_job(history: History) -> Job | None:
        if (number := len(curves)) == trials:
            return None
        try:
            request = Request(dimensions, seed, number, number, {}, history, assignments)
            assignments[number] = assign(chooser, request)
        except SpaceExhaustedError:
            return None
        answer = benchmark(dict(assignments[number].params))
        if not isinstance(answer, Curve):
            [answer] = Curves.of({number: answer}, direction=direction).curves
        curves.append(curve := attrs.evolve(answer, trial=number))
        durations = curve.durations or random_durations(len(curve.steps), seed, number, 2)
        return Job(curve, table(curve).final_score(curve), durations)

    history, endings = run_jobs(rule, History(direction, last_step=last_step), workers, next_job)
    name = getattr(chooser, "journal_name", None) or repr(chooser)
    given = {"space": repr(dimensions), "sampler": name, "last_step": last_step, "workers": workers}
    params = tuple(assignment.params for assignment in assignments.values())
    return Simulation(rule, table(*curves), history, tuple(endings), seed, given, params)
