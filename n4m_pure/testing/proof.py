"""Tries the laws on every history within a scope."""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite, nan
from typing import NamedTuple

import attrs

from n4m_pure.errors import SettingError
from n4m_pure.history.inputs import plain_float
from n4m_pure.rules import Rule, settings
from n4m_pure.rules.nesting import objectives_for
from n4m_pure.testing.examiner import Examiner
from n4m_pure.testing.law import Law
from n4m_pure.testing.laws import Laws
from n4m_pure.testing.pending import PendingReport
from n4m_pure.testing.scope import Scope, counts_by_move

# Without `moves`, a proof goes as deep as these numbers of reports allow.
REPORTS_FOR_ALL_LAWS = 25_000
REPORTS_FOR_COMPARING = 250_000
# A larger scope is refused.
MOST_REPORTS = 5_000_000
MOST_TRIALS, MOST_STEPS = 6, 12


@attrs.frozen
class Proof:
    """What `prove` tried. No report within its scope broke a law."""

    scope: Scope
    """Which histories were tried."""
    reports: int
    """How many reports were tried."""
    judged: int
    """How many of them the rule judged."""
    pruned_finite: int
    """How many finite scores it pruned. If none, its settings are too large for the scope."""

    def __str__(self) -> str:
        nothing = "\nThat shows little: use smaller settings, so that it prunes within this scope."
        return (
            f"Proved up to {self.scope}.\nOf {self.reports:,} reports, it judged {self.judged:,} "
            f"and pruned {self.pruned_finite:,} with a finite score."
        ) + nothing * (not self.pruned_finite)


def _as_scores(scores: Iterable[float]) -> tuple[float, ...]:
    given = [plain_float(score) for score in scores] if isinstance(scores, Iterable) else []
    if not given or None in given:
        raise settings.refusal("scores", "one or more numbers", scores)
    return tuple(dict.fromkeys(score for score in given if score is not None))


class _Depth(NamedTuple):
    moves: int
    is_whole: bool


def _deepest(trials: int, steps: int, scores: int, most_reports: int) -> _Depth:
    """The most moves that so many reports allow."""
    total, deepest = 0, 1
    for move, count in enumerate(counts_by_move(trials, steps, scores), 1):
        total += count.in_any_order
        if total > most_reports:
            return _Depth(deepest, is_whole=False)
        deepest = move if count.in_any_order else deepest
    return _Depth(deepest, is_whole=True)


def scope_of(trials: int, steps: int, scores: Iterable[float], moves: int | None = None) -> Scope:
    trials = settings.as_integer("trials", trials, least=1)
    steps = settings.as_integer("steps", steps, least=1)
    scores = _as_scores(scores)
    if trials > MOST_TRIALS or steps > MOST_STEPS:
        raise SettingError(
            f"this scope is too large: prove takes up to {MOST_TRIALS} trials and {MOST_STEPS} "
            "steps; check_rule samples larger studies"
        )
    size = trials, steps, len(scores)
    if sum(count.in_turn for count in counts_by_move(*size, in_turn=True)) > MOST_REPORTS:
        raise SettingError(
            f"this scope is too large: it has more than {MOST_REPORTS:,} reports; "
            "take fewer trials, steps or scores"
        )
    if moves is None:
        depth = _deepest(*size, REPORTS_FOR_ALL_LAWS)
        compared = _deepest(*size, REPORTS_FOR_COMPARING).moves
        return Scope(trials, steps, scores, depth.moves, compared, depth.is_whole)
    moves, limit = settings.as_integer("moves", moves, least=1), _deepest(*size, MOST_REPORTS)
    if moves > limit.moves and not limit.is_whole:
        raise SettingError(
            f"this scope is too large: {moves} moves give more than {MOST_REPORTS:,} reports; "
            f"take at most {limit.moves}, or fewer trials, steps or scores"
        )
    depth = limit if moves >= limit.moves else _Depth(moves, is_whole=False)
    return Scope(trials, steps, scores, depth.moves, depth.moves, depth.is_whole)


def prove(
    rule: Rule,
    *,
    trials: int = 3,
    steps: int = 2,
    scores: Iterable[float] = (0.0, 1.0, 2.0, nan),
    laws: Laws = (),
    reference: Rule | None = None,
    exempt_from: Laws = (),
    moves: int | None = None,
) -> Proof:
    """Tries the laws of `check_rule` on every small history, where that only samples them.

    The histories have up to `trials` trials, which report any of `scores` at up to `steps` steps.
    `moves` bounds their length, as `Scope` explains; by default it is what takes under a minute. A
    scope of more than five million reports is refused.

    Short histories come first, so an `AssertionError` has a counter-example of the fewest moves.
    """
    examiner = Examiner(rule, laws, reference, exempt_from)
    scope = scope_of(trials, steps, scores, moves)
    if objectives_for(rule) > 1:
        raise SettingError("prove takes one objective: prove the rule within OnObjective alone")
    for_each_score = [law for law in examiner.laws if not law.of_the_history]
    comparing = (*examiner.named, *examiner.agreement[:1])
    reports = judged = pruned = 0

    def laws_for(pending: PendingReport, in_full: bool) -> Iterable[Law]:
        if not in_full:
            return comparing
        return examiner.laws if pending.score is scope.scores[0] else for_each_score

    # Each trial has at most a start, its reports and an ending.
    for move in range(1, scope.trials * (scope.steps + 2)):
        for site in scope.sites(move):
            for pending in site.reports:
                in_full = move <= scope.moves or site.in_turn
                verdict = examiner.require(pending, laws_for(pending, in_full))
                reports += 1
                if verdict is not None:
                    judged += verdict.judged
                    pruned += verdict.prune and isfinite(pending.score)
    if impure := examiner.memory():
        raise examiner.error(impure)
    return Proof(scope, reports, judged, pruned)
