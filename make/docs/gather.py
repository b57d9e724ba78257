"""Gathers the site's sources, laid out as in the repository so that their links hold in both.

It takes the README, docs/, and whatever they link to. A header or a notebook becomes a page.

Usage: gather.py EVOKE FOLDER
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pages

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")
CODE_OR_SHAPE = re.compile(r"^```(?s:.*?)^```|^    .*|`[^`]*`|\]\[", re.M)
AS_PAGE = {".h": pages.of_header, ".ipynb": pages.of_notebook}


def in_the_sites_dialect(text: str) -> str:
    """Unlike git hosts, the site would show the backslash before a bar in a table's code, and take
    a shape such as [a][b] for a link."""

    def mended(piece: re.Match[str]) -> str:
        return r"]\[" if piece[0] == "][" else piece[0].replace(r"\|", "|")

    return CODE_OR_SHAPE.sub(mended, text)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def gather(source: Path, folder: Path) -> None:
    """A link that leads nowhere is left for MkDocs to report."""
    copy = folder / source.relative_to(ROOT)
    if copy.exists() or not source.is_file():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, copy)
    if source.suffix in AS_PAGE:
        write(copy.with_suffix(".md"), AS_PAGE[source.suffix](copy))
    elif source.suffix == ".md":

        def followed(link: re.Match[str]) -> str:
            gather(Path(os.path.normpath(source.parent / link[0])), folder)
            stem, ending = os.path.splitext(link[0])
            return f"{stem}.md" if ending in AS_PAGE else link[0]

        write(copy, in_the_sites_dialect(LINK.sub(followed, source.read_text())))


if __name__ == "__main__":
    evoke, folder = sys.argv[1], Path(sys.argv[2])
    shutil.rmtree(folder, ignore_errors=True)
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        gather(page, folder)
    write(folder / "docs/options.md", pages.of_commands(evoke))
    write(folder / "docs/python-api.md", "# The Python API\n\n::: evoke\n")
    shutil.copyfile(HERE / "site.css", folder / "site.css")
