"""Tells what each rule would do on the next sweep like a recorded one, and recommends one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from math import nan
from statistics import fmean
from typing import NamedTuple

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.history import TrialId
from n4m_pure.replay import advice, estimates, resample, summary
from n4m_pure.replay.advice import REGRET_WEIGHT, Run
from n4m_pure.replay.clock import seeded_jobs
from n4m_pure.replay.curves import Curves, as_curves
from n4m_pure.replay.estimates import Estimate
from n4m_pure.replay.grid import default_rule, default_rules
from n4m_pure.replay.manifest import Manifest, digest_of
from n4m_pure.replay.prizes import Prizes, better_trials_lost
from n4m_pure.replay.simulate import replay
from n4m_pure.replay.simulation import steps_unrecorded
from n4m_pure.replay.tasks import Executor, results_of
from n4m_pure.rules import Rule, settings

# By default, each rule is offered about this many reports, within the bounds on the orders.
REPORTS_PER_RULE = 200_000
FEWEST_ORDERS, MOST_ORDERS = 8, 32
RULES_PER_TASK = 4


@attrs.frozen(kw_only=True)
class Result:
    """What one rule should do in the next sweep, as `compare` estimates it."""

    rule: Rule
    """The rule."""
    orders: int
    """How many resampled sweeps it was played on."""
    steps_used: Estimate
    """The share of the unpruned sweep's steps that it runs."""
    steps_used_at_most: float
    """The same, had each censored trial run on to the last step."""
    time_used: Estimate | None
    """The share of the time that it uses. None unless every curve was timed."""
    regret: Estimate | None
    """How far from the best score it ends. None unless some curve ends on a finite score."""
    relative_regret: Estimate | None
    """The same, as a share of the gap from the best trial to the median one."""
    winner_lost: Estimate | None
    """The chance that it prunes the best trial."""
    censored: float
    """How many trials it kept until their record ran out, on average."""
    survival: Mapping[TrialId, float] = attrs.field(repr=False)
    """Each trial's chance of not being pruned. NaN for a trial that was never drawn."""

    def beats(self, other: Result) -> bool:
        """Whether it is no worse than `other` in steps or in regret, and better in one."""
        ours, theirs = (
            (one.steps_used_at_most, (one.regret and one.regret.mean) or 0) for one in (self, other)
        )
        return ours != theirs and ours[0] <= theirs[0] and ours[1] <= theirs[1]


@attrs.frozen(kw_only=True)
class Comparison:
    """What `compare` found. Print it to read what the command would show."""

    curves: Curves
    """The table as it was replayed, so in the steps that the rules mean."""
    trials: int
    """The size of the next sweep."""
    workers: int
    """How many trials ran at once."""
    seed: int
    """The seed of the resampling."""
    results: tuple[Result, ...]
    """One for each rule, from all trials."""
    regret_weight: float
    """As it was given."""
    recommended: Result | None
    """The rule to use, if any. Half of the trials chose it, and the rest gave its figures."""
    why_none: str | None
    """Where nothing is recommended: the cause, and what would help."""
    manifest: Manifest
    """What the figures were made from."""

    @property
    def front(self) -> tuple[Result, ...]:
        """The results that no other beats."""
        results = self.results
        return tuple(one for one in results if not any(other.beats(one) for other in results))

    def __str__(self) -> str:
        return "\n".join(summary.report(self))


class _Draw(NamedTuple):
    """A resampled sweep."""

    seed: int
    number: int
    rows: list[int]  # Of the table, the best first.
    curves: Curves


def _winners(draws: Sequence[_Draw]) -> float:
    return estimates.effective_count(draw.rows[0] for draw in draws)


def _runs(rules: Sequence[Rule], draw: _Draw, workers: int) -> list[Run]:
    curves = draw.curves
    jobs, runs = seeded_jobs(curves, draw.seed, draw.number), []
    cut_short = (curve.trial for curve in curves.curves if curve.cut_short)
    unpruned = curves.steps_total + steps_unrecorded(curves, cut_short)
    for rule in rules:
        run = replay(rule, curves, workers, jobs)
        shares = run.steps_used / unpruned, (run.steps_used + run.steps_unknown) / unpruned
        survived = bytes(outcome.fate != "pruned" for outcome in run.outcomes)
        runs.append(Run(*shares, run.time_share, better_trials_lost(run), run.censored, survived))
    return runs


def _survival(curves: Curves, draws: Sequence[_Draw], runs: Sequence[Run]) -> dict[TrialId, float]:
    drawn = Counter(row for draw in draws for row in draw.rows)
    survived: Counter[int] = Counter()
    for draw, run in zip(draws, runs, strict=True):
        survived.update(compress(draw.rows, run.survived))
    return {
        curve.trial: survived[row] / drawn[row] if drawn[row] else nan
        for row, curve in enumerate(curves.curves)
    }


