"""Finds the trials whose fate depends on the order in which a study happens to run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import permutations
from math import factorial, inf

import attrs

from n4m_pure.history import History, TrialId
from n4m_pure.replay.clock import Job, empty_history, listed_jobs, play, seeded_jobs
from n4m_pure.replay.curves import Curves, as_curves
from n4m_pure.replay.manifest import Manifest, digest_of
from n4m_pure.replay.simulate import replay
from n4m_pure.replay.witness import Witness, find_witness
from n4m_pure.rules import Rule, settings
from n4m_pure.rules.protocol import as_rule

ALWAYS_EXHAUSTIVE_TRIALS = 7  # On one worker.
# A search gives up on an order less likely than one in MOST_ORDERS, or when it is on course to
# deliver more than MOST_REPORTS.
MOST_ORDERS = 1_000_000
MOST_REPORTS = 1_200_000
FEWEST_SAMPLES, MOST_SAMPLES = 20, 2_000


@attrs.frozen(kw_only=True)
class OrderAnalysis:
    """What `orders` found. Chances are those of `simulate` with a random seed."""

    exhaustive: bool
    """Whether every order was played, and not only a sample."""
    orders: int
    """How many were played."""
    survival: Mapping[TrialId, float]
    """Each trial's chance of not being pruned."""
    order_dependent: tuple[TrialId, ...]
    """The trials that were pruned in one order and kept in another. A sample may miss some."""
    winner_lost: float
    """The chance that all trials with the best final score are pruned."""
    witness: Witness | None
    """For the best of those trials, two orders that show it."""
    manifest: Manifest
    """What the figures were made from."""

    @property
    def winner_ever_lost(self) -> bool | None:
        """Whether any order loses the winner. None where a sample did not, which proves nothing."""
        return True if self.winner_lost else (False if self.exhaustive else None)

    @property
    def independent(self) -> bool | None:
        """Whether every order gives each trial the same fate; None where a sample cannot tell."""
        return False if self.order_dependent else (True if self.exhaustive else None)


class _Findings:
    """Each finding comes with `odds`: it belongs to an order of the chance 1 / `odds`."""

    def __init__(self, curves: Curves) -> None:
        best = min(curves.final_losses)
        self.winners = {row for row, loss in enumerate(curves.final_losses) if loss == best < inf}
        self.survivals: list[Counter[int]] = [Counter() for _ in curves.curves]
        self.winner_losses: Counter[int] = Counter()
        self.orders = 0
        # A history in which the row survives (True), and one in which it is pruned.
        self.examples: dict[tuple[int, bool], History] = {}

    def add_fate(self, row: int, survived: bool, history: History, odds: int) -> None:
        self.survivals[row][odds] += survived
        self.examples.setdefault((row, survived), history)

    def add_order(self, winner_kept: bool, odds: int) -> None:
        self.orders += 1
        self.winner_losses[odds] += bool(self.winners) and not winner_kept


class _TooManyOrdersError(Exception):
    pass


class _Search:
    """Depth first. Orders that begin alike share the history of their beginning."""

    def __init__(self, rule: Rule, curves: Curves, workers: int) -> None:
        self._rule, self._jobs, self._workers = rule, listed_jobs(curves), workers
        self._unlimited = workers == 1 and len(curves) <= ALWAYS_EXHAUSTIVE_TRIALS
        self._reports, self._share_done = 0, 0.0
        self.findings = _Findings(curves)

    def explore(
        self, history: History, waiting: list[int], running: dict[int, int], kept: bool, odds: int
    ) -> None:
        """`running` gives the index of each row's next report; `kept`, that a winner survived."""
        on_course = self._reports <= MOST_REPORTS * (self._share_done + 0.02)
        if not (self._unlimited or (on_course and odds <= MOST_ORDERS)):
            raise _TooManyOrdersError
        if waiting and len(running) < self._workers:
            for row in waiting:
                started = history.start(self._jobs[row].curve.trial)
                rest = [other for other in waiting if other != row]
                self.explore(started, rest, running | {row: 0}, kept, odds * len(waiting))
        elif running:
            for row in running:
                self._deliver(row, history, waiting, dict(running), kept, odds * len(running))
        else:
            self.findings.add_order(kept, odds)
            self._share_done += 1 / odds

    def _deliver(
        self,
        row: int,
        history: History,
        waiting: list[int],
        running: dict[int, int],
        kept: bool,
        odds: int,
    ) -> None:
        findings, index = self.findings, running[row]
        while True:
            history, outcome = play(self._rule, history, self._jobs[row], index)
            index += 1
            # A trial that runs alone leaves nothing to choose until it ends.
            if outcome or len(running) > 1:
                break
        self._reports += index - running[row]
        running[row] = index
        if outcome:
            del running[row]
            findings.add_fate(row, outcome.fate != "pruned", history, odds)
            kept = kept or (outcome.fate == "completed" and row in findings.winners)
        self.explore(history, waiting, running, kept, odds)


