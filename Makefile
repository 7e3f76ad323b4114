PYTHON ?= $(shell command -v python3.11 || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
RECIPE ?= quick
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: train test test-quick lint bench bench-examples test-integrations

# Train a bot and play it against random and greedy. Example: make train ARGS="--set players=4"
train: $(VENV)/.train
	$(BIN)/small-islands train $(RECIPE) $(ARGS)

test: lint
	$(PYTEST) $(ARGS)

test-quick: $(VENV)/.dev
	$(PYTEST) -m "not slow" $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Steps per second beside Pgx, PettingZoo and OpenSpiel. Run it on an idle machine.
bench: $(VENV)/.fast
	$(BIN)/python -m pip install --quiet -r benchmarks/requirements.txt
	$(BIN)/python benchmarks/speed.py $(ARGS)

# Each library example for a moment, and the game with the lowest versions that we claim.
test-integrations: $(VENV)/.dev
	$(BIN)/python examples/run_all.py $(ARGS)

# The same examples in full, and the menu's bounds: about an hour on one core.
bench-examples: $(VENV)/.dev
	$(BIN)/python examples/run_all.py --full $(ARGS)
	$(BIN)/python benchmarks/menu.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Python 3.11 to 3.14 is needed; name one with PYTHON=")'
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra that is installed.
$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt -e ".[$*]"
	@touch $@
