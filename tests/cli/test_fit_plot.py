"""The panels of `evoke fit`: from made-up tables, and as a fit sets them on a page."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from scipy import ndimage
from support import REFERENCE, evoke, refused, sets, write

HEADINGS = {
    "ranking": "model rank parameters mean_score sem loo_rank loo_difference loo_difference_se",
    "sampling": "model converged",
    "effects": "model parameter term mean low high",
    "checks": "model group check stimulus option last_trial observed predicted low high",
    "summary": "model parameter group",
    "parameters": "subject group model parameter estimate shrunk recovered simulated",
    "recovery": "model parameter rho recoverable",
    "tradeoffs": "model simulated recovered rho",
    "confusion": "simulated fitted share",
}
INK, RED, BLUE = 0x333333, 0xD55E00, 0x0072B2
NA = "n/a"


def put(name, rows, headings=None):
    lines = ["\t".join(map(str, row)) for row in [(headings or HEADINGS[name]).split(), *rows]]
    write(f"result/{name}.tsv", "\n".join(lines) + "\n")


@pytest.fixture
def made_up():
    """`stuck` leads by BIC but did not converge, and the baseline leads the left-out score."""
    write("result/run.json", (REFERENCE / "stored/format-1/run.json").read_text())
    put(
        "ranking",
        [
            ("stuck", 1, 1, 9, 1, NA, NA, NA),
            ("second", 2, 1, 8, 1, 3, -40, 10),
            ("first", 3, 2, 7, 1, 2, -20, 5),
            ("baseline", 4, NA, 0, 0, 1, 0, 0),
        ],
    )
    put("sampling", [("stuck", "false"), ("second", "true"), ("first", "true")])
    put(
        "effects",
        [
            ("stuck", "habit", "BDI", 5, 4, 6),
            ("second", "decay", "BDI", 0, -1, 1),
            ("first", "rate", "intercept", 9, 8, 10),
            ("first", "rate", "BDI", -1, -2, 0),
            ("first", "beta", "BDI", 2, 1, 5),
        ],
    )


def draw(ending, panel, source="result"):
    done = evoke("plot", source, "-o", f"figure.{ending}", *sets(panels=f"[{panel}]", width_mm=120))
    assert "left out" not in done.stderr
    return f"figure.{ending}"


def words(panel, source="result"):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    command = ["pdftotext", "-layout", draw("pdf", panel, source), "-"]
    return " ".join(subprocess.check_output(command, text=True).split())


def marks(panel, colour=INK, thick=3):
    """Left, right and middle height of each patch of a colour, from the top."""
    image = np.rint(255 * imread(draw("png", panel))[..., :3])
    mask = (image == list(colour.to_bytes(3, "big"))).all(-1)
    labels, _ = ndimage.label(ndimage.binary_opening(mask, np.ones((thick, thick))))
    found = [(x.start, x.stop, (y.start + y.stop) / 2) for y, x in ndimage.find_objects(labels)]
    return np.array(sorted(found, key=lambda mark: mark[2]))


def test_effects_are_the_intervals_of_the_best_model_by_the_left_out_score(made_up):
    text = words("effects")
    assert "Effect in first" in text and "intercept" not in text and "decay" not in text
    ends = marks("effects")[:, :2].ravel()
    assert (ends - ends[0]) / np.ptp(ends) * 7 - 2 == pytest.approx([-2, 0, 1, 5], abs=0.05)


def test_a_model_that_did_not_converge_is_named_and_not_drawn(made_up):
    every = "{panel: effects, measure: all}"
    assert "first: rate first: beta second: decay stuck (not converged)" in words(every)
    assert "habit" not in words(every) and len(marks(every)) == 3
    assert "baseline first second stuck (not converged)" in words("left_out")
    assert len(marks("left_out")) == 3
    alone = sets(panels="[{panel: effects, measure: stuck}]")
    refused("plot", "result", "-o", "stuck.png", *alone, says="no data")


def test_the_left_out_ranking_has_one_standard_error_each_way(made_up):
    best, *others = marks("left_out")[:, :2]
    behind = (np.ravel(others) - best.mean()) / (others[1][1] - others[1][0]) * 20
    assert behind == pytest.approx([-25, -15, -50, -30], abs=0.5)
    assert "higher is better" in words("left_out") and "higher is better" in words("scores")


def curves(stimuli, options, groups=("everybody",)):
    return [
        ("first", group, "choices", stimulus, option, trial, trial / 40, 0.1, 0.05, 0.15)
        for group in groups
        for stimulus in stimuli
        for option in options
        for trial in (10, 20, 40)
    ]


def test_observed_choices_are_points_apart_from_the_band(made_up):
    put("checks", curves([NA], ["left", "right"]))
    assert "left" in words("choices") and "right" not in words("choices")
    heights = marks("choices")[1:, 2]  # past the legend's
    line = marks("choices", BLUE, 2)[-1, 2]
    assert (line - heights) / (line - heights[0]) * 0.9 == pytest.approx([0.9, 0.4, 0.15], abs=0.01)


def test_a_plot_of_choices_says_which_is_the_stimulus_and_which_the_choice(made_up):
    put("checks", curves([1, 2], ["nogo", "go"]))
    assert "Stimulus 2: chose nogo" in words("choices")


def test_an_effect_of_group_names_both_groups(made_up):
    put("summary", [("first", "rate", group) for group in ("everybody", "well", "ill", "old")])
    put("effects", [("first", "rate", f"group {group}", 1, 0, 2) for group in ("ill", "old")])
    assert "ill − well old − well" in words("effects")


def test_net_scores_are_those_of_the_groups_if_there_are_any(made_up):
    kinds = [("learning", "learners"), ("group", "well"), ("group", "ill")]
    rows = [(*kind, block, 5, block, 1) for kind in kinds for block in (1, 2)]
    put("learning", rows, "kind group block n mean sem")
    assert "ill (5)" in words("learning") and "learners" not in words("learning")
    put("learning", rows[:2], "kind group block n mean sem")
    assert "learners (5)" in words("learning")


def test_many_stimuli_get_a_plot_each_and_say_if_some_are_left_out(made_up):
    put("checks", curves([f"cue{n}" for n in range(14)], "wxyz"))
    text = words("choices")
    assert "first 12 of 14" in text and "cue11" in text and "cue12" not in text


def test_groups_keep_their_colours_when_one_is_picked(made_up):
    groups = ("everybody", "well", "ill")
    put("summary", [("first", "rate", group) for group in groups])
    shares = [("win-stay", 0.9), ("lose-shift", 0.4)]
    put(
        "checks", [("first", g, c, NA, NA, NA, y, 0.6, 0.5, 0.7) for g in groups for c, y in shares]
    )
    assert "everybody" not in words("staying")
    picked = "{panel: staying, groups: [ill]}"
    assert len(marks(picked, BLUE)) == 0
    stay, shift = marks(picked, RED, 6)
    assert stay[0] < shift[0]


@pytest.mark.parametrize("truth", ["simulated", "estimate"])
def test_recovery_is_against_what_was_simulated_or_in_format_1_the_estimate(made_up, truth):
    rows = [(n, NA, "first", "rate", x, x, n, 9 - x) for n, x in enumerate((0, 3, 9))]
    kept = 8 if truth == "simulated" else 7
    put("parameters", [row[:kept] for row in rows], " ".join(HEADINGS["parameters"].split()[:kept]))
    put("recovery", [("first", "rate", -0.5, "false")])
    assert "ρ = −0.5, poor" in words("recovery")
    across = marks("recovery", RED)[::-1, 0]
    expected = [1, 2 / 3, 0] if truth == "simulated" else [0, 1 / 3, 1]
    assert (across - across.min()) / np.ptp(across) == pytest.approx(expected, abs=0.01)


def test_shrunk_estimates_are_called_what_they_are(made_up):
    put("summary", [("first", "rate", "everybody")])
    put("parameters", [(n, NA, "first", "rate", n, n, NA, NA) for n in range(3)])
    assert "posterior means" in words("estimates")
    Path("result/sampling.tsv").unlink()
    assert "empirical Bayes" in words("estimates")


def test_groups_are_not_shown_by_means_that_were_pulled_towards_them(made_up):
    put("summary", [("first", "rate", group) for group in ("a", "b", "everybody")])
    people = [(n, "ab"[n % 2], "first", "rate", n, 700 + 100 * (n % 2), NA, NA) for n in range(6)]
    put("parameters", people)
    shown = words("estimates")
    assert "single fits" in shown and "700" not in shown


def test_matrices_have_a_row_for_what_was_simulated(made_up):
    pairs = [("a", "a", 0.91), ("a", "b", -0.52), ("b", "a", 0.13), ("b", "b", 0.74)]
    put("tradeoffs", [("first", *pair) for pair in pairs])
    numbers = [word for word in words("tradeoffs").split() if len(word.partition(".")[2]) == 2]
    assert numbers == ["0.91", "−0.52", "0.13", "0.74"]
    put("confusion", [("second", "first", 0.25), ("second", "second", 0.75)])
    assert "0.75 0.25" in words("confusion") and "second first" in words("confusion")


def fit_page(models, stimuli, *more):
    random = np.random.default_rng(1)
    people, trials = 6, 24
    pd.DataFrame(
        {
            "subject": np.repeat(np.arange(people), trials),
            "stimulus": np.resize(stimuli, people * trials),
            "choice": random.choice(["go", "nogo"], people * trials),
            "reward": random.choice([-1, 1], people * trials),
        }
    ).to_csv("trials.csv", index=False)
    pd.DataFrame({"subject": range(people), "BDI": range(people)}).to_csv("bdi.csv", index=False)
    options = ["--task", "bandit", "--model", models, "--participants", "bdi.csv", "--recover"]
    look = sets(figures__formats="[png]", figures__dpi=50)
    evoke("fit", "trials.csv", *options, "--effort", 0.2, "-o", "fit", *look, *more)
    assert len(imread("fit/figures/fit.png")) / 50 * 25.4 < 248
    return json.loads(Path("fit/run.json").read_text())["figures"]


def test_one_model_has_all_its_checks_on_the_page():
    chosen = fit_page("wsls", ["only"])
    assert {"left_out", "effects", "choices", "staying", "recovery"} <= {*chosen["panels"]}
    assert "confusion" not in chosen["panels"] and Path("fit/figures/fit_scores.png").exists()


@pytest.mark.slow
def test_many_models_and_long_names_push_panels_off_the_page_into_files_of_their_own():
    stimuli = [f"a fractal in shades of blue and green, number {n}" for n in range(12)]
    long = sets(figures__labels="{rw: Rescorla and Wagner's rule with a single learning rate}")
    chosen = fit_page("all", stimuli, *long)
    assert {"left_out", "effects", "choices"} <= {*chosen["panels"]} and "wins" in chosen["alone"]
    for name in ("wins", "confusion", "tradeoffs", "effects_all", "recovery_all"):
        assert Path(f"fit/figures/fit_{name}.png").exists()


def test_panels_that_stand_alone_are_checked_like_the_others(made_up):
    refused("plot", "result", *sets(alone="[efects]"), says=["no panel 'efects'", "effects"])
