"""What happens to a journal, and to a study, in everyday use."""

import errno
import json
import logging
import os
import re
import shutil
import subprocess

import attrs
import optuna
import pytest

from n4m_pure import (
    AnyOf,
    BaseRule,
    Float,
    GridSampler,
    JournalError,
    Median,
    Never,
    OnObjective,
    Optimizer,
    PairedRacing,
    Threshold,
    Tracker,
    __version__,
    audit,
    explain,
    read_journal,
)
from n4m_pure.adapters.optuna import Sampler
from n4m_pure.journal import lines
from tests.conftest import ROOT
from tests.integration.test_journal import python, small_study

GOLDEN = ROOT / "tests" / "golden"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "runs").mkdir()
    return tmp_path / "runs" / "study.jsonl"


def run(study, trials=3):
    study.optimize(lambda params: iter([params.id % 3, 1]), trials)


def replace(path, data):
    path.with_suffix(".new").write_bytes(data)
    path.with_suffix(".new").replace(path)


HARMLESS = {
    "deleted": lambda path, data: path.unlink(),
    "its folder deleted": lambda path, data: shutil.rmtree(path.parent),
    "renamed": lambda path, data: path.rename(path.with_suffix(".old")),
    "emptied": lambda path, data: path.write_bytes(b""),
    "cut within a line": lambda path, data: os.truncate(path, len(data) - 50),
    "replaced by a copy": replace,
    "replaced by an older copy": lambda path, data: replace(path, data[: data.index(b'{"n":3')]),
    "saved on Windows": lambda path, data: path.write_bytes(
        b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n"
    ),
}
HARMFUL = {
    "overwritten": lambda path, data: path.write_bytes(b"my notes\n"),
    "edited by sed": lambda path, data: replace(path, data.replace(b":1.0", b":2.0", 1)),
    "added to": lambda path, data: path.write_bytes(data + b"a remark\n"),
    "overwritten by a longer file": lambda path, data: path.write_bytes(data * 9),
}


@pytest.mark.parametrize("goes_on", [True, False], ids=["then used", "then closed"])
@pytest.mark.parametrize("accident", HARMLESS.values(), ids=list(HARMLESS))
def test_a_journal_is_restored_where_that_destroys_nothing(accident, goes_on, path):
    with Optimizer(pruner=Median(1), journal=path, fsync=False) as study:
        run(study)
        accident(path, path.read_bytes())
        if goes_on:
            study.ask()
            assert read_journal(path).history == study.history
            run(study)
    assert read_journal(path).history == study.history
    assert audit(path).verdicts > 3 > audit(path).mismatches == 0


def test_a_restore_is_logged_and_the_new_file_is_locked(path, caplog):
    with Optimizer(journal=path) as study, caplog.at_level(logging.WARNING):
        path.unlink()
        study.ask()
        assert "written again from memory" in caplog.text
        program = "try: Optimizer(journal=sys.argv[1])\nexcept JournalLockedError: print('locked')"
        assert python(program, path).communicate()[0] == "locked\n"


@pytest.mark.parametrize("accident", HARMFUL.values(), ids=list(HARMFUL))
def test_a_file_with_other_content_is_left_alone_and_the_study_can_be_saved(accident, path):
    study = Optimizer(pruner=Median(1), journal=path, fsync=False)
    run(study)
    accident(path, path.read_bytes())
    history, data = study.history, path.read_bytes()
    for _ in range(2):
        with pytest.raises(JournalError, match="move that file away and repeat the call"):
            study.ask()
    assert (study.history, path.read_bytes()) == (history, data)
    study.fork(journal=path.with_name("saved")).close()
    assert read_journal(path.with_name("saved")).history == history
    path.rename(path.with_name("away"))
    study.ask()
    assert read_journal(path).history == study.history
    assert path.with_name("away").read_bytes() == data


def test_close_tells_of_a_loss_that_no_call_has(path):
    study = Optimizer(journal=path)
    run(study)
    path.write_text("my notes")
    with pytest.raises(JournalError, match="was changed or replaced"):
        study.close()
    path.unlink()
    study.close()
    assert read_journal(path).history == study.history


