PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo test lint reproduce benchmark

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

test: lint
	$(BIN)/pytest

reproduce: .venv/installed
	$(if $(DATA),,$(error Name the data folder: make reproduce DATA=folder))
	$(BIN)/python -m analysis.reproduce --data "$(DATA)" $(FLAGS)

benchmark: .venv/installed-test
	$(if $(DATA),,$(error Name the data folder: make benchmark DATA=folder))
	$(BIN)/python -m analysis.benchmark --data "$(DATA)" --model runs/reproduction/models/translator $(FLAGS)
