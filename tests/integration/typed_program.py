"""A user's program with full annotations. A test runs strict mypy on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from n4m_pure import (
    AnyOf,
    Event,
    Float,
    History,
    Median,
    Optimizer,
    Reported,
    Rule,
    TrialId,
    Verdict,
    compare,
    decide,
    read_curves,
    simulate,
)


@dataclass(frozen=True)
class Worst:
    def empty(self) -> float:
        return 0.0

    def fold(self, worst: float, event: Event) -> float:
        return max(worst, event.loss) if isinstance(event, Reported) else worst


@dataclass(frozen=True)
class Record:
    def decide(self, history: History, trial: TrialId, step: int, score: float) -> Verdict:
        return Verdict(prune=score > history.view(Worst()) + 9, reason="it set a record")


def objective(params: dict[str, float]) -> Iterator[float]:
    yield from (params["x"] + 1, params["x"])


rule: Rule = AnyOf(Median(min_peers=2), Record())
direction: str = "minimize"
verdict: Verdict = decide(rule, History(direction).start("a"), "a", 0, np.float32(1))

with Optimizer({"x": Float(0, 1), "kind": ["a", "b"]}, pruner=rule) as study:
    study.optimize(objective, n_trials=9, catch=ValueError)
if best := study.best():
    x: float = best.params["x"]

curves = read_curves(study)
pruned: int = simulate(rule, curves, workers=2).pruned
share: float = compare(curves, [rule], orders=2).results[0].steps_used.mean
