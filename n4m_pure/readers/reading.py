"""The step that all sources share: from their runs to curves, with a word on what was done."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import attrs

from n4m_pure.errors import DataError
from n4m_pure.history import Direction
from n4m_pure.readers import names
from n4m_pure.readers.choices import Choices, flag
from n4m_pure.readers.restarts import with_rising_steps
from n4m_pure.readers.runs import Run, Source
from n4m_pure.replay import Curve, Curves
from n4m_pure.rules import settings

POLICIES = {"nan": ("diverged", "missing"), "restarts": ("continue", "replace", "separate")}
_COMPLETED = "completed?|finished|done|success(ful)?|succeeded|ok|converged"
_CUT_SHORT = (
    "(early_?)?stopped(_?early)?|pruned|killed|cancell?ed|aborted|abandoned|interrupted|preempted"
    "|timed?_?out|fail(ed|ure)?|error(ed)?|crashed|running|waiting|pending|scheduled|paused"
)


@attrs.frozen(kw_only=True)
class Reading:
    """What `inspect` understood of a source."""

    source: str
    """The path, or the kind of object."""
    format: str
    """What it was taken for, such as "long CSV table"."""
    curves: tuple[Curve, ...]
    """One for each trial, in the source's own steps."""
    chosen: Mapping[str, str]
    """What was taken for the trial, the step, the metric and so on."""
    passed_over: Mapping[str, Sequence[str]]
    """For each of those, what else it could have been."""
    direction: Direction | None
    """None unless the source states it."""
    folds: bool
    """Whether the steps are cross-validation folds."""
    notes: tuple[str, ...]
    """What was left out or interpreted, in words."""

    def to_curves(
        self, direction: str | None = None, final: str | None = None, raw_steps: bool = False
    ) -> Curves:
        """The table for a replay. The arguments are as in `read_curves`."""
        if direction is None and self.direction is None:
            raise DataError(
                f"{self.source} does not say whether lower or higher scores are better: "
                "add --direction minimize or --direction maximize (in Python, direction=...)"
            )
        if direction is not None and self.direction not in (None, direction):
            raise DataError(
                f"{self.source} says that its direction is {self.direction}, not {direction!r}"
            )
        curves = Curves(self.curves, self.direction or direction, final, self.folds)  # type: ignore[arg-type]
        return curves if raw_steps else curves.renumbered()


def _completed_statuses(runs: Sequence[Run], choices: Choices) -> list[str]:
    words = list(dict.fromkeys(run.status for run in runs if run.status))
    completed = names.named(_COMPLETED, words)
    if words and "completed" in choices.given:
        completed = choices.several("completed", words)
    elif unknown := [word for word in words if not names.fits(f"{_COMPLETED}|{_CUT_SHORT}", word)]:
        raise choices.error(
            f"cannot tell whether the status {names.listed(unknown)} cuts a curve short; list "
            f"those of {names.listed(words)} that do not, with commas, in {flag('completed')}"
        )
    choices.passed_over["completed"] = [word for word in words if word not in completed]
    return completed


def with_nan_settled(run: Run, policy: str | None, choices: Choices) -> Run:
    if not any(map(math.isnan, run.scores)):
        return run
    if policy is None:
        raise choices.error(
            f"trial {run.name!r} holds NaN, which is also how pandas pads a table; say whether it "
            f"is 'missing' or 'diverged' with {flag('nan')}"
        )
    numbers = [at for at, score in enumerate(run.scores) if not math.isnan(score)]
    choices.counts[f"NaN scores, read as {policy} (see --nan)"] += len(run.scores) - len(numbers)
    # Curves are equal only if they share one NaN object.
    scores = [math.nan if math.isnan(score) else score for score in run.scores]
    return run.only(numbers) if policy == "missing" else run._replace(scores=scores)


def reading_of(source: Source, choices: Choices) -> Reading:
    for option in POLICIES.keys() & choices.given.keys():
        choices.chosen[option] = settings.as_choice(option, choices.given[option], POLICIES[option])
    nan = choices.given.get("nan", source.nan)
    restarts = choices.given.get("restarts", source.restarts)
    runs = [with_nan_settled(run, nan, choices) for run in source.runs]
    choices.note("Trials without a report, left out", [run.name for run in runs if not run.steps])
    runs = [part for run in runs for part in with_rising_steps(run, restarts, choices)]
    if not runs:
        raise choices.error("it holds no reports")
    padded = [run.name for run in runs if run.scores[0] and not any(run.scores[-2:])]
    choices.note("Trials that end in zeros, read as scores and not as padding", padded)
    completed = (None, *_completed_statuses(runs, choices))
    for option in sorted(choices.given.keys() - choices.chosen.keys()):
        raise choices.error(f"{flag(option)} has no use in this source ({source.format})")
    curves = (
        Curve(
            run.name,
            tuple(run.steps),
            tuple(run.scores),
            cut_short=run.status not in completed,
            durations=tuple(run.seconds) if run.seconds else None,
            final=run.final,
        )
        for run in runs
    )
    counts = (f"{what}: {count:,}." for what, count in choices.counts.items() if count)
    return Reading(
        source=choices.source,
        format=source.format,
        curves=tuple(curves),
        chosen={"metric": source.metric, "step": source.step} | choices.chosen,
        passed_over={role: others for role, others in choices.passed_over.items() if others},
        direction=source.direction,
        folds=source.folds or names.fits(names.FOLD, choices.chosen.get("step", "")),
        notes=(*choices.notes, *counts),
    )
