PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.txt
USABLE := .venv/usable
READY := .venv/ready

.PHONY: demo test lint bench lock

demo: $(USABLE)
	$(BIN)/skyrelay demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/ty check --error-on-warning src
	$(BIN)/lint-imports

# Installs each peer in .peers/. RACES="sac dqn" picks some groups.
bench: $(READY)
	PYTHONPATH=benchmarks $(BIN)/python -m speed $(RACES)

$(USABLE): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

# Box2D is built from source, which takes SWIG and a C++ compiler.
$(READY): $(USABLE)
	$(INSTALL) swig setuptools
	PATH="$(abspath $(BIN)):$$PATH" $(INSTALL) --no-deps --no-build-isolation --requirement requirements.txt
	touch $@

# Pins every dependency at its latest release.
lock: $(READY)
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.14 \
		--no-header --no-annotate --group dev pyproject.toml --output-file requirements.txt
