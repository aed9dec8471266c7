"""The recipes of the manual. Those that need PyTorch run in `make test-frameworks`."""

import re

import optuna
import pytest

from n4m_pure import Median
from n4m_pure.adapters.optuna import Pruner
from tests.conftest import ROOT
from tests.integration.test_manual import blocks_of

(_, SHARED), *BLOCKS = blocks_of(ROOT / "docs" / "frameworks.md")
RECIPES = {
    re.search("lightgbm|xgboost|lightning|keras|transformers", text)[0]: text for _, text in BLOCKS
}


@pytest.mark.parametrize("framework", RECIPES)
def test_a_recipe_prunes_some_trials_and_completes_others(framework, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    monkeypatch.chdir(tmp_path)
    pytest.importorskip(framework)
    exec(SHARED + RECIPES[framework], names := {"__name__": "__main__"})
    assert {record["status"] for record in names["study"].records()} == {"pruned", "completed"}
    assert names["study"].best().score < 0.3


def test_optunas_own_callback_works_unchanged():
    import lightgbm
    from optuna_integration import LightGBMPruningCallback

    exec(SHARED, names := {})
    train, valid = (
        lightgbm.Dataset(names[f"{part}_x"], names[f"{part}_y"]) for part in ("train", "valid")
    )

    def objective(trial):
        settings = {
            "objective": "binary",
            "learning_rate": 0.2 / (1 + 9 * trial.number),
            "verbose": -1,
        }
        callbacks = [LightGBMPruningCallback(trial, "binary_logloss")]
        lightgbm.train(settings | {"num_threads": 1}, train, 9, [valid], callbacks=callbacks)
        return 0

    study = optuna.create_study(pruner=Pruner(Median(1)))
    study.optimize(objective, 2)
    assert "worse than the median" in study.trials[1].user_attrs["pruned_because"]
