PYTHON ?= python3

.PHONY: demo test lint

demo: .venv-demo/installed
	.venv-demo/bin/python scripts/demo.py

test: .venv/installed
	.venv/bin/python -m pytest -q

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv-demo/installed: requirements.txt setup.cfg
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install -q -r requirements.txt -e .
	touch $@

.venv/installed: requirements.txt requirements-dev.txt setup.cfg
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q -r requirements-dev.txt -e .
	touch $@
