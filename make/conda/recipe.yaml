# For rattler-build: `make conda`. The package has the command, the C library and the Python one.
context:
  version: 0.2.0

package:
  name: evoke-neuro
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: win
  script:
    - make install PREFIX="$PREFIX" LDFLAGS="$LDFLAGS"
    - $PYTHON -m pip install --no-deps --no-build-isolation .
    - ln -sf "$PREFIX/lib/libevoke$SHLIB_EXT" "$SP_DIR/evoke/libevoke.so"
    - rm "$PREFIX/lib/libevoke.a"
    # Liberation stands in for Arial, and conda-forge has it only inside a package for R.
    - fonts="$BUILD_PREFIX/lib/R/library/fontLiberation/fonts/liberation-fonts"
    - mkdir -p "$PREFIX/fonts/evoke"
    - cp "$fonts"/LiberationSans-{Regular,Bold}.ttf "$PREFIX/fonts/evoke"
    - cp "$fonts/LICENSE" LICENSE-Liberation

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - make
    - pkg-config
    - r-fontliberation
  host:
    - fftw
    - gsl
    - libpng
    - cairo
    - pango
    - fontconfig
    - glib
    - expat
    - xorg-xorgproto
    - yaml
    - jansson
    - libmatio
    - zlib
    - if: osx
      then: llvm-openmp
      else: libgomp
    - python
    - pip
    - hatchling >=1.24
  run:
    - python
    - numpy >=1.24
    - pandas >=2
    - font-ttf-dejavu

tests:
  - python:
      imports: [evoke]
  - script:
      - evoke run anhedonia --set agents=2 -o result
      - grep -aq LiberationSans result/figures/anhedonia.pdf

about:
  summary: Predicts LFP and BOLD from active-inference agents
  license: GPL-3.0-or-later AND OFL-1.1
  license_file: [LICENSE, LICENSE-Liberation]
