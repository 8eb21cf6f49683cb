PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
KERNEL_TESTS := tests/methods/weka tests/methods/papers/test_one_pass.py tests/methods/test_weka_parity.py \
	-k "not (checks or recursion or search or wide or credit or soybean or diabetes or wdbc)"

.PHONY: repro papers verify test coverage lint benchmark dvc

repro: dvc  ## the bundled studies, with no download
	$(BIN)/dvc repro

papers: dvc  ## the papers, on public data
	$(BIN)/dvc repro pipelines/papers/dvc.yaml

verify: .venv/installed  ## rerun the papers and compare with the committed reports
	$(BIN)/biorepro verify

test: .venv/installed
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-slow: .venv/installed  ## real data, simulations and fuzzing
	$(BIN)/pytest -n auto --dist worksteal -m slow

# Coverage cannot see into compiled code, so the Numba kernels first run as plain Python.
coverage: .venv/installed
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -q --cov --cov-report= --cov-fail-under=0 $(KERNEL_TESTS)
	PYTEST_ADDOPTS="--cov --cov-append" $(MAKE) test

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[peers]"
	$(BIN)/python -m benchmarks

# A source archive has no git repository, and DVC must be told so.
dvc: .venv/installed
	@test -e .git || $(BIN)/dvc config --local core.no_scm true

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[test]"
	$(BIN)/python -m compileall -q src
	touch $@
