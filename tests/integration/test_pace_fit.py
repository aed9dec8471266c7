"""The scripts that fit and measure `Pace`, on small invented tables."""

import attrs
import numpy as np
import optuna
import pytest

from benchmarks import peer_rules
from benchmarks.pace import descent
from benchmarks.pace.fit import BY_HAND, Effort, practice_on, source_code
from benchmarks.pace.invented import invented_table
from benchmarks.pace.left_out import with_model
from benchmarks.pace.practice import practise
from benchmarks.quality import cheapest
from benchmarks.studies import RulePruner, Study, play, read_sources
from n4m_pure import Pace
from n4m_pure.rules.pace.signals import SHORTFALLS

SLIGHT = Effort(scouting_studies=3, invented_studies=6, studies_per_table=3, batches=30, models=2)


def table(seed):
    return invented_table(np.random.default_rng(seed), 30)[:, :20]


def test_a_fit_is_seeded_and_owes_nothing_to_a_source_that_is_left_out():
    one, other = (practice_on({"a": [table(0)], "b": [table(seed)]}, SLIGHT) for seed in (1, 2))
    model = one.model(SLIGHT, left_out=["b"])
    assert attrs.asdict(model) == attrs.asdict(other.model(SLIGHT, left_out=["b"]))
    assert attrs.asdict(one.model(SLIGHT)) != attrs.asdict(other.model(SLIGHT))
    assert all(np.multiply(model.weights[name], model.outputs).max() <= 0 for name in SHORTFALLS)

    written = {}
    exec(source_code(model, ["a"]), written)
    assert attrs.asdict(written["MODEL"]) == attrs.asdict(model)
    assert with_model(model, 2.0).model is model is not Pace.model


def test_the_slopes_are_those_of_the_objective():
    batch = practise([], BY_HAND, range(2))

    def objective(promises):
        total, at = 0.0, 0
        for stakes in batch:
            costs, all_lost = iter(stakes.costs), 1.0
            for choices, regret in zip(stakes.choices, stakes.regrets, strict=True):
                going_on = 1 / (1 + np.exp(-np.minimum.accumulate(promises[at : at + choices])))
                at, all_lost = at + choices, all_lost * (1 - going_on[-1])
                total += sum(chance * next(costs) for chance in going_on)
                total += descent.PRICE_OF_REGRET * regret * all_lost
        return total / len(batch)

    promises, nudge = np.random.default_rng(0).normal(2, 1, (2, sum(len(s.costs) for s in batch)))
    change = objective(promises + 1e-7 * nudge) - objective(promises - 1e-7 * nudge)
    assert descent.slopes_of(promises, batch) @ nudge == pytest.approx(change / 2e-7, rel=1e-4)


def test_a_folder_is_read_as_losses_and_played_by_habit(tmp_path):
    (tmp_path / "curves").mkdir()
    (tmp_path / "index.csv").write_text("file,direction\ncurves/s__t.csv,maximize\n")
    scores = [[1, 5, 4, 3, 9], [2, 3, 4, 5, 6], [7, "nan", 7, 7, 7]]
    rows = (f"{t},{s},{score}\n" for t, row in enumerate(scores) for s, score in enumerate(row))
    (tmp_path / "curves" / "s__t.csv").write_text("trial,step,score\n" + "".join(rows))
    [losses] = read_sources(tmp_path, "curves")["s"]
    study = Study.of(losses, "patience", workers=1, patience=2)
    assert [len(curve) for curve in study.curves] == [4, 5, 2]
    assert study.finals.tolist() == [-5, -6, np.inf]
    assert Study.of(losses, "last", 1, 2).finals.tolist() == [-9, -6, np.inf]
    assert play(study, RulePruner(Pace(caution=1e9))) == (1, 0)


def test_the_peers_may_mix_two_settings():
    peers = np.array([[0.2, 0.1], [0.6, 0.02], [0.9, 0.05]])
    assert [cheapest(peers, regret) for regret in (0.01, 0.06, 0.5)] == pytest.approx(
        [0.8, 0.4, 0.2]
    )


class RealPruner:
    def __init__(self, pruner):
        self.study = optuna.create_study(study_name=peer_rules.STUDY_NAME, pruner=pruner)
        self.trials = {}

    def start(self, trial):
        self.trials[trial] = self.study.ask()

    def report(self, trial, step, loss):
        self.trials[trial].report(loss, step)
        return self.trials[trial].should_prune()

    def finish(self, trial, status, loss):
        states = optuna.trial.TrialState
        state = {"completed": states.COMPLETE, "pruned": states.PRUNED, "failed": states.FAIL}
        self.study.tell(self.trials[trial], loss, state=state[status])


@pytest.mark.parametrize(
    ("copy", "settings", "real"),
    [
        ("OptunaPercentile", (25, 2), lambda p: p.PercentilePruner(25, n_warmup_steps=2)),
        ("OptunaHalving", (2, 3), lambda p: p.SuccessiveHalvingPruner(2, 3)),
        ("OptunaHalving", (1, 3, 10), lambda p: p.HyperbandPruner(1, 10, 3)),
        ("OptunaWilcoxon", (30,), lambda p: p.WilcoxonPruner(p_threshold=0.3)),
    ],
)
@pytest.mark.parametrize("workers", [1, 4])
def test_a_lean_peer_prunes_as_optuna_does(copy, settings, real, workers):
    rng = np.random.default_rng(workers)
    study = Study.of(rng.normal(size=(24, 1)) + rng.normal(size=(24, 10)), "mean", workers, 0)
    outcome = play(study, getattr(peer_rules, copy)(*settings))
    assert outcome == play(study, RealPruner(real(optuna.pruners)))
    assert outcome[0] < 1
