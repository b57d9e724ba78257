#!/bin/sh
# sysroot.sh FOLDER ARCHITECTURE PACKAGES: unpacks Debian's packages for another processor, and all
# that they need, into a folder. apt is given a state of its own, so the system's stays as it is.
set -eu
root=$1 architecture=$2
shift 2
state=$root/apt
mkdir -p "$state/lists/partial" "$state/archives/partial"
: > "$state/status"
apt() {
    apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true "$@"
}
apt update
apt install --download-only --no-install-recommends "$@"
for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
rm -r "$state"
find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfn "$root$(readlink "$link")" "$link"
done
