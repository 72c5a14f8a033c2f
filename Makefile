PYTHON ?= python3

.PHONY: demo test lint plain

demo: .venv-demo/installed
	.venv-demo/bin/python scripts/demo.py

test: .venv/installed
	.venv/bin/python -m pytest -q

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# A fresh install without extras, as a server would have.
plain:
	rm -rf .venv-plain build
	$(PYTHON) -m venv .venv-plain
	.venv-plain/bin/python -m pip install -q -c requirements.txt .
	.venv-plain/bin/python scripts/check_plain.py

.venv-demo/installed: requirements.txt setup.cfg
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install -q -r requirements.txt -e .
	touch $@

.venv/installed: requirements.txt requirements-dev.txt setup.cfg
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q -r requirements-dev.txt -e .
	touch $@
