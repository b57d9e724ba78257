"""The package of this checkout, on the library that was just built."""

import os

import pytest
from support import BUILD, ROOT

os.environ["EVOKE_LIBRARY"] = str(BUILD / "libevoke.so")


@pytest.fixture(autouse=True)
def package_on_path(monkeypatch):
    """For the interpreters that tests start."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src" / "python"))
