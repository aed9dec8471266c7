"""Show what each rule would have saved on recorded curves, at what risk, and which to use."""

from __future__ import annotations

import os
import signal
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import attrs

from n4m_pure.cli import source
from n4m_pure.cli.output import progress_bar, say, say_json, say_table
from n4m_pure.replay import Comparison, Estimate, Result, compare, summary
from n4m_pure.replay.compare import REGRET_WEIGHT
from n4m_pure.rules import parse_rule, settings
from n4m_pure.rules.rungs import missed_rungs

# Below this many reports in the table, starting processes costs more than it saves.
FEWEST_REPORTS_FOR_PROCESSES = 500


def add_arguments(parser: ArgumentParser) -> None:
    source.add_replay_arguments(parser)
    parser.add_argument("--rule", action="append", help="a rule to compare; repeat for several")
    parser.add_argument("--orders", type=int, metavar="N", help="start orders (default: 10 to 40)")
    parser.add_argument("--seed", type=int, default=0, help="seeds the start orders (default: 0)")
    parser.add_argument(
        "--regret-weight",
        type=float,
        default=REGRET_WEIGHT,
        metavar="W",
        help="raise it for a more cautious recommendation (default: %(default)g)",
    )
    parser.add_argument("--processes", type=int, metavar="N", help="default: one for each core")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page with plots")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _leave_ctrl_c_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def run(options: Namespace) -> None:
    rules = options.rule and [parse_rule(text) for text in options.rule]
    processes = _cores() if options.processes is None else options.processes
    settings.as_integer("--processes", processes, least=1)
    if options.html:
        from n4m_pure.report import page

        page.check_target(options.html)
    curves, facts, notes = source.load(options)
    notes += (advice for rule in rules or () for advice in missed_rungs(rule, curves.steps))
    with ExitStack() as stack:
        executor = None
        if processes > 1 and curves.steps_total >= FEWEST_REPORTS_FOR_PROCESSES:
            executor = ProcessPoolExecutor(processes, initializer=_leave_ctrl_c_to_the_parent)
            stack.enter_context(executor)
        comparison = compare(
            curves,
            rules,
            workers=options.workers,
            orders=options.orders,
            seed=options.seed,
            regret_weight=options.regret_weight,
            executor=executor,
            progress=stack.enter_context(progress_bar("compare")),
        )
    if options.json:
        say_json(facts | _fields(comparison) | {"notes": notes + summary.caveats(comparison)})
    else:
        _say(comparison, notes)
    if options.html:
        page.write_page(
            comparison, options.html, title=Path(options.path).resolve().name, notes=notes
        )


def _say(comparison: Comparison, notes: list[str]) -> None:
    say(summary.headline(comparison.curves, comparison.workers), *notes, "")
    say_table(summary.table(comparison))
    say("", *summary.advice(comparison), "")
    say(*(f"    {line}" for line in summary.code(comparison)), "", *summary.caveats(comparison))


def _fields(comparison: Comparison) -> dict[str, Any]:
    def plain(result: Result) -> dict[str, Any]:
        fields = attrs.asdict(
            result, recurse=False, filter=lambda field, _: field.name != "survival"
        )
        spelled = {name: one._asdict() for name, one in fields.items() if isinstance(one, Estimate)}
        return fields | spelled | {"rule": repr(result.rule)}

    curves, front = comparison.curves, comparison.front
    return {
        "trials": len(curves),
        "steps_total": curves.steps_total,
        "cut_short": curves.cut_short,
        "direction": curves.direction,
        "workers": comparison.workers,
        "rules": [plain(result) | {"front": result in front} for result in comparison.results],
        "regret_weight": comparison.regret_weight,
        "recommended": comparison.recommended and plain(comparison.recommended),
    }
