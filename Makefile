PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PYTEST = $(BIN)/pytest -q -n 2 --dist loadgroup --no-loadscope-reorder
LOWEST = $(VENV)/lowest
LOWEST_EXTRAS ?= dev,spark
LOWEST_TESTS ?= -n 2 --dist loadgroup --ignore tests/faults

.PHONY: demo test test-slow test-all test-lowest lint

demo: $(VENV)/installed
	$(BIN)/dpsql demo

# The quick tier, which tests/conftest.py lists.
test: $(VENV)/installed-dev
	$(PYTEST) -m 'not slow'

test-slow: $(VENV)/installed-dev
	$(PYTEST) -m slow

# Both tiers, with the Spark tests, which need Java and a large download, and with the
# reports' accessibility check, which needs npm.
test-all: $(VENV)/installed-spark $(VENV)/installed-axe
	$(MAKE) test
	$(MAKE) test-slow

# On the oldest versions that pyproject.toml allows. The test tools stay at their newest.
test-lowest: $(VENV)/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps \
		--extra postgres --extra spark pyproject.toml > $(LOWEST)/bounds.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/bounds.txt \
		--editable '.[$(LOWEST_EXTRAS)]'
	$(LOWEST)/bin/pytest -q $(LOWEST_TESTS)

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

# DuckDB is named, or pip would downgrade it to suit the newest duckdb-sqlalchemy.
$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]' 'duckdb>=2'
	touch $@

$(VENV)/installed-spark: $(VENV)/installed-dev
	$(BIN)/pip install --quiet --editable '.[dev,spark]' 'duckdb>=2'
	touch $@

$(VENV)/installed-axe: | $(BIN)/pip
	npm install --silent --no-save --ignore-scripts --prefix $(VENV) axe-core@4.14
	touch $@
