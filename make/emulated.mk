# The tests of the numbers, on processors that this machine lacks. Both need Debian on x86-64.
#
# make check-arm      the NEON kernels, under qemu-user
# make check-avx512   the AVX-512 kernels, with each vector split in two and every access checked

VENV ?= build/venv
SUITES ?= $(filter-out tests/command/% tests/figure/%,$(wildcard tests/*/test_*.c))
COMPARISONS ?= tests/cli/test_solve.py tests/cli/test_sophisticated.py

.PHONY: check-arm check-avx512 check-numbers compare-numbers

check-numbers: $(addprefix suite/,$(SUITES)) compare-numbers
suite/%: $(BUILD)/check
	@CK_RUN_SUITE=$* CK_TIMEOUT_MULTIPLIER=10 $(EMULATOR) $<

compare-numbers: $(BUILD)/evoke $(VENV)/ready
	@mkdir -p $(BUILD)/emulated
	@printf '#!/bin/sh\nexec %s "$$@"\n' '$(EMULATOR) $(abspath $<)' > $(BUILD)/emulated/evoke
	@chmod +x $(BUILD)/emulated/evoke
	EVOKE_BUILD=$(abspath $(BUILD))/emulated $(VENV)/bin/pytest -q -m 'not slow' $(COMPARISONS)

ARM := aarch64-linux-gnu
ARM_ROOT := $(abspath $(BUILD))/arm-root
ARM_LIBRARIES := $(ARM_ROOT)/usr/lib/$(ARM)
QEMU := qemu-aarch64 -L $(ARM_ROOT)

$(ARM_ROOT)/ready: make/packages.txt
	sh make/sysroot.sh $(ARM_ROOT) arm64 check libgomp1 python3 $$(grep -e '-dev$$' $<)
	$(PYTHON) -m pip install --quiet --target $(ARM_ROOT)/site --only-binary :all: \
		--python-version $$(readlink $(ARM_ROOT)/usr/bin/python3 | sed s/python//) \
		$(patsubst %,--platform manylinux%_aarch64,2014 _2_27 _2_28) \
		pytest pandas "$$(grep pymdp tests/requirements.txt)"
	@touch $@

check-arm: $(ARM_ROOT)/ready
	@sh make/setup.sh qemu-user g++-$(ARM)
	PKG_CONFIG_SYSROOT_DIR=$(ARM_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM_LIBRARIES)/pkgconfig:$(ARM_ROOT)/usr/share/pkgconfig \
	$(MAKE) check-numbers $(BUILD)/arm/libevoke.so BUILD=$(BUILD)/arm EMULATOR='$(QEMU)' \
		CC='$(filter %ccache,$(CC)) $(ARM)-gcc --sysroot=$(ARM_ROOT)' \
		LD=$(ARM)-ld AR=$(ARM)-ar OBJCOPY=$(ARM)-objcopy
	@for kernel in $(KERNELS:%.c=$(BUILD)/arm/%.portable.o); do \
		$(ARM)-objdump -d $$kernel | grep -Eq 'f(mla|mul|add).*\.2d' || \
			{ echo "$$kernel does not use NEON"; exit 1; }; done
	EVOKE_BUILD=$(abspath $(BUILD))/arm PYTHONPATH=$(ARM_ROOT)/site $(QEMU) \
		$(ARM_ROOT)/usr/bin/python3 -m pytest -q tests/python/test_pymdp.py -k 'pymdps or legacy or learn'

check-avx512:
	CPPFLAGS="'-D__builtin_cpu_supports(feature)=1'" LDFLAGS=-fsanitize=address,undefined \
	ASAN_OPTIONS=detect_leaks=0 $(MAKE) check-numbers BUILD=$(BUILD)/avx512 \
		ISA_FLAGS_avx512='-DLANES_AVX512 -mavx2 -mfma -Itests/emulated -Wno-psabi -O2 -g1 \
		-fsanitize=address,alignment,bounds -fno-sanitize-recover=all'
