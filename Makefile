PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := $(CURDIR)/.venv/bin
READY := .venv/ready
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
LONGEST_TEST := tests/test_whole_study.py

.PHONY: setup demo test lint study figures lab peers pretrained full-pme-gan other-networks benchmark lock

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[dev]'
	touch $@

demo: $(READY)
	test -d demo || $(BIN)/pm25 init demo
	cd demo && $(BIN)/pm25 upgrade && $(BIN)/dvc repro
	@echo "The report, on simulated data, is demo/results/README.md"

# Two processes, each taking a file at a time. The longest goes first, so that neither ends up waiting for it.
test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder \
		$(LONGEST_TEST) $(filter-out $(LONGEST_TEST),$(wildcard tests/test_*.py))

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

study: $(READY)
	$(BIN)/dvc repro
	@echo "The report is results/README.md"

figures: $(READY)
	$(BIN)/pm25 figures

lab: $(READY)
	$(BIN)/jupyter lab $(LAB_OPTIONS)

peers: $(READY)
	$(INSTALL) --editable '.[peers]'
	$(BIN)/dvc repro optional/dvc.yaml:peers_results
	$(BIN)/dvc repro

pretrained: $(READY)
	$(INSTALL) --editable '.[peers]'
	$(BIN)/dvc repro optional/dvc.yaml:pretrained_evaluation

full-pme-gan: $(READY)
	$(BIN)/dvc repro optional/dvc.yaml:pme_gan_full
	$(BIN)/dvc repro

other-networks: $(READY)
	$(BIN)/dvc repro optional/dvc.yaml:other_networks
	$(BIN)/dvc repro

benchmark: $(READY)
	$(BIN)/python benchmarks/run.py

# Needs uv. It keeps the versions that still fit pyproject.toml; LOCK_OPTIONS=--upgrade takes the newest.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version $(PYTHON_VERSION) --no-annotate --quiet \
		--custom-compile-command "make lock" --output-file constraints.txt $(LOCK_OPTIONS)
