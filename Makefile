# The front door. Each target does all the set-up that it needs.

VENV := .venv
BIN := $(VENV)/bin

.PHONY: bench build test test-debug soak lint packages test-packages
.NOTPARALLEL:

# Extra arguments: make bench ARGS="disk --rounds 6", make test ARGS="-k nic"
bench: build
	$(BIN)/spdm-bench run $(ARGS)

build: $(VENV)/installed
	@$(BIN)/spdm-bench build

test: test-packages lint build
	$(BIN)/pytest $(ARGS)

# The tests that boot a guest, with KASAN, UBSAN and lockdep in its kernel and ASan in QEMU.
test-debug: $(VENV)/installed-for-tests
	SPDM_BENCH_DEBUG=1 $(BIN)/spdm-bench build
	SPDM_BENCH_DEBUG=1 $(BIN)/pytest tests/devices $(ARGS)

SOAK_SECONDS ?= 1800
soak: build $(VENV)/installed-for-tests
	SOAK_SECONDS=$(SOAK_SECONDS) $(BIN)/pytest -s tests/devices/test_soak.py

lint: $(VENV)/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	shellcheck .ci/run scripts/* bench-scripts/guest/* buildroot-config/overlay/usr/sbin/*

packages:
	@scripts/install-packages

test-packages:
	@scripts/install-packages chromium

$(VENV)/installed: pyproject.toml | packages
	python3 -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/installed-for-tests: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
