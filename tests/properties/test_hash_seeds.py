import os
import subprocess
import sys

from tests.conftest import ROOT

PROGRAM = """
import random
from n4m_pure import *
from n4m_pure.rules.parse import shipped_rules
from tests.properties.law_table import representative

rng = random.Random(0)
scores = {f"run {n}": [rng.randrange(8) / 8 + n % 5 for _ in range(9)] for n in range(40)}
curves = Curves.of(scores, direction="maximize")
for name in sorted(shipped_rules().keys() - {"OnObjective"}):
    result = simulate(representative(name), curves, workers=3, seed=1)
    print(list(result.history.trials), result.outcomes)
print(orders(Asha(), curves, workers=2, samples=5))
study = Optimizer({name: Float(0, 1) for name in "edcba"})
print(study.ask(), study.ask())
"""


def test_verdicts_are_the_same_under_any_hash_seed():
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", PROGRAM], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=ROOT
        )
        for seed in ("0", "1", "12345")
    }
    assert len(outputs) == 1
    assert b"prune=True" in outputs.pop()
