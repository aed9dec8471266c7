"""Each function draws on the axes that it is given, or on a new pyplot figure, and returns them."""

from __future__ import annotations

from math import inf
from typing import Any, Literal

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from n4m_pure.readers import read_curves
from n4m_pure.replay import Comparison, Curves, Result, Simulation, simulate
from n4m_pure.replay.curves import as_curves
from n4m_pure.replay.resample import ranked_rows
from n4m_pure.report.labels import Label, label_points
from n4m_pure.rules import Never, settings
from n4m_pure.rules.expression import expression

BLUE, ORANGE, GREEN, GREY, FAINT = "#0072b2", "#d55e00", "#009e73", "#8a8f98", "#d9dce1"
DARK_GREY = "#565d68"
LARGEST = 1e300  # Matplotlib overflows on the span between larger numbers.
MOST_NAME_CHARACTERS = 48
MOST_NAMED_TRIALS = 30


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _text(name: object) -> str:
    """Matplotlib would read what stands between dollar signs as mathematics."""
    text = "".join(char if char.isprintable() else "?" for char in str(name))
    short = text if len(text) <= MOST_NAME_CHARACTERS else text[: MOST_NAME_CHARACTERS - 1] + "…"
    return short.replace("$", r"\$")


def _as_run(study: object) -> Simulation:
    """A study as the replay that does nothing to it. Those that it stopped show as pruned."""
    if isinstance(study, Simulation):
        return study
    run = simulate(Never(), read_curves(study, raw_steps=True))
    endings = tuple(
        one._replace(outcome=one.outcome._replace(fate="pruned"))
        if one.outcome.fate == "censored"
        else one
        for one in run.endings
    )
    return attrs.evolve(run, endings=endings)


def as_comparison(value: object) -> Comparison:
    if not isinstance(value, Comparison):
        raise settings.refusal("comparison", "what compare(read_curves(study)) returns", value)
    return value


def plot_front(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Each rule's steps against its regret, by name. The rules that none beats are joined."""
    front, ax = as_comparison(comparison).front, _axes(ax)
    chosen = comparison.recommended and comparison.recommended.rule
    labels = [
        Label(
            _text(expression(one.rule)) + ", recommended" * (one.rule == chosen),
            one.steps_used_at_most,
            one.relative_regret.mean,
            ORANGE if one.rule == chosen else BLUE if one in front else DARK_GREY,
        )
        for one in sorted(
            comparison.results, key=lambda one: (one.rule != chosen, one not in front)
        )
        if one.relative_regret
    ]
    joined = sorted(
        (one.steps_used_at_most, one.relative_regret.mean) for one in front if one.relative_regret
    )
    ax.plot([x for x, _ in joined], [y for _, y in joined], color=BLUE, linewidth=1, alpha=0.5)
    for _, x, y, colour in reversed(labels):
        ax.plot(x, y, "o", color=colour, markersize=7 if colour == ORANGE else 4.5)
    top = max([0.01, *(label.y for label in labels)])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="steps used", xlim=(0, 1.05), ylim=(-0.08 * top, 1.1 * top))
    ax.set_ylabel("regret, as a share of the gap\nfrom the best to the median trial")
    label_points(ax, labels)
    return ax


def plot_anytime(
    runs: object,
    ax: Axes | None = None,
    *,
    against: Literal["steps", "time"] = "steps",
    budget: float | None = None,
) -> Axes:
    """The best final score so far, of a replay or a study, or of each in a list of them."""
    against, ax = settings.as_choice("against", against, ("steps", "time")), _axes(ax)
    given = runs if isinstance(runs, list | tuple) else [runs]
    played = list(map(_as_run, given))
    for study, run in zip(given, played, strict=True):
        anytime = run.anytime
        spent = [getattr(one, against) for one in (*anytime.improvements, anytime)]
        scores = [np.clip(one.score, -LARGEST, LARGEST) for one in anytime.improvements]
        line = (spent, [*scores, scores[-1]]) if scores else ([], [])
        ax.step(
            *line,
            "o-",
            where="post",
            markevery=[-1] if scores else None,
            label=_text(expression(run.rule) if run is study else study),
        )
    if budget is not None:
        ax.axvline(budget, color=GREY, linestyle="--", linewidth=1, label="budget")
    unit = "seconds" if all(run.curves.timed for run in played) else "ticks"
    name = "steps used" if against == "steps" else f"time, in {unit}"
    ax.set(xlabel=name, ylabel="best final score so far", xlim=(0, None))
    ax.legend(frameon=False, fontsize="small")
    return ax


