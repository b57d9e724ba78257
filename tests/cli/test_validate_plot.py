"""The panels of `evoke validate`, drawn from made-up tables."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import ndimage
from support import evoke, refused, run, sets, write

HEADINGS = {
    "ladder": "signal base added people gain_percent p p_holm slope t",
    "averages": "signal added bin x recorded sem predicted",
    "clusters": "signal base added from to mass p p_corrected",
    "rungs": "signal added rung sign",
}
BASES = ("onsets", "labels", "rivals")
SOURCES = ("surprise", "reward_error", "value", "chosen_value", "precision")
BLUE, RED, GREEN, INK = 0x0072B2, 0xD55E00, 0x009E73, 0x333333
TIMES = np.arange(-10, 61) / 100


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder") / "result"
    return run("anhedonia", folder, agents=2, task__episodes=2, lfp=False)


@pytest.fixture(autouse=True)
def result(bare, in_empty_folder):
    write("result/run.json", (bare / "run.json").read_text())


def put(name, rows):
    lines = ["\t".join(map(str, row)) for row in [HEADINGS[name].split(), *rows]]
    write(f"result/{name}.tsv", "\n".join(lines) + "\n")


def rung(signal, base, source, gain, p_holm=1):
    return signal, base, source, 20, gain, 0.001, p_holm, 1, 2


def amplitudes(*signals):
    """Later signals gain more, and reward_error gains most."""
    pairs = [(signal, source) for signal in signals for source in SOURCES]
    put(
        "ladder",
        [
            rung(signal, base, source, (10 if source == "reward_error" else 0.1) + i / 100)
            for i, (signal, source) in enumerate(pairs)
            for base in BASES
        ],
    )
    put("averages", [(*pair, b + 1, b, 2 * b, 0.2, b) for pair in pairs for b in range(5)])


def courses(*signals, clusters=()):
    """reward_error peaks at 0.3 s, where twice as much is recorded as predicted."""
    points = [
        (f"{signal}@{time}", source, np.exp(-(((time - peak) / 0.06) ** 2)) * size)
        for signal in signals
        for time in TIMES
        for source, peak, size in (("surprise", 0.1, 0.5), ("reward_error", 0.3, 1))
    ]
    put(
        "ladder",
        [
            rung(point, base, source, y / (1 + b), "n/a")
            for point, source, y in points
            for b, base in enumerate(BASES)
        ],
    )
    put(
        "averages",
        [
            (point, source, b + 1, b, 2 * y * (b - 4), 0.1, y * b)
            for point, source, y in points
            for b in range(5)
        ],
    )
    put("clusters", clusters)


def draw(ending, panels=None, **settings):
    chosen = sets(panels=f"[{panels}]") if panels else []
    evoke("plot", "result", "-o", f"figure.{ending}", *chosen, *sets(**settings))
    return Path(f"figure.{ending}")


def picture(panels=None, **settings):
    return np.rint(255 * imread(draw("png", panels, **settings))[..., :3]).astype(int)


def words(panels=None, **settings):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    return subprocess.check_output(["pdftotext", draw("pdf", panels, **settings), "-"], text=True)


def shapes(image, colour, thick=1):
    """Left, right, top and bottom of each patch of a colour under the legend, from the left."""
    mask = (image == list(colour.to_bytes(3, "big"))).all(-1)
    mask[:45] = False
    labels, _ = ndimage.label(ndimage.binary_opening(mask, np.ones((thick, thick))))
    return sorted((x.start, x.stop, y.start, y.stop) for y, x in ndimage.find_objects(labels))


def test_bars_are_the_gains_and_a_dot_marks_only_the_one_that_passes():
    put(
        "ladder",
        [
            rung("a", "onsets", "value", 4, 0.05),
            rung("a", "labels", "value", "n/a", "n/a"),
            rung("a", "rivals", "value", 2, 0.049),
            rung("a", "labels", "surprise", -1),
        ],
    )
    image = picture("ladder", width_mm=120)
    (blue,), (red,), (green,), (dot,) = (shapes(image, c, 7) for c in (BLUE, RED, GREEN, 0))
    unit = (blue[3] - blue[2]) / 4
    assert green[3] - green[2] == pytest.approx(2 * unit, abs=4)
    assert red[3] - blue[3] == pytest.approx(unit, abs=4)
    assert green[0] - blue[1] == pytest.approx(blue[1] - blue[0], abs=4)  # the missing bar's place
    assert dot[0] + dot[1] == pytest.approx(green[0] + green[1], abs=4)
    assert 0 < green[2] - dot[3] < unit


def test_the_usual_figure_has_the_best_signals_and_pairs():
    amplitudes(*(f"site{i}" for i in range(8)))
    text = words()
    assert [i for i in range(8) if f"site{i}" in text] == [2, 3, 4, 5, 6, 7]
    assert [i for i in range(8) if f"site{i}: reward error" in text] == [4, 5, 6, 7]
    assert all(f"beyond {base}" in text for base in BASES)


def test_pairs_go_by_rung_and_say_it():
    amplitudes(*(f"site{i}" for i in range(8)))
    passed = [("site7", source, "onsets", "positive") for source in SOURCES]
    put("rungs", [("site0", "value", "rivals", "positive"), *passed])
    text = words("recorded")
    assert "site0: value" in text and text.count("(adds beyond rivals)") == 1
    assert text.count("site7: ") == text.count("(adds beyond onsets)") == 3
    put("rungs", [("site0", "value", "none", "n/a")])
    assert words("recorded").count("(not significant)") == 4


def test_signals_share_one_scale_of_gains():
    put("ladder", [rung("a", "onsets", "value", 4), rung("b", "onsets", "value", 1)])
    tall, short = (bar[3] - bar[2] for bar in shapes(picture("ladder"), BLUE, 7)[-2:])
    assert tall == pytest.approx(4 * short, abs=8)


def test_a_long_design_shows_its_first_scans_under_spaced_names():
    name = "chosen_value_epoch_1"
    write("result/collinearity.tsv", f"group\tagent\trun\tregressor\ng\ta\t1\t{name}\n")
    rows = "".join(f"g\ta\t1\t{np.sin(scan)}\n" for scan in range(1210))
    write("result/regressors.tsv", f"group\tagent\trun\t{name}\n{rows}")
    text = words("design")
    assert "the first 120 of 1210 scans" in text and "chosen value" in text and "_" not in text


@pytest.mark.parametrize("make", [amplitudes, courses])
@pytest.mark.parametrize("panel", ["ladder", "recorded"])
def test_measure_picks_a_signal(make, panel):
    make("Pz", "Cz", "Cz2")
    text = words(f"{{panel: {panel}, measure: Cz}}")
    assert "Cz" in text
    assert "Pz" not in text
    assert "Cz2" not in text
    absent = sets(panels=f"[{{panel: {panel}, measure: Oz}}]")
    refused("plot", "result", "-o", "none.png", *absent, says="nothing to draw")


def test_points_are_recorded_and_the_line_is_predicted():
    put("ladder", [rung("a", "onsets", "value", 1)])
    put("averages", [("a", "value", b + 1, b, 2 * b, 0.2, b) for b in range(5)])
    image = picture("recorded", width_mm=89)
    points, (line,) = shapes(image, INK, 7), shapes(image, BLUE)
    assert len(points) == 5
    assert points[0][2] - points[4][2] == pytest.approx(2 * (line[3] - line[2]), rel=0.05)


def test_a_cluster_is_drawn_on_its_base_in_its_colour_if_it_passes():
    def spans(p_corrected):
        courses("Cz", clusters=[("Cz", "labels", "reward_error", 0.2, 0.4, 9, 0.001, p_corrected)])
        image = picture("ladder")
        return [
            (left + right) / 2 / image.shape[1]
            for left, right, top, bottom in shapes(image, RED, 3)
            if right - left > 100 and bottom - top < 20 and top < image.shape[0] / 3
        ]

    assert spans(0.049) == [pytest.approx(0.53, abs=0.06)]
    assert spans(0.05) == []


def test_a_time_course_shows_the_top_bin_less_the_bottom_for_its_best_source():
    courses("Cz")
    assert "Cz: reward error" in words("recorded")
    image = picture("recorded", width_mm=89)
    floor = max(shape[3] for shape in shapes(image, RED))
    predicted, recorded = (floor - min(s[2] for s in shapes(image, c, 2)) for c in (RED, INK))
    assert recorded == pytest.approx(2 * predicted, rel=0.05)


@pytest.mark.parametrize("make", [amplitudes, courses])
@pytest.mark.parametrize("count", [1, 4, 9])
def test_the_usual_figure_fits_a_page(make, count):
    make(*(f"site{i}" for i in range(count)))
    assert picture(dpi=100).shape[0] * 0.254 <= 170
    assert picture(dpi=100, width_mm=89).shape[0] * 0.254 <= 247


def test_names_stay_text_and_can_be_replaced():
    amplitudes("<b>%s&_x", "gain@2")
    text = words(labels="{reward_error: RPE}")
    assert "<b>%s&_x: RPE" in text
    assert "gain@2: RPE" in text


def test_a_ladder_without_gains_has_nothing_to_draw():
    put("ladder", [rung("a", "onsets", "value", "n/a", "n/a")])
    refused("plot", "result", "-o", "none.png", says="nothing to draw")
