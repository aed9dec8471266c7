"""The persistent containers against lists and dicts, at sizes that reach their upper levels."""

import math
import random
import statistics as textbook
from bisect import bisect_left, insort

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from n4m_pure.history import EMPTY_COLUMN, EMPTY_TABLE, column, log, statistics
from n4m_pure.history.tournament import Tournament
from tests.properties.oracle import middle

DRAWS = {
    "random": lambda rng, n: rng.random(),
    "few values": lambda rng, n: float(rng.randrange(4)),
    "rising": lambda rng, n: float(n),
    "falling": lambda rng, n: float(-n),
}


def column_of(losses):
    filled = EMPTY_COLUMN
    for loss in losses:
        filled = filled.add(loss)
    return filled


@pytest.mark.parametrize("draw", DRAWS.values(), ids=list(DRAWS))
@pytest.mark.parametrize(("leaf", "branch", "size"), [(4, 4, 400), (5, 7, 400), (None, None, 3000)])
def test_column_is_a_sorted_list(draw, leaf, branch, size, monkeypatch):
    if leaf:
        monkeypatch.setattr(column, "LEAF_CAPACITY", leaf)
        monkeypatch.setattr(column, "BRANCH_CAPACITY", branch)
    rng, filled, plain, snapshots = random.Random(0), EMPTY_COLUMN, [], []
    for n in range(size):
        loss = draw(rng, n)
        filled = filled.add(loss)
        insort(plain, loss)
        assert filled.count_below(loss) == bisect_left(plain, loss)
        if n % (size // 20) == 0:
            snapshots.append((filled, list(plain)))
    for filled, plain in snapshots:
        assert [filled[rank] for rank in range(len(filled))] == plain
        for loss in rng.sample(plain, min(5, len(plain))):
            filled = filled.without(loss)
            plain.remove(loss)
        assert [filled[rank] for rank in range(len(filled))] == plain


def test_table_is_an_ordered_dict():
    rng, table, plain, snapshots = random.Random(0), EMPTY_TABLE, {}, []
    for n in range(3000):
        key, value = rng.randrange(n + 1), rng.choice([n, None])
        table, plain[key] = table.set(key, value), value
        if n % 97 == 0:
            snapshots.append((table, dict(plain)))
    for table, plain in snapshots:
        assert list(table.to_dict().items()) == list(plain.items())
        assert [table.get(key) for key in range(3001)] == [plain.get(key) for key in range(3001)]


def test_a_key_that_is_taken_out_of_a_table_is_gone_from_every_layer():
    table = EMPTY_TABLE
    for key in range(100):
        table = table.set(key, key)
    for key in range(101):
        remaining = [other for other in range(100) if table.without(key).get(other) is not None]
        assert remaining == [other for other in range(100) if other != key]
    assert 99 not in table.without(99).to_dict()


def test_log_is_a_list_across_chunks_and_pages():
    page = log.CHUNK * log.PAGE
    plain, grown = [(n,) for n in range(2 * page + 70)], log.EMPTY_LOG
    for record in plain:
        grown = log.appended(grown, record)
    assert [log.record_at(grown, n) for n in range(len(plain))] == plain
    edges = sorted(
        {max(edge + d, 0) for edge in (0, 32, 64, page, 2 * page) for d in (-1, 0, 1, 33)}
    )
    for size in [*edges, len(plain)]:
        fork = log.prefix(grown, size)
        assert log.length(fork) == size
        for n in range(70):
            fork = log.appended(fork, (-n,))
        assert list(log.records(fork)) == plain[:size] + [(-n,) for n in range(70)]
        for start in (edge for edge in edges if edge <= size):
            assert list(log.between(grown, start, size)) == plain[start:size]


@pytest.mark.parametrize("span", [3, 17, 300, 5000])
def test_tournament_knows_its_least_entry(span):
    rng, vacant = random.Random(0), (math.inf,)
    tournament, plain = Tournament.empty(vacant), {}
    for n in range(600):
        number, other = rng.randrange(span * n // 600 + 1), rng.randrange(2 * span)
        if plain and n % 3 == 0:
            number = min(plain, key=plain.get)
        before, earlier = tournament, plain.get(number, vacant)
        plain[number] = (rng.randrange(50), number)
        tournament = tournament.set(number, plain[number])
        assert before.get(number) == earlier
        assert tournament.get(other) == plain.get(other, vacant)
        least, second = sorted([*plain.values(), vacant])[:2]
        assert (tournament.least, tournament.least_except(least[1])) == (least, second)


losses = st.lists(st.floats(-1e300, 1e300) | st.integers(-3, 3).map(float), min_size=2, max_size=40)


@given(losses, st.floats(0.01, 99.99) | st.sampled_from([25.0, 50.0]))
def test_statistics_are_exact(losses, percent):
    filled, scores = column_of(losses), [-loss for loss in losses]
    assert statistics.percentile(filled, percent) == np.percentile(losses, percent)
    assert statistics.percentile(filled, percent, maximize=True) == -np.percentile(
        scores, 100 - percent
    )
    deviations = [abs(loss - middle(losses)) for loss in losses]
    assert statistics.median_absolute_deviation(filled) == middle(deviations)
    moments = statistics.Moments().add(0.3)
    for loss in losses:
        moments = moments.add(loss)
    assert moments.add(0.3, -1).standard_deviation() == textbook.stdev(losses)


def test_the_standard_deviation_stays_exact_for_many_small_integers():
    rng, moments, losses = random.Random(0), statistics.Moments(), []
    for count in range(1, 3001):
        losses.append(float(rng.random() < 0.001))
        moments = moments.add(losses[-1])
        if count % 100 == 0:
            assert moments.standard_deviation() == textbook.stdev(losses)
