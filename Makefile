PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEVELOPING := .venv/.developing
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SERVERS := build/servers
WORKERS ?= 2

BUILDER ?= buildah
IMAGE ?= gust:
BUILD = $(BUILDER) build --file Containerfile $(BUILD_OPTIONS) \
	--build-arg GUST_COMMIT=$(shell git describe --always --dirty --abbrev=40 --exclude='*')

# The tests start Python many times, and each start would compile what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo lint servers test check-install images image-cpu image-cuda check-image

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

$(DEVELOPING): $(INSTALLED)
	$(INSTALL) '.[dev,platform,server]'
	touch $@

demo: setup
	$(BIN)/gust demo --out demo

lint: $(DEVELOPING)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/hadolint Containerfile

servers: $(SERVERS)/.installed

$(SERVERS)/.installed: tests/servers/programs.txt
	rm -rf $(SERVERS)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(SERVERS) --override-channels --channel conda-forge --file $<
	touch $@

# Without micromamba the tests that need a server are skipped, and say how to get it.
test: lint $(if $(shell command -v micromamba),servers)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup --no-loadscope-reorder

check-install:
	tests/install/check.sh $(PYTHON) $(if $(SMALL),--small)

images: image-cpu image-cuda

image-cpu:
	$(if $(TORCH_INDEX),,$(warning Without TORCH_INDEX, pip may choose PyTorch's far larger CUDA build.))
	$(BUILD) --build-arg TORCH_INDEX=$(TORCH_INDEX) --tag $(IMAGE)cpu .

image-cuda:
	$(BUILD) --tag $(IMAGE)cuda .

check-image: image-cpu
	k8s/check-image.sh $(IMAGE)cpu
