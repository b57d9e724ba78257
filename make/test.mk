# Tests: Check suites for the library, then pytest for the command and the Python package.

VENV ?= build/venv
CHECK_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,tests/harness.c $(wildcard tests/*/test_*.c))
C_FILES := $(wildcard include/*/*.h src/*/*.[ch] src/*/*/*.[ch] tests/*.[ch] tests/*/*.[ch] docs/*/*.c)

.PHONY: test check format lint tidy sanitize

$(VENV)/ready: tests/requirements.txt | $(AFTER_SETUP)
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(CHECK_OBJECTS): CPPFLAGS += -Itests

# So that tests/command/test_memory.c can make our own allocations fail. Apple's linker cannot.
ifeq ($(MACOS),)
$(BUILD)/check: LINK += -Wl,--wrap=posix_memalign,--wrap=calloc
else
CHECK_OBJECTS := $(filter-out %/test_memory.o,$(CHECK_OBJECTS))
endif
$(BUILD)/check: $(CHECK_OBJECTS) $(OBJECTS)
	@echo "LD $@"
	@$(LINK) $^ $(LIBRARY_LINKS) $(shell pkg-config --libs check) -o $@

check: $(BUILD)/check
	$(BUILD)/check

test: all check $(VENV)/ready
	EVOKE_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q $(PYTEST_FLAGS)

format: $(VENV)/ready
	clang-format -i $(C_FILES) src/*/*.cc
	$(VENV)/bin/ruff format --quiet .

tidy: $(addprefix tidy/,$(filter %.c,$(C_FILES)))
tidy/%:
	@clang-tidy --quiet $* -- -std=c17 -fopenmp -Itests $(PREPROCESS) 2>/dev/null

lint: tidy $(VENV)/ready
	@clang-format --dry-run --Werror $(C_FILES) src/*/*.cc
	$(VENV)/bin/ruff format --check --quiet .
	$(VENV)/bin/ruff check --quiet .

# The library's and the command's tests again, under AddressSanitizer and UBSan.
sanitize: $(VENV)/ready
	LSAN_OPTIONS=suppressions=$(abspath tests/leaks.txt):print_suppressions=0 $(MAKE) test \
		BUILD=$(BUILD)/sanitize VENV=$(VENV) KERNEL_CFLAGS=-O1 PYTEST_FLAGS='tests/cli -m "not slow"' \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
