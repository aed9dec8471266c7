"""The order analysis against brute force that shares nothing."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from n4m_pure import Asha, Curves, History, Median, Never, SettingError, decide, orders, simulate
from n4m_pure.testing import curves, rules, scores
from tests.properties.reach import run_until_reached

eager_rules = st.sampled_from([Median(1), Asha(2), Asha(2, every_step=True), None]).flatmap(
    lambda rule: st.just(rule) if rule else rules(depth=1)
)


def replayed(rule, table, moves):
    """Plays `moves` from nothing. A trial's first move starts it, and each later one reports."""
    history = History(table.direction, last_step=table.steps[-1])
    fates, by_trial = {}, {curve.trial: curve for curve in table.curves}
    for trial in moves:
        if trial not in history.trials:
            history = history.start(trial)
            continue
        curve, index = by_trial[trial], len(history.trials[trial].scores)
        report = trial, curve.steps[index], curve.scores[index]
        prune, last = decide(rule, history, *report).prune, index == len(curve.steps) - 1
        history = history.report(*report)
        if last and not curve.cut_short and not prune:
            history, fates[trial] = history.finish(trial, "completed", curve.scores[-1]), True
        elif prune or last:
            history, fates[trial] = (
                history.finish(trial, "pruned" if prune else "cancelled"),
                not prune,
            )
    return history, fates


def every_order(rule, table, workers, moves=(), chance=Fraction(1)):
    history, fates = replayed(rule, table, moves)
    running = [trial for trial in history.trials if trial not in fates]
    waiting = [curve.trial for curve in table.curves if curve.trial not in history.trials]
    choices = waiting if waiting and len(running) < workers else running
    if not choices:
        yield moves, chance, fates
    for trial in choices:
        yield from every_order(rule, table, workers, (*moves, trial), chance / len(choices))


@pytest.mark.parametrize(("workers", "trials", "steps"), [(1, 4, 3), (2, 3, 2), (3, 3, 2)])
def test_the_search_agrees_with_brute_force(workers, trials, steps):
    seen = Counter()

    rows = st.lists(st.lists(scores(), min_size=2, max_size=steps), min_size=2, max_size=trials)
    whole = rows.map(lambda rows: Curves.of(rows, direction="minimize"))

    @given(eager_rules, whole | curves(max_trials=trials, max_steps=steps))
    def agrees(rule, table):
        found, everything = (
            orders(rule, table, workers=workers),
            list(every_order(rule, table, workers)),
        )
        survival, best = defaultdict(Fraction), min(table.final_losses)
        winners = [
            c.trial
            for c, loss in zip(table.curves, table.final_losses, strict=True)
            if loss == best < 1e99
        ]
        for _, chance, fates in everything:
            for trial, survived in fates.items():
                survival[trial] += chance * survived
        lost = sum(c for _, c, fates in everything if winners and not any(map(fates.get, winners)))
        assert (found.exhaustive, found.orders) == (True, len(everything))
        assert found.survival == {trial: float(chance) for trial, chance in survival.items()}
        assert set(found.order_dependent) == {trial for trial, c in survival.items() if 0 < c < 1}
        assert (found.winner_lost, found.winner_ever_lost) == (float(lost), lost > 0)
        assert found.independent is (found.witness is None)
        seen[found.independent] += 1
        if witness := found.witness:
            fates_of = {moves: fates for moves, _, fates in everything}
            for side, survives in ((witness.pruned, False), (witness.survived, True)):
                assert (
                    fates_of[tuple(move.trial for move in side.arrivals)][witness.trial] is survives
                )
            assert witness.pruned.verdict.prune
            assert not witness.survived.verdict.prune

    run_until_reached(agrees, lambda: min(seen[True], seen[False]) >= 5)


def test_a_witness_on_one_worker_swaps_two_neighbours():
    table = Curves.of([[(7 * n) % 30, 0] for n in range(30)], direction="minimize")
    witness = orders(Asha(), table, samples=20).witness
    first, second = witness.pruned.order, witness.survived.order
    [at, following] = [n for n in range(30) if first[n] != second[n]]
    assert following == at + 1
    assert [move.trial for move in witness.swapped] == list(first[at : at + 2])
    fates = [simulate(Asha(), table, order=o).outcomes[witness.trial].fate for o in (first, second)]
    assert fates == ["pruned", "completed"]


def test_seven_trials_are_searched_exhaustively():
    table = Curves.of([[n, n] for n in range(7)], direction="minimize")
    found = orders(Asha(), table)
    kept = sum(not order[2:].count(6) for order in permutations(range(7)))
    assert (found.exhaustive, found.orders, found.survival[6]) == (True, 5040, kept / 5040)


def test_a_sample_never_claims_independence():
    found = orders(Never(), Curves.of([[0.5] * 3] * 30, direction="minimize"), workers=2, samples=5)
    assert (found.exhaustive, found.orders, found.order_dependent) == (False, 5, ())
    assert found.independent is found.winner_ever_lost is None


def test_samples_draw_from_the_distribution_that_the_search_weighs(monkeypatch):
    table = Curves.of([[3, 1, 0], [1, 2, 3], [2, 3, 1]], direction="minimize")
    exact = orders(Median(1), table, workers=2)
    monkeypatch.setitem(orders.__globals__, "MOST_ORDERS", 1)
    sampled = orders(Median(1), table, workers=2, samples=4000)
    assert (exact.exhaustive, sampled.exhaustive) == (True, False)
    assert dict(sampled.survival) == pytest.approx(dict(exact.survival), abs=0.025)


def test_bad_settings_are_refused():
    with pytest.raises(SettingError, match="workers must be"):
        orders(Never(), Curves.of([[1]], direction="minimize"), workers=0)
