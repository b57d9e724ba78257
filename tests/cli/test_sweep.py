"""Sweeps: each cell must be the ordinary run with the same settings."""

import json
from pathlib import Path

import pytest
from scipy import stats
from support import NO_FIGURES, evoke, refused, run, sets, table, tables_of, write

SMALL = {"agents": 5, "task__episodes": 4, "lfp__decisions": 6}
GRID = "{agent.alpha: [2, 8], groups.anhedonic.sensitivity: {from: 0, to: 0.3, steps: 4}}"


def test_a_cell_is_the_ordinary_run():
    swept = run("anhedonia", "swept", sweep=GRID, **SMALL)
    single = run("anhedonia", agent__alpha=8, groups__anhedonic__sensitivity=0.1, **SMALL)
    means, effects = table(swept / "sweep.tsv"), table(swept / "sweep_comparison.tsv")
    cells = means.drop_duplicates("cell")
    assert list(cells["agent.alpha"]) == [2] * 4 + [8] * 4
    assert list(cells["groups.anhedonic.sensitivity"]) == [0, 0.1, 0.2, 0.3] * 2

    agents = table(single / "agents.tsv")
    rows = means[means.cell == 6]
    assert {"reward", "tics", "rms", "bold"} <= set(rows.measure)
    for row in rows.itertuples():
        values = agents[agents.group == row.group][row.measure]
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        assert [row.mean, row.sem, row.low, row.high, row.n] == pytest.approx(
            [values.mean(), values.sem(), *interval, 5], rel=1e-9
        )
    columns = ["measure", "group_a", "group_b", "mean_a", "mean_b", "d", "d_low", "d_high", "p"]
    ours = effects[effects.cell == 6][columns].reset_index(drop=True)
    assert ours.equals(table(single / "comparison.tsv")[columns])


@pytest.mark.parametrize(
    ("pipeline", "sweep"),
    [
        ("dose-response", "{task.positions: [3, 5], agent.epistemic: [true, false]}"),
        ("tmaze", "{agent.beta: {from: 0.25, to: 4, steps: 3, log: true}}"),
    ],
)
def test_the_record_repeats_the_sweep_on_other_threads(pipeline, sweep):
    first = run(pipeline, "first", "--threads", 1, sweep=sweep, agents=3)
    again = run(first / "run.json", "again", "--threads", 3)
    assert tables_of(first) == tables_of(again)
    assert json.loads((first / "run.json").read_text())["timing"]["before_s"] == 0


def test_set_replaces_a_swept_setting_and_a_log_range_is_round():
    values = "{from: 0.125, to: 8, steps: 7, log: true}"
    folder = run("dose-response", sweep__agent__sensitivity=values, **SMALL)
    assert list(table(folder / "sweep.tsv")["agent.sensitivity"].unique()) == [
        2.0**power for power in range(-3, 4)
    ]


@pytest.mark.parametrize(
    "sweep",
    [
        "{agent.alpha: [8, 1, 64]}",
        "{agent.epistemic: [true, false]}",
        GRID,
        "{agent.alpha: [1, 2], task.positions: [5], lfp.band_hz: [[4, 32], [4, 12]]}",
    ],
)
def test_each_measure_gets_a_panel(sweep):
    evoke("run", "anhedonia", "-o", "out", *sets(sweep=sweep, figures__formats="[svg]", **SMALL))
    assert Path("out/figures/anhedonia_sweep_bold.svg").exists()
    panels = "[{panel: sweep_effect, measure: rms}, {panel: sweep, style: curves}]"
    assert "left out" not in evoke("plot", "out", "-o", "d.svg", *sets(panels=panels)).stderr


@pytest.mark.parametrize(
    ("sweep", "says"),
    [
        ("[1, 2]", "expected settings and their values"),
        ("{agent.alpha: 3}", "expected a list of values, or a range"),
        ("{agent.alpha: []}", "expected a list of values, or a range"),
        ("{agent.alpha: {from: 1, to: 2}}", "'steps' is missing"),
        ("{agent.alpha: {from: 1, to: 2, step: 3}}", "did you mean 'steps'"),
        ("{agent.alpha: {from: 0, to: 2, steps: 3, log: true}}", "both ends must be above 0"),
        ("{agent.alpha: [1, 2, 1]}", "values 1 and 3 are the same"),
        ("{agent.alpha: [1, -2]}", "in the sweep at agent.alpha = -2"),
        ("{agent.alpah: [1, 2]}", "did you mean 'alpha'"),
        ("{agent.sensitivity: [1, 2]}", "sweep groups.anhedonic.sensitivity"),
        ("{groups.anhedonc.alpha: [1, 2]}", "did you mean 'anhedonic'"),
        ("{figures.dpi: [100, 200]}", "changes no measure"),
        ("{seed: {from: 1, to: 5001, steps: 5001}, agents: [2, 3]}", "over 10000 combinations"),
        ("{" + ", ".join(f"{key}: [1]" for key in "abcdefghi") + "}", "at most 8 settings"),
    ],
)
def test_bad_sweeps_are_refused_before_any_cell_is_played(sweep, says):
    refused("run", "anhedonia", *sets(sweep=sweep), says=says)


def test_files_cannot_be_swept():
    model = evoke("new", "tmaze-model").stdout
    write("a.yaml", model)
    write("b.yaml", model + "\n# another\n")
    sweep = sets(sweep="{task.file: [a.yaml, b.yaml]}")
    refused("run", "tmaze", *NO_FIGURES, *sweep, says="cannot change which files are read")
