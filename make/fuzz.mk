# make fuzz [FUZZ_SECONDS=120] [FUZZ_TARGETS='table mat'] runs libFuzzer on each reader in turn.
# It needs Clang. The inputs that it learns, and any that fail, stay in build/fuzz/.

FUZZ_SECONDS ?= 120
FUZZ_TARGETS ?= table pipeline model case mat npy updates events participants choices frame \
	bandit eprime wide bids map sidecar amplitudes series lead regions atlas population noise stored

# Clang's check of pointers objects to null + 0, the end of every empty list. `make sanitize` has GCC's.
FUZZ_CHECKS = -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow

.PHONY: fuzz

$(BUILD)/readers: $(BUILD)/tests/fuzz/readers.o $(OBJECTS)
	@echo "LD $@"
	@$(LINK) -fsanitize=fuzzer $^ $(LIBRARY_LINKS) -o $@

fuzz: $(BUILD)/evoke
	$(MAKE) $(BUILD)/fuzz/readers BUILD=$(BUILD)/fuzz CC=clang KERNEL_CFLAGS=-O1 WERROR=-Wno-pass-failed \
		CFLAGS='-O1 -g $(FUZZ_CHECKS) -fno-sanitize-recover=all'
	sh tests/fuzz/run.sh $(abspath $(BUILD)) $(FUZZ_SECONDS) $(FUZZ_TARGETS)
