"""`make install`, and a program built against what it installs."""

import io
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD, ROOT, evoke, table, write

VERSION = re.search(r'EVOKE_VERSION "(.*)"', (ROOT / "include/evoke/base.h").read_text())[1]
pytestmark = pytest.mark.slow

# The model of docs/examples/agent.c.
DOORS = """
epochs: 2
trials: 20
factors:
  place: {states: [hall, empty, food], actions: [first, second]}
modalities:
  seen: [hall, empty, food]
initial: {place: hall}
transitions:
  place: [{action: first, to: empty}, {action: second, to: food}]
likelihood:
  seen: [{place: hall, gives: hall}, {place: empty, gives: empty}, {place: food, gives: food}]
log_preferences:
  seen: {food: 3}
"""


def shell(command, **variables):
    done = subprocess.run(
        command, shell=True, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(arguments):
    shell(f"make -C '{ROOT}' BUILD='{os.path.relpath(BUILD, ROOT)}' {arguments}", MAKEFLAGS="")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make(f"install PREFIX='{folder}'")
    return folder


@pytest.mark.parametrize(
    "links",
    [
        "$(pkg-config --libs evoke) -Wl,-rpath,$(pkg-config --variable=libdir evoke)",
        "$(pkg-config --static --libs evoke | sed s/-levoke/-l:libevoke.a/)",
    ],
    ids=["shared", "static"],
)
def test_the_example_agrees_with_the_commands(prefix, links):
    shell(
        f"cc -Wall -Wextra -Werror '{ROOT}/docs/examples/agent.c' "
        f"$(pkg-config --cflags evoke) {links} -o agent",
        PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"),
    )
    assert ("libevoke.so.0" in shell("objdump -p agent")) == ("--static" not in links)
    solved = evoke("solve", write("doors.yaml", DOORS)).stdout
    bold = table(
        io.StringIO(evoke("bold", "-", stdin=evoke("lfp", "-", stdin=solved).stdout).stdout)
    ).bold
    assert bold.iloc[-1] > 0.01
    assert shell("./agent") == f"20 meals in 20 trials; BOLD ends at {bold.iloc[-1]:.4f}%\n"


@pytest.mark.parametrize("listing", ["-D lib/libevoke.so", "-g lib/libevoke.a"])
def test_only_the_public_names_are_exported(prefix, listing):
    lines = shell(f"cd '{prefix}' && nm --defined-only {listing}").splitlines()
    names = {line.split()[2] for line in lines if len(line.split()) == 3}
    headers = "".join(header.read_text() for header in (prefix / "include/evoke").iterdir())
    assert "evoke_command_run" in names
    assert names - set(re.findall(r"\bevoke_\w+", headers)) == set()


def test_the_man_page_has_every_option(prefix):
    page = (prefix / "share/man/man1/evoke.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+) ", evoke("--help").stdout, re.MULTILINE)
    sections = page.split("\n.SS evoke ")[1:]
    assert [section.split()[0] for section in sections] == commands
    for command, section in zip(commands, sections, strict=True):
        options = r"(?:-o, )?(--[\w-]+)"
        assert re.findall(rf"^\.B {options}", section, re.MULTILINE) == re.findall(
            rf"^  {options}", evoke(command, "--help").stdout, re.MULTILINE
        )


def test_staging_and_uninstalling(tmp_path):
    places = f"DESTDIR='{tmp_path}/a stage' PREFIX=/opt/lab"
    write("a stage/opt/lab/bin/other", "not ours")
    make(f"install {places}")
    assert shell("'a stage/opt/lab/bin/evoke' --version") == f"evoke {VERSION}\n"
    assert "prefix=/opt/lab\n" in Path("a stage/opt/lab/lib/pkgconfig/evoke.pc").read_text()
    make(f"uninstall {places}")
    assert [p.name for p in Path().rglob("*") if not p.is_dir()] == ["other"]


@pytest.mark.parametrize("file", ["CITATION.cff", "make/conda/recipe.yaml"])
def test_the_version_is_the_headers(file):
    assert re.search(r"^ *version: (.*)", (ROOT / file).read_text(), re.MULTILINE)[1] == VERSION
