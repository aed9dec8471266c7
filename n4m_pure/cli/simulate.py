"""Replay recorded curves under one rule."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from math import inf
from pathlib import Path
from typing import Any

from n4m_pure.cli import source
from n4m_pure.cli.output import figure, say, say_json, say_table
from n4m_pure.cli.own_rules import rule_of
from n4m_pure.errors import DataError, SettingError
from n4m_pure.replay import Arrival, Simulation, simulate
from n4m_pure.replay.summary import headline
from n4m_pure.rules.expression import expression
from n4m_pure.rules.rungs import missed_rungs

_FIGURES = (
    *("trials", "steps_total", "steps_used", "pruned", "censored"),
    *("best_trial", "best_score", "regret", "relative_regret", "winner_lost", "manifest"),
)


def add_arguments(parser: ArgumentParser) -> None:
    source.add_replay_arguments(parser)
    source.add_rule_argument(parser)
    parser.add_argument("--seed", type=int, help="shuffle the start order (default: file order)")
    parser.add_argument(
        "--witness", type=Path, metavar="FILE", help="replay what orders --json printed"
    )
    parser.add_argument(
        "--side", choices=("pruned", "survived"), help="of the witness (default: pruned)"
    )
    parser.add_argument(
        "--budget", type=int, metavar="STEPS", help="also show the best found by then"
    )
    parser.add_argument("--time-budget", type=float, metavar="TIME", help="likewise, on the clock")


def _arrivals(options: Namespace) -> list[Arrival] | None:
    if options.witness is None:
        if options.side:
            raise SettingError("--side chooses within a --witness, and none is given")
        return None
    try:
        printed = json.loads(options.witness.read_bytes())
        workers = printed["manifest"]["settings"]["workers"]
        arrivals = [
            Arrival(*one) for one in printed["witness"][options.side or "pruned"]["arrivals"]
        ]
    except OSError as error:
        raise DataError(f"cannot read {options.witness}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError):
        raise DataError(
            f"{options.witness} holds no witness, as orders --json prints one"
        ) from None
    if workers != options.workers:
        raise SettingError(f"that witness needs --workers {workers}")
    return arrivals


def run(options: Namespace) -> None:
    rule = rule_of(options.rule, options.module)
    curves, facts, notes = source.load(options)
    result = simulate(
        rule, curves, workers=options.workers, seed=options.seed, order=_arrivals(options)
    )
    notes += missed_rungs(rule, curves.steps)
    if lost := result.lost_winner:
        notes.append(f"The winner, trial {lost.trial}, was lost. {lost.verdict}")
    budgets = [inf if one is None else one for one in (options.budget, options.time_budget)]
    anytime, has_budget = result.anytime, min(budgets) < inf
    found = anytime.best_within(*budgets)
    if options.json:
        fields: dict[str, Any] = {key: getattr(result, key) for key in _FIGURES}
        fields["anytime"] = [one._asdict() for one in anytime.improvements]
        if has_budget:
            fields["best_within_budget"] = found and found._asdict()
        settings = {"rule": repr(rule), "direction": curves.direction, "workers": options.workers}
        say_json(settings | facts | fields | {"notes": notes})
        return
    rows = _rows(result)
    if has_budget:
        rows.append(("within the budget", _best(found and found.trial, found and found.score)))
    say(headline(curves, options.workers), "")
    say_table(rows, left=2)
    say("", *notes)


def _best(trial: object, score: float | None) -> str:
    return "none" if trial is None else f"{trial}, with {figure(score)}"


def _rows(result: Simulation) -> list[tuple[str, object]]:
    used, total = result.steps_used, result.steps_total
    return [
        ("rule", expression(result.rule)),
        ("steps used", f"{used:,} of {total:,} ({used / total:.1%})"),
        ("completed", result.count("completed")),
        ("pruned", result.pruned),
        ("censored", result.censored),
        ("best trial", _best(result.best_trial, result.best_score)),
        ("regret", figure(result.regret)),
    ]
