"""Replay recorded curves under one rule."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from n4m_pure.cli import source
from n4m_pure.cli.output import figure, say, say_json, say_table
from n4m_pure.replay import simulate
from n4m_pure.replay.summary import headline
from n4m_pure.rules import parse_rule
from n4m_pure.rules.expression import expression
from n4m_pure.rules.rungs import missed_rungs


def add_arguments(parser: ArgumentParser) -> None:
    source.add_replay_arguments(parser)
    source.add_rule_argument(parser)
    parser.add_argument("--seed", type=int, help="shuffle the start order (default: file order)")


def run(options: Namespace) -> None:
    rule = parse_rule(options.rule)
    curves, facts, notes = source.load(options)
    result = simulate(rule, curves, workers=options.workers, seed=options.seed)
    notes += missed_rungs(rule, curves.steps)
    if lost := result.lost_winner:
        notes.append(f"The winner, trial {lost.trial}, was lost. {lost.verdict}")
    if options.json:
        keys = (
            *("trials", "steps_total", "steps_used", "pruned", "censored"),
            *("best_trial", "best_score", "regret", "winner_lost"),
        )
        settings = {"rule": repr(rule), "direction": curves.direction, "workers": options.workers}
        figures = {key: getattr(result, key) for key in keys}
        say_json(settings | facts | figures | {"notes": notes})
        return

    used, total, best = result.steps_used, result.steps_total, result.best_trial
    say(headline(curves, options.workers), "")
    rows = [
        ("rule", expression(rule)),
        ("steps used", f"{used:,} of {total:,} ({used / total:.1%})"),
        ("completed", result.count("completed")),
        ("pruned", result.pruned),
        ("censored", result.censored),
        ("best trial", "none" if best is None else f"{best}, with {figure(result.best_score)}"),
        ("regret", figure(result.regret)),
    ]
    say_table(rows, left=2)
    say("", *notes)
