PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint bench lock

demo: $(READY)
	$(BIN)/skyrelay demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs each peer in .peers/. RACES="sac dqn" picks some groups.
bench: $(READY)
	PYTHONPATH=benchmarks $(BIN)/python -m speed $(RACES)

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# Pins every dependency again after a change to pyproject.toml; needs uv. All Pythons get the same
# versions, so that results agree and mypy sees the same NumPy.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --fork-strategy fewest \
		--no-header --no-annotate --group dev pyproject.toml --output-file requirements.txt
