PYTHON ?= $(shell command -v python3.11 || echo python3)
FIELD_KIT ?= ../shared/fieldtest
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: install demo test test-cluster test-field lint benchmark vendor

install: .venv/.install

demo: install
	$(BIN)/rayflow demo

test: .venv/.dev
	$(BIN)/pytest

# Needs Linux with unshare and ip, and micromamba to fetch an S3 server. The models are fetched before the network goes.
test-cluster: .venv/.dev .venv/seaweedfs
	$(BIN)/python -c 'from rayflow.vision.weights import *; download(DEFAULT_MODEL); download(DETECTOR, DETECTOR_FILES)'
	WEED=$(CURDIR)/.venv/seaweedfs/bin/weed tests/cluster/sandbox $(BIN)/pytest --override-ini addopts= -k '$(ONLY)' tests/cluster

test-field: .venv/.dev
	FIELD_KIT=$(FIELD_KIT) $(BIN)/pytest --override-ini addopts= -rP tests/field

# serve/ is installed as rayflow.serve, so the checkers get a copy that is laid out that way.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -R rayflow pyproject.toml build/lint && cp -R serve build/lint/rayflow/serve
	cd build/lint && $(BIN)/mypy --cache-dir ../../.mypy_cache rayflow && $(BIN)/lint-imports

benchmark: .venv/.benchmark
	$(BIN)/python benchmarks/speed.py $(FOOTAGE)

# For whoever upgrades the page's libraries. It needs npm; installing rayflow does not.
vendor:
	rm -rf build/vendor && npm install --silent --prefix build/vendor preact@11.3.0 htm@3.1.1 d3@7.9.2
	cd build/vendor/node_modules && V=$(CURDIR)/serve/static/vendor && mkdir -p $$V \
		&& cp preact/dist/preact.mjs $$V/preact.js && cp htm/dist/htm.mjs $$V/htm.js && cp d3/dist/d3.min.js $$V/d3.js \
		&& sed 's|from"preact"|from"./preact.js"|' preact/hooks/dist/hooks.mjs > $$V/hooks.js \
		&& for each in preact htm d3; do cp $$each/LICENSE $$V/$$each.LICENSE.txt; done

.venv/.install: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/seaweedfs: | .venv/.install
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --override-channels --channel conda-forge seaweedfs=4.18

.venv/.dev .venv/.benchmark: .venv/.%: .venv/.install
	$(PIP) --editable '.[$*]'
	touch $@
