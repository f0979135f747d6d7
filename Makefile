PYTHON ?= $(shell for p in python3.11 python3.12 python3.13 python3; do $$p -c '' 2>/dev/null && echo $$p && break; done)
CORES ?= all
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test check setup lint bench gpu-check docs graph pins lock

run: $(READY)  ## The default study. More of Snakemake's arguments go in ARGS.
	$(BIN)/eoslab run --cores $(CORES) $(ARGS)

test: $(READY)  ## A third process works while the tests of SLURM wait.
	$(BIN)/pytest --numprocesses 3 --dist loadgroup $(ARGS)

check: lint  ## Lint, and the tests that run no study.
	$(BIN)/pytest --numprocesses 2 -m "not study" $(ARGS)

setup: $(READY)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow

bench: $(READY)
	$(BIN)/python benchmarks/speed.py results/bench.json

gpu-check: $(READY)  ## Hold every kind of model on a real GPU to the CPU, and time the paper's.
	$(BIN)/python benchmarks/gpu_check.py

docs: $(READY)  ## Generate the config's reference and JSON schema, and the docs' figures from the record.
	$(BIN)/python docs/from_record
	cp results/published/figures/finding.png docs/
	$(BIN)/python -c 'from eoslab.config.reference import page; print(page(), end="")' > docs/reference.md
	$(BIN)/eoslab schema > workflow/config.schema.json

graph: $(READY)  ## Redraw the rule graph of docs/workflow.md. Needs Graphviz.
	$(BIN)/snakemake --rulegraph --config scale=smoke | $(BIN)/python docs/rule_graph.py | dot -Tsvg > docs/rules.svg

pins: $(READY)  ## Renew the pinned results whose revision has been raised.
	OMP_NUM_THREADS=1 PYTHONPATH=tests $(BIN)/python -m pins.renew

lock:  ## Pin what pyproject.toml resolves to today.
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > envs/requirements.txt

$(READY): pyproject.toml envs/requirements.txt envs/opennmt.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "eoslab needs Python 3.11 to 3.13: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m eoslab.models.opennmt.install
	touch $@
