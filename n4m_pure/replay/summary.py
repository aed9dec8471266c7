"""A comparison in words and cells, which the terminal and the page both show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING

from n4m_pure.replay.curves import Curves
from n4m_pure.replay.estimates import Estimate
from n4m_pure.replay.grid import default_rule
from n4m_pure.rules.expression import expression
from n4m_pure.rules.nesting import rules_within
from n4m_pure.rules.parse import is_shipped

if TYPE_CHECKING:
    from n4m_pure.replay.compare import Comparison, Result

NEAREST_TO_OPTUNA = "Percentile()"


def headline(curves: Curves, workers: int) -> str:
    return (
        f"{len(curves):,} trials, {curves.steps_total:,} reports; {curves.direction} the "
        f"{curves.final} score; {workers} worker{'' if workers == 1 else 's'}"
    )


def _score(regret: float) -> str:
    return "no finisher" if regret == inf else f"{regret:.2g}"


def _shares(estimate: Estimate) -> str:
    mean, low, high = (f"{share:.0%}" for share in estimate)
    return mean if low == high else f"{mean} ({low} to {high})"


def _cells(result: Result) -> dict[str, str]:
    cells = {"steps used": _shares(result.steps_used)}
    if result.censored:
        cells["steps used"] = (
            f"from {result.steps_used.mean:.0%} to {result.steps_used_at_most:.0%}"
        )
    if result.time_used:
        cells["time used"] = "at least " * bool(result.censored) + f"{result.time_used.mean:.0%}"
    if result.regret:
        cells["regret"] = _score(result.regret.mean)
        cells["if unlucky"] = _score(result.regret.high)
    return cells


def table(comparison: Comparison) -> list[list[str]]:
    """The header, and then a row for each rule, the cheapest first."""
    rows = [
        {"rule": expression(result.rule), **_cells(result)}
        for result in sorted(comparison.results, key=lambda result: result.steps_used_at_most)
    ]
    return [list(rows[0]), *([row.get(name, "") for name in rows[0]] for row in rows)]


def _saving(best: Result, trials: int) -> str:
    sweep = f"In a new sweep of {trials:,} trials like these,"
    saved = 1 - best.steps_used_at_most
    if saved < 0.005:
        return f"{sweep} it saves nothing."
    least = max(saved - (best.steps_used.high - best.steps_used.mean), 0)
    return (
        f"{sweep} it should save about {saved:.0%} of the steps "
        f"({least:.0%} to {1 - best.steps_used.low:.0%})."
    )


def _risk(regret: Estimate, relative: Estimate) -> list[str]:
    if regret.mean == inf:
        return ["It may let no trial finish."]
    if regret.high == 0:
        return ["Expect to end with the best score."]
    unlucky = f"An unlucky sweep may end {_score(regret.high)} from it."
    if regret.mean == 0:
        return [f"Expect to end with the best score, or very near it. {unlucky}"]
    return [
        f"Expect to end {_score(regret.mean)} from the best score, which is "
        f"{relative.mean:.1%} of the way to the median trial's.",
        unlucky,
    ]


def advice(comparison: Comparison) -> list[str]:
    best, default = comparison.recommended, default_rule(comparison.curves)
    if best is None or best.regret is None or best.relative_regret is None:
        return [f"No rule is recommended: {comparison.why_none}"]
    lines = [f"Recommended: {expression(best.rule)}", _saving(best, comparison.trials)]
    lines += _risk(best.regret, best.relative_regret)
    rules = [result.rule for result in comparison.results]
    if default not in rules:
        lines.append(f"It was not compared with the default, {expression(default)}.")
    elif len(rules) > 1:
        clearly_better = f"It did clearly better than the default, {expression(default)}."
        lines.append(
            "No other rule did clearly better." if best.rule == default else clearly_better
        )
    return lines


def code(comparison: Comparison) -> list[str]:
    if comparison.recommended is None:
        return []
    rule, curves = comparison.recommended.rule, comparison.curves
    imports: dict[str, set[str]] = defaultdict(set, n4m_pure={"Optimizer"})
    for kind in map(type, rules_within(rule)):
        imports["n4m_pure" if is_shipped(kind) else kind.__module__].add(kind.__name__)
    imports.pop("__main__", None)
    steps, direction = curves.steps, f'direction="{curves.direction}"'
    last_step, spelt = f"last_step={steps[-1]}", ", ".join(map(str, steps[:3]))
    as_here = [f"# Report at the steps of these curves: {spelt}, ..."]
    in_sklearn = f"# In scikit-learn: RacingSearchCV(estimator, space, pruner={expression(rule)})"
    return [
        *(f"from {module} import {', '.join(sorted(names))}" for module, names in imports.items()),
        *(as_here if curves.source_steps or steps[-1] >= len(steps) else ()),
        *([in_sklearn] if curves.folds else []),
        "# In a study of this library's own:",
        f"study = Optimizer(pruner={expression(rule)}, {direction}, {last_step})",
        "# Or in Optuna:",
        "import optuna",
        "from n4m_pure.adapters.optuna import Pruner",
        f"pruner = Pruner({expression(rule)}, {last_step})",
        f"study = optuna.create_study(pruner=pruner, {direction})",
    ]


def caveats(comparison: Comparison) -> list[str]:
    lines = [
        f"Each rule was replayed on {comparison.results[0].orders} sweeps, resampled from these "
        "trials. Regret is the distance from the best score, and ranges are at 95%.",
        "A replay cannot show how an adaptive sampler would have reacted to the pruning.",
    ]
    if comparison.recommended:
        lines.insert(
            1, "The advice was chosen on half of the trials, and its figures are from the rest."
        )
    if any(expression(result.rule) == NEAREST_TO_OPTUNA for result in comparison.results):
        lines.append(
            f"Of these rules, {NEAREST_TO_OPTUNA} is the nearest to Optuna's default pruner."
        )
    if comparison.curves.cut_short:
        lines.append(
            "Where a rule keeps a curve that was cut short, its steps lie between the two figures. "
            "Regret counts only the curves that ran to their end, so it may be far too low."
        )
    return lines


def aligned(rows: Sequence[Sequence[str]], *, left: int = 1) -> list[str]:
    """The first `left` columns are aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if place < left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def report(comparison: Comparison, notes: Sequence[str] = ()) -> list[str]:
    """All of it, as the command prints it."""
    lines = [*advice(comparison), ""]
    if snippet := code(comparison):
        lines += [*(f"    {line}" for line in snippet), ""]
    lines += [*aligned(table(comparison)), "", headline(comparison.curves, comparison.workers)]
    return [*lines, *notes, *caveats(comparison)]
