import math
from collections import Counter
from importlib.util import find_spec

import optuna
import pytest
from optuna import samplers

from n4m_pure import (
    Categorical,
    Float,
    GridSampler,
    Int,
    Optimizer,
    RandomSampler,
    SettingError,
    SpaceExhaustedError,
    Threshold,
    audit,
)
from n4m_pure.adapters.optuna import Sampler
from n4m_pure.rules.parse import shipped_rules
from n4m_pure.search.space import admitted, as_space
from tests.properties.law_table import representative

SPACE = {
    "rate": Float(1e-4, 1, log=True),
    "drop": Float(0.1, 0.35, step=0.1),
    "width": Int(1, 100, log=True),
    "depth": Int(-2, 5, step=3),
    "shape": [None, "wide", (8, 8), math.inf],
}
SAMPLERS = {
    "random": RandomSampler,
    "grid": GridSampler,
    "tpe": lambda: Sampler(samplers.TPESampler(seed=0, n_startup_trials=3)),
    "cma-es": lambda: Sampler(
        samplers.CmaEsSampler(seed=0, popsize=4, warn_independent_sampling=False)
    ),
    "qmc": lambda: Sampler(samplers.QMCSampler(seed=0, warn_independent_sampling=False)),
    "gp": lambda: Sampler(samplers.GPSampler(seed=0, n_startup_trials=6)),
}
EACH_SAMPLER = pytest.mark.parametrize(
    "make_sampler",
    [
        pytest.param(
            make,
            id=name,
            marks=pytest.mark.skipif(
                name == "gp" and not find_spec("torch"), reason="GPSampler needs PyTorch"
            ),
        )
        for name, make in SAMPLERS.items()
    ],
)


def objective(params):
    for step in range(3):
        yield params["rate"] + params["drop"] / (step + 1)


def all_params(study):
    return [study.params(trial) for trial in study.history.trials]


def test_random_draws_cover_each_dimension_evenly():
    study = Optimizer(SPACE)
    draws = [study.ask().params for _ in range(3000)]
    counts = {name: Counter(draw[name] for draw in draws) for name in SPACE}
    for name, values in {
        "drop": {0.1, 0.2, 0.3},
        "depth": {-2, 1, 4},
        "shape": set(SPACE["shape"]),
    }.items():
        assert set(counts[name]) == values
        assert min(counts[name].values()) > 0.9 * len(draws) / len(values)
    assert sum(draw["rate"] < 0.01 for draw in draws) == pytest.approx(1500, abs=100)
    assert (min(counts["width"]), max(counts["width"])) == (1, 100)
    assert counts["width"][1] == pytest.approx(3000 * math.log(3) / math.log(201), rel=0.15)


def test_random_draws_depend_on_the_seed_and_the_number_alone():
    plain, busy = Optimizer(SPACE, seed=5), Optimizer(dict(reversed(SPACE.items())), seed=5)
    busy.enqueue({"rate": 0.5})
    first, second = plain.ask().params, plain.ask().params
    assert busy.ask().params == first | {"rate": 0.5}
    busy.tell(0, 1)
    assert busy.ask().params == second != first != Optimizer(SPACE, seed=6).ask().params


@pytest.mark.parametrize("shuffle", [True, False])
def test_a_grid_visits_each_point_once(shuffle):
    study = Optimizer(SPACE, sampler=GridSampler(3, shuffle))
    draws = [study.ask().params for _ in range(3**4 * 4)]
    assert len({tuple(draw.values()) for draw in draws}) == len(draws)
    assert sorted({draw["rate"] for draw in draws}) == [1e-4, pytest.approx(0.01), 1]
    assert {draw["width"] for draw in draws} == {1, 10, 100}
    with pytest.raises(SpaceExhaustedError, match="all 324 points"):
        study.ask()
    study.enqueue(draws[0])
    assert study.ask() == (324, draws[0])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Float(1, 0), "high must be at least low"),
        (lambda: Float(0, 1, log=True), "above 0"),
        (lambda: Float(1, 2, log=True, step=0.5), "not both"),
        (lambda: Float(0, math.inf), "finite"),
        (lambda: Int(0.5, 3), "an integer"),
        (lambda: Categorical([]), "one or more"),
        (lambda: Categorical("abc"), "a list of values"),
        (lambda: Categorical({"a", "b"}), "a list of values"),
        (lambda: Categorical([len]), "look other things up by name"),
        (lambda: Optimizer({"x": (0, 1)}), r"Float\(low, high\)"),
        (lambda: Optimizer(SPACE).enqueue({"speed": 1}), "the space has no 'speed'"),
        (lambda: Optimizer(SPACE).enqueue({"rate": 2}), "rate must be within"),
        (lambda: Optimizer(SPACE).enqueue({"drop": 0.25}), "drop must be within"),
        (lambda: Optimizer(SPACE).enqueue({"depth": 0}), "depth must be within"),
        (lambda: Optimizer(SPACE).enqueue({"shape": "tall"}), "shape must be within"),
        (lambda: Optimizer(SPACE, sampler=samplers.TPESampler()), "adapters.optuna.Sampler"),
        (lambda: Sampler(samplers.TPESampler), "takes an Optuna sampler"),
    ],
)
def test_bad_spaces_and_parameters_are_refused(build, message):
    with pytest.raises(SettingError, match=message):
        build()