def test_git_stash_and_a_change_of_directory(path, monkeypatch):
    def git(*arguments):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        subprocess.run(["git", "-C", path.parent, *identity, *arguments], check=True)

    monkeypatch.chdir(path.parent)
    with Optimizer(journal=path.name) as study:
        git("init", "--quiet")
        git("add", ".")
        git("commit", "--quiet", "--message", "Begin")
        run(study)
        git("stash", "--quiet")
        git("stash", "pop", "--quiet")
        monkeypatch.chdir(path.parent.parent)
        run(study)
        assert read_journal(path).history == study.history


def test_a_change_to_any_byte_names_its_line(path):
    small_study(path)
    data = path.read_bytes()
    for at in range(len(data) - 1):
        changed = b"7" if data[at] != ord("7") else b"8"
        path.write_bytes(data[:at] + changed + data[at + 1 :])
        line = data[:at].count(b"\n") + 1
        with pytest.raises(JournalError, match=f"line {line}: "):
            audit(path)


@pytest.mark.parametrize(
    ("pattern", "new", "line"),
    [
        (rb'"verdict":\{"prune":true.*?"\}', b'"verdict":null', 7),
        (rb',"sum":"\w+"\}\n(?=\{"n":5)', b"}\n", 5),
        (rb'"version":2', b'"version":1', 1),
    ],
    ids=["a verdict nulled", "a checksum taken out", "the version lowered"],
)
def test_no_edit_switches_the_check_off(pattern, new, line, path, command):
    small_study(path)
    path.write_bytes(re.sub(pattern, new, path.read_bytes(), count=1))
    assert f"line {line}: the journal is damaged" in command("audit", path).error


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_opens_audits_explains_and_resumes(version, path, tmp_path):
    shutil.copy(GOLDEN / f"journal_v{version}.jsonl", path)
    data, expected = path.read_bytes(), small_study(tmp_path / "fresh")[-1]
    assert json.loads(data.splitlines()[0])["version"] == version
    assert "no worse than the median 0.3" in str(explain(path, 4))
    with Optimizer(journal=path) as study:
        assert (study.history, path.read_bytes()) == (expected, data)
        assert study.tell_intermediate(study.ask().id, 0, 0).prune
    assert read_journal(path).history == study.history
    assert attrs.astuple(audit(path)) == (4, 0, None, 0, None)
    assert path.read_bytes().startswith(data)
    path.write_bytes(path.read_bytes().replace(b"0.75", b"0.76"))
    with pytest.raises(JournalError, match="its checksum is wrong"):
        audit(path)


def revised(number):
    @attrs.frozen
    class Mine(BaseRule):
        revision = number

        def judge(self, history, report):
            return self.verdict(report, report.loss > number, f"revision {number} says so")

    return AnyOf(Never(), Mine())


def test_verdicts_of_an_earlier_revision_are_kept_and_not_checked(path):
    with Optimizer(pruner=revised(1), journal=path) as study:
        first = study.tell_intermediate(study.ask().id, 0, 1.5)
    header = read_journal(path).header
    assert (header.library, header.revisions["Mine"]) == (__version__, 1)
    with Optimizer(pruner=revised(2), journal=path) as study:
        assert study.tell_intermediate(0, 0, 1.5).reason == study.verdict(0).reason == first.reason
        assert not study.tell_intermediate(study.ask().id, 0, 1.5).prune
    found = audit(path, revised(2))
    assert (found.verdicts, found.unchecked, found.mismatches) == (2, 1, 0)
    assert found.why_unchecked == "revision 1 of Mine gave them, and it is now at revision 2"
    assert (audit(path, Never()).unchecked, audit(path, Never()).mismatches) == (0, 2)