def _score_limits(simulation: Simulation, scores: list[np.ndarray]) -> tuple[float, float] | None:
    """From the best score to the worst usual one: a few exploding trials must not flatten all."""
    sign = 1 if simulation.curves.direction == "minimize" else -1
    losses = [finite for one in scores if len(finite := sign * one[np.isfinite(one)])]
    if not losses:
        return None
    best = min(one.min() for one in losses)
    low, high = np.percentile([one[0] for one in losses], [25, 75])
    worst = min(
        max(one.max() for one in losses), high + max(1.5 * (high - low), 0.1 * (high - best))
    )
    margin = 0.04 * (worst - best)
    first, second = sorted((sign * (best - margin), sign * (worst + margin)))
    return (first, second) if 0 < margin < inf else None


def plot_curves(simulation: object, ax: Axes | None = None) -> Axes:
    """The curves of a replay or a study, with the cuts and the winner. NaN leaves a gap."""
    simulation = _as_run(simulation)
    ax, curves = _axes(ax), simulation.curves
    raw = (np.array(curve.scores) for curve in curves.curves)
    scores = [np.where(np.isfinite(one), one.clip(-LARGEST, LARGEST), one) for one in raw]
    limits = _score_limits(simulation, scores)
    reach = (
        (-LARGEST, LARGEST)
        if limits is None
        else (2 * limits[0] - limits[1], 2 * limits[1] - limits[0])
    )
    points = [
        np.column_stack(
            [np.array(curve.steps, float), np.where(np.isfinite(one), one.clip(*reach), np.nan)]
        )
        for curve, one in zip(curves.curves, scores, strict=True)
    ]
    played = [
        (line, outcome.reports, outcome.fate)
        for line, outcome in zip(points, simulation.outcomes, strict=True)
    ]
    layers = (
        (
            [
                line[reports - 1 :]
                for line, reports, fate in played
                if fate == "pruned" and len(line) > reports
            ],
            FAINT,
            0.5,
            "steps saved",
        ),
        (
            [line[:reports] for line, reports, fate in played if fate == "pruned"],
            GREY,
            0.6,
            "pruned",
        ),
        ([line for line, _, fate in played if fate == "censored"], GREEN, 0.8, "censored"),
        ([line for line, _, fate in played if fate == "completed"], BLUE, 0.9, "completed"),
    )
    for lines, colour, width, label in layers:
        if lines:
            ax.add_collection(LineCollection(lines, colors=colour, linewidths=width, label=label))
    if cuts := [line[reports - 1] for line, reports, fate in played if fate == "pruned"]:
        steps, heights = np.transpose(cuts)
        ax.plot(
            steps,
            heights.clip(*limits or reach),  # One that is off the scale shows at its edge.
            "x",
            clip_on=False,
            color="#33373d",
            markersize=3.5,
            markeredgewidth=0.7,
            label="cut here",
        )
    if curves.final_losses[row := ranked_rows(curves)[0]] < inf:
        lost = " (lost)" if simulation.winner_lost else ""
        label = f"winner: trial {_text(curves.curves[row].trial)}{lost}"
        ax.plot(*points[row].T, color=ORANGE, linewidth=2, label=label)
        ax.plot(
            *points[row][simulation.outcomes[row].reports - 1],
            "X" if lost else "*",
            color=ORANGE,
            markersize=10,
        )
    ax.autoscale_view()
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="fold" if curves.folds else "step", ylabel="score", ylim=limits)
    corner: Any = "upper right" if curves.direction == "minimize" else "lower right"
    ax.legend(loc=corner, fontsize="small", framealpha=0.9, edgecolor="none")
    return ax


def plot_survival(result: Result, curves: Curves, ax: Axes | None = None) -> Axes:
    """Each trial's chance of not being pruned, from the best final score to the worst."""
    if not isinstance(result, Result):
        raise settings.refusal("result", "one of the results of a comparison", result)
    rows, ax = ranked_rows(as_curves(curves)), _axes(ax)
    trials = [curves.curves[row].trial for row in rows]
    ranks, chances = range(1, len(rows) + 1), [result.survival[trial] for trial in trials]
    colours = [BLUE if curves.final_losses[row] < inf else GREY for row in rows]
    if colours[0] == BLUE:
        colours[0] = ORANGE
    ax.vlines(ranks, 0, chances, colors=colours, linewidth=1)
    ax.scatter(ranks, chances, s=12, c=colours, clip_on=False)
    if len(rows) <= MOST_NAMED_TRIALS:
        ax.set_xticks(ranks, list(map(_text, trials)), rotation=90)
    else:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    label = "trials by final score, the best first" + " (grey: diverged or cut short)" * (
        GREY in colours
    )
    ax.set(xlabel=label, ylabel="chance of surviving", ylim=(0, 1.03))
    return ax
