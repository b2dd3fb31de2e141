PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALLED_FULL := .venv/.installed-full
# Weblate needs a newer Python than omoide does, and pins its own versions of our packages.
WEBLATE_VERSION := 2026.10.1
WEBLATE := .venv/weblate-$(WEBLATE_VERSION)
WEBLATE_PYTHON ?= $(shell for each in python3.12 python3.13 python3.14 $(PYTHON) \
	$(HOME)/.pyenv/versions/3.1[2-9]*/bin/python; do \
	$$each -c 'import sys; assert sys.version_info >= (3, 12)' 2>/dev/null && echo $$each && break; done)

.PHONY: demo test test-full install

demo: $(INSTALLED)
	@echo "── The model alone"
	@$(BIN)/omoide translate -i examples/espresso.txt --to de
	@echo
	@echo "── With examples/espresso.tmx as its memory"
	@$(BIN)/omoide translate -i examples/espresso.txt --memory examples/espresso.tmx --explain

# Tests start hundreds of commands; where Python keeps no bytecode, each would compile the source.
test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python -m compileall -q src
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-full: $(INSTALLED_FULL) $(WEBLATE)/.installed
	@command -v chromium >/dev/null || { echo "The workbench's tests need chromium on PATH;" \
		"on Debian, run: apt-get install chromium"; exit 1; }
	WEBLATE=$(abspath $(WEBLATE)) $(BIN)/pytest --full tests/full tests/faults tests/cluster \
		tests/test_docs.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(INSTALLED_FULL): $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[full]'
	touch $@

# All that Weblate requires but BorgBackup, which needs C libraries and which no engine uses.
# psycopg is only imported: no database runs.
$(WEBLATE)/.installed:
	@test -n "$(WEBLATE_PYTHON)" || { echo "Weblate needs Python 3.12 or newer;" \
		"run: make test-full WEBLATE_PYTHON=/path/to/python"; exit 1; }
	$(WEBLATE_PYTHON) -m venv $(WEBLATE)
	$(WEBLATE)/bin/pip install --quiet --no-deps weblate==$(WEBLATE_VERSION)
	sed -n '/borgbackup/d; /extra ==/d; s/^Requires-Dist: //p' \
		$(WEBLATE)/lib/*/site-packages/weblate-*.dist-info/METADATA > $(WEBLATE)/requirements.txt
	$(WEBLATE)/bin/pip install --quiet --no-warn-conflicts -r $(WEBLATE)/requirements.txt \
		'psycopg[binary]'
	touch $@
