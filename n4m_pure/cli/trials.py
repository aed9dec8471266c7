"""List the trials of a journal, with the best one and the steps that pruning saved."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from n4m_pure.cli.output import figure, manifest_of_file, say, say_json, say_table
from n4m_pure.shell import read_journal
from n4m_pure.shell.records import overlooked, steps_saved
from n4m_pure.shell.views import BestFinal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("journal", metavar="JOURNAL")


def run(options: Namespace) -> None:
    journal = read_journal(options.journal)
    history, records = journal.history, journal.records()
    best = history.view(BestFinal()) if isinstance(history.direction, str) else None
    found = {
        "best": best and records[best.number],
        "steps_used": sum(record["steps"] for record in records),
        "steps_saved": steps_saved(history),
        "overlooked": [
            {"trial": trial, "score": score}
            for trial, score in overlooked(history, best, folds=journal.header.folds).items()
        ],
    }
    if options.json:
        manifest = manifest_of_file(options.journal, journal.header.rule)
        say_json({"trials": records, **found, "manifest": manifest})
        return
    header = "trial", "status", "score", "steps", "parameters", "reason"
    say_table([header, *map(_row, records)], left=len(header))
    say("", *_findings(**found))


def _spelt(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_spelt, value))})"
    return figure(value) if isinstance(value, float) else repr(value)


def _params(record: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_spelt(value)}" for name, value in record["params"].items())


def _row(record: dict[str, Any]) -> tuple[object, ...]:
    score = "" if record["score"] is None else _spelt(record["score"])
    if not score and record["last_score"] is not None:
        score = f"last {_spelt(record['last_score'])}"
    return (
        record["trial"],
        record["status"],
        score,
        record["steps"],
        _params(record),
        record["reason"] or "",
    )


def _findings(best: Any, steps_used: Any, steps_saved: Any, overlooked: Any) -> Iterator[str]:
    if best:
        params = best["params"] and f" at {_params(best)}"
        yield f"The best is trial {best['trial']}, with {_spelt(best['score'])}{params or ''}."
    if steps_saved is not None:
        share = steps_saved / (steps_saved + steps_used)
        yield (
            f"{steps_used:,} steps were run. Pruning saved about {steps_saved:,} ({share:.0%}), if "
            "each pruned trial would have run as long as the median completed one."
        )
    for one in overlooked:
        yield (
            f"Trial {one['trial']} was pruned, but its {_spelt(one['score'])} beat the best "
            "completed trial. It may be worth running to its end."
        )
