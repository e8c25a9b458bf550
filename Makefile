PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed
SEMANTIC := .venv/.semantic
FRAMEWORKS := .venv/frameworks
# The tests start many processes, and without cached bytecode each would compile the project anew.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest
PARALLEL := --numprocesses logical --maxprocesses 8 --dist worksteal
RESOLVE := $(BIN)/uv pip compile --quiet --no-python-downloads pyproject.toml
PYTHONS := 3.11 3.12 3.13 3.14
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc

.PHONY: run demo quick test test-frameworks test-semantic lint format reference screenshot bench bench-peers bench-semantic faults fuzz lock wheels

run: $(RUNNABLE)  ## Serve on SQLite. Flags go in ARGS: make run ARGS="--port 8000"
	@$(BIN)/thoughtbox serve $(ARGS)

demo: $(RUNNABLE)  ## Watch a scripted team hit a contradiction
	@$(BIN)/thoughtbox demo

quick: $(INSTALLED)  ## Run the tests that need no Redis, browser, command or server of their own
	$(PYTEST) $(PARALLEL) -m 'not slow and not real_model' $(ARGS)

test: $(INSTALLED)  ## Run all the tests. Flags go in ARGS: make test ARGS="-k claims"
	$(PYTEST) $(PARALLEL) $(ARGS)

test-frameworks: $(INSTALLED)  ## Test the SDK, installed alone, with agent frameworks and pyright
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(FRAMEWORKS)
	@$(BIN)/uv pip install --quiet --python $(FRAMEWORKS) --reinstall-package thoughtbox-sdk \
		./sdk --requirement tests/frameworks/requirements.txt
	TEST_FRAMEWORKS=1 PYTHONDONTWRITEBYTECODE= $(FRAMEWORKS)/bin/pytest --confcutdir tests/frameworks tests/frameworks $(ARGS)

test-semantic: $(SEMANTIC)  ## Test with the real models, which are downloaded
	$(PYTEST) -m real_model tests/server/judging $(ARGS)

lint: $(INSTALLED)  ## Check style, types and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

reference: $(INSTALLED)  ## Write docs/operations.md, docs/schema.json and the SDK's event types from the declarations
	$(BIN)/python -m tools.reference

screenshot: $(INSTALLED)  ## Make docs/dashboard.png again
	$(BIN)/python -m tools.screenshot

bench: $(INSTALLED) bench-peers  ## Measure most of the figures in docs/figures.md
	for each in replicas write_cost read_cost search_cost claim_cost related conflicts hook_cost clashes bridge_start dashboard growth; do \
		$(BIN)/python -m benchmarks.$$each || exit; \
	done

bench-peers: $(INSTALLED)  ## Run beside NATS and Socket.IO. Rows and flags go in ARGS
	$(BIN)/python -m benchmarks.peers $(ARGS)

bench-semantic: $(SEMANTIC)  ## Measure the model's figures in docs/figures.md
	$(BIN)/python -m benchmarks.conflicts --semantic
	$(BIN)/python -m benchmarks.semantic

faults: STORES ?= sqlite redis sentinel
faults: $(INSTALLED)  ## The long runs of the fault test in docs/guarantees.md. STORES picks some; flags go in ARGS
	for each in $(STORES); do \
		$(BIN)/python -m benchmarks.faults --store $$each --writes 100000 --faults 100 --seed 1731 $(ARGS) || exit; \
	done

fuzz: $(INSTALLED)  ## Fuzz the server's frames for two minutes. libFuzzer's flags go in ARGS
	@$(BIN)/pip install --quiet atheris
	$(BIN)/python -m tools.fuzz_frames -max_total_time=120 -artifact_prefix=.venv/ $(ARGS)

lock:  ## Pin the dependencies of pyproject.toml again
	@test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(RESOLVE) --universal --python-version 3.11 --all-extras --no-header --no-annotate --output-file requirements.lock

wheels: $(INSTALLED)  ## Check that every pinned runtime dependency has a wheel for each Python and platform
	@for python in $(PYTHONS); do for platform in $(PLATFORMS); do \
		echo "Python $$python on $$platform"; \
		$(RESOLVE) --only-binary :all: --constraint requirements.lock \
			--python-version $$python --python-platform $$platform >/dev/null || exit; \
	done; done

$(RUNNABLE): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Thoughtbox needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing Thoughtbox into .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	@touch $@

$(INSTALLED): $(RUNNABLE)
	@echo "Installing the tools for tests and checks"
	@$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@touch $@

# On Linux, plain torch is a CUDA build of several gigabytes.
$(SEMANTIC): TORCH = $(shell grep -o '^torch==[0-9.]*' requirements.lock)$(if $(filter Linux,$(shell uname)),+cpu)
$(SEMANTIC): $(INSTALLED)
	@echo "Installing the extra for models, with $(TORCH)"
	@$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[semantic]' '$(TORCH)' \
		|| { echo "If pip found no $(TORCH), set PIP_EXTRA_INDEX_URL to PyTorch's index of CPU builds." >&2; exit 1; }
	@touch $@
