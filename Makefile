PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --dist worksteal
KERNEL_TESTS := tests/methods/weka tests/methods/papers/test_one_pass.py tests/methods/test_weka_parity.py \
	-m "not slow" -k "not (checks or recursion or search or wide or credit or soybean or diabetes or wdbc)"

.PHONY: repro papers verify test test-slow coverage lint benchmark dvc

repro: dvc  ## the bundled studies, with no download
	$(BIN)/dvc repro

papers: dvc  ## the papers, on public data
	$(BIN)/dvc repro pipelines/papers/dvc.yaml

verify: .venv/installed  ## rerun the papers and compare with the committed reports
	$(BIN)/biorepro verify

test: .venv/with-test
	$(PYTEST) -m "not slow"

test-slow: .venv/with-test  ## real data, simulations and fuzzing
	$(PYTEST) -m slow

# Coverage cannot see into compiled code, so the Numba kernels first run as plain Python.
coverage: .venv/with-test
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -q --cov --cov-report= --cov-fail-under=0 $(KERNEL_TESTS)
	PYTEST_ADDOPTS="--cov --cov-append" $(MAKE) test

lint: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/with-peers
	$(BIN)/python -m benchmarks

# A source archive has no git repository, and DVC must be told so.
dvc: .venv/installed
	@test -e .git || $(BIN)/dvc config --local core.no_scm true

# uv is many times as fast as pip, but does not read pip's settings, which some networks need.
define install
	$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python -c constraints.txt -e "$(1)" \
		|| $(BIN)/python -m pip install --quiet --no-compile -c constraints.txt -e "$(1)"
	-$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/' src .venv/lib
	touch $@
endef

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt uv
	$(call install,.)

.venv/with-%: .venv/installed
	$(call install,.[$*])
