"""`evoke lfp` and `evoke bold` against MNE, SPM and SciPy."""

import io
import json
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
import scipy.io
from support import (
    REFERENCE,
    assert_close,
    evoke,
    instruction_sets,
    refused,
    spm_case,
    table,
    write,
)

UPDATES = REFERENCE / "lfp" / "updates.tsv"
SOLVED = REFERENCE / "spm" / "tmaze_d_solved_v7.mat"


def output(*arguments, **options):
    return table(io.StringIO(evoke(*arguments, **options).stdout))


def band_passed(rates, rate=1000 / 15, band=(4, 32)):
    return mne.filter.filter_data(
        np.log(np.array(rates, dtype=float).T + 1 / 32), rate, *band, verbose=False
    ).T


@pytest.mark.parametrize("isa", instruction_sets())
def test_updates_to_lfp_to_bold_through_a_pipe(isa):
    expected = table(REFERENCE / "lfp" / "expected.tsv")
    text = evoke("lfp", UPDATES, "--units", isa=isa).stdout
    lfp = table(io.StringIO(text))
    assert_close(
        lfp[["time", "lfp", "rms", "s1_t1"]], expected[["time", "lfp", "rms", "unit_s1_t1"]], "lfp"
    )
    assert_close(output("bold", "-", stdin=text, isa=isa), expected[["time", "bold"]], "bold", 1e-6)


@pytest.mark.parametrize("name", ["impulse", "boxcar_2s", "boxcar_20s", "noisy"])
def test_bold_matches_spm(name):
    path = REFERENCE / "balloon" / f"{name}.csv"
    expected = pd.read_csv(path)
    assert_close(
        output("bold", path, "--column", "Drive", "--gain", 1).bold,
        expected.bold_percent,
        name,
        1e-6,
    )
    scans = output("bold", path, "--column", "drive", "--gain", 1, "--tr", 2)
    assert list(scans.time) == list(range(0, int(expected.time.max()) + 1, 2))
    assert_close(
        scans.bold, np.interp(scans.time, expected.time, expected.bold_percent), name, 1e-4
    )


def test_constants_by_set_and_by_name():
    drive = write("drive.csv", "time,rms\n" + "".join(f"{i},0.2\n" for i in range(200)))
    flow = 1 + 0.1 / 0.5  # the steady state, in closed form
    volume = flow**0.32
    content = volume * (1 - 0.66 ** (1 / flow)) / 0.34
    steady = 2 * (7 * 0.34 * (1 - content) + 2 * (1 - content / volume) + 0.48 * (1 - volume))
    bold = output("bold", drive, "--constants", "friston", "--set", "gamma=0.5").bold
    assert bold.iloc[-1] == pytest.approx(steady, abs=1e-6)
    assert not output("bold", drive, "--gain", 0).bold.any()


def test_another_band():
    rates = table(UPDATES).drop(columns="time")
    assert_close(
        output("lfp", UPDATES, "--band", "6,20").lfp,
        band_passed(rates, band=(6, 20)).mean(axis=1),
        "lfp",
    )


def test_a_model_that_spm_ran_goes_all_the_way_to_a_picture():
    evoke("solve", write("case.json", json.dumps(spm_case("tmaze_d"))), "-o", "solved.json")
    evoke("lfp", "solved.json", "-o", "lfp.tsv")
    evoke("bold", "lfp.tsv", "-o", "bold.tsv")
    evoke("plot", "bold.tsv")
    assert Path("bold.png").read_bytes().startswith(b"\x89PNG")
    assert_close(table("lfp.tsv"), output("lfp", SOLVED), "from SPM's own xn")
    assert table("bold.tsv").time.equals(table("lfp.tsv").time)


def test_spms_own_filter():
    expected = pd.read_csv(REFERENCE / "spm" / "tmaze_d_spm_lfp.csv.xz").rename(
        columns={"sum": "lfp"}
    )
    assert_close(
        output("lfp", SOLVED, "--filter", "spm", "--units")[expected.columns], expected, "SPM's LFP"
    )


def test_a_bare_xn_of_any_length():
    xn = np.random.default_rng(1).dirichlet(np.ones(3), (16, 2, 7)).transpose(0, 3, 1, 2)
    scipy.io.savemat("xn.mat", {"anything": xn})
    rates = xn.transpose(3, 0, 2, 1).reshape(7 * 16, 6)
    assert_close(
        output("lfp", "xn.mat", "--step-ms", 10).lfp, band_passed(rates, 100).mean(axis=1), "lfp"
    )


