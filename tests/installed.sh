#!/usr/bin/env bash
# Installs a wheel, an sdist or a git URL in a clean environment, and runs the main job there.
set -euo pipefail
source=$1
if [ -e "$source" ]; then source=$(cd "$(dirname "$source")" && pwd)/$(basename "$source"); fi
table=$(cd "$(dirname "$0")/.." && pwd)/examples/digits_mlp.csv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv env
env/bin/pip install --quiet "$source"
env/bin/n4m-pure compare "$table" --direction minimize --orders 2 | grep '^Recommended: '
env/bin/python - <<'PYTHON'
from importlib.resources import files

from n4m_pure import Asha, Float, Optimizer

assert files("n4m_pure").joinpath("py.typed").is_file()
study = Optimizer({"x": Float(0, 1)}, pruner=Asha(), journal="study.jsonl")
study.optimize(lambda params: iter([params["x"]] * 3), n_trials=9)
PYTHON
env/bin/n4m-pure audit study.jsonl
