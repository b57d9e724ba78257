# Packages that need no compiler. Both are built with conda-forge's tools, and need micromamba.
#
# make wheel          a manylinux wheel, in dist/
# make conda          a conda package, in the channel dist/conda
# make check-wheel    tries the wheel in a bare Debian; needs root, for debootstrap and chroot

MICROMAMBA ?= micromamba
CREATE = $(MICROMAMBA) create --quiet --yes --override-channels -c conda-forge -p
WHEEL := $(abspath $(BUILD))/wheel
CONDA_TOOLS := $(abspath $(BUILD))/conda-tools

.PHONY: wheel bundle conda check-wheel

# GCC is of the version that the tests run with. Later libcurl, which HDF5 asks for, brings 30 MB of
# ICU. Liberation comes as a package for R, and is taken without R.
$(WHEEL)/ready: environment.yml
	CONDA_OVERRIDE_GLIBC=2.17 $(CREATE) $(WHEEL)/tools -f $< gcc=12 sysroot_linux-64=2.17 \
		'libcurl<8.19' python=3.12 auditwheel=6.6 hatchling patchelf wheel
	$(CREATE) $(WHEEL)/fonts --no-deps r-fontliberation
	@touch $@

# GSL is linked in with its own BLAS, as on Debian: conda's is 30 MB, and starts threads.
wheel: $(WHEEL)/ready
	$(MICROMAMBA) run -p $(WHEEL)/tools make bundle BUILD=$(BUILD)/wheel/objects WHEEL=$(WHEEL) \
		CC='$(filter %ccache,$(CC)) x86_64-conda-linux-gnu-gcc' CFLAGS=-O2 \
		CPPFLAGS='-isystem $(WHEEL)/tools/include' COMMAND_LIBRARY=libevoke.so \
		LDFLAGS='-s -static-libgcc -L$(WHEEL)/tools/lib -Wl,--as-needed,-rpath,$(WHEEL)/tools/lib' \
		LIBRARIES='$(filter-out gsl,$(LIBRARIES))' LDLIBS='-l:libgsl.a -l:libgslcblas.a' \
		CXX_LINKS=-l:libstdc++.a

bundle: $(BUILD)/evoke
	rm -rf $(WHEEL)/plain
	EVOKE_BUILD=$(BUILD) python -m hatchling build -t wheel -d $(WHEEL)/plain
	python make/wheel/bundle.py $(WHEEL)/plain/*.whl $(WHEEL)/fonts dist

$(CONDA_TOOLS)/ready:
	$(CREATE) $(@D) rattler-build
	@touch $@

conda: $(CONDA_TOOLS)/ready
	$(CONDA_TOOLS)/bin/rattler-build build -c conda-forge --recipe make/conda --output-dir dist/conda

$(BUILD)/bare/ready:
	@sh make/setup.sh debootstrap
	rm -rf --one-file-system $(@D)
	debootstrap --variant=minbase --include=python3,python3-pip bookworm $(@D)
	@touch $@

check-wheel: wheel $(BUILD)/bare/ready
	sh tests/install/bare.sh $(abspath $(BUILD))/bare dist/evoke_neuro-$(VERSION)-*manylinux*.whl
