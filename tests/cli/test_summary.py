"""What a run prints and draws when groups lose members, or differ only by the engine's floors."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pingouin
import pytest
from support import NO_FIGURES, evoke, sets, table, write

# Most anxious agents never enter an arm, so they meet neither condition.
MAZE = """
agents: 30
task: {file: tmaze-model}
agent: {sensitivity: {distribution: log-normal, median: 1, sd_ln: 0.3}}
groups: {controls: {}, anxious: {punishment_sensitivity: 2}}
timing: {before_s: 4, between_decisions_s: [1, 2], between_episodes_s: [2, 6]}
regions: reward-circuit
eeg: {}
bold: {}
conditions: {food: {food: food}, shock: {food: shock}}
measures:
  frn: {eeg: FCz, window_s: [0.23, 0.35], contrast: shock - food}
  cingulate: {bold: cingulate, contrast: shock - food}
keep: []
"""


def summary(pipeline, folder, **settings):
    """Its lines, by their first word."""
    said = evoke("run", pipeline, "-o", folder, *NO_FIGURES, *sets(**settings)).stderr
    return {line.split()[0]: line for line in said.splitlines()}


@pytest.fixture(scope="module")
def maze(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maze")
    return folder / "out", summary(write(folder / "maze.yaml", MAZE), folder / "out")


def counts(folder, measure):
    return list(table(folder / "agents.tsv").groupby("group", sort=False)[measure].count())


def test_a_line_gives_n_if_a_group_has_lost_members(maze):
    folder, lines = maze
    for measure in ("frn", "cingulate"):
        assert all(f"(n = {n} of 30)" in lines[measure] for n in counts(folder, measure))
    assert counts(folder, "cingulate")[1] == 1 and lines["cingulate"].endswith("too few to test")
    assert "n =" not in lines["reward"]


def test_a_group_with_no_value_is_named():
    lines = summary(
        write("m.yaml", MAZE), "out", agents=4, groups__anxious__punishment_sensitivity=50
    )
    assert lines["Nobody"] == "Nobody in anxious has a value of cingulate."


def test_a_line_says_which_group_is_higher(maze):
    folder, lines = maze
    a, b = table(folder / "agents.tsv").groupby("group", sort=False).reward.mean()
    assert f"controls {a:.4g}, {100 * (a / b - 1):.0f}% above anxious {b:.4g}" in lines["reward"]


def test_planned_measures_are_a_family_of_their_own(maze):
    folder, lines = maze
    rows = table(folder / "comparison.tsv")
    assert list(rows.measure[rows.planned]) == ["frn", "cingulate"] and "rms" in {*rows.measure}
    for _, family in rows.dropna(subset="p").groupby("planned"):
        np.testing.assert_allclose(family.p_holm, pingouin.multicomp(family.p, method="holm")[1])
    assert not {"rms", "bold", "rms_food", "Conditions,"} & set(lines)
    lines = summary("doors", "doors", agents=40, groups__anhedonic__reward_sensitivity=0)
    planned = table("doors/comparison.tsv").iloc[0]
    assert planned.p_holm == planned.p < 0.2


def test_what_the_floors_leave_is_not_tested():
    settings = {"groups__anxious__punishment_sensitivity": 1.3, "measures": "{}"}
    lines = summary(write("m.yaml", MAZE), "out", **settings)
    agents = table("out/agents.tsv").query("group == 'anxious'")
    assert 1e-10 < (agents.rms_food - agents.rms_shock).abs().max() < 1e-7
    assert list(table("out/contrasts.tsv").p.isna()) == [False, True]
    assert "in anxious" in lines["rms"] and "the same as shock" in lines["rms"]
    assert "%" not in lines["rms"] and "d =" not in lines["rms"]


def words(folder, panel):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    evoke("plot", folder, "-o", "a.pdf", *sets(panels=f"[{panel}]"))
    return " ".join(subprocess.check_output(["pdftotext", "a.pdf", "-"], text=True).split())


def test_figures_give_n_and_explain_their_marks(maze):
    folder, _ = maze
    scalp, region, shocked = (counts(folder, name) for name in ("frn", "cingulate", "rms_shock"))
    assert "(n = {} and {})".format(*scalp) in words(folder, "evoked_contrast")
    assert f"anxious (n = {scalp[1]})" in words(folder, "topography")
    assert "(n = {} and {})".format(*region) in words(folder, "brain")
    for panel in ("evoked", "erp"):
        assert "shock (n = {} and {})".format(*shocked) in words(folder, panel)
    reward, people = words(folder, "reward"), words(folder, "{panel: people, measure: frn}")
    assert "groups differ (p < 0.05)" in reward and "n =" not in reward
    assert "frn (µV)" in people and "Mean ± s.d." in people


def test_a_condition_has_one_colour_in_both_kinds_of_average():
    summary(write("m.yaml", MAZE), "out", agents=4, groups="{all: {}}")
    for panel in ("evoked", "erp"):
        evoke("plot", "out", "--panels", panel, "-o", f"{panel}.svg")
    scalp, field = (
        set(re.findall(r'stroke(?:="|:)(rgb[^)]+)', Path(f"{panel}.svg").read_text()))
        for panel in ("evoked", "erp")
    )
    assert scalp == field
