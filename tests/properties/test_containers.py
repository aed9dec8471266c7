"""The persistent containers against lists and dicts, at sizes that reach their upper levels."""

import math
import pickle
import random
import statistics as textbook
from bisect import bisect_left, insort
from collections.abc import Mapping, Sequence

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from n4m_pure.containers import EMPTY_COLUMN, EMPTY_LOG, EMPTY_TABLE, Tournament, column, log
from n4m_pure.history import statistics
from tests.properties.oracles import middle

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


@pytest.mark.parametrize("size", [0, 2, 513, 3000])
def test_column_behaves_as_a_sequence(size):
    plain = [float(n // 2) for n in range(size)]
    rising, falling = column_of(plain), column_of(plain[::-1])
    assert isinstance(rising, Sequence)
    assert (list(rising), list(reversed(rising))) == (plain, plain[::-1])
    assert [rising[-back] for back in range(1, size + 1)] == plain[::-1]
    assert (rising[1:-1:3], 0.5 in rising, 0 in rising) == (tuple(plain[1:-1:3]), False, size > 0)
    assert len({rising, falling, pickle.loads(pickle.dumps(rising))}) == 1
    assert rising != rising.add(0) != rising.add(1)
    for rank in (size, -size - 1):
        with pytest.raises(IndexError):
            rising[rank]
    for absent in (-1, 0.5, size, math.nan):
        with pytest.raises(ValueError, match="is not in the column"):
            rising.without(absent)
    with pytest.raises(ValueError, match="cannot hold NaN"):
        rising.add(math.nan)


@pytest.mark.parametrize("removals", [0, 0.3, 0.6])
def test_table_behaves_as_a_dict(removals):
    rng, table, plain, snapshots = random.Random(0), EMPTY_TABLE, {}, []
    for n in range(3000):
        key, value = rng.randrange(n // 3 + 1), rng.choice([n, None])
        if rng.random() < removals:
            table, _ = table.without(key), plain.pop(key, None)
        else:
            table, plain[key] = table.set(key, value), value
        assert len(table) == len(plain)
        if n % 97 == 0:
            snapshots.append((table, dict(plain)))
    for table, plain in snapshots:
        assert isinstance(table, Mapping)
        assert table == plain == dict(table) == pickle.loads(pickle.dumps(table))
        assert removals or list(table.items()) == list(plain.items())
        for key in range(1001):
            assert (key in table, table.get(key, "absent")) == (
                key in plain,
                plain.get(key, "absent"),
            )
        with pytest.raises(KeyError):
            table[-1]


def test_equal_tables_are_equal_and_hash_alike():
    one, other = EMPTY_TABLE.set("a", 1).set("b", 2), EMPTY_TABLE.set("b", 2).set("a", 1)
    assert len({one, other, one.set("c", 3).without("c")}) == 1
    assert one != one.set("a", 2)


def test_a_table_does_not_keep_the_keys_that_were_taken_out():
    table = EMPTY_TABLE
    for key in range(20_000):
        table = table.set(key, key).without(key - 100)
    assert list(table) == list(range(19_900, 20_000))
    assert len(pickle.dumps(table)) < 10_000


def test_log_is_a_list_across_chunks():
    plain, grown = list(range(40 * log.CHUNK + 7)), EMPTY_LOG
    for item in plain:
        grown = grown.append(item)
    assert [grown[n] for n in range(-len(plain), len(plain))] == plain * 2
    assert (grown[5:-5:7], grown.last(), EMPTY_LOG.last()) == (
        tuple(plain[5:-5:7]),
        plain[-1],
        None,
    )
    with pytest.raises(IndexError):
        grown[len(plain)]
    edges = sorted({max(n * log.CHUNK + d, 0) for n in (0, 1, 2, 33, 40) for d in (-1, 0, 1)})
    for size in [*edges, len(plain)]:
        fork = grown.prefix(size)
        assert len(fork) == size
        for n in range(70):
            fork = fork.append(-n)
        assert fork == plain[:size] + [-n for n in range(70)]
        for start in (edge for edge in edges if edge <= size):
            assert list(grown.between(start, size)) == plain[start:size]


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


@pytest.mark.parametrize("size", [1, 2, 3, 1_500, 5_001])
@pytest.mark.parametrize("shape", ["normal", "lognormal", "standard_cauchy", "poisson"])
def test_the_median_deviation_of_a_large_column(shape, size):
    values = getattr(np.random.default_rng(size), shape)(size=size).astype(float).tolist()
    centre = middle(values)
    expected = middle([abs(value - centre) for value in values])
    assert statistics.median_absolute_deviation(column_of(values)) == expected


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
