"""The manual's examples run as written, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from examples import blocks, follow
from support import ROOT, write

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
RUN = {"sh", "python"}


def has_examples(page):
    return any(block.language in RUN and not block.excuse for block in blocks(page))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if has_examples(page) and page.parent.name != "tutorials"],
    ids=lambda page: page.name,
)
def test_examples(page):
    assert follow(page) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_escapes_being_run(page):
    """By being indented, or under another language. Installing has tests of its own."""
    assert page.read_text().count("```") == 2 * len(blocks(page))
    for _, language, text in blocks(page):
        assert language in RUN | {"output", "text", "yaml", "csv", "tsv", "c"}
        if language == "text" and page.name != "install.md":
            assert not re.search(r"^(\$ )?(python -m )?evoke[ .]", text, re.M), text


def test_following_a_page_finds_its_faults():
    def followed(text, **options):
        return follow(Path(write("page.md", text)), **options)

    page = "```yaml\n# a.yaml\nb: 1\n```\n```sh\ncat a.yaml\n```\n```output\nb:  1\nb: 2\n```\n"
    assert [line.split(",")[0] for line in followed(page)] == ["b: 2"]
    assert followed("<!-- not run: it fails -->\n```sh\nfalse\n```\n") == []
    with pytest.raises(RuntimeError):
        followed("```sh\nfalse | cat\ntrue\n```\n")
    with pytest.raises(ZeroDivisionError):
        followed("```python\nx = 0\n```\n```python\n1 / x\n```\n")
    with pytest.raises(ValueError, match="has no"):
        followed(page, shortcuts={"dog": "cat"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.is_file(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", line.lower().replace(" ", "-")) for line in headings
            ]


def test_every_picture_is_shown_and_every_header_listed():
    manual = "".join(page.read_text() for page in PAGES)
    files = [*ROOT.glob("docs/pictures/*"), *ROOT.glob("include/evoke/*.h")]
    absent = [path.name for path in files if f"{path.parent.name}/{path.name})" not in manual]
    assert absent == ["evoke.h"]
