"""Seeded studies that Hypothesis seldom draws: long, wide, full of ties, or past a guard."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from n4m_pure.history import History, Score
from n4m_pure.history.inputs import DIRECTIONS
from n4m_pure.rules.nesting import rules_within
from n4m_pure.testing.snapshots import snapshot
from n4m_pure.testing.strategies import DIVERGED

# No study that is made to pass a guard has more reports than this.
MOST_REPORTS = 12_000
# The small studies reach past any setting below this.
SMALL_SETTING = 12
MOST_SETTINGS = 3
_LEVELS = range(-16, 48)


class Shape(NamedTuple):
    trials: int
    steps: Sequence[int]
    workers: int = 1
    tied: bool = False  # Its scores are a few whole numbers, so most comparisons are close calls.
    diverging: float = 0.1  # The diverged scores to expect in a trial, however long it is.
    last_step: int | None = None


ALWAYS = (
    *(Shape(trials=16, steps=range(4), workers=count, tied=True) for count in (1, 1, 2, 5)),
    *(Shape(trials=16, steps=range(8), workers=count, diverging=0.5) for count in (1, 3)),
    Shape(trials=14, steps=range(130), workers=3),
    Shape(trials=3, steps=range(600)),
    Shape(trials=640, steps=range(2), workers=4),
    Shape(trials=40, steps=range(10), workers=8),
    Shape(trials=16, steps=range(6), workers=4, last_step=5),
)
# For a rule that has not yet pruned a finite score, in case a guard is written into its code.
FURTHER = (
    Shape(trials=120, steps=range(30)),
    Shape(trials=30, steps=[0, 1, *(10**power + more for power in range(2, 7) for more in (0, 1))]),
    Shape(trials=2_200, steps=range(2)),
    Shape(trials=8, steps=range(1_200)),
)


def _integers(held: object) -> Iterator[int]:
    if type(held) is int:
        yield held
    elif isinstance(held, list | tuple):
        for item in held:
            yield from _integers(item)


def past_the_guards(rule: object) -> list[Shape]:
    """A large integer setting may count steps, reports or trials, so each is tried as all three."""
    found = {number for part in rules_within(rule) for number in _integers(snapshot(part, 2))}
    settings = sorted(number for number in found if number >= SMALL_SETTING)[-MOST_SETTINGS:]
    if not settings:
        return []
    around = sorted({0, 1, *(step for at in settings for step in range(at - 2, at + 3))})
    shapes = [Shape(30, around, workers=2)]
    shapes += [Shape(setting + setting // 4 + 12, around) for setting in settings]
    shapes.append(Shape(4, range(settings[-1] + 12)))
    return [
        shape for shape in shapes if shape.trials * len(shape.steps[:MOST_REPORTS]) <= MOST_REPORTS
    ]


def study_of(shape: Shape, objectives: int, rng: Random) -> History:
    """Curves that improve and level off, on a grid of eighths, so that ties are exact."""
    directions = [rng.choice(DIRECTIONS) for _ in range(objectives)]
    history = History(directions, last_step=shape.last_step)

    def score(level: int, index: int) -> Score:
        loss = (level + 32 // (index + 1) + rng.randrange(3)) / 8
        if shape.tied:
            loss = level % 2 + rng.randrange(4) // 3
        if rng.random() < shape.diverging / len(shape.steps):
            loss = rng.choice(DIVERGED)
        scores = tuple(loss if name == "minimize" else -loss for name in directions)
        return scores if objectives > 1 else scores[0]

    running: deque[tuple[int, int, int]] = deque()
    while running or len(history.trials) < shape.trials:
        if len(running) < shape.workers and (trial := len(history.trials)) < shape.trials:
            history = history.start(trial)
            # The last trial is looked at most closely, so it is one that a rule should prune.
            level = _LEVELS[-1] if trial + 1 == shape.trials else rng.choice(_LEVELS)
            running.append((trial, level, 0))
            continue
        trial, level, index = running.popleft()
        latest = score(level, index)
        history = history.report(trial, shape.steps[index], latest)
        if index + 1 < len(shape.steps):
            running.append((trial, level, index + 1))
        elif rng.random() < 0.9:
            history = history.finish(trial, "completed", latest)
        else:
            history = history.finish(trial, rng.choice(["pruned", "failed"]))
    return history
