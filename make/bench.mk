# Speed beside the peers, which come from PyPI into an environment of their own.
# `make bench PEERS=` leaves them out, and `BASELINE=` the earlier commit that is built from git.
# `PARTS='commands signals'` prints only those tables; tests/bench/compare.py names them.

BENCH_VENV ?= build/bench-venv
PEERS ?= --peers
BASELINE ?= 2e31bdd
BASELINE_TREE = $(BUILD)/baseline-$(BASELINE)
BENCH_PYTHON = $(if $(PEERS),$(BENCH_VENV)/bin/python,$(PYTHON))

.PHONY: bench

$(BENCH_VENV)/ready: tests/bench/requirements.txt | $(AFTER_SETUP)
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(BASELINE_TREE)/ready: | $(AFTER_SETUP)
	@mkdir -p $(@D)
	git archive --output=$(@D)/tree.tar $(BASELINE) && tar -xf $(@D)/tree.tar -C $(@D)
	$(MAKE) -C $(@D) setup
	$(MAKE) -C $(@D) BUILD=build build/evoke build/bench
	@touch $@

bench: $(if $(BASELINE),$(BASELINE_TREE)/ready)

$(BUILD)/tests/bench/kernels.o: CPPFLAGS += -Itests -ffp-contract=fast

$(BUILD)/bench: $(BUILD)/tests/bench/kernels.o $(OBJECTS)
	@echo "LD $@"
	@$(LINK) $^ $(LIBRARY_LINKS) -o $@

bench: $(BUILD)/bench $(BUILD)/evoke $(BUILD)/libevoke.so $(if $(PEERS),$(BENCH_VENV)/ready)
	$(BENCH_PYTHON) tests/bench/compare.py $(BUILD) $(PEERS) $(PARTS) \
		$(if $(BASELINE),--baseline=$(BASELINE_TREE)/build)
