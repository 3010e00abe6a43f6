# Any Python will do here: it only fetches uv, which finds or downloads the one in .python-version.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BOOTSTRAP := .tools/bootstrap
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.lock

export SAM_CLI_TELEMETRY := 0
test bench: export AWS_EC2_METADATA_DISABLED := true

.PHONY: demo test lint format bench lock schemas

demo: $(VENV)/.installed
	@$(BIN)/pagelake demo

# One worker more than there are cores, since many tests wait on servers and browsers.
test: $(VENV)/.dev-installed
	$(MAKE) --no-print-directory -j3 lint lint-template browser
	$(BIN)/pytest -q -n $$(($$(getconf _NPROCESSORS_ONLN) + 1)) --dist worksteal

lint: $(VENV)/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(VENV)/.dev-installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: $(VENV)/.dev-installed browser
	$(BIN)/python -m benchmarks $(if $(CORPUS),--corpus $(CORPUS)) $(ONLY)

schemas: $(VENV)/.installed
	$(BIN)/python -m pagelake.catalog.format_schemas schemas

browser: $(VENV)/.installed

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --upgrade --universal --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.lock

$(BIN)/uv: .python-version
	$(PYTHON) -m venv --clear $(BOOTSTRAP)
	$(BOOTSTRAP)/bin/pip install --quiet --disable-pip-version-check --constraint requirements.lock uv
	$(BOOTSTRAP)/bin/uv venv --quiet --clear --python $$(cat .python-version) $(VENV)
	$(BOOTSTRAP)/bin/uv pip install --quiet --link-mode copy --python $(BIN)/python --constraint requirements.lock uv
	@rm -r $(BOOTSTRAP) && touch $@

$(VENV)/.installed: pyproject.toml requirements.lock $(BIN)/uv
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q layers/core
	@touch $@

$(VENV)/.dev-installed: $(VENV)/.installed
	$(INSTALL) --editable '.[embeddings]' --group dev
	@touch $@

include browser.mk deploy.mk
