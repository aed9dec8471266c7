"""Checks that an adapter gives trials the fates that the kernel gives them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Enum
from itertools import combinations
from math import isfinite, nan
from random import Random
from reprlib import repr as brief
from typing import NamedTuple, TypeAlias

from n4m_pure.errors import SettingError
from n4m_pure.history import History, TrialId
from n4m_pure.replay import Curves, simulate
from n4m_pure.rules import Asha, Hyperband, Median, Percentile, Plateau, Rule, Threshold
from n4m_pure.rules.protocol import as_rule
from n4m_pure.rules.transition import take_report

# The step at which each pruned trial was stopped.
Stops: TypeAlias = Mapping[TrialId, int]
Play: TypeAlias = Callable[[Rule, Curves], Stops]

# Between them they depend on steps, start order, endings, the last step and diverged scores.
_RULES = (
    Median(min_peers=2),
    Asha(reduction_factor=2, min_resource=2),
    Hyperband(4, reduction_factor=2),
    Percentile(startup_trials=3),
    Plateau(2),
    Threshold(),
)
MOST_SLIPS = 3


class _Slip(Enum):
    STEPS_FROM_ONE = "steps are counted from 1; the first report must be step 0"
    DIRECTION = "the direction is turned round, or the scores are negated"
    NO_LAST_STEP = "last_step is not passed on, or is too high"
    LATE_LAST_STEP = "last_step is the number of steps, and not one less"
    EARLY_LAST_STEP = "last_step is one too low"
    NEVER_COMPLETED = "trials that run to their end are not finished as 'completed'"
    PRUNED_AS_COMPLETED = "pruned trials are finished as 'completed'"
    DIVERGED_DROPPED = "non-finite scores are not reported"
    NO_PEERS = "each trial has a history of its own, so it has no peers"
    STOPPED_LATE = "a trial is stopped one report late, or its stop is returned counted from 1"
    NEVER_STOPPED = "the rule is not asked, or its verdicts are not obeyed"


class _Game(NamedTuple):
    rule: Rule
    table: Curves
    stops: Stops  # The host's.


def _table(direction: str, seed: int) -> Curves:
    rng, rows = Random(seed), []
    for trial in range(16):
        level, pace = rng.randrange(16), rng.randrange(1, 5)
        losses = [level + rng.randrange(4) - pace * min(step, 3 + trial % 3) for step in range(6)]
        rows.append([loss / 8 if direction == "minimize" else -loss / 8 for loss in losses])
    rows[1][2] = rows[9][0] = nan
    return Curves.of(rows, direction=direction)


def _stops_with(slips: Collection[_Slip], rule: Rule, table: Curves) -> Stops:
    """What a host with these slips would return."""
    last_step = table.steps[-1] + (_Slip.LATE_LAST_STEP in slips) - (_Slip.EARLY_LAST_STEP in slips)
    turned = "minimize" if table.direction == "maximize" else "maximize"
    history = empty = History(
        turned if _Slip.DIRECTION in slips else table.direction,
        last_step=None if _Slip.NO_LAST_STEP in slips else max(last_step, 0),
    )
    stops: dict[TrialId, int] = {}
    for curve in table.curves:
        trial = curve.trial
        history = (empty if _Slip.NO_PEERS in slips else history).start(trial)
        for step, score in zip(curve.steps, curve.scores, strict=True):
            if isfinite(score) or _Slip.DIVERGED_DROPPED not in slips:
                report = history.preview(trial, step + (_Slip.STEPS_FROM_ONE in slips), score)
                verdict, history = take_report(rule, history, report, obey=False)
                if verdict.prune and _Slip.NEVER_STOPPED not in slips:
                    stops[trial] = step + (_Slip.STOPPED_LATE in slips)
                    break
        if trial in stops and _Slip.PRUNED_AS_COMPLETED not in slips:
            history = history.finish(trial, "pruned")
        elif _Slip.NEVER_COMPLETED not in slips:
            history = history.finish(trial, "completed", score)
    return stops


def _cause(games: list[_Game]) -> str:
    for count in range(1, MOST_SLIPS + 1):
        for slips in combinations(_Slip, count):
            if all(_stops_with(slips, rule, table) == stops for rule, table, stops in games):
                causes = "; and ".join(slip.value for slip in slips)
                return f"All of the host's fates are explained if {causes}."
    usual = "".join(f"\n- {slip.value}" for slip in _Slip)
    return f"Do its trials run one after another? No usual cause explains all its fates:{usual}"


def _played(play: Play, rule: Rule, table: Curves) -> _Game:
    stops = play(rule, table)
    trials = {curve.trial for curve in table.curves}
    if not isinstance(stops, Mapping) or not stops.keys() <= trials:
        raise SettingError(
            "play must return a dict from each pruned curve.trial to the step at which it was "
            f"stopped, not {brief(stops)}"
        )
    return _Game(rule, table, {trial: step for trial, step in stops.items() if step is not None})


def _fate(step: int | None) -> str:
    return "runs to its end" if step is None else f"is pruned at step {step}"


def check_host(
    play: Play, *, rules: Iterable[Rule] | None = None, tables: Iterable[Curves] | None = None
) -> None:
    """Raises `AssertionError`, with the likely cause, where a host's fates are not the kernel's.

    `play(rule, table)` runs the curves of the table through the host, one after another, in a new
    study with the table's direction and `last_step=table.steps[-1]`. It returns a dict from each
    trial that was pruned to the step of the curve at which it was stopped.
    """
    if not callable(play):
        raise SettingError(f"play must be a function of a rule and a table, not {brief(play)}")
    rules = [as_rule(rule) for rule in (_RULES if rules is None else rules)]
    tables = [_table("minimize", 0), _table("maximize", 1)] if tables is None else list(tables)
    if not all(isinstance(table, Curves) for table in tables):
        raise SettingError(f"tables must be Curves, not {brief(tables)}")
    games = [_played(play, rule, table) for rule in rules for table in tables]
    for rule, table, stops in games:
        for curve, outcome in zip(table.curves, simulate(rule, table).outcomes, strict=True):
            expected = curve.steps[outcome.reports - 1] if outcome.fate == "pruned" else None
            if (found := stops.get(curve.trial)) != expected:
                raise AssertionError(
                    f"Under {rule!r}, with the direction {table.direction!r}, trial "
                    f"{curve.trial!r} {_fate(found)} in the host, and {_fate(expected)} in the "
                    f"kernel, which says: {outcome.verdict}\n{_cause(games)}"
                )
    if not any(game.stops for game in games):
        raise AssertionError("no rule pruned a trial of any table, so the check proved nothing")
