PYTHON ?= python3
SEED ?= 0
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint install rig

demo: $(INSTALLED)
	$(BIN)/robomem demo --seed $(SEED)

test: $(INSTALLED) rig
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

# Real ROS 2 for the tests, built once in the user's cache, where the platform allows.
rig:
	$(PYTHON) tests/ros/rig_build.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	$(BIN)/pip install --constraint constraints.txt --no-deps ai2thor gym-pusht
	touch $@
