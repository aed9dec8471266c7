"""Find the trials whose fate depends on the order of arrival."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from n4m_pure.cli import source
from n4m_pure.cli.output import progress_bar, say, say_json, say_table
from n4m_pure.cli.own_rules import rule_of
from n4m_pure.replay import OrderAnalysis, Witness, orders
from n4m_pure.replay.summary import headline
from n4m_pure.rules.expression import expression

MOST_SHOWN = 20


def add_arguments(parser: ArgumentParser) -> None:
    source.add_replay_arguments(parser)
    source.add_rule_argument(parser)
    parser.add_argument("--samples", type=int, metavar="N", help="orders to try, if not all")
    parser.add_argument("--seed", type=int, default=0, help="seeds the samples (default: 0)")


def run(options: Namespace) -> None:
    rule = rule_of(options.rule, options.module)
    curves, facts, notes = source.load(options)
    with progress_bar("orders") as progress:
        found = orders(
            rule,
            curves,
            workers=options.workers,
            samples=options.samples,
            seed=options.seed,
            progress=progress,
        )
    if options.json:
        keys = (
            *("exhaustive", "orders", "independent", "order_dependent"),
            *("survival", "winner_lost", "winner_ever_lost", "manifest"),
        )
        witness = found.witness and _witness_fields(found.witness)
        fields = {key: getattr(found, key) for key in keys}
        say_json({"rule": repr(rule), **facts, **fields, "witness": witness, "notes": notes})
        return
    say(f"{expression(rule)} on {headline(curves, options.workers)}", *notes)
    _say_findings(found)
    if found.witness:
        _say_witness(found.witness)


def _say_findings(found: OrderAnalysis) -> None:
    torn = sorted(found.order_dependent, key=lambda trial: -found.survival[trial])
    if found.exhaustive:
        say(f"The search was exhaustive: all {found.orders:,} orders.")
        none = "No trial's fate depends on the order."
    else:
        say(f"The search was not exhaustive: a sample of {found.orders:,} orders.")
        none = "No trial's fate changed within the sample; other orders may still change one."
    say(f"The chance of losing the winner is {found.winner_lost:.1%} over these orders.", "")
    if not torn:
        say(none)
        return
    say(f"The fate of {len(torn):,} of {len(found.survival):,} trials depends on the order:")
    rows = [(trial, f"{found.survival[trial]:.1%}") for trial in torn[:MOST_SHOWN]]
    say_table([("trial", "chance of surviving"), *rows])
    if len(torn) > MOST_SHOWN:
        say(f"... and {len(torn) - MOST_SHOWN:,} more; --json lists all.")


def _say_witness(witness: Witness) -> None:
    first, second = witness.swapped
    say("", f"Witness: one swap decides the fate of trial {witness.trial}.")
    for side, one, other in ((witness.pruned, first, second), (witness.survived, second, first)):
        order = " ".join(map(str, side.order[:MOST_SHOWN]))
        more = " ..." if len(side.order) > MOST_SHOWN else ""
        say(f"  With {one} before {other} (start order {order}{more}):", f"    {side.verdict}")
    say("To replay it, save the output of --json, and give that to simulate as --witness.")


def _witness_fields(witness: Witness) -> dict[str, Any]:
    sides = {
        name: {"order": side.order, "arrivals": side.arrivals, "verdict": side.verdict}
        for name, side in (("pruned", witness.pruned), ("survived", witness.survived))
    }
    return {"trial": witness.trial, "step": witness.step, "swapped": witness.swapped, **sides}
