# `make run` and `make test` set up their own environment. They need the Python that .python-version names.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run app test test-real test-guides test-browser test-ray lint test-oldest

run: $(VENV)/.base
	$(BIN)/framellm inject $(ARGS)

app: $(VENV)/.base
	$(BIN)/framellm app $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -q $(ARGS)

test-real: $(VENV)/.dev
	$(BIN)/pytest -q -m "real and not guides" $(ARGS)

test-guides: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -q -m guides $(ARGS)

# Needs chromium on the PATH, or its path in CHROMIUM.
test-browser: $(VENV)/.dev
	$(BIN)/pytest -q -m browser $(ARGS)

test-ray: $(VENV)/.dev
	$(BIN)/pytest -q -m ray $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The versions that Unsloth holds us to, in an environment of their own.
test-oldest:
	$(MAKE) test VENV=.venv-oldest PINS="'torch<2.15' 'huggingface-hub<2' transformers==5.17.0 'datasets<5' 'trl<=1.15'"

$(VENV)/pyvenv.cfg:
	@command -v $(PYTHON) >/dev/null || { echo "$(PYTHON) was not found. Install it, or give its path in PYTHON." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: $(VENV)/pyvenv.cfg pyproject.toml
	$(BIN)/pip install --progress-bar off -e .
	touch $@

$(VENV)/.dev: $(VENV)/pyvenv.cfg pyproject.toml
	$(BIN)/pip install --progress-bar off -e '.[dev]' $(PINS)
	touch $@ $(VENV)/.base
