PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench mutations lowest

demo: .venv/has-torch
	$(BIN)/xaudit demo --scans --overwrite

test: .venv/has-test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n logical --dist worksteal

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tables of docs/checks.md and the schemas, from the declarations in the code.
docs: .venv/has-test
	$(BIN)/python docs/generate.py

bench: .venv/has-bench
	$(BIN)/python benchmarks

mutations: .venv/has-bench
	$(BIN)/python benchmarks/mutations.py --sample 200 --named

# The oldest version of each direct dependency that pyproject.toml allows.
lowest: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --resolution lowest-direct --editable '.[test]'
	OMP_NUM_THREADS=1 build/lowest/bin/pytest -n logical --dist worksteal

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
