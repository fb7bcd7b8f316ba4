PYTHON ?= python3
# torch goes in first, so that you can pick its build: make test TORCH="torch --index-url ..."
TORCH ?= torch==2.13.0
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test browser bench reproduce

run: $(VENV)/.installed
	$(BIN)/python -m pere.evaluate -m dataset=demo users=real questions=20 \
		method=bayes,pere,cdpp,rmv,tree,popular-ease,popular-ridge out=outputs/demo
	$(BIN)/python -m pere.report outputs/demo

test: $(VENV)/.installed-dev browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p pere
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

# The page's tests drive Chromium: the one on PATH, else Debian's where make runs as root, else Playwright's.
browser: $(VENV)/.installed-dev
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release && apt-get update -qq \
			&& DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null; } \
		|| $(BIN)/playwright install chromium

bench: $(VENV)/.installed-dev
	$(BIN)/python -m scripts.bench $(BENCHMARKS)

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
