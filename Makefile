PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
DEMO := build/birdsong

.PHONY: demo test format docs pins

# torch comes first and alone, so that a CPU build is kept if pip has been pointed at one (see the README).
.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt torch
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: .venv/ready
	rm -rf $(DEMO) && mkdir -p build && cp -R examples/birdsong $(DEMO)
	$(BIN)/rmem -C $(DEMO) index
	$(BIN)/rmem -C $(DEMO) ask "why did we drop the denoiser?" --limit 3
	$(BIN)/rmem -C $(DEMO) tried "scrub the rain out of the audio before the detector hears it"
	$(BIN)/rmem -C $(DEMO) pack
	$(BIN)/rmem -C $(DEMO) service stop

test: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

format: .venv/ready
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: .venv/ready
	$(BIN)/python -m rmem_graph.cli.reference > docs/commands.md

# Pins what is installed now. A local version such as +cpu is left off, so that any build of torch satisfies it.
pins:
	$(BIN)/pip freeze --exclude-editable | sed 's/+[a-z0-9]*$$//' > constraints.txt
