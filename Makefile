# Each target makes its own virtual environment on first use.
PYTHON ?= python3

.PHONY: demo test lint

demo: .venv/ready
	.venv/bin/bioroi demo -o out/demo

test: .venv-dev/ready
	.venv-dev/bin/pytest

lint: .venv-dev/ready
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv-dev/ready: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install --quiet --editable '.[dev]'
	touch $@
