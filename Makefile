PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: install demo test lint benchmark

install: .venv/.install

demo: install
	$(BIN)/rayflow demo

test: .venv/.dev
	$(BIN)/pytest

# serve/ is installed as rayflow.serve, so the checkers get a copy that is laid out that way.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -R rayflow pyproject.toml build/lint && cp -R serve build/lint/rayflow/serve
	cd build/lint && $(BIN)/mypy --cache-dir ../../.mypy_cache rayflow && $(BIN)/lint-imports

benchmark: .venv/.benchmark
	$(BIN)/python benchmarks/speed.py $(FOOTAGE)

.venv/.install: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.dev .venv/.benchmark: .venv/.%: .venv/.install
	$(PIP) --editable '.[$*]'
	touch $@
