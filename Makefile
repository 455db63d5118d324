PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench bench-gpu

demo: .venv/ready
	$(BIN)/echolith generate pavement --count 64 -o demo/pavement.zarr
	$(BIN)/echolith plot demo/pavement.zarr -o demo/pavement.png --overwrite

test: .venv/ready
	$(BIN)/pytest -n auto

bench: .venv/ready .meep/ready .devito/ready
	$(BIN)/pip install --quiet --editable ".[gprmax]"
	ECHOLITH_MEEP_PYTHON=$(CURDIR)/.meep/bin/python ECHOLITH_DEVITO_PYTHON=$(CURDIR)/.devito/bin/python \
		$(BIN)/python benchmarks/run.py

bench-gpu: .venv/ready
	$(BIN)/pip install --quiet --editable ".[cuda,torch]"
	$(BIN)/pytest -q tests/sim/cuda_agreement.py
	$(BIN)/python benchmarks/gpu.py

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[test,dask]"
	touch $@

.meep/ready:
	micromamba create --yes --quiet --prefix $(CURDIR)/.meep --channel conda-forge pymeep
	touch $@

.devito/ready:
	$(PYTHON) -m venv .devito
	.devito/bin/pip install --quiet devito
	touch $@
