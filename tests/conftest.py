"""Fixtures for the tests that run evoke as a user would."""

import os
import signal
from pathlib import Path

import pytest

# A shell starts background jobs deaf to Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def outside():
    """The folder of other people's files, which cannot be kept in this repository."""
    folder = os.environ.get("EVOKE_REFERENCE")
    if folder:
        return Path(folder)
    if os.environ.get("EVOKE_NO_SKIPS"):
        pytest.fail("EVOKE_REFERENCE is not set")
    pytest.skip("set EVOKE_REFERENCE to run the tests on other people's files")
