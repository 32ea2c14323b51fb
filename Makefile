# `make run` and `make test` set up their own environment. They need Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
# The release that we test with. It goes in first, so that no other package picks a build.
TORCH ?= torch==2.13.0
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
	$(MAKE) test VENV=.venv-oldest PINS="transformers==5.17.0 'datasets<5' 'trl<=1.15'"

$(VENV)/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --progress-bar off '$(TORCH)'
	touch $@

$(VENV)/.base: $(VENV)/.torch pyproject.toml
	$(BIN)/pip install --progress-bar off -e .
	touch $@

$(VENV)/.dev: $(VENV)/.torch pyproject.toml
	$(BIN)/pip install --progress-bar off -e '.[dev]' $(PINS)
	touch $@ $(VENV)/.base
