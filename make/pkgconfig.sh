#!/bin/sh
# pkgconfig.sh PREFIX LIBDIR VERSION LINKS: prints evoke.pc.
# The libraries under evoke are named by their flags. Requires.private would ask a static link for
# all that lies under them in turn, which few systems have.
set -eu
escaped() { printf '%s' "$1" | sed 's/ /\\ /g'; }
cat <<PC
prefix=$(escaped "$1")
libdir=$(escaped "$2")
includedir=\${prefix}/include

Name: evoke
Description: Predicts LFP and BOLD from active-inference agents
Version: $3
Cflags: -I\${includedir}
Libs: -L\${libdir} -levoke
Libs.private: $4
PC
