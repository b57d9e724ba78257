"""A reader's surroundings: the command on the path, and the package on the library just built."""

import os
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT

sys.path.append(str(ROOT / "make"))
os.environ["EVOKE_LIBRARY"] = str(BUILD / "libevoke.so")


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}{os.pathsep}{Path(sys.executable).parent}", os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src" / "python"))
