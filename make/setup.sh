#!/bin/sh
# Installs the Debian packages of packages.txt, and any named as arguments, that are missing.
set -eu
wanted="$(cat "$(dirname "$0")/packages.txt") $*"
missing=""
for package in $wanted; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=""
[ "$(id -u)" -eq 0 ] || as_root="sudo"
# shellcheck disable=SC2086
if command -v apt-get >/dev/null && $as_root true 2>/dev/null && $as_root apt-get update -qq &&
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends $missing; then
    exit 0
fi
cat >&2 <<MESSAGE
make setup could not use apt. Install these packages (Debian's names), then run make:
 $missing
Without root, use conda-forge: see docs/install.md.
MESSAGE
exit 1
