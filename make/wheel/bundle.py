"""bundle.py WHEEL FONTS OUTPUT: turns a plain wheel into one that needs only the C library.

It runs in the conda environment that the wheel was built in (make/packages.mk). FONTS is another,
which holds Liberation."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import auditwheel.main
import auditwheel.policy

HERE, PREFIX = Path(__file__).parent, Path(sys.prefix)
Package = dict[str, Any]
Files = dict[str, tuple[Path, Package]]

# manylinux takes GLib, X11, zlib and more for granted, but a bare system lacks them.
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so")
LINKED_IN = ("libgsl.a", "libstdc++.a", "libgcc.a")
FONTS = (
    "LiberationSans-Regular.ttf",
    "LiberationSans-Bold.ttf",
    "DejaVuSans.ttf",  # for the signs that Liberation lacks
)
# Which families stand in for which, and a bold for those that have none.
RULES = ("30-metric-aliases", "45-latin", "49-sansserif", "60-latin", "90-synthetic")
# Each of these may be part of a work under GPL 3. Read any other before adding it.
COMPATIBLE = {
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "curl",
    "GPL-2.0-only OR FTL",
    "GPL-2.0-or-later",
    "GPL-3.0-only WITH GCC-exception-3.1",
    "GPL-3.0-or-later",
    "LGPL-2.0-or-later",
    "LGPL-2.1-only",
    "LGPL-2.1-only or MPL-1.1",
    "LGPL-2.1-or-later",
    "MIT",
    "OFL-1.1",
    "Zlib",
    "zlib-acknowledgement",
}


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def only(paths: Iterable[Path]) -> Path:
    [path] = paths
    return path


def unpack(wheel: Path, folder: Path) -> Path:
    run("wheel", "unpack", "-d", folder, wheel)
    return only(folder.iterdir())


def move_command(tree: Path) -> None:
    """auditwheel would do this too, but its launcher fails after `pip install --user`."""
    script, command = only(tree.glob("*.data/scripts/evoke")), tree / "evoke/evoke"
    library = tree / "evoke/libevoke.so"
    script.rename(command)
    script.write_bytes((HERE / "launcher.py").read_bytes())
    script.chmod(0o755)
    soname = subprocess.check_output(["patchelf", "--print-soname", library], text=True).strip()
    run("patchelf", "--set-soname", library.name, library)
    run("patchelf", "--replace-needed", soname, library.name, command)
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", command)


def add_libraries(wheel: Path, folder: Path) -> Path:
    """auditwheel has no option to bundle more than a policy asks, so it is given stricter ones."""
    files, glibc = auditwheel.policy._POLICY_JSON_MAP, auditwheel.policy.Libc.GLIBC
    policies = json.loads(files[glibc].read_text())
    for policy in policies:
        policy["lib_whitelist"] = list(filter(C_LIBRARY.match, policy["lib_whitelist"]))
    files[glibc] = folder.with_suffix(".json")
    files[glibc].write_text(json.dumps(policies))
    sys.argv[1:] = ["repair", "--plat", "manylinux_2_17_x86_64", "-w", str(folder), str(wheel)]
    if auditwheel.main.main():
        raise SystemExit("auditwheel could not repair the wheel")
    return only(folder.iterdir())


def add_fonts(folder: Path, files: Files) -> None:
    folder.mkdir()
    for name in FONTS:
        shutil.copy(files[name][0], folder)
    settings = ElementTree.parse(HERE / "fonts.conf")
    for name in RULES:
        rules = ElementTree.parse(PREFIX / f"etc/fonts/conf.d/{name}.conf").getroot()
        settings.getroot().extend(rules)
    settings.write(folder / "fonts.conf")


def installed_files(*prefixes: Path) -> Files:
    """By a file's name: where it is, and the conda package that it came in."""
    files = {}
    for prefix in prefixes:
        for record in sorted(prefix.glob("conda-meta/*.json")):
            package = json.loads(record.read_text())
            for path in map(prefix.joinpath, package["files"]):
                if "sysroot" not in path.parts and not path.is_symlink():
                    files[path.name] = path, package
    return files


def licence_folder(package: Package, files: Files) -> Path:
    if package["license"] not in COMPATIBLE:
        raise SystemExit(f"{package['name']} is under {package['license']}; see COMPATIBLE")
    if "GCC-exception" in package["license"]:  # an addition to the GPL, which is our own licence
        return PREFIX / "share/licenses/gcc"
    if package["name"] == "libfreetype6":  # its text comes with its headers
        package = files["freetype.h"][1]
    return Path(package["extracted_package_dir"], "info/licenses")


def add_licences(about: Path, names: Iterable[str], files: Files) -> None:
    folder = about / "licenses"
    rows = []
    for package in {files[name][1]["name"]: files[name][1] for name in names}.values():
        shutil.copytree(licence_folder(package, files), folder / package["name"])
        rows.append("{name} {version} {build}: {license}\n".format(**package))
    (folder / "BUNDLED.txt").write_text(
        "This wheel as a whole is under the GNU GPL, version 3. It holds files of these packages\n"
        "of conda-forge, each under its own licence, whose text is in the folder of that name.\n"
        "The recipe inside each package gives the address and checksum of its source.\n"
        "Portions are copyright The FreeType Project (freetype.org), and used under its FTL.\n\n"
        + "".join(sorted(rows))
    )
    texts = sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    listing = "".join(f"License-File: {name}\n" for name in texts)
    metadata = about / "METADATA"
    metadata.write_text(metadata.read_text().replace("License-File: LICENSE\n", listing))


def bundle(wheel: Path, fonts: Path, output: Path, scratch: Path) -> None:
    tree = unpack(wheel, scratch / "plain")
    move_command(tree)
    run("wheel", "pack", "-d", scratch, tree)
    tree = unpack(add_libraries(scratch / wheel.name, scratch / "repaired"), scratch / "whole")
    libraries = only(tree.glob("*.libs"))
    names = [re.sub(r"-[0-9a-f]{8}\.", ".", file.name) for file in libraries.iterdir()]
    files = installed_files(PREFIX, fonts)
    add_fonts(libraries / "evoke-fonts", files)
    add_licences(only(tree.glob("*.dist-info")), [*names, *LINKED_IN, *FONTS], files)
    output.mkdir(exist_ok=True)
    run("wheel", "pack", "-d", output, tree)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bundle(*map(Path, sys.argv[1:]), Path(scratch))