def test_a_sampler_that_leaves_out_a_name_starts_no_trial():
    class Forgetful:
        def sample(self, request):
            return {"rate": 0.5}

    study = Optimizer(SPACE, sampler=Forgetful())
    with pytest.raises(SettingError, match=r"Forgetful gave no value for \['drop'"):
        study.ask()
    assert not study.history.events


@EACH_SAMPLER
@pytest.mark.parametrize("name", shipped_rules())
def test_every_sampler_with_every_rule(make_sampler, name, tmp_path):
    several = name == "OnObjective"
    if several and make_sampler is SAMPLERS["cma-es"]:
        pytest.skip("CMA-ES takes one objective")
    direction = ("minimize", "maximize") if several else "minimize"
    run = (lambda params: ((x, -x) for x in objective(params))) if several else objective
    path = tmp_path / "study"
    with Optimizer(
        SPACE, representative(name), make_sampler(), direction, journal=path, fsync=False
    ) as study:
        study.optimize(run, 8)
    assert [admitted(as_space(SPACE), params, "") for params in all_params(study)] == all_params(
        study
    )
    assert len({str(params) for params in all_params(study)}) == 8
    assert {trial.status for trial in study.history.trials.values()} <= {"completed", "pruned"}
    assert audit(path).mismatches == 0


@EACH_SAMPLER
def test_a_resumed_study_draws_what_an_unbroken_one_would(make_sampler, tmp_path):
    rule = Threshold(upper=0.6)
    unbroken = Optimizer(SPACE, rule, make_sampler())
    for part in range(3):
        with Optimizer(SPACE, rule, make_sampler(), journal=tmp_path / "study") as resumed:
            for study in (unbroken, resumed):
                if part == 0:
                    study.enqueue({"rate": 0.5, "shape": (8, 8)})
                study.optimize(objective, 4)
    assert all_params(resumed) == all_params(unbroken)
    assert resumed.history == unbroken.history


class Watching(samplers.RandomSampler):
    def before_trial(self, study, trial):
        self.seen = study.get_trials()


def test_an_optuna_sampler_sees_each_trial_as_it_ended(tmp_path):
    with Optimizer(
        SPACE, Threshold(upper=1), Sampler(Watching()), journal=tmp_path / "study"
    ) as study:
        trials = [study.ask() for _ in range(6)]
        study.tell_intermediate(1, 4, 9)
        study.tell(0, 0.5)
        study.tell(2, math.inf)
        study.tell_result(3, "failed")
        study.tell_result(4, "cancelled")
    with pytest.raises(SettingError, match=r"sampler optuna\.Watching"):
        Optimizer(journal=tmp_path / "study").ask()

    unseeded = Watching()
    Optimizer(sampler=Sampler(unseeded), journal=tmp_path / "study").ask()
    seen = {trial.params.get("rate"): trial for trial in unseeded.seen}
    mirrored = [seen[trial.params["rate"]] for trial in trials]
    assert [t.state.name for t in mirrored] == [
        "COMPLETE",
        "PRUNED",
        "FAIL",
        "FAIL",
        "FAIL",
        "RUNNING",
    ]
    assert (mirrored[0].value, mirrored[1].intermediate_values) == (0.5, {4: 9})


def test_an_exhaustive_optuna_sampler_ends_the_run():
    study = Optimizer({"x": Int(1, 4)}, sampler=Sampler(optuna.samplers.BruteForceSampler(seed=0)))
    study.optimize(lambda params: params["x"], 10)
    assert sorted(params["x"] for params in all_params(study)) == [1, 2, 3, 4]
