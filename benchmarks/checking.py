"""The time that a default `check_rule` and a default `prove` take.

With `--bugs`, how many of the planted bugs `check_rule` catches instead. That takes some minutes.
"""

import statistics
import sys
import time

import attrs

from n4m_pure import Median, Pace, decide
from n4m_pure.testing import Naive, check_rule, prove
from tests.properties.planted import bandit, halving, median, unseen

SLOW_VERDICT = 30e-6


@attrs.frozen
class Slow:
    """A rule that is held up until its verdict has taken 30 µs."""

    rule: Median

    def decide(self, history, trial, step, score):
        ready = time.perf_counter() + SLOW_VERDICT
        verdict = decide(self.rule, history, trial, step, score)
        while time.perf_counter() < ready:
            pass
        return verdict


def naive_median(scan):
    peers = scan.peers()
    return scan.loss > statistics.median(peers) if peers else None


def print_times():
    reference = Naive(naive_median)
    for check, name, rule, second in (
        (check_rule, "30 µs a verdict, with a scan", Slow(Median(1)), reference),
        (check_rule, "Median(1)", Median(1), None),
        (check_rule, "Pace()", Pace(), None),
        (prove, "Median(1)", Median(1), None),
        (prove, "30 µs a verdict, with a scan", Slow(Median(1)), reference),
    ):
        # Each check gets a seed of its own, so that none is spared drawing its studies.
        seeded = {"random_seed": len(name)} if check is check_rule else {}
        start = time.perf_counter()
        check(rule, reference=second, **seeded)
        print(f"{check.__name__:<12}{name:<32}{time.perf_counter() - start:5.1f} s", flush=True)


def is_caught(rule, reference=None):
    try:
        check_rule(rule, reference=reference)
    except AssertionError:
        return True
    return False


def print_catch_rates():
    tuned_on = [
        (median.MedianStopping, median.BUGS, median.definition),
        (halving.Halving, halving.BUGS, halving.definition),
        (bandit.Bandit, bandit.BUGS, bandit.definition),
    ]
    for name, rules in (("unseen", unseen.RULES), ("tuned on", tuned_on)):
        bugs = [(kind(bug), Naive(scan)) for kind, names, scan in rules for bug in names]
        lawful = [(rule, reference) for rule, reference in bugs if not is_caught(rule)]
        missed = [rule for rule, reference in lawful if not is_caught(rule, reference)]
        alarms = sum(is_caught(kind(), Naive(scan)) for kind, _, scan in rules)
        print(
            f"{name}: of {len(bugs)} bugs, {len(bugs) - len(lawful)} caught by default and "
            f"{len(bugs) - len(missed)} with a reference; {alarms} false alarms; missed: {missed}",
            flush=True,
        )


if __name__ == "__main__":
    print_catch_rates() if "--bugs" in sys.argv else print_times()
