"""Builds the library and the command for pip, and puts them into the wheel."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildWithMake(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = Path(os.environ.get("EVOKE_BUILD", "build"))
        library, command = build / "libevoke.so", build / "evoke"
        if subprocess.call(["make", f"BUILD={build}", library, command], cwd=self.root):
            packages = " ".join(Path(self.root, "make/packages.txt").read_text().split())
            raise SystemExit(f"evoke did not build. It needs these Debian packages: {packages}")
        if version == "editable":
            link = Path(self.root, "src/python/evoke/libevoke.so")
            link.unlink(missing_ok=True)
            link.symlink_to(self.root / library)
        else:
            build_data["force_include"][str(library)] = "evoke/libevoke.so"
        build_data["shared_scripts"][str(command)] = "evoke"
        # ctypes ties the wheel to a platform, but not to a version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
