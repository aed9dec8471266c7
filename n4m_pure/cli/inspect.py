"""Show what is understood of a file or a folder."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace

from n4m_pure.cli import source
from n4m_pure.cli.output import figure, say, say_json, say_table
from n4m_pure.replay.manifest import Manifest, digest_of

MOST_TRIALS_SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    source.add_source_arguments(parser)


def run(options: Namespace) -> None:
    reading = source.read(options)
    direction = reading.direction or options.direction
    # Nothing below depends on the direction, so it may be left open here.
    curves = reading.to_curves(
        options.direction or direction or "minimize", options.final, raw_steps=True
    )
    steps, every = curves.steps, curves.curves
    facts = {
        **source.facts_of(reading, curves),
        "direction": direction,
        "trials": len(curves),
        "steps_total": curves.steps_total,
        "distinct_steps": len(steps),
        "first_step": steps[0],
        "last_step": steps[-1],
        "diverged": sum(not all(map(math.isfinite, curve.scores)) for curve in every),
        "cut_short": curves.cut_short,
        "timed": curves.timed,
    }
    notes = source.remarks(reading, curves, options.raw_steps)
    if options.json:
        manifest = Manifest.of([], digest_of(curves), None)
        say_json(facts | {"passed_over": reading.passed_over, "manifest": manifest, "notes": notes})
        return
    facts["direction"] = direction or "not stated; a replay needs --direction"
    say_table([(name.replace("_", " "), value) for name, value in facts.items()], left=2)
    say("")
    rows = [
        (curve.trial, len(curve.steps), figure(curve.scores[0]), figure(curve.scores[-1]))
        for curve in every[:MOST_TRIALS_SHOWN]
    ]
    say_table([("first trials", "reports", "first score", "last score"), *rows])
    say("", *notes)
