PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test install

demo: $(INSTALLED)
	@echo "── The model alone"
	@$(BIN)/omoide translate -i examples/espresso.txt --to de
	@echo
	@echo "── With examples/espresso.tmx as its memory"
	@$(BIN)/omoide translate -i examples/espresso.txt --memory examples/espresso.tmx --explain

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
