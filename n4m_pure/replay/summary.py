"""A comparison in words and cells, which the terminal and the page both show."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from n4m_pure.replay.compare import Comparison, Result
from n4m_pure.replay.curves import Curves
from n4m_pure.replay.estimates import Estimate
from n4m_pure.rules.expression import expression
from n4m_pure.rules.nesting import rules_within
from n4m_pure.rules.parse import shipped_rules


def headline(curves: Curves, workers: int) -> str:
    return (
        f"{len(curves):,} trials, {curves.steps_total:,} reports; {curves.direction} the "
        f"{curves.final} score; {workers} worker{'' if workers == 1 else 's'}"
    )


def _interval(estimate: Estimate | None, spell: Callable[[float], str]) -> str:
    if estimate is None:
        return "unknown"
    if estimate.mean == inf:
        return "no finisher in some orders"
    mean, low, high = map(spell, estimate)
    return mean if low == high else f"{mean} ({low} to {high})"


def _percent(share: float) -> str:
    return f"{share:.0%}"


def _cells(result: Result) -> dict[str, str]:
    steps = _interval(result.steps_used, lambda share: f"{share:.1%}")
    if result.steps_used_at_most > result.steps_used.mean + 1e-9:
        steps = f"from {result.steps_used.mean:.1%} up to {result.steps_used_at_most:.1%}"
    cells = {"steps used": steps}
    if result.time_used:
        cells["time used"] = "at least " * bool(result.censored) + _interval(
            result.time_used, _percent
        )
    cells["regret"] = _interval(result.regret, lambda regret: f"{regret:.3g}")
    cells["winner lost"] = _interval(result.winner_lost, _percent)
    return cells


def table(comparison: Comparison) -> list[list[str]]:
    """The header, and then a row for each rule, the cheapest first. A star marks the front."""
    front, has_censored = comparison.front, comparison.curves.cut_short > 0
    rows = [
        {"rule": expression(result.rule), "front": "*" * (result in front), **_cells(result)}
        | ({"censored": f"{result.censored:.1f}"} if has_censored else {})
        for result in sorted(comparison.results, key=lambda result: result.steps_used_at_most)
    ]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def advice(comparison: Comparison) -> list[str]:
    best, orders = comparison.recommended, comparison.results[0].orders
    if best is None:
        return ["No rule is recommended: no curve runs to its end with a finite score."]
    figures = ", ".join(f"{name} {cell}" for name, cell in _cells(best).items())
    lines = [
        f"Recommended: {expression(best.rule)}",
        f"It struck the best balance on {orders - best.orders} orders, where a regret of 1% of the "
        f"gap from best to median trial counts as {comparison.regret_weight:g}% of the steps.",
        f"On the other {best.orders}: {figures}.",
    ]
    if best.steps_used_at_most >= 1:
        lines.append("These curves show no saving that is certain.")
    return lines


def code(comparison: Comparison) -> list[str]:
    if comparison.recommended is None:
        return []
    rule, direction = expression(comparison.recommended.rule), comparison.curves.direction
    used = {type(part).__name__ for part in rules_within(comparison.recommended.rule)}
    return [
        f"from n4m_pure import {', '.join(sorted({'Optimizer', *used & shipped_rules().keys()}))}",
        f'study = Optimizer(pruner={rule}, direction="{direction}")',
        "# or, in Optuna:",
        "from n4m_pure.adapters.optuna import Pruner",
        f'study = optuna.create_study(pruner=Pruner({rule}), direction="{direction}")',
    ]


def caveats(comparison: Comparison) -> list[str]:
    lines = [
        f"Figures are means over {comparison.results[0].orders} seeded start orders of these same "
        "trials, with 95% intervals. Regret is in the units of the score.",
        "A replay cannot show how an adaptive sampler would have reacted to the pruning.",
    ]
    if comparison.curves.cut_short:
        lines.append(
            "A trial is censored when a rule keeps it until its record runs out. The steps then "
            "lie between the two figures, and rules are ranked by the higher. Regret and the "
            "winner count only the curves that were recorded to their end."
        )
    return lines
