#!/bin/sh
# Prints a C file that holds the named YAML files, for src/io/shipped.h.
set -eu
echo '#include "io/shipped.h"'
echo 'const shipped_text shipped_texts[] = {'
for file in "$@"; do
    echo "{\"$(basename "$file" .yaml)\", (const char *)(const unsigned char[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0, 0}};'
