"""Runs whose steps start again, and runs that go on in a later log."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from n4m_pure.errors import DataError
from n4m_pure.readers.choices import Choices, flag
from n4m_pure.readers.runs import Run


def stride(steps: Sequence[Any]) -> Any:
    return steps[1] - steps[0] if len(steps) > 1 else 0


def with_rising_steps(run: Run, policy: str | None, choices: Choices) -> Iterator[Run]:
    steps = run.steps
    if all(map(operator.lt, steps, steps[1:])):
        yield from [run] * bool(steps)
    elif policy == "separate":
        starts = [at for at in range(1, len(steps)) if steps[at] <= steps[at - 1]]
        for number, (start, end) in enumerate(pairwise([0, *starts, len(steps)]), 1):
            yield run.only(range(start, end))._replace(name=f"{run.name} #{number}")
    elif policy == "continue":
        counted, gap = [steps[0]], 1
        for before, step in pairwise(steps):
            gap = step - before if step > before else gap
            counted.append(counted[-1] + gap)
        yield run._replace(steps=counted)
    else:
        latest: dict[int, int] = {}
        for at, step in enumerate(steps):
            one, other = run.scores[latest.get(step, at)], run.scores[at]
            if policy is None and one != other and not (math.isnan(one) and math.isnan(other)):
                raise _conflict(run, latest[step], at, choices)
            latest[step] = at
        choices.counts["Reports that a later one repeats or replaces"] += len(steps) - len(latest)
        yield run.only([latest[step] for step in sorted(latest)])


def _conflict(run: Run, first: int, second: int, choices: Choices) -> DataError:
    place = run.sheet.place(run.rows[first], run.rows[second]) if run.sheet else choices.source
    scores = run.scores[first], run.scores[second]
    padded = "; --nan missing drops the NaN" if any(map(math.isnan, scores)) else ""
    return DataError(
        f"{place}: trial {run.name!r} has two scores at step {run.steps[first]}, {scores[0]} and "
        f"{scores[1]}; check --step and --trial, or say with {flag('restarts')} whether later "
        f"scores 'continue' the curve, 'replace' earlier ones or start a 'separate' trial{padded}"
    )


def with_resumed_joined(
    runs: Sequence[Run], settings: Mapping[Any, str], choices: Choices
) -> list[Run]:
    """`settings` are those of Lightning's runs, which it logs apart when it resumes them."""
    policy, joined = choices.given.get("restarts"), list[Run]()
    earliest = min((run.steps[0] for run in runs if run.steps), default=0)
    for run in runs:
        is_lightning, found = run.name in settings, []
        gap = stride(run.steps) or is_lightning
        before = run.steps[0] - gap if run.steps and gap > 0 else -1
        if before >= earliest and policy != "separate":
            found = [
                earlier
                for earlier in joined
                if earlier.steps and settings.get(earlier.name) == settings.get(run.name)
                # A checkpoint may be older than the end of its log.
                if earlier.steps[0 if is_lightning else -1] <= before <= earlier.steps[-1]
            ]
        if not found:
            joined.append(run)
            continue
        first = min(reversed(found), key=lambda earlier: earlier.steps[-1])
        if not policy and not (is_lightning and len(found) == 1 and first.steps[-1] == before):
            raise choices.error(
                f"{run.name!r} starts at step {run.steps[0]}, as if it resumed {first.name!r}; "
                f"give {flag('restarts')} 'replace' to join them, or 'separate' for two trials"
            )
        choices.note(f"Joined to {first.name!r}, which it resumes", [run.name])
        steps, scores = [*first.steps, *run.steps], [*first.scores, *run.scores]
        seconds = first.seconds and run.seconds and [*first.seconds, *run.seconds]
        joined[joined.index(first)] = Run(first.name, steps, scores, seconds, run.status)
    return joined
