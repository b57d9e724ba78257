"""The site's pages that are made from the source: headers, notebooks and --help."""

import base64
import json
import re
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path

PLUMBING = re.compile(r"^(#(ifndef|endif|include)|#define \w+_H$|/\* clang-format).*\n", re.M)
COMMENT = re.compile(r"/\*(.*?)\*/\s*", re.S)
DECLARED = re.compile(r"\b(evoke_\w+)\s*[(;]|#define (\w+)|\b(EVOKE_\w+) =")


def fenced(language: str, text: str) -> str:
    return f"```{language}\n{text.rstrip()}\n```"


def prose(comment: str) -> str:
    """Indented lines are code. Elsewhere, marks such as [a][b] and * stand for themselves."""
    parts = []
    for part in re.sub(r"^ \* ?", "", comment.strip(), flags=re.M).split("\n\n"):
        if "\n  " in f"\n{part}":
            parts.append(fenced("text", textwrap.dedent(part)))
            continue
        pieces = re.split(
            r"(`[^`]*`)", re.sub(r"\b(?:evoke|EVOKE)_\w+\*?(?!`)\b", r"`\g<0>`", part)
        )
        for i in range(0, len(pieces), 2):
            text = re.sub(r"[][*_]", r"\\\g<0>", pieces[i]).replace("<", "&lt;")
            pieces[i] = re.sub(r"docs/[\w-]+\.md", r"[\g<0>](../../\g<0>)", text)
        parts.append("".join(pieces))
    return "\n\n".join(parts)


def paragraphs(source: str) -> Iterator[str]:
    """The stretches between blank lines, a struct being kept whole."""
    held = ""
    for part in source.split("\n\n"):
        held += part + "\n\n"
        if held.count("{") == held.count("}") and held.strip():
            yield held.strip()
            held = ""


def of_header(path: Path) -> str:
    """Each run of declarations has its first names as a heading, and then its comment."""
    parts = [f"# evoke/{path.name}"]
    for paragraph in paragraphs(PLUMBING.sub("", path.read_text())):
        comment = COMMENT.match(paragraph)
        code = paragraph[comment.end() :] if comment else paragraph
        outside_braces = re.sub(r"(?<=struct )\{.*?\n\}", "", COMMENT.sub("", code), flags=re.S)
        if names := [f"`{''.join(name)}`" for name in DECLARED.findall(outside_braces)]:
            parts.append(f"## {', '.join(names[:3])}{', ...' * (len(names) > 3)}")
        if comment:
            section = re.fullmatch(r" -+ (.*?) -+ ", comment[1])
            parts.append(f"---\n\n**{section[1]}**" if section else prose(comment[1]))
        if code:
            parts.append(fenced("c", code))
    return "\n\n".join(parts) + "\n"


def of_notebook(path: Path) -> str:
    """With its stored outputs. Their pictures are written beside it."""
    parts = []
    for cell in json.loads(path.read_text())["cells"]:
        source = "".join(cell["source"])
        parts.append(source if cell["cell_type"] == "markdown" else fenced("python", source))
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "image/png" in data:
                picture = path.with_name(f"{path.stem}-{len(parts)}.png")
                picture.write_bytes(base64.b64decode("".join(data["image/png"])))
                parts.append(f"![What that cell draws]({picture.name})")
            else:
                parts.append(fenced("output", "".join(output.get("text") or data["text/plain"])))
    return "\n\n".join([*parts, f"[Download this notebook]({path.name})\n"])


def of_commands(evoke: str) -> str:
    def said(*command: str) -> str:
        return subprocess.check_output([evoke, *command, "--help"], text=True)

    parts = ["# Each command's options", fenced("text", said())]
    for command in re.findall(r"^  ([a-z]+) ", said(), re.M):
        parts += [f"## evoke {command}", fenced("text", said(command))]
    return "\n\n".join(parts) + "\n"
