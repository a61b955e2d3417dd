# Every target does its own set-up. All that is needed is Python 3.11 or newer, and Docker if you have it.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
TOOLS := $(abspath $(VENV))/tools
CHOSEN ?= not cluster and not rare_service
PYTEST := "$(BIN)/pytest" --dist loadfile --no-loadscope-reorder -m "$(CHOSEN)"
# These need no image, so they run while the images are built.
EARLY := tests/wire tests/worker
# These need no container either.
QUICK := tests/wire tests/sandbox tests/test_docs.py tests/test_structure.py $(patsubst %,tests/%.py, \
	changes/test_vault changes/test_verdicts proofs/test_chance proofs/test_results proofs/test_testfiles \
	crashes/test_reading crashes/test_secrets debug/test_framing debug/test_sources \
	plan/test_bad_manifests plan/test_services plan/test_starts plan/test_toolchains \
	link/test_project network/test_policy orchestrator/test_runs orchestrator/test_store reviews/test_planning \
	toolkit/test_guard worker/test_agent)
WHOLE_JOB := tests/web/test_whole_job.py
BOOTSTRAPPED := reflexbox-debian:trixie
CA_BUNDLE := $(or $(REFLEXBOX_CA_BUNDLE),$(SSL_CERT_FILE))

export PATH := $(BIN):$(PATH):$(TOOLS)/bin

# Builds the images of the given languages where there is an engine, with no registry if none answers.
define images
	@if "$(BIN)/python" -c 'from reflexbox.images.engine import connect; connect()' 2>/dev/null; then \
		"$(BIN)/reflexbox" images build $(1) || "$(BIN)/reflexbox" images build --bootstrap $(1); \
	fi
endef

# uv is many times quicker, but only pip knows of an index that is set in pip.conf.
define install
	"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" --constraint constraints.txt --editable "$(1)" \
		|| "$(BIN)/pip" install --quiet --constraint constraints.txt --editable "$(1)"
endef

.PHONY: demo test test-quick test-all test-images test-early test-services test-kubernetes lint benchmark up down constraints reference

demo: $(VENV)/.installed
	$(call images,python)
	"$(BIN)/reflexbox" demo

# The browser runs apart: Chromium drops its requests whenever a build or a stack changes the machine's interfaces.
test: $(VENV)/.developing
	$(MAKE) --jobs 2 test-images test-early
	$(PYTEST) -n 4 $(addprefix --ignore ,$(EARLY) tests/web)
	$(PYTEST) -n 3 tests/web --ignore $(WHOLE_JOB)
	$(PYTEST) $(WHOLE_JOB)

test-all: test

test-quick: lint
	$(PYTEST) -n 2 $(QUICK)

test-images:
	$(call images,python node)

test-early: lint
	$(PYTEST) -n 2 $(EARLY)

# Each of these servers has an image to build, which takes too long for `make test`.
test-services: $(VENV)/.developing
	$(call images,python)
	CI=true "$(BIN)/pytest" -m rare_service tests/services tests/diagnosis

# Builds and starts a real node in a container, which takes too long for `make test`.
test-kubernetes: $(VENV)/.developing
	$(call images,python)
	CI=true "$(BIN)/pytest" -m cluster tests/orchestrator/test_runtimes.py tests/kubernetes

lint: $(VENV)/.developing
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	PATH="$(TOOLS)/bin:$$PATH" biome ci

benchmark: $(VENV)/.developing
	$(call images,python)
	"$(BIN)/python" -m benchmarks.speed

# `docker compose up` for a machine that lacks Compose, reaches no registry, or has a CA of its own.
up: $(VENV)/.developing
	$(call images,python)
	$(if $(CA_BUNDLE),cp "$(CA_BUNDLE)" ca-bundle.pem)
	@if docker image inspect $(BOOTSTRAPPED) >/dev/null 2>&1; then \
		export REFLEXBOX_BASE_IMAGE=$(BOOTSTRAPPED) REFLEXBOX_REDIS_IMAGE=reflexbox-redis; \
		docker build --quiet --target redis --build-arg BASE_IMAGE=$(BOOTSTRAPPED) --tag reflexbox-redis . || exit; \
	fi; \
	PATH="$(TOOLS)/bin:$$PATH" docker-compose up

# Keeps the stack's volumes, and so its sessions.
down: $(VENV)/.developing
	PATH="$(TOOLS)/bin:$$PATH" docker-compose down

reference: $(VENV)/.developing
	"$(BIN)/python" docs/reference/generate.py

constraints: $(VENV)/.developing
	"$(BIN)/uv" pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.13")'
	$(PYTHON) -m venv "$(VENV)"
	"$(BIN)/pip" install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(call install,.)
	touch "$@"

$(VENV)/.developing: $(VENV)/.installed
	$(call install,.[dev])
	CONDA_CHANNEL="$(or $(REFLEXBOX_CONDA_CHANNEL),conda-forge)" \
		"$(BIN)/python" reflexbox/images/recipes/conda.py "$(TOOLS)" actionlint biome=2 docker-compose gh glab nodejs
	touch "$@"