def _result(rule: Rule, curves: Curves, draws: Sequence[_Draw], runs: Sequence[Run]) -> Result:
    times = [run.time for run in runs if run.time is not None]
    regret = relative_regret = winner_lost = None
    if prizes := Prizes.of(curves):
        regrets = [prizes.regret(run.better_trials_lost) for run in runs]
        ever_prunes = not all(all(run.survived) for run in runs)
        unseen = prizes.typical_loss if ever_prunes else prizes.regret(0)
        regret = estimates.next_regret([one.absolute for one in regrets], unseen.absolute)
        relative_regret = estimates.next_regret([one.relative for one in regrets], unseen.relative)
        relative_regret = relative_regret._replace(high=min(relative_regret.high, 1.0))
        losses = [run.better_trials_lost != 0 for run in runs]
        winner_lost = estimates.chance_of(losses, _winners(draws))
    return Result(
        rule=rule,
        orders=len(runs),
        steps_used=estimates.next_share([run.steps for run in runs]),
        steps_used_at_most=fmean(run.steps_at_most for run in runs),
        time_used=estimates.next_share(times) if len(times) == len(runs) else None,
        regret=regret,
        relative_regret=relative_regret,
        winner_lost=winner_lost,
        censored=fmean(run.censored for run in runs),
        survival=_survival(curves, draws, runs),
    )


def _draws(curves: Curves, pool: list[int], numbers: range, trials: int, seed: int) -> list[_Draw]:
    draws = []
    for number in numbers:
        rows = resample.resampled_rows(pool, trials, seed, number, whole=number == numbers[0])
        draws.append(_Draw(seed, number, rows, resample.table_of(curves, rows)))
    return draws


def _played(
    rules: Sequence[Rule],
    draws: Sequence[_Draw],
    workers: int,
    executor: Executor | None,
    progress: Callable[[float], None] = lambda share: None,
) -> list[list[Run]]:
    """By rule, and then by draw."""
    groups = [rules[at : at + RULES_PER_TASK] for at in range(0, len(rules), RULES_PER_TASK)]
    tasks = [(group, draw, workers) for draw in draws for group in groups]
    runs = results_of(_runs, tasks, executor, progress)
    return [runs[at :: len(rules)] for at in range(len(rules))]


def compare(
    curves: Curves,
    rules: Iterable[Rule] | None = None,
    *,
    workers: int = 1,
    orders: int | None = None,
    trials: int | None = None,
    seed: int = 0,
    regret_weight: float = REGRET_WEIGHT,
    executor: Executor | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Comparison:
    """Estimates what each rule would save and lose in a sweep like `curves`, and recommends one.

    Each rule is replayed on `orders` sweeps of `trials` trials, which are drawn from the table. By
    default, the rules are the `default_rules` in the source's own steps, and the sweeps are as
    large as the table.

    It recommends `Pace()`, or `PairedRacing()` for folds, unless another rule clearly has a lower
    share of steps + `regret_weight` * relative regret. An `executor`, such as a process pool,
    changes nothing in the result. `progress` is called with the share that is done.
    """
    curves = as_curves(curves)
    if rules is None:
        rules = default_rules(curves := curves.in_source_steps())
    if isinstance(rules, str) or not isinstance(rules, Iterable):
        raise settings.refusal("rules", "a list of rules", rules)
    if not (rules := list(map(settings.as_rule, rules))):
        raise SettingError("there are no rules to compare")
    trials = len(curves) if trials is None else settings.as_integer("trials", trials, least=1)
    if orders is None:
        affordable = REPORTS_PER_RULE * len(curves) // (curves.steps_total * trials)
        orders = min(max(affordable, FEWEST_ORDERS), MOST_ORDERS)
    orders = settings.as_integer("orders", orders, least=2)
    workers = settings.as_integer("workers", workers, least=1)
    seed = settings.as_integer("seed", seed, least=0)
    weight = settings.as_number("regret_weight", regret_weight, "0 or more", lambda w: w >= 0)

    why_none = advice.obstacle(curves)
    ranked, half = resample.ranked_rows(curves), orders // 2
    own_seed = resample.seed_for(curves, ranked, seed)
    choosing, reporting = (ranked, ranked) if why_none else resample.halves(ranked, own_seed)
    earlier = _draws(curves, choosing, range(half), trials, own_seed)
    later = _draws(curves, reporting, range(half, half + orders), trials, own_seed)
    # The recommended rule alone is played on all of the later sweeps.
    draws, more = earlier + later[: orders - half], later[orders - half :]
    by_rule = _played(rules, draws, workers, executor, progress)

    recommended = None
    if why_none is None and (prizes := Prizes.of(curves)):
        default = rules.index(usual) if (usual := default_rule(curves)) in rules else None
        evidence = [of_rule[:half] for of_rule in by_rule]
        chosen = advice.choice(evidence, prizes, _winners(earlier), default, weight)
        if all(run.better_trials_lost is None for run in by_rule[chosen]):
            why_none = "even the best of these rules lets no trial finish."
        else:
            [further] = _played([rules[chosen]], more, workers, executor)
            recommended = _result(rules[chosen], curves, later, by_rule[chosen][half:] + further)
    given = {"workers": workers, "orders": orders, "trials": trials, "regret_weight": weight}
    return Comparison(
        curves=curves,
        trials=trials,
        workers=workers,
        seed=seed,
        results=tuple(
            _result(rule, curves, draws, of_rule)
            for rule, of_rule in zip(rules, by_rule, strict=True)
        ),
        regret_weight=weight,
        recommended=recommended,
        why_none=why_none,
        manifest=Manifest.of(rules, digest_of(curves), seed, **given),
    )