def test_times_not_yet_represented_are_uniform():
    case = spm_case("u_mode")
    xn = np.concatenate([trial["expected"]["xn"][1] for trial in case["trials"]], axis=3)
    assert (xn.sum(axis=1) == 0).any()
    rates = (
        np.where(xn.sum(axis=1, keepdims=True) == 0, 0.5, xn).transpose(3, 0, 2, 1).reshape(-1, 10)
    )
    assert_close(
        output("lfp", "-", "--factor", 2, stdin=json.dumps(case)).lfp,
        band_passed(rates).mean(axis=1),
        "lfp",
    )


@pytest.mark.parametrize("name", ["hier_oddball", "hier_policies"])
@pytest.mark.parametrize("level", ["upper", "lower"])
def test_two_levels_share_spms_time_axis(name, level):
    case = spm_case(name)
    case["trials"] = case["trials"][:1]
    units = band_passed(case["trials"][0]["expected"][f"rates_{level}"])
    solved = evoke("solve", "-", stdin=json.dumps(case)).stdout
    assert_close(
        output("lfp", "-", "--level", level, "--factor", 1, stdin=solved).rms,
        np.sqrt((units**2).mean(axis=1)),
        level,
    )


def test_extra_columns_of_text_and_row_numbers_are_not_units():
    updates = table(UPDATES).assign(note="hello")
    updates.to_csv("updates.csv", sep=";", decimal=",")
    assert evoke("lfp", "updates.csv").stdout == evoke("lfp", UPDATES).stdout


@pytest.mark.parametrize(
    ("command", "rows", "options", "says"),
    [
        ("lfp", "0,0.5\n0.015,NaN\n", [], "in.csv:3: rms is 'NaN'"),
        ("lfp", "0,0.5\n0.015,1.5\n", [], "in.csv:3: rms is 1.5; a unit's rate is a probability"),
        ("lfp", "0,x\n0.015,y\n", [], "no column of rates"),
        ("lfp", "0,0.5\n0.1,0.5\n", [], "Nyquist"),
        ("lfp", "0,0.5\n0.015,0.5\n", ["--band", "4,40"], "Nyquist"),
        ("lfp", "0,0.5\n0.015,0.5\n", ["--band", "4"], "expected two numbers"),
        ("lfp", "0,0.5\n0.015,0.5\n", ["--step-ms", "10"], "a table's time column gives its step"),
        ("bold", "0,1\n1,1\n2,1\n4,1\n5,1\n", [], "in.csv:5: the time step here is 2 s"),
        ("bold", "".join(f"{i},-1\n" for i in range(30)), [], "blood flow"),
        ("bold", "0,1\n1,1\n", ["--column", "drive"], "no column 'drive'"),
        ("bold", "0,1\n1,1\n", ["--gain", "much"], "--gain: gain: expected a number, not 'much'"),
        ("bold", "0,1\n1,1\n", ["--set", "kapa=1"], "did you mean 'kappa'?"),
        ("bold", "0,1\n1,1\n", ["--set", "kappa"], "--set takes KEY=VALUE"),
        ("bold", "0,1\n1,1\n", ["--constants", "mine"], "mine"),
        ("bold", "0,1\n1,1\n", ["-o", "in.csv"], "is the input, and would be lost"),
        ("bold", "0,1\n1,1\n", ["other.csv"], "'other.csv' is too many"),
    ],
)
def test_bad_input(command, rows, options, says):
    refused(command, write("in.csv", "time,rms\n" + rows), "-o", "out.tsv", *options, says=says)


def test_bad_solved_input():
    refused(
        "lfp",
        REFERENCE / "spm" / "tmaze_d_trials_v6.mat",
        says="no variable here is a solved MDP struct",
    )
    refused("lfp", SOLVED, "--factor", 3, says="there is no factor 3")
    refused("lfp", SOLVED, "--level", "lower", says="no lower level")
    refused("lfp", "-", stdin='{"trials": [{"s": 1}]}', says="solve the model first")
    refused("lfp", "-", stdin='{"trials": [', says="standard input:1: this is not valid JSON")
    refused("lfp", "-", stdin='{"trials": [{"xn": [[[2]]]}]}', says="this holds 2")
    refused("lfp", "absent.tsv", says="cannot read absent.tsv")