def _searched(rule: Rule, curves: Curves, workers: int) -> _Findings | None:
    if curves.timed and workers > 1:  # The start order settles all else.
        if len(curves) > ALWAYS_EXHAUSTIVE_TRIALS:
            return None
        every = permutations(listed_jobs(curves))
        return _played(rule, curves, workers, every, factorial(len(curves)), lambda share: None)
    search = _Search(rule, curves, workers)
    try:
        search.explore(empty_history(curves), list(range(len(curves))), {}, False, 1)
    except _TooManyOrdersError:
        return None
    return search.findings


def _played(
    rule: Rule,
    curves: Curves,
    workers: int,
    orders: Iterable[Sequence[Job]],
    count: int,
    tick: Callable[[float], None],
) -> _Findings:
    findings = _Findings(curves)
    for done, jobs in enumerate(orders, 1):
        run = replay(rule, curves, workers, jobs)
        for row, outcome in enumerate(run.outcomes):
            findings.add_fate(row, outcome.fate != "pruned", run.history, count)
        findings.add_order(not run.winner_lost, count)
        tick(done / count)
    return findings


def _chance(counts_by_odds: Counter[int]) -> float:
    return float(sum(Fraction(count, odds) for odds, count in counts_by_odds.items()))


def orders(
    rule: Rule,
    curves: Curves,
    *,
    workers: int = 1,
    samples: int | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> OrderAnalysis:
    """Finds the trials whose fate depends on the order in which a study happens to run.

    It plays every start order and, with several workers, every interleaving of untimed reports.
    Where those are too many, it plays `samples` seeded ones: by default, fewer for a larger table.
    """
    rule, curves = as_rule(rule), as_curves(curves)
    workers = settings.as_integer("workers", workers, least=1)
    seed = settings.as_integer("seed", seed, least=0)
    if samples is None:
        samples = min(max(MOST_REPORTS // curves.steps_total, FEWEST_SAMPLES), MOST_SAMPLES)
    samples = settings.as_integer("samples", samples, least=1)

    searched = _searched(rule, curves, workers)
    drawn = (seeded_jobs(curves, seed, draw) for draw in range(samples))
    findings = searched or _played(rule, curves, workers, drawn, samples, progress)
    examples, trials = findings.examples, [curve.trial for curve in curves.curves]
    torn = [
        row for row in range(len(trials)) if (row, True) in examples and (row, False) in examples
    ]
    witness = None
    if torn:
        # The better the trial, the more its loss matters.
        row = min(torn, key=curves.final_losses.__getitem__)
        witness = find_witness(
            rule, curves, workers, row, examples[row, False], examples[row, True]
        )
    return OrderAnalysis(
        exhaustive=searched is not None,
        orders=findings.orders,
        survival=dict(zip(trials, map(_chance, findings.survivals), strict=True)),
        order_dependent=tuple(trials[row] for row in torn),
        winner_lost=_chance(findings.winner_losses),
        witness=witness,
        manifest=Manifest.of([rule], digest_of(curves), seed, workers=workers, samples=samples),
    )
