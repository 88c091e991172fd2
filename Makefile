# TFX 1.21 needs glibc 2.39 or macOS. Older systems run TFX 1.16, which needs Python 3.10.
GLIBC_MINOR := $(shell getconf GNU_LIBC_VERSION 2>/dev/null | cut -d. -f2)
PYTHON ?= $(shell [ "$(or $(GLIBC_MINOR),99)" -ge 39 ] && echo '>=3.11,<3.14' || echo 3.10)

# pyenv's shims hide the Pythons that are not selected, so uv is shown their own folders.
PYENV_BINS := $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/3.1*/bin)
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin

export NO_GCE_CHECK := true

DATA ?= ../shared/data

.PHONY: install demo test test-slow test-scale test-installs bench bench-quality peers lint format docs lock

install: .venv/installed

demo: install
	$(BIN)/python examples/demo.py

test: install
	$(BIN)/pytest -n 2 --dist loadfile -m 'not slow'

test-slow: install
	$(BIN)/pytest -n 2 --dist loadfile -m slow

test-scale: install .tools/programs
	PATH="$(CURDIR)/.tools/programs/bin:$$PATH" $(BIN)/pytest -n 2 --dist loadfile tests/scale

test-installs: install | $(UV)
	UV=$(abspath $(UV)) $(BIN)/pytest -n 2 tests/installs

bench: install peers
	$(BIN)/python -m benchmarks.speed $(DATA) $(CASES)

bench-quality: install peers
	$(BIN)/python -m benchmarks.quality $(DATA) $(CASES)

peers: .tools/peers

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: install
	$(BIN)/python docs/settings.py > docs/settings.md
	$(BIN)/python docs/api.py > docs/api.md

lock: | $(UV)
	$(UV) pip compile setup.py --extra dev --extra kubeflow --universal --python-version 3.10 \
		--no-header --no-annotate --quiet -o requirements.lock

.venv/installed: requirements.lock setup.py | $(UV)
	PATH="$$PATH$$(printf ':%s' $(PYENV_BINS))" $(UV) venv --allow-existing --python '$(PYTHON)' .venv
	$(UV) pip install --python .venv --compile-bytecode --quiet -r requirements.lock
	$(UV) pip install --python .venv --no-deps --quiet -e .
	touch $@

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv

.tools/peers: | $(UV) .venv/installed
	$(UV) venv --quiet --python $(BIN)/python $@
	$(UV) pip install --quiet --python $@ pyod torch tqdm || { rm -r $@; false; }

.tools/programs:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge \
		etcd grpcurl kubernetes-client kubernetes-server seaweedfs
