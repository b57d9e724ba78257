"""Follows a page of the manual as a reader would, in the current folder.

sh, python   run, in order. A page's Python blocks share their names.
# NAME.EXT   as the first line of any block: a file to save
output       lines that the block before it must have printed
<!-- not run: REASON -->   on the line above a block: passed over
"""

import contextlib
import io
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

FENCE = re.compile(r"^(?:<!-- not run: ([^\n]+) -->\n)?```(\w*)\n(.*?)^```", re.M | re.S)


class Block(NamedTuple):
    excuse: str
    language: str
    text: str


def blocks(page: Path) -> list[Block]:
    return [Block(*found) for found in FENCE.findall(page.read_text())]


def _shell(script: str) -> str:
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"{script}\n{done.stdout}")
    return done.stdout


def _python(code: str, names: dict[str, Any]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


def follow(page: Path, shortcuts: Mapping[str, str] | None = None) -> list[str]:
    """Returns the lines of output that the page shows, and that did not come.

    `shortcuts` replace text in slow blocks, whose output is then not compared."""
    shortcuts = shortcuts or {}
    if unused := [old for old in shortcuts if old not in page.read_text()]:
        raise ValueError(f"{page.name} has no {unused}")
    for example in re.findall(r"\]\(((?:\.\./)?examples/[^)]+)\)", page.read_text()):
        shutil.copy(page.parent / example, ".")
    names: dict[str, Any] = {}
    missing, printed, shortened = [], "", False
    for excuse, language, text in blocks(page):
        if excuse:
            continue
        if named := re.match(r"# ([\w-]+\.\w+)\n", text):
            Path(named[1]).write_text(text)
        elif language in ("sh", "python"):
            shortened = any(old in text for old in shortcuts)
            for old, new in shortcuts.items():
                text = text.replace(old, new)
            printed = _shell(text) if language == "sh" else _python(text, names)
        elif language == "output" and not shortened:
            lines = [line.split() for line in printed.splitlines()]
            shown = text.splitlines()
            missing += [f"{line}, in:\n{printed}" for line in shown if line.split() not in lines]
    return missing
