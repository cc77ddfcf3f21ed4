PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-all lint

demo: $(VENV)/installed
	$(BIN)/dpsql demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadgroup

# With the Spark tests, which need Java and a large download.
test-all: $(VENV)/installed-spark
	$(MAKE) test

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(VENV)/installed-spark: $(VENV)/installed-dev
	$(BIN)/pip install --quiet --editable '.[dev,spark]'
	touch $@
