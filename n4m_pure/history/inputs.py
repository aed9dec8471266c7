"""Turns what callers pass into plain ids, steps, scores and directions, or refuses it."""

from __future__ import annotations

import math
import operator
from reprlib import repr as brief
from typing import Any, get_args

from n4m_pure.errors import EventError, SettingError
from n4m_pure.history.events import Direction, Ending, Score, TrialId

DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
ENDINGS: tuple[Ending, ...] = get_args(Ending)
_ENDINGS_BY_NAME = {str(ending): ending for ending in ENDINGS}


def unboxed(value: Any) -> Any:
    # NumPy, PyTorch and JAX all have `tolist`. Unlike `item`, it leaves an array of one element
    # a list, and does not turn a masked value into 0.
    return value.tolist() if hasattr(value, "tolist") else value


def plain_int(value: Any) -> int | None:
    """`value` as an `int`, or None where it is no integer. A bool is none."""
    try:
        value = unboxed(value)
        return None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        return None


def plain_float(value: Any) -> float | None:
    """`value` as a `float`, or None where it is no real number that a float can hold."""
    try:
        if not isinstance(value, float):
            value = unboxed(value)
            if isinstance(value, bool) or not hasattr(value, "__float__"):
                return None
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    # Tuples compare by identity first, so sharing one NaN object keeps equal events equal.
    return number if number == number else math.nan


def as_trial_id(value: object) -> TrialId:
    trial = str.__str__(value) if isinstance(value, str) else plain_int(value)
    if trial is None:
        raise EventError(f"a trial id must be an integer or a string, not {brief(value)}")
    return trial


def as_step(value: object, trial: TrialId) -> int:
    step = plain_int(value)
    if step is None or step < 0:
        raise EventError(
            f"trial {trial!r}: a step must be an integer of 0 or more, not {brief(value)}"
        )
    return step


def as_ending(value: object, trial: TrialId) -> Ending:
    ending = _ENDINGS_BY_NAME.get(value) if isinstance(value, str) else None
    if ending is None:
        raise EventError(
            f"trial {trial!r}: the status must be one of {ENDINGS}, not {brief(value)}"
        )
    return ending


def as_direction(value: object) -> Direction | tuple[Direction, ...]:
    names = value if isinstance(value, tuple | list) else [value]
    if not names or not all(isinstance(name, str) and name in DIRECTIONS for name in names):
        raise SettingError(
            f"direction must be 'minimize', 'maximize' or a tuple of those, not {brief(value)}"
        )
    directions = tuple(DIRECTIONS[DIRECTIONS.index(name)] for name in names)
    return directions if len(directions) > 1 else directions[0]


def as_last_step(value: object) -> int | None:
    step = None if value is None else plain_int(value)
    if value is not None and (step is None or step < 0):
        raise SettingError(f"last_step must be an integer of 0 or more, not {brief(value)}")
    return step


def loss_of(score: float, direction: Direction) -> float:
    """Lower is better, and a diverged score is worse than every finite one."""
    if not math.isfinite(score):
        return math.inf
    return score if direction == "minimize" else -score


def as_score_and_loss(
    value: object, direction: Direction | tuple[Direction, ...], trial: TrialId, step: int | None
) -> tuple[Score, Score]:
    """`step` is None for a final score."""
    if isinstance(direction, str):
        score = plain_float(value)
        if score is not None:
            return score, loss_of(score, direction)
        wanted = "a number"
    else:
        parts = unboxed(value)
        if isinstance(parts, tuple | list) and len(parts) == len(direction):
            scores: tuple[Any, ...] = tuple(map(plain_float, parts))
            if None not in scores:
                return scores, tuple(map(loss_of, scores, direction))
        wanted = f"{len(direction)} numbers, one for each objective"
    what = ": the final score" if step is None else f", step {step}: the score"
    raise EventError(f"trial {trial!r}{what} must be {wanted}, not {brief(value)}")
