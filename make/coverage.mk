# make coverage runs the tests in a build that counts lines, and prints the counts for src/.
# It needs GCC.

VENV ?= build/venv
COVERAGE_TESTS ?= -m "not slow"

.PHONY: coverage

# Counters are not atomic, so the code stays quick on many threads; only whether a line ran is used.
coverage: $(VENV)/ready
	rm -f $(shell find $(BUILD)/coverage -name '*.gcda' 2>/dev/null)
	$(MAKE) test BUILD=$(BUILD)/coverage VENV=$(VENV) KERNEL_CFLAGS=-O2 \
		CFLAGS='-O1 --coverage -fprofile-update=single' PYTEST_FLAGS='$(COVERAGE_TESTS)'
	$(VENV)/bin/gcovr --root . --filter src/ --sort uncovered-number --merge-mode-functions separate \
		--gcov-ignore-parse-errors all $(BUILD)/coverage/src
