PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
LINE_MODELS := build/test-models
# A file stays in one process, since its tests share daemons.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
DEMO_SOCKET := ipc://build/demo/socket
# PyPI's PyTorch comes with several gigabytes of CUDA, which only training on a GPU needs.
CPU_TORCH := --no-deps $(shell grep ^torch== constraints.txt)+cpu
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# What the pinned libraries have wheels for.
define CHECK_PLATFORM
import platform, sys
if not (3, 11) <= sys.version_info < (3, 15):
    sys.exit("Pagebox needs Python 3.11 to 3.14: name one, as in `make PYTHON=python3.12`")
least, found = 28 if platform.machine() == "x86_64" else 35, platform.libc_ver()[1]
if [int(number) for number in found.split(".") if number] < [2, least]:
    sys.exit("Pagebox needs Linux with glibc 2.%d or later, and this has %s" % (least, found or "none"))
endef
export CHECK_PLATFORM

.PHONY: demo check test test-bundle test-release lint bench

demo: $(VENV)/.export
	$(BIN)/python export/build.py --target ov
	mkdir -p build/demo
	$(BIN)/python -m export.synthetic build/demo/invoice.png
	@$(BIN)/pagebox serve --state build/demo/state --bind $(DEMO_SOCKET) 2>build/demo/log & daemon=$$!; \
	trap 'kill $$daemon; wait' EXIT; \
	$(BIN)/python examples/read_invoice.py build/demo/invoice.png $(DEMO_SOCKET) \
		|| { cat build/demo/log; exit 1; }

# What needs no model: neither the test bundle, nor those that the exporter's tests build.
check: lint
	$(PYTEST) -m 'not bundle and not browser and not release' --ignore tests/export

test: lint test-bundle
	$(PYTEST)

test-release: test-bundle
	$(BIN)/pytest -m release

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-bundle: $(VENV)/.dev $(LINE_MODELS)/reader/model.safetensors
	$(BIN)/python export/build.py --target ov --out build/test-bundle \
		--model detector=$(LINE_MODELS)/detector --model reader=$(LINE_MODELS)/reader

bench: test-bundle build/peers/.installed
	@test -d "$(CORPUS)" || { echo "usage: make bench CORPUS=folder (see docs/benchmarks.md)"; exit 2; }
	$(BIN)/python -m benchmarks.peers --scans $(CORPUS)/scans --pages $(CORPUS)/pages --peer-python build/peers/bin/python
	$(BIN)/python -m benchmarks.models.unified_speed $(DENSE_PAGES)

$(BIN)/python:
	@$(PYTHON) -c "$$CHECK_PLATFORM"
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) $(CPU_TORCH) 2>/dev/null || $(INSTALL) $(CPU_TORCH) --retries 1 --index-url $(TORCH_INDEX) \
		|| echo "PyTorch's CPU build cannot be had here: taking the larger one"

$(VENV)/.export $(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$(subst .,,$(@F))]'
	touch $@

$(LINE_MODELS)/reader/model.safetensors: tests/support/line_models.py | $(VENV)/.dev
	$(BIN)/python $< $(LINE_MODELS)

build/peers/.installed: constraints.txt
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --constraint constraints.txt rapidocr==3.10.0 openvino pymupdf4llm
	touch $@
