PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin

.PHONY: repro papers verify test lint benchmark dvc

repro: dvc  ## the bundled studies, with no download
	$(BIN)/dvc repro

papers: dvc  ## the papers, on public data
	$(BIN)/dvc repro pipelines/papers/dvc.yaml

verify: .venv/installed  ## rerun the papers and compare with the committed reports
	$(BIN)/biorepro verify

test: .venv/installed
	$(BIN)/pytest -n auto --dist worksteal --cov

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
	touch $@
