"""The wheel, installed outside the checkout and without the optional packages."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT

pytestmark = pytest.mark.slow


def build(target, folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder],
        cwd=ROOT,
        env={**os.environ, "EVOKE_BUILD": os.path.relpath(BUILD, ROOT), "MAKEFLAGS": ""},
        check=True,
    )
    return next(Path(folder).iterdir())


def test_the_wheel_brings_everything(tmp_path, monkeypatch):
    wheel = build("wheel", tmp_path / "dist")
    install = ["install", "--quiet", "--no-deps", "--no-index", "--target", "site", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    monkeypatch.delenv("EVOKE_LIBRARY")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert b"anhedonia" in subprocess.check_output(["site/bin/evoke", "new"])
    assert Path("site/evoke/py.typed").exists()
    script = """
import sys
sys.modules.update(dict.fromkeys(["vizdoom", "gymnasium", "mne", "pygame", "scipy", "matplotlib"]))
import evoke, evoke.__main__
result = evoke.run("anhedonia", agents=2)
print(evoke.__file__, len(result.episodes), result._repr_png_()[1:4])
for wish in (
    result.to_mne,
    lambda: evoke.run("anhedonia", world="vizdoom"),
    lambda: evoke.Environment("CartPole-v1", int, 2),
):
    try:
        wish()
    except ImportError as problem:
        print(problem)
sys.argv = ["evoke", "play"]
sys.exit(evoke.__main__.main())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    first, *advice = done.stdout.splitlines()
    assert first == f"{tmp_path}/site/evoke/__init__.py 256 b'PNG'"
    assert [line.split("pip install ")[1] for line in advice] == ["mne", "vizdoom", "gymnasium"]
    assert done.returncode == 1 and done.stderr.endswith("pip install vizdoom\n")
