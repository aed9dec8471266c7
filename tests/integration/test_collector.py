"""Playing a journal back puts off full collections, and leaves the collector as it was."""

import gc

import attrs
import pytest

from n4m_pure import JournalError, Never, Tracker, Verdict, audit


@pytest.fixture
def journal(tmp_path):
    with Tracker(Never(), journal=(path := tmp_path / "study.jsonl")) as tracker:
        tracker.report("a", 0, 1.0)
    return path


def test_the_threshold_is_raised_until_the_outer_call_ends(journal):
    before, seen = gc.get_threshold(), []

    @attrs.frozen
    class Nested:
        def decide(self, history, trial, step, score):
            audit(journal)
            seen.append(gc.get_threshold())
            return Verdict(False, "it only looks")

    audit(journal, Nested())
    assert seen[0][:2] == before[:2]
    assert seen[0][2] > 1_000_000
    assert gc.get_threshold() == before


def test_a_damaged_journal_leaves_the_threshold_alone(journal):
    before = gc.get_threshold()
    journal.write_bytes(journal.read_bytes().replace(b'"a"', b'"b"'))
    with pytest.raises(JournalError, match="damaged"):
        Tracker(Never(), journal=journal)
    assert gc.get_threshold() == before
