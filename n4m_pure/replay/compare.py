"""Replays several rules over the same seeded start orders, and recommends one."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.history import TrialId
from n4m_pure.replay.curves import Curves, as_curves
from n4m_pure.replay.estimates import Estimate, chance_of, mean_of
from n4m_pure.replay.grid import default_rules
from n4m_pure.replay.simulate import shuffled, simulate
from n4m_pure.rules import Rule, settings
from n4m_pure.rules.protocol import as_rule

# By default, each rule is offered about this many reports, within the bounds on the orders.
REPORTS_PER_RULE = 1_000_000
FEWEST_ORDERS, MOST_ORDERS = 10, 40
RULES_PER_TASK = 4
REGRET_WEIGHT = 10.0


class _Run(NamedTuple):
    steps: float
    steps_at_most: float
    time: float | None
    regret: float | None
    winner_lost: bool
    censored: int
    survived: bytes


@attrs.frozen(kw_only=True)
class Result:
    """One rule, over many start orders. Steps and time are shares of all that was recorded."""

    rule: Rule
    orders: int
    steps_used: Estimate
    steps_used_at_most: float  # Had each censored trial run on to the last step.
    time_used: Estimate | None  # None unless every curve was timed.
    regret: Estimate | None  # None unless some curve ends on a finite score.
    winner_lost: Estimate | None
    censored: float
    survival: Mapping[TrialId, float] = attrs.field(repr=False)

    def beats(self, other: Result) -> bool:
        """It is no worse in steps or in regret, and better in one."""
        ours, theirs = (
            (one.steps_used_at_most, (one.regret and one.regret.mean) or 0) for one in (self, other)
        )
        return ours != theirs and ours[0] <= theirs[0] and ours[1] <= theirs[1]


@attrs.frozen(kw_only=True)
class Comparison:
    curves: Curves
    workers: int
    seed: int
    results: tuple[Result, ...]  # Over all orders.
    regret_weight: float
    # Chosen on the first half of the orders, with its figures from the second half alone.
    recommended: Result | None

    @property
    def front(self) -> tuple[Result, ...]:
        """The results that no other beats."""
        results = self.results
        return tuple(one for one in results if not any(other.beats(one) for other in results))


def _runs(rules: Sequence[Rule], curves: Curves, workers: int, seed: int, draw: int) -> list[_Run]:
    order, total, runs = shuffled(curves, seed, draw), curves.steps_total, []
    for rule in rules:
        run = simulate(rule, curves, workers=workers, order=order)
        shares = run.steps_used / total, (run.steps_used + run.steps_unknown) / total
        survived = bytes(outcome.fate != "pruned" for outcome in run.outcomes)
        runs.append(
            _Run(*shares, run.time_share, run.regret, run.winner_lost, run.censored, survived)
        )
    return runs


def _result(rule: Rule, curves: Curves, runs: Sequence[_Run]) -> Result:
    steps, at_most, times, regrets, lost, censored, survived = zip(*runs, strict=True)
    chances = (sum(fates) / len(runs) for fates in zip(*survived, strict=True))
    return Result(
        rule=rule,
        orders=len(runs),
        steps_used=mean_of(steps),
        steps_used_at_most=statistics.fmean(at_most),
        time_used=None if None in times else mean_of(times),
        regret=None if None in regrets else mean_of(regrets),
        winner_lost=None if None in regrets else chance_of(lost),
        censored=statistics.fmean(censored),
        survival=dict(zip((curve.trial for curve in curves.curves), chances, strict=True)),
    )


def _choice(runs_by_rule: Sequence[Sequence[_Run]], gap: float, regret_weight: float) -> int:
    def price(run: _Run) -> float:
        share = min(run.regret / gap, 1) if gap and run.regret else run.winner_lost
        return run.steps_at_most + regret_weight * share

    prices = [statistics.fmean(map(price, runs)) for runs in runs_by_rule]
    return prices.index(min(prices))


def _completed(tasks: Sequence[tuple[Any, ...]], executor: Any) -> Iterator[list[_Run]]:
    if executor is None:
        yield from (_runs(*task) for task in tasks)
        return
    futures = [executor.submit(_runs, *task) for task in tasks]
    try:
        yield from (future.result() for future in futures)
    finally:
        for future in futures:
            future.cancel()


def compare(
    curves: Curves,
    rules: Iterable[Rule] | None = None,
    *,
    workers: int = 1,
    orders: int | None = None,
    seed: int = 0,
    regret_weight: float = REGRET_WEIGHT,
    executor: Any = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Comparison:
    """Replays each rule, by default a grid that suits the table, over `orders` start orders.

    It recommends the rule with the least share of steps + `regret_weight` * regret, with regret as
    a share of the gap between the best and the median final score. Any
    `concurrent.futures.Executor` may spread the work, and changes nothing in the result.
    """
    curves = as_curves(curves)
    if rules is not None and (isinstance(rules, str) or not isinstance(rules, Iterable)):
        raise settings.refusal("rules", "a list of rules", rules)
    rules = default_rules(curves) if rules is None else list(map(as_rule, rules))
    if not rules:
        raise SettingError("there are no rules to compare")
    if orders is None:
        orders = min(max(REPORTS_PER_RULE // curves.steps_total, FEWEST_ORDERS), MOST_ORDERS)
    orders = settings.as_integer("orders", orders, least=2)
    workers = settings.as_integer("workers", workers, least=1)
    seed = settings.as_integer("seed", seed, least=0)
    weight = settings.as_number("regret_weight", regret_weight, "0 or more", lambda w: w >= 0)

    groups = [rules[at : at + RULES_PER_TASK] for at in range(0, len(rules), RULES_PER_TASK)]
    tasks = [(group, curves, workers, seed, draw) for draw in range(orders) for group in groups]
    runs: list[_Run] = []
    for done, of_task in enumerate(_completed(tasks, executor), 1):
        runs += of_task
        progress(done / len(tasks))
    by_rule = [runs[at :: len(rules)] for at in range(len(rules))]

    recommended = None
    if finals := [loss for loss in curves.final_losses if loss < inf]:
        gap = statistics.median(finals) - min(finals)
        chosen = _choice([of_rule[: orders // 2] for of_rule in by_rule], gap, weight)
        recommended = _result(rules[chosen], curves, by_rule[chosen][orders // 2 :])
    return Comparison(
        curves=curves,
        workers=workers,
        seed=seed,
        results=tuple(_result(rule, curves, of) for rule, of in zip(rules, by_rule, strict=True)),
        regret_weight=weight,
        recommended=recommended,
    )
