"""Recommend a rule for your next sweep, and show what each would save and risk."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import attrs

from n4m_pure.cli import source
from n4m_pure.cli.output import progress_bar, say, say_json
from n4m_pure.cli.own_rules import own_rules, rule_of
from n4m_pure.cli.processes import cores, pool_of
from n4m_pure.replay import Comparison, Estimate, Result, compare, default_rules, summary
from n4m_pure.replay.advice import REGRET_WEIGHT
from n4m_pure.rules import settings
from n4m_pure.rules.rungs import missed_rungs

# Below this many reports in the table, starting processes costs more than it saves.
FEWEST_REPORTS_FOR_PROCESSES = 500


def add_arguments(parser: ArgumentParser) -> None:
    source.add_replay_arguments(parser)
    parser.add_argument("--rule", action="append", help="a rule to compare; repeat for several")
    parser.add_argument(
        "--orders", type=int, metavar="N", help="sweeps to resample (default: 8 to 32)"
    )
    parser.add_argument(
        "--trials", type=int, metavar="N", help="of your next sweep (default: as PATH)"
    )
    parser.add_argument("--seed", type=int, default=0, help="seeds the resampling (default: 0)")
    parser.add_argument(
        "--regret-weight",
        type=float,
        default=REGRET_WEIGHT,
        metavar="W",
        help="raise it for a more cautious recommendation (default: %(default)g)",
    )
    parser.add_argument("--processes", type=int, metavar="N", help="default: one for each core")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page with plots")


def run(options: Namespace) -> None:
    rules = options.rule and [rule_of(text, options.module) for text in options.rule]
    processes = cores() if options.processes is None else options.processes
    settings.as_integer("--processes", processes, least=1)
    if options.html:
        from n4m_pure.report import page

        page.check_target(options.html)
    curves, facts, notes = source.load(options)
    if options.module and not rules:
        rules = [*default_rules(curves), *own_rules(options.module)]
    notes += (advice for rule in rules or () for advice in missed_rungs(rule, curves.steps))
    if curves.steps_total < FEWEST_REPORTS_FOR_PROCESSES:
        processes = 1
    with pool_of(processes) as executor, progress_bar("compare") as progress:
        comparison = compare(
            curves,
            rules,
            workers=options.workers,
            orders=options.orders,
            trials=options.trials,
            seed=options.seed,
            regret_weight=options.regret_weight,
            executor=executor,
            progress=progress,
        )
    try:
        if options.json:
            say_json(facts | _fields(comparison) | {"notes": notes + summary.caveats(comparison)})
        else:
            say(*summary.report(comparison, notes))
    finally:  # Neither output may be lost because the other could not be written.
        if options.html:
            title = Path(options.path).resolve().name
            page.write_page(comparison, options.html, title=title, notes=notes)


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
        "why_none": comparison.why_none,
        "code": summary.code(comparison),
        "manifest": comparison.manifest,
    }
