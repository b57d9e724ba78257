# All that evoke needs to build and run, for a user without root. docs/install.md has the steps.
name: evoke
channels: [conda-forge]
dependencies:
  - c-compiler
  - cxx-compiler
  - make
  - pkg-config
  - fftw
  - gsl
  - libpng
  - cairo
  - pango
  - fontconfig
  - glib
  - expat # pkg-config asks for this and the next, on behalf of cairo
  - xorg-xorgproto
  - yaml
  - jansson
  - libmatio
  - zlib
  - mscorefonts # Arial
  - font-ttf-dejavu # the signs that Arial lacks
  - python>=3.10
  - pip
  - numpy>=1.24
  - pandas>=2
