PYTHON ?= python3
# torch goes in first, so that you can pick its build: make test TORCH="torch --index-url ..."
TORCH ?= torch==2.13.0
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test reproduce

run: $(VENV)/.installed
	$(BIN)/python -m pere.evaluate -m dataset=demo users=real questions=20 \
		method=bayes,pere,cdpp,rmv,tree,popular-ease,popular-ridge out=outputs/demo
	$(BIN)/python -m pere.report outputs/demo

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p pere
	$(BIN)/pytest

reproduce: $(VENV)/.installed
	$(BIN)/python -m scripts.reproduce $(RECIPES)

$(VENV)/.torch:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	touch $@

$(VENV)/.installed: pyproject.toml $(VENV)/.torch
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml $(VENV)/.torch
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.installed