def test_a_notebook_cell_takes_its_journal_over(path):
    older = Optimizer(pruner=Median(1), journal=path)
    run(older)
    with pytest.raises(ValueError, match="leave the setting out"):
        Optimizer(pruner=Never(), journal=path)
    with pytest.raises(JournalError, match="a fork needs a new path"):
        older.fork(journal=path)
    run(older)
    os.truncate(path, 500)
    path.with_name("link").symlink_to(path)
    newer = Optimizer(journal=path.with_name("link"))
    assert newer.history == older.history
    with pytest.raises(JournalError, match="the newer study has taken it over"):
        older.ask()
    older.close()
    del older
    run(newer)
    assert read_journal(path).history == newer.history


def test_to_delete_a_journal_and_open_it_again_starts_afresh(path):
    older = Optimizer(journal=path)
    run(older)
    path.unlink()
    assert Optimizer(journal=path).ask().id == 0
    older.close()
    assert len(read_journal(path).history.events) == 1


@pytest.mark.parametrize("workers", [1, 3])
def test_a_study_gets_past_a_point_that_kills_its_process(workers, path):
    program = f"""
def objective(params):
    time.sleep(0.1 if params["x"] == 1 else 0.4)
    return os._exit(9) if params["x"] == 1 else params["x"]
study = Optimizer({{"x": [0, 1, 2, 3]}}, sampler=GridSampler(shuffle=False), journal=sys.argv[1])
study.optimize(objective, 20, {workers})
"""
    statuses = []
    while 0 not in statuses and len(statuses) < 6:
        with python(program, path) as process:
            statuses.append(process.wait())
    assert statuses == [9, 9, 9, 0]
    journal = read_journal(path)
    ended = [trial for trial in journal.history.trials.values() if trial.status != "cancelled"]
    assert sorted((journal.params[trial.id]["x"], trial.status) for trial in ended) == [
        (0, "completed"),
        (1, "failed"),
        (2, "completed"),
        (3, "completed"),
    ]
    assert any("its process died 3 times" in (trial.error or "") for trial in ended)


GRIDS = {
    "ours": GridSampler,
    "Optuna's": lambda: Sampler(optuna.samplers.GridSampler({"x": range(5)}, seed=0)),
    "brute force": lambda: Sampler(optuna.samplers.BruteForceSampler(seed=0)),
}


def completed_points(study):
    trials = study.history.trials.values()
    return sorted(study.params(one.id)["x"] for one in trials if one.status == "completed")


@pytest.mark.parametrize("grid", GRIDS.values(), ids=list(GRIDS))
@pytest.mark.parametrize("writes_that_work", range(2, 8))
def test_no_point_is_skipped_after_a_full_disk(grid, writes_that_work, path, monkeypatch):
    study = Optimizer({"x": [*range(5)]}, Never(), grid(), journal=path, fsync=False)
    room, write = [None] * writes_that_work, os.write

    def until_full(descriptor, data):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return room.pop() or write(descriptor, data)

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", until_full)
        with pytest.raises(JournalError, match="No space left"):
            run(study, 20)
    study.enqueue({"x": 0})
    run(study, 20)
    assert set(completed_points(study)) == set(range(5))
    assert len(completed_points(study)) <= 6
    assert read_journal(path).history == study.history


@pytest.mark.parametrize("kind", ["GridSampler", "BruteForceSampler", "TPESampler"])
@pytest.mark.parametrize("hook", ["before_trial", "sample_independent", "after_trial"])
def test_ctrl_c_inside_an_optuna_sampler(kind, hook, monkeypatch):
    sampler = getattr(optuna.samplers, kind)(*[{"x": range(5)}] * (kind == "GridSampler"), seed=0)
    calls, original = [], getattr(sampler, hook)

    def interrupted(*arguments):
        calls.append(result := original(*arguments))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(sampler, hook, interrupted)
    study = Optimizer({"x": [*range(5)]}, Never(), Sampler(sampler))
    with pytest.raises(KeyboardInterrupt):
        run(study, 9)
    before = len(study.history.trials)
    run(study, 9)
    if kind == "TPESampler":
        assert len(completed_points(study)) == before + 9
    else:
        assert completed_points(study) == [*range(5)]


