"""Replays rules on many tables, seeds and numbers of workers, with one record for each replay."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

import attrs

from n4m_pure.errors import DataError, SettingError
from n4m_pure.history import TrialId
from n4m_pure.replay.advice import REGRET_WEIGHT
from n4m_pure.replay.clock import seeded_jobs
from n4m_pure.replay.curves import Curves, as_curves
from n4m_pure.replay.estimates import Estimate, mean_of
from n4m_pure.replay.manifest import Manifest, digest, digest_of
from n4m_pure.replay.simulate import replay
from n4m_pure.replay.tasks import Executor, results_of
from n4m_pure.rules import Rule, settings
from n4m_pure.rules.expression import expression

# A function gives a rule that suits each table, such as a `Hyperband` of its length.
Contender: TypeAlias = Rule | Callable[[Curves], Rule]


class Record(NamedTuple):
    table: str
    rule: str
    seed: int
    workers: int
    trials: int
    steps_total: int
    steps_used: int
    steps_share: float
    time: float  # On the virtual clock.
    pruned: int
    censored: int
    best_trial: TrialId | None
    best_score: float | None
    regret: float | None
    relative_regret: float | None
    winner_lost: bool
    cost: float | None  # steps_share + 10 * relative_regret


_FIGURES = ("cost", "steps_share", "relative_regret", "steps_used", "time", "winner_lost")


@attrs.frozen
class Sweep:
    """What `sweep` found. Its statistics average within each table first, so each counts once.

    A `figure` is "cost", "steps_share", "relative_regret", "steps_used", "time" or "winner_lost".
    The cost is the share of steps + 10 * the relative regret.
    """

    _records: tuple[Record, ...] = attrs.field(repr=False)
    manifest: Manifest
    """What the figures were made from."""

    def records(self) -> list[dict[str, Any]]:
        """A dict for each replay. `pandas.DataFrame` takes the list.

        Its keys are table, rule, seed, workers, steps_share, time and cost, and these figures of a
        `Simulation`: trials, steps_total, steps_used, pruned, censored, best_trial, best_score,
        regret, relative_regret and winner_lost.
        """
        return [record._asdict() for record in self._records]

    def means(self, figure: str = "cost") -> dict[str, dict[str, float]]:
        """The mean of a figure, by table and then by rule. A table that lacks it is left out."""
        figure = settings.as_choice("figure", figure, _FIGURES)
        values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for record in self._records:
            if (value := getattr(record, figure)) is not None:
                values[record.table][record.rule].append(value)
        if not values:
            raise DataError(f"no replay has a {figure}: no curve ends on a finite score")
        return {
            table: {rule: fmean(each) for rule, each in by_rule.items()}
            for table, by_rule in values.items()
        }

    def ranks(self, figure: str = "cost") -> dict[str, float]:
        """Each rule's average rank over the tables, the best first. Ties share their ranks."""
        ranks = defaultdict(list)
        for means in self.means(figure).values():
            for rule, own in means.items():
                ahead = sum((other < own) + (other <= own) for other in means.values())
                ranks[rule].append((ahead + 1) / 2)
        return dict(
            sorted(((rule, fmean(each)) for rule, each in ranks.items()), key=lambda pair: pair[1])
        )

    def difference(self, rule: Rule | str, other: Rule | str, figure: str = "cost") -> Estimate:
        """`rule` less `other`, paired by table, with a 95% interval. Below 0, `rule` is better."""
        tables = list(self.means(figure).values())
        first, second = (
            settings.as_choice(
                "the rule", one if isinstance(one, str) else expression(one), tuple(tables[0])
            )
            for one in (rule, other)
        )
        return mean_of([means[first] - means[second] for means in tables])


def _named(rules: Iterable[Contender] | Mapping[str, Contender]) -> dict[str, Contender]:
    if isinstance(rules, Mapping):
        return {str(name): rule for name, rule in rules.items()}
    if isinstance(rules, str) or not isinstance(rules, Iterable):
        raise settings.refusal("rules", "a list of rules, or a dict of them by name", rules)
    return {expression(settings.as_rule(rule)): settings.as_rule(rule) for rule in rules}


def _for_table(rule: Any, curves: Curves) -> Rule:
    return settings.as_rule(
        rule(curves) if callable(rule) and not hasattr(rule, "decide") else rule
    )


def _integers(name: str, values: Iterable[int], least: int) -> list[int]:
    return list(dict.fromkeys(settings.as_integer(name, value, least=least) for value in values))


def _replays(
    table: str,
    curves: Curves,
    rules: Mapping[str, Rule],
    seed: int,
    workers: Sequence[int],
    trials: int | None,
) -> list[Record]:
    jobs = seeded_jobs(curves, seed)[:trials]
    if len(jobs) < len(curves):
        curves = curves.with_curves(job.curve for job in jobs)
    records = []
    for count in workers:
        for name, rule in rules.items():
            run = replay(rule, curves, count, jobs)
            share, relative = run.steps_used / run.steps_total, run.relative_regret
            steps = run.trials, run.steps_total, run.steps_used, share, run.endings[-1].time
            best = run.best_trial, run.best_score, run.regret, relative, run.winner_lost
            cost = None if relative is None else share + REGRET_WEIGHT * relative
            records.append(
                Record(table, name, seed, count, *steps, run.pruned, run.censored, *best, cost)
            )
    return records


def sweep(
    rules: Iterable[Rule] | Mapping[str, Contender],
    tables: Mapping[str, Curves],
    *,
    seeds: int | Iterable[int],
    workers: int | Iterable[int] = (1,),
    trials: int | None = None,
    executor: Executor | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Sweep:
    """Replays each rule on each table, with each seed and each number of workers.

    `rules` is a list, or a dict by name, whose values may also be functions from a table to a rule.
    `seeds=5` means the seeds 0 to 4. With `trials`, only that many trials of each table are played,
    other ones for each seed. An `executor` changes nothing in the result.
    """
    named = _named(rules)
    if not isinstance(tables, Mapping):
        raise settings.refusal("tables", "a dict from names to Curves", tables)
    if not isinstance(seeds, Iterable):
        seeds = range(settings.as_integer("seeds", seeds, least=1))
    seeds = _integers("each seed", seeds, 0)
    workers = _integers("workers", workers if isinstance(workers, Iterable) else [workers], 1)
    trials = None if trials is None else settings.as_integer("trials", trials, least=1)
    if not (named and tables and seeds and workers):
        raise SettingError("a sweep needs at least one rule, table, seed and number of workers")

    chosen = {
        table: {name: _for_table(rule, as_curves(curves)) for name, rule in named.items()}
        for table, curves in tables.items()
    }
    tasks = [
        (table, curves, chosen[table], seed, workers, trials)
        for table, curves in tables.items()
        for seed in seeds
    ]
    every = {repr(rule): rule for of_table in chosen.values() for rule in of_table.values()}
    data = digest(*((table, digest_of(curves)) for table, curves in tables.items()))
    manifest = Manifest.of(every.values(), data, None, seeds=seeds, workers=workers, trials=trials)
    return Sweep(tuple(results_of(_replays, tasks, executor, progress)), manifest)
