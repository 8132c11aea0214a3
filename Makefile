PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# uv has an environment of its own, because `python3` need not be the version that .python-version names.
UV := .uv/bin/uv

.PHONY: demo test lint format requirements

demo: $(INSTALLED)
	$(BIN)/kbel link examples/news.jsonl --kb examples/companies.csv --output-format table

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Pins the latest releases, for every platform and Python version that pyproject.toml allows.
requirements: $(UV)
	$(UV) pip compile pyproject.toml --quiet --upgrade --extra dev --universal --python-version 3.13 \
		--no-header --no-annotate --output-file requirements.txt

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet --disable-pip-version-check uv

$(INSTALLED): .python-version pyproject.toml requirements.txt | $(UV)
	$(UV) venv --quiet --clear --seed .venv
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --requirement requirements.txt --editable .
	touch $@
