"""evoke locate."""

from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image, ImageDraw
from support import evoke, refused, table, write


def frame(name, left=None, size=(640, 480), mode="RGB"):
    picture = Image.new("RGB", size)
    if left is not None:
        ImageDraw.Draw(picture).rectangle((left, 180, left + 20, 200), fill="white")
    picture.convert(mode).save(name)
    return name


def test_recorded_frames(outside):
    folder = outside / "reference" / "doom"
    truth = pd.read_csv(folder / "labels.csv")
    seen = table(StringIO(evoke("locate", *(folder / name for name in truth.file)).stdout))
    assert (seen.x - truth.harris_x).abs().max() < 0.0051  # OpenCV's, to two decimals
    right = (seen.bin3 == truth.bin3) & (seen.bin5 == truth.bin5)
    assert right[truth.flash == 0].mean() >= 0.98


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L"])
def test_every_kind_of_png(mode):
    evoke("locate", frame("=a.png", 360, mode=mode), frame("empty.png", mode=mode), "-o", "x.tsv")
    assert Path("x.tsv").read_text().splitlines() == [
        "file\tx\tbin3\tbin5",
        "'=a.png\t370\t2\t3",
        "empty.png\tn/a\tn/a\tn/a",
    ]


@pytest.mark.parametrize("left", [100, None])
def test_figure(left):
    evoke("locate", frame("a.png", left), "--figure", "seen.png")
    assert Image.open("seen.png").width == round(89 / 25.4 * 300)


def test_refusals():
    good = frame("a.png", 100)
    refused("locate", says="give one or more frames")
    refused("locate", write("b.png", "words"), says="b.png is not a PNG picture")
    refused("locate", write("c.png", Path(good).read_bytes()[:200]), says="c.png is damaged")
    refused("locate", good, frame("d.png", size=(320, 240)), says="d.png is 320 by 240 pixels")
    refused("locate", good, good, "--figure", "x.png", says="one frame, and 2 were given")
    refused("locate", good, "--figure", good, says="a.png")
    refused("locate", good, "-o", good, says="a.png")