def test_ctrl_c_just_after_ask_skips_no_point(monkeypatch):
    study = Optimizer({"x": [*range(5)]}, Never(), GridSampler())
    ask = study.ask

    def interrupted():
        ask()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(study, "ask", interrupted)
        with pytest.raises(KeyboardInterrupt):
            run(study)
    by_hand = study.ask()
    run(study, 9)
    assert sorted([*completed_points(study), by_hand.params["x"]]) == [*range(5)]
    assert study.history.trials[by_hand.id].status == "running"


def test_folds_are_scored_by_their_mean_where_the_objective_returns_nothing():
    rows = [[0.75, 0.75, 0.25], [0.5, 0.5, 0.5]]
    for rule, best in ((AnyOf(PairedRacing(9), Never()), (0, 1.75 / 3)), (Never(), (1, 0.5))):
        study = Optimizer(pruner=rule, direction="maximize")
        study.optimize(lambda params: iter(rows[params.id]), 2)
        assert (study.best().id, study.best().score) == best
    study = Optimizer(pruner=OnObjective(PairedRacing(), 1), direction=["minimize"] * 2)
    study.optimize(lambda params: iter([(1, 4), (2, 8)]), 1)
    assert study.history.trials[0].score == (1.5, 6)


def nested(levels):
    value = ()
    for _ in range(levels):
        value = (value,)
    return value


def test_what_the_writer_accepts_the_reader_accepts(path):
    with Tracker(Threshold(), journal=path, fsync=False) as tracker:
        tracker.finish("long error", "failed", error="é" * lines.MOST_LINE_BYTES)
        tracker.start("odd", {"nested": nested(50), "\ud800": {1: b"bytes"}, "n": 10**400})
        for cause, call in {
            "64 MiB": lambda: tracker.start("a", {"text": "x" * lines.MOST_LINE_BYTES}),
            "nested more than": lambda: tracker.start("a", {"deep": nested(600)}),
            "digits": lambda: tracker.report("a", 10**5000, 1),
        }.items():
            with pytest.raises(JournalError, match=cause):
                call()
    assert read_journal(path).history == tracker.history
    assert list(tracker.history.trials) == ["long error", "odd"]
    assert tracker.history.trials["long error"].error.endswith("(67,108,864 characters in all)")


def test_all_but_writing_works_without_fcntl(path):
    program = """
sys.modules["fcntl"] = None
for name in [name for name in sys.modules if name.startswith("n4m_pure")]:
    del sys.modules[name]
from n4m_pure import *
print(Optimizer({"x": Float(0, 1)}).ask().id, audit(sys.argv[1]).verdicts)
try:
    Optimizer(journal=sys.argv[2])
except JournalError as error:
    print(error)
"""
    printed = python(program, GOLDEN / "journal_v2.jsonl", path).communicate()[0]
    assert printed == "0 3\nwriting a journal needs POSIX file locks, which this system lacks\n"


def test_a_fork_at_any_moment_draws_what_its_parent_drew():
    study = Optimizer({"x": Float(0, 1)}, sampler=GridSampler(9))
    study.enqueue({"x": 0.3})
    run(study, 5)
    for number in range(1, 5):
        fork = study.fork(study.history.trials[number].started.position)
        assert fork.ask().params == study.params(number)


def test_a_journal_of_the_first_pace_opens_explains_itself_and_resumes(path, command):
    shutil.copy(GOLDEN / "journal_v1_pace.jsonl", path)
    printed = command("audit", path)
    assert printed.status == 0
    assert printed.out == (
        "10 of 10 verdicts are unchecked: revision 1 of Pace gave them, "
        "and it is now at revision 3.\n"
    )
    assert "of credit for its recent gain" in str(explain(path, 1))
    with Optimizer(journal=path) as study:
        assert "of credit for its recent gain" in study.records()[1]["reason"]
        study.tell_intermediate(study.ask().id, 0, 0.5)
    found = command("audit", path, "--json").json
    assert (found["verdicts"], found["unchecked"], found["mismatches"]) == (11, 10, 0)
