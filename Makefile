PYTHON ?= python3
VENV ?= .venv
PIP_FLAGS ?=
BIN := $(VENV)/bin

.PHONY: install demo test lint benchmark

demo: $(VENV)/installed
	mkdir -p demo
	$(BIN)/mdr run examples/cohort.csv --out demo/cohort

test: $(VENV)/installed-test
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: $(VENV)/installed-checks

benchmark: $(VENV)/installed-benchmark
	$(BIN)/python -m benchmarks

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable .
	touch $@

# For both lint and test, since each run of pip builds the package again.
$(VENV)/installed-checks: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable '.[lint,test]'
	touch $(VENV)/installed $(VENV)/installed-lint $(VENV)/installed-test $@

$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable '.[$*]'
	touch $@

.PRECIOUS: $(VENV)/installed-%
