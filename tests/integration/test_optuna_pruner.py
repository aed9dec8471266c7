import gc
import inspect
import math
import multiprocessing
import pickle
import random
import re
import textwrap
import weakref

import numpy as np
import optuna
import pytest
from optuna.storages import journal
from optuna.trial import TrialState

from n4m_pure import (
    Asha,
    Hyperband,
    Median,
    MissedRungsWarning,
    Never,
    PairedRacing,
    Percentile,
    Plateau,
    Racing,
    Threshold,
    decide,
)
from n4m_pure.adapters.optuna import Pruner

optuna.logging.set_verbosity(optuna.logging.ERROR)


def storage_at(kind, folder):
    if kind == "journal":
        return optuna.storages.JournalStorage(journal.JournalFileBackend(str(folder / "log")))
    return (
        f"sqlite:///{folder / 'study.db'}"
        if kind == "sqlite"
        else optuna.storages.InMemoryStorage()
    )


@pytest.fixture(params=["memory", "journal", "sqlite"])
def storage(request, tmp_path):
    return storage_at(request.param, tmp_path)


def study_of(rule, storage=None, **options):
    return optuna.create_study(study_name="s", storage=storage, pruner=Pruner(rule), **options)


def objective(trial):
    rng = random.Random(trial.number)
    level = rng.random()
    for step in range(5):
        trial.report(score := round(level + rng.random() / 3, 1), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return score


def stops(study):
    return [(trial.state, trial.last_step) for trial in study.trials]


def asks(study, score, step=0):
    trial = study.ask()
    trial.report(score, step)
    return trial, trial.should_prune()


def check_mirror(study):
    mirrored = study.pruner.history(study).trials
    assert list(mirrored) == [trial.number for trial in study.trials]
    for trial in study.trials:
        own, complete = mirrored[trial.number], trial.state is TrialState.COMPLETE
        assert own.scores == trial.intermediate_values
        assert (own.status, own.score) == (
            ("completed", trial.value) if complete else ("pruned", None)
        )


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_with_the_optuna_setting_every_trial_stops_at_the_same_step(storage, direction):
    ours = study_of(Percentile(compare="best", peers_as_of="now"), storage, direction=direction)
    theirs = optuna.create_study(pruner=optuna.pruners.MedianPruner(), direction=direction)
    for study in (ours, theirs):
        study.optimize(objective, 25)
    assert stops(ours) == stops(theirs)
    assert len(set(stops(ours))) >= 2
    check_mirror(ours)


def test_threads_share_one_pruner(storage):
    study = study_of(Asha(), storage)
    study.optimize(objective, 24, n_jobs=3)
    check_mirror(study)
    pruned = study.get_trials(states=[TrialState.PRUNED])
    assert pruned
    assert all(study.pruner.verdict(study, trial).prune for trial in pruned)


def work(kind, folder):
    study = optuna.load_study(
        study_name="s", storage=storage_at(kind, folder), pruner=Pruner(Hyperband(3))
    )
    mine = []
    study.optimize(objective, 10, callbacks=[lambda _, trial: mine.append(trial.number)])
    return {number: study.pruner.verdict(study, number) for number in mine}


@pytest.mark.parametrize("kind", ["journal", "sqlite"])
def test_processes_on_one_storage_agree_on_brackets_and_see_each_other(kind, tmp_path):
    study = study_of(Hyperband(3), storage_at(kind, tmp_path))
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        first, second = pool.starmap(work, [(kind, tmp_path)] * 2)
    check_mirror(study)
    verdicts = first | second
    assert [verdicts[number].evidence["bracket"] for number in range(20)] == [0, 1] * 10
    last_judged = max(n for n, verdict in verdicts.items() if verdict.evidence.get("rung") == 0)
    assert verdicts[last_judged].evidence["peers"] >= last_judged // 2 - 1


@pytest.mark.parametrize("rule", [Percentile(startup_trials=2), Hyperband(3)])
def test_a_loaded_study_goes_on_as_an_unbroken_one(rule, storage):
    unbroken = study_of(rule)
    unbroken.optimize(objective, 18)
    study_of(rule, storage)
    for _ in range(3):
        study = optuna.load_study(study_name="s", storage=storage, pruner=Pruner(rule))
        study.optimize(objective, 6)
    assert stops(study) == stops(unbroken)


def test_peers_as_of_ask_holds_after_loading(storage):
    rule = Percentile(startup_trials=1)
    study = study_of(rule, storage)
    finisher, early = study.ask(), study.ask()
    finisher.report(0, 0)
    study.tell(finisher, 0)
    late = study.ask()
    for trial in (early, late):
        trial.report(9, 0)
    loaded = optuna.load_study(study_name="s", storage=storage, pruner=Pruner(rule))
    assert [loaded.pruner.prune(loaded, trial) for trial in loaded.trials[1:]] == [False, True]
    assert [early.should_prune(), late.should_prune()] == [False, True]


def test_a_pickled_study_goes_on():
    study = study_of(Median(1))
    asks(study, 1)
    assert asks(pickle.loads(pickle.dumps(study)), 9)[1] is True


def test_one_pruner_keeps_two_studies_apart_and_neither_alive():
    pruner = Pruner(Median(1))
    low, high = (
        optuna.create_study(study_name="s", pruner=pruner, direction=d)
        for d in ("minimize", "maximize")
    )
    answers = [asks(study, score)[1] for score in (1, 9) for study in (low, high)]
    assert answers == [False, False, True, False]
    gone = weakref.ref(low)
    del low
    gc.collect()
    assert gone() is None


def test_it_may_be_asked_before_any_report_twice_or_after_the_end(storage):
    study = study_of(Median(1), storage)
    trial = study.ask()
    assert trial.should_prune() is False
    assert study.pruner.verdict(study, trial) is None
    trial.report(9, 0)
    assert trial.should_prune() is False
    study.ask().report(1, 0)
    study.tell(trial, 9)
    assert trial.should_prune() is False
    assert study.pruner.verdict(study, 0).reason == "no peer reported at step 0"
    assert asks(study, 6)[1] is True


def test_a_rung_is_judged_even_if_nobody_asked_there():
    study = study_of(Asha())
    for score in (1, 2, 9):
        trial = study.ask()
        trial.report(score, 0)
        trial.report(score, 1)
    assert trial.should_prune()
    assert study.pruner.verdict(study, trial).evidence["rung"] == 0


def test_steps_in_any_order_and_nan(storage):
    study = study_of(Median(1), storage)
    peer, trial = study.ask(), study.ask()
    answers = []
    for step, score in ((5, 0), (3, 9), (4, 9), (6, math.nan)):
        peer.report(1, step)
        trial.report(score, step)
        answers.append(trial.should_prune())
    assert answers == [False, False, False, True]
    history = study.pruner.history(study)
    assert list(history.trials[1].scores) == list(history.trials[0].scores) == [5, 3, 4, 6]
    assert decide(Racing(), history, 1, 4, 9).judged


def test_waiting_and_added_trials():
    study = study_of(Percentile(startup_trials=1))
    study.enqueue_trial({})
    study.enqueue_trial({})
    study.add_trial(optuna.trial.create_trial(value=1, intermediate_values={0: 1}))
    assert list(study.pruner.history(study).trials) == [2]
    assert asks(study, 9)[1] is True
    assert list(study.pruner.history(study).trials) == [2, 0]


def test_it_takes_in_only_what_is_new():
    study = study_of(Median())
    study.optimize(objective, 20)
    study.pruner.history(study)
    for trial in study.get_trials(deepcopy=False):
        trial.intermediate_values = None  # Reading one of these again would raise.
    assert asks(study, 9)[1] is True


def test_steps_that_miss_every_rung_are_warned_of():
    with pytest.warns(MissedRungsWarning):
        asks(study_of(Hyperband(27)), 1, step=100)


@pytest.mark.parametrize(
    ("ours", "theirs", "curve"),
    [
        (
            Threshold(upper=1),
            optuna.pruners.ThresholdPruner(upper=1.0),
            [0.0, 0.1, 0.2, 0.5, 1.2, 0],
        ),
        (Threshold(lower=0), optuna.pruners.ThresholdPruner(lower=0.0), [100, 90, 0.1, 0, -1, 5]),
        (Threshold(lower=0), optuna.pruners.ThresholdPruner(lower=0.0), [1, math.nan, 1]),
        (Plateau(2), optuna.pruners.PatientPruner(None, patience=1), [3, 2, 4, 5, 1]),
    ],
)
def test_rules_without_peers_stop_where_optunas_do(ours, theirs, curve):
    def first_prune(pruner):
        trial = optuna.create_study(pruner=pruner).ask()
        return [
            trial.report(score, step) or trial.should_prune() for step, score in enumerate(curve)
        ].index(True)

    assert first_prune(Pruner(ours)) == first_prune(theirs) == len(curve) - 2


def test_it_works_inside_optunas_patient_pruner():
    study = optuna.create_study(pruner=optuna.pruners.PatientPruner(Pruner(Median(1)), patience=1))
    study.optimize(objective, 20)
    assert {state for state, _ in stops(study)} == {TrialState.COMPLETE, TrialState.PRUNED}


def our_percentile(percentile=50, n_startup_trials=5, n_warmup_steps=0, interval_steps=1):
    guards = {"startup_trials": n_startup_trials, "warmup_steps": n_warmup_steps}
    return Percentile(
        percentile, interval_steps=interval_steps, compare="best", peers_as_of="now", **guards
    )


IN_PLACE_OF = {
    "MedianPruner": our_percentile,
    "PercentilePruner": our_percentile,
    "SuccessiveHalvingPruner": Asha,
    "HyperbandPruner": Hyperband,
    "ThresholdPruner": Threshold,
    "WilcoxonPruner": lambda p_threshold: PairedRacing(),
    "NopPruner": Never,
}


@pytest.mark.parametrize("name", IN_PLACE_OF)
def test_the_scenario_in_optunas_documentation(name, monkeypatch):
    """The code comes from the installed docstring, and runs with our pruner for its own."""
    example = inspect.getdoc(getattr(optuna.pruners, name)).partition(".. testcode::\n")[2]
    margin = re.search(r"^ +", example, re.MULTILINE).group()
    code = textwrap.dedent(re.match(rf"(?:{margin}.*\n|\n)*", example + "\n").group())
    monkeypatch.setattr(optuna.samplers, "TPESampler", lambda: optuna.samplers.RandomSampler(0))

    def run(make_pruner):
        np.random.seed(0)
        names = {"make_pruner": make_pruner}
        exec(re.sub(rf"(optuna\.pruners\.)?\b{name}\(", "make_pruner(", code), names)
        return names["study"]

    study = run(lambda *given, **named: Pruner(IN_PLACE_OF[name](*given, **named)))
    mirrored = study.pruner.history(study).trials.values()
    assert [trial.scores for trial in mirrored] == [
        trial.intermediate_values for trial in study.trials
    ]
    if name in ("MedianPruner", "PercentilePruner", "ThresholdPruner", "NopPruner"):
        assert stops(study) == stops(run(getattr(optuna.pruners, name)))
    else:
        assert any(study.pruner.verdict(study, trial) for trial in study.trials)


@pytest.mark.parametrize("kind", ["journal", "sqlite"])
def test_the_reason_for_a_prune_lasts(kind, tmp_path, command):
    study = study_of(Median(3), storage_at(kind, tmp_path))
    study.optimize(objective, 12)
    number = study.get_trials(states=[TrialState.PRUNED])[0].number
    sentence = str(study.pruner.verdict(study, number))
    loaded = optuna.load_study(
        study_name="s", storage=storage_at(kind, tmp_path), pruner=Pruner(Median(3))
    )
    assert str(loaded.pruner.verdict(loaded, number)) == sentence
    assert loaded.pruner.verdict(loaded, 0) is loaded.pruner.verdict(loaded, 99) is None
    table = loaded.trials_dataframe()
    assert list(table["user_attrs_pruned_because"].notna()) == list(table["state"] == "PRUNED")

    path = tmp_path / ("log" if kind == "journal" else "study.db")
    before = path.read_bytes()
    assert sentence.partition(": ")[2] in command("explain", path, number).out
    assert command("explain", path, 0, "--json").json["status"] == "completed"
    assert "has no trial '99'" in command("explain", path, 99).error
    assert path.read_bytes() == before
    optuna.create_study(study_name="other", storage=storage_at(kind, tmp_path))
    assert "--study" in command("explain", path, 0).error
    assert command("explain", path, 0, "--study", "s").status == 0


def test_only_a_prune_is_written_and_only_once(monkeypatch):
    study, written = study_of(Threshold(upper=1)), []
    monkeypatch.setattr(study._storage, "set_trial_user_attr", lambda *call: written.append(call))
    trial = study.ask()
    for step, score in enumerate([0, 1, 2]):
        trial.report(score, step)
        assert trial.should_prune() == trial.should_prune() == bool(written)
    assert len(written) == 1


class Scrambling(optuna.storages.InMemoryStorage):
    """As Optuna's gRPC proxy does."""

    def get_all_trials(self, study_id, deepcopy=True, states=None):
        trials = super().get_all_trials(study_id, True, states)
        for trial in trials:
            reports = list(trial.intermediate_values.items())
            trial.intermediate_values = dict(random.Random(0).sample(reports, len(reports)))
        return trials


def test_a_storage_that_scrambles_reports_gives_the_same_history():
    histories = []
    for storage in (optuna.storages.InMemoryStorage(), Scrambling()):
        study_of(Never(), storage).optimize(objective, 4)
        loaded = optuna.load_study(study_name="s", storage=storage, pruner=Pruner(Asha()))
        histories.append(loaded.pruner.history(loaded))
    assert histories[0] == histories[1]


def test_reports_of_running_peers_are_seen_though_nobody_asked_for_them():
    study = study_of(Median(1))
    peer, trial = study.ask(), study.ask()
    for step in range(3):
        trial.report(5, step)
        peer.report(9 - 4 * step, step)
        assert trial.should_prune() == (step == 2)


def test_a_lone_trial_lists_the_study_only_when_another_has_started(storage, monkeypatch):
    study, listings = study_of(Median(1), storage), []
    get_trials, trial = study.get_trials, study.ask()
    monkeypatch.setattr(study, "get_trials", lambda **how: listings.append(1) or get_trials(**how))
    for step in range(3):
        trial.report(5, step)
        assert not trial.should_prune()
    assert len(listings) == 1
    study.ask().report(1, 3)
    trial.report(5, 3)
    assert trial.should_prune()
