PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo test test-oldest lint reproduce benchmark weights

install: .venv/installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg constraints.txt | $(BIN)/python
	@echo "Installing into .venv; this takes a few minutes, once."
	$(INSTALL) --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) --editable ".[test]"
	touch $@

demo: .venv/installed
	$(BIN)/blindcap demo

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Two workers of one thread each, since PyTorch's threads would fight for the cores.
test: lint
	$(BIN)/python -m compileall -q blindcap
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The oldest torch and Hugging Face libraries that setup.cfg allows, in an environment of their own.
test-oldest:
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/python -m pip install --quiet --constraint constraints-oldest.txt --editable ".[test]"
	.venv-oldest/bin/python -m pytest $(FLAGS)

reproduce: .venv/installed-test
	$(if $(DATA),,$(error Name the data folder: make reproduce DATA=folder))
	$(BIN)/python -m analysis.reproduce --data "$(DATA)" $(FLAGS)

benchmark: .venv/installed-test
	$(BIN)/python -m analysis.benchmark $(if $(DATA),--data "$(DATA)") $(FLAGS)

weights: .venv/installed-test
	$(if $(DATA),,$(error Name the data folder: make weights DATA=folder))
	$(BIN)/python -m analysis.weights --data "$(DATA)" $(FLAGS)
