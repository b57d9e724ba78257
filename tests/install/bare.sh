#!/bin/sh
# bare.sh ROOT WHEEL: installs the wheel as a plain user of the bare Debian in ROOT, and tries it.
# The figures are left in ROOT/home/user/outputs.
set -eu
root=$1 home=$1/home/user
rm -rf "$home" && mkdir -p "$home"
cp "$2" "$(dirname "$0")/beside.py" "$home"
version=$(chroot "$root" python3 -c 'import platform; print(platform.python_version())')
python3 -m pip download --quiet --disable-pip-version-check --only-binary :all: \
    --python-version "$version" -d "$root/wheels" numpy pandas hdf5storage matplotlib mne
chown -R 1000:1000 "$home"

unshare --pid --fork --mount-proc="$root/proc" chroot --userspec=1000:1000 "$root" \
    env -i HOME=/home/user PATH=/home/user/.local/bin:/usr/bin:/bin sh -eux <<'INSIDE'
cd
test ! -e /etc/fonts -a ! -e /usr/share/fonts -a ! -e /usr/bin/cc
install="pip install --quiet --user --break-system-packages --no-index --find-links /wheels"
$install ./*.whl
for study in anhedonia doors; do
    evoke run $study 2> said || { cat said; exit 1; }
    if grep -Ei 'font|warning|critical' said; then exit 1; fi
done
python3 -W error -c 'import evoke'
$install hdf5storage matplotlib mne
python3 beside.py evoke h5py matplotlib.pyplot mne
python3 beside.py h5py matplotlib.pyplot mne evoke
INSIDE
for study in anhedonia doors; do
    fonts=$(pdffonts "$home/outputs/$study/figures/$study.pdf" |
        sed -n 's/^[A-Z]*+\([^ ]*\).*/\1/p' | sort -u | xargs)
    echo "$study: $fonts"
    [ "$fonts" = "LiberationSans LiberationSans-Bold" ]
done
