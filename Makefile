PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-ray test-dask test-frameworks test-wheel test-oldest lint bench mutate
.PHONY: test-syne-tune prove api

demo: .venv/.core
	$(BIN)/n4m-pure compare examples/digits_mlp.csv --direction minimize

test: .venv/.dev
	$(BIN)/pytest -q --numprocesses auto

# By default Ray listens on the network and calls cloud metadata addresses, so it is started only
# through a wrapper of yours that leaves its command no network but loopback. So is Dask.
LOOPBACK_ONLY ?=

test-ray: .venv/.ray
	$(BIN)/pytest -q tests/ray/test_hooks.py tests/ray/test_fates.py tests/integration/test_api_reference.py
	if [ -x "$(LOOPBACK_ONLY)" ]; then \
		N4M_RAY_IS_ISOLATED=1 "$(LOOPBACK_ONLY)" $(BIN)/pytest -q tests/ray/test_tuner.py; \
	else echo "Skipped the tests that start Ray: set LOOPBACK_ONLY to an isolating wrapper."; fi

test-dask: .venv/.dev
	$(BIN)/python -m pip install --quiet distributed
	if [ -x "$(LOOPBACK_ONLY)" ]; then \
		N4M_DASK_IS_ISOLATED=1 "$(LOOPBACK_ONLY)" $(BIN)/pytest -q tests/dask; \
	else echo "Skipped the tests that start Dask: set LOOPBACK_ONLY to an isolating wrapper."; fi

test-frameworks: .venv/.dev
	$(BIN)/python -m pip install --quiet torch lightning keras 'transformers[torch]'
	$(BIN)/pytest -q tests/integration/test_recipes.py

test-wheel: .venv/.dev
	rm -rf dist
	$(BIN)/python -m build --outdir dist . >/dev/null
	PYTHON=$(PYTHON) tests/installed.sh dist/*.whl

# Every ">=" of the package and its extras becomes "==", in an environment of its own.
test-oldest:
	$(PYTHON) -m venv --clear build/oldest
	sed '/^dev = /,$$d; /^requires/d' pyproject.toml | grep -o '"[a-z][^"]*>=[0-9.]*"' \
		| sed 's/"//g; s/\[tune\]//; s/>=/==/' > build/oldest/pins.txt
	echo 'pyarrow<21' >> build/oldest/pins.txt  # Ray needs it, and the newest refuses NumPy 1.
	build/oldest/bin/pip install --quiet --constraint build/oldest/pins.txt --editable '.[dev,ray]'
	build/oldest/bin/pytest -q --numprocesses auto
	build/oldest/bin/pytest -q tests/ray/test_hooks.py tests/ray/test_fates.py

# Syne Tune brings many packages with it, so it gets an environment of its own.
test-syne-tune:
	$(PYTHON) -m venv build/syne-tune
	build/syne-tune/bin/pip install --quiet --editable '.[testing]' 'syne-tune>=0.16' pytest
	build/syne-tune/bin/python -c 'import syne_tune.tuner'
	build/syne-tune/bin/pytest -q tests/integration/test_syne_tune.py

prove: .venv/.dev
	N4M_PROVE_IN_FULL=1 $(BIN)/pytest -q -rP tests/properties/test_laws.py -k is_proved

api:
	$(PYTHON) docs/write_api.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.dev
	for name in peers scaling interfaces memory journal adapters replay readers search sklearn_search checking; do \
		$(BIN)/python -m benchmarks.$$name || exit; done

mutate: .venv/.dev
	$(BIN)/python -m pip install --quiet 'mutmut>=3.10'
	$(BIN)/mutmut run
	$(BIN)/mutmut results

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.core

.venv/.ray: .venv/.dev
	$(BIN)/python -m pip install --quiet --editable '.[ray]'
	touch $@
