# make setup      install the system packages          make test     run every test
# make            build the command and the libraries  make lint     check format and style
# make run        run the anhedonia study              make bench    measure speed
#
# Installing, fuzzing and other jobs have a file each under make/.

# Not taken from the environment, where conda's compilers set it to something else.
BUILD = build
CFLAGS ?= -O2 -g
PYTHON ?= python3
MAKEFLAGS += --jobs=$(shell getconf _NPROCESSORS_ONLN) --no-builtin-rules
VERSION := $(shell sed -n 's/^.define EVOKE_VERSION "\(.*\)"/\1/p' include/evoke/base.h)

# The compiler may not be installed yet, when `make setup` is among the goals.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)
MACOS := $(findstring darwin,$(MACHINE))$(findstring macos,$(MACHINE))
CLANG := $(findstring clang,$(shell $(CC) --version 2>/dev/null))

# What differs between the systems. Apple's `ld -r` makes the private names local by itself.
SERIES := $(basename $(VERSION))
ifeq ($(MACOS),)
OBJCOPY ?= objcopy
shared_name = libevoke.so$(1)
SHARED = -shared -Wl,-soname,$(SONAME),--version-script=make/exports.map
MERGE = $(LD) -r -d $(1) -o $(2) && \
	$(OBJCOPY) --localize-hidden --wildcard --localize-symbol='.gomp_*' $(2)
else
shared_name = libevoke$(1).dylib
SHARED = -dynamiclib -Wl,-install_name,@rpath/$(SONAME)
MERGE = $(LD) -r $(1) -o $(2)
# Apple's Clang has OpenMP, but neither the option for it nor its library.
OPENMP_FLAGS = $(if $(CLANG),-Xclang) -fopenmp
OPENMP_LINKS = $(if $(CLANG),-lomp,-fopenmp)
CXX_LINKS = $(if $(CLANG),-lc++,-lstdc++)
endif
SONAME := $(call shared_name,.$(SERIES))
OPENMP_FLAGS ?= -fopenmp
OPENMP_LINKS ?= -fopenmp
CXX_LINKS ?= -lstdc++

# Expanded late, so that `make setup run` asks for them after they are installed.
# conda-forge's pkg-config file for matio asks for one of HDF5 that is not there.
LIBRARIES = fftw3 gsl libpng pangocairo fontconfig yaml-0.1 jansson zlib
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
LIBRARY_LINKS = $(shell pkg-config --libs $(LIBRARIES)) -lmatio $(CXX_LINKS) $(OPENMP_LINKS) \
	$(LDLIBS) -ldl -lm
PREPROCESS = -Iinclude -Isrc $(LIBRARY_FLAGS) -D_GNU_SOURCE $(CPPFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -Wno-format-nonliteral \
	$(if $(CLANG),,-Wno-format-truncation) $(WERROR)
# Clang would fuse multiplications and additions, which only the kernels are written for.
COMPILE = $(CC) -std=c17 $(OPENMP_FLAGS) -fPIC -fvisibility=hidden -fno-math-errno $(WARNINGS) \
	$(if $(CLANG),-ffp-contract=off) $(PREPROCESS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS)

# A *_lanes.c file is a vector kernel, compiled once for each instruction set.
ISAS := portable $(if $(findstring x86_64,$(MACHINE)),avx2 avx512)
KERNEL_CFLAGS ?= -O3
ISA_FLAGS_avx2 = -DLANES_AVX2 -mavx2 -mfma
ISA_FLAGS_avx512 = -DLANES_AVX512 -mavx512f -mavx512dq -mfma -mprefer-vector-width=512

KERNELS := $(wildcard src/*/*_lanes.c src/*/*/*_lanes.c)
COMMANDS := $(wildcard src/cli/*.c)
SOURCES := $(filter-out $(KERNELS) $(COMMANDS),$(wildcard src/*/*.c src/*/*/*.c))
SHIPPED := $(sort $(wildcard pipelines/*.yaml pipelines/*/*.yaml))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/src/io/digits.o $(BUILD)/shipped_texts.o \
	$(foreach isa,$(ISAS),$(KERNELS:%.c=$(BUILD)/%.$(isa).o))

# `make setup GOAL` must finish installing before anything else starts.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

.PHONY: all setup run clean
.DELETE_ON_ERROR:

all: $(if $(COMMANDS),$(BUILD)/evoke) $(BUILD)/libevoke.a $(BUILD)/libevoke.so

setup:
	@sh make/setup.sh

run: $(BUILD)/evoke
	$(BUILD)/evoke run anhedonia

clean:
	rm -rf $(BUILD)

$(BUILD)/%.o: %.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/%.o: %.cc | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) -std=c++17 -fno-exceptions -fPIC -fvisibility=hidden -Wall -Wextra $(WERROR) -Isrc \
		$(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

define kernel_rule
$(BUILD)/%.$(1).o: %.c | $(AFTER_SETUP)
	@mkdir -p $$(@D)
	@echo "CC $$< ($(1))"
	@$$(COMPILE) $$(KERNEL_CFLAGS) -ffp-contract=fast $$(ISA_FLAGS_$(1)) -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

# The shipped pipelines live inside the library, so an installed evoke needs no data folder.
$(BUILD)/shipped_texts.o: make/embed.sh $(SHIPPED) | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@sh make/embed.sh $(SHIPPED) > $(BUILD)/shipped_texts.c
	@$(COMPILE) -c $(BUILD)/shipped_texts.c -o $@

# One object with the private names made local, so that they cannot clash with a caller's.
$(BUILD)/libevoke.a: $(OBJECTS)
	@echo "AR $@"
	@$(call MERGE,$^,$(BUILD)/libevoke.o)
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/libevoke.o

# It has this name on every system, until it is installed.
$(BUILD)/libevoke.so: $(OBJECTS)
	@echo "LD $@"
	@$(LINK) $(SHARED) $^ $(LIBRARY_LINKS) -o $@
	@ln -sf libevoke.so $(BUILD)/$(SONAME)

COMMAND_LIBRARY ?= libevoke.a
$(BUILD)/evoke: $(COMMANDS:%.c=$(BUILD)/%.o) $(BUILD)/$(COMMAND_LIBRARY)
	@echo "LD $@"
	@$(LINK) $^ $(LIBRARY_LINKS) -o $@

include $(wildcard make/*.mk)
-include $(shell find $(BUILD)/src $(BUILD)/tests -name '*.d' 2>/dev/null)
