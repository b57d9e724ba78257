"""evoke.run and evoke.load."""

import gc
import json
import os
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import support

import evoke

SMALL = {"agents": 3, "task": {"episodes": 6}, "lfp": {"decisions": 12}, "figures": {"formats": []}}


def test_python_and_the_command_line_agree():
    ours = evoke.run(
        "anhedonia", seed=np.int64(7), scheme="spm", groups__anhedonic__alpha=2.5, **SMALL
    )
    theirs = support.run(
        "anhedonia",
        seed=7,
        agent__scheme="spm",
        agents=3,
        task__episodes=6,
        lfp__decisions=12,
        groups__anhedonic__alpha=2.5,
    )
    assert support.tables_of(ours.folder) == support.tables_of(theirs)
    assert "Cohen's d" in ours.summary


def test_tables_and_traces_hold_every_digit():
    result = evoke.run("anhedonia", "out", **SMALL)
    rows = [line.split("\t") for line in Path("out/agents.tsv").read_text().splitlines()]
    assert result.agents.bold.tolist() == [float(row[rows[0].index("bold")]) for row in rows[1:]]
    assert result.episodes.agent.dtype == np.int64
    traces = result.traces("bold", "anhedonic")
    assert np.array_equal(traces[2], np.load("out/traces/anhedonic/3_bold.npy"))
    mean = result.bold.query("group == 'anhedonic'")
    np.testing.assert_allclose(traces.mean(axis=0), mean["mean"], atol=1e-9)
    np.testing.assert_allclose(np.arange(traces.shape[1]) * result.step, mean.time)


def test_names_survive():
    names = ["NA", "007", "1", "n/a", "=1+1", "'q", 'a\t"b",\nc', " x ", "-2", "#", "größe", "True"]
    result = evoke.run("anhedonia", groups=dict.fromkeys(names, {}), **SMALL)
    assert result.agents.group.unique().tolist() == names
    assert result.comparison.group_a[0] == "NA"
    assert result.traces("lfp", "007").shape[0] == 3


def test_columns_take_the_type_that_their_cells_have():
    text = "agent\trun\t'=x\tnote\tp\n007\t1.10\t1\tNA\t1e-05\n8\t2\tn/a\tn/a\t-inf\n"
    table = evoke.read_table(support.write("t.tsv", text))
    assert table.iloc[0].tolist() == ["007", "1.10", 1, "NA", 1e-5]
    assert table.iloc[1].isna().tolist() == [False, False, True, True, False]
    assert table.columns[2] == "=x" and table.p[1] == -np.inf


def test_a_dict_changes_only_the_keys_it_names():
    result = evoke.run("tmaze", agents=2, task={"trials": 2}, figures={"formats": []})
    assert result.settings["task"]["type"] == "model"
    assert result.episodes.episode.max() == 2


def test_a_pipeline_may_be_a_dict_that_names_a_file():
    support.write("maze.yaml", evoke.new("tmaze-model"))
    result = evoke.run({"agents": 2, "task": {"file": "maze.yaml", "trials": 3}})
    assert len(result.episodes) == 6


def test_ctrl_c_as_a_command_starts_stops_it(monkeypatch):
    start, started = threading.Thread.start, []

    def interrupted(thread):
        start(thread)
        started.append(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        evoke.run("anhedonia", "out", **SMALL)
    started[0].join()
    assert not list(Path().iterdir())


def test_a_save_that_fails_leaves_nothing():
    result = evoke.run("anhedonia", **SMALL)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (len(Path(result, "run.json").read_bytes()), usual[1])
    )
    try:
        with pytest.raises(OSError, match="cannot write kept"):
            result.save("kept")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list(Path().iterdir())
    with pytest.raises(FileExistsError):
        result.save(result.save("kept").folder)


def test_a_temporary_result_lasts_until_it_is_dropped():
    result = evoke.run("anhedonia", **SMALL)
    folder, kept = result.folder, result.save("kept")
    pd.testing.assert_frame_equal(kept.decisions, result.decisions)
    del result
    gc.collect()
    assert not folder.parent.exists()
    assert [path.name for path in Path().iterdir()] == ["kept"]


def test_figures():
    result = evoke.run("anhedonia", **SMALL)
    assert result._repr_png_().startswith(b"\x89PNG")
    assert result.plot("one.pdf", panels=["reward"], width_mm=89).png != result._repr_png_()
    assert Path("one.pdf").read_bytes().startswith(b"%PDF")
    assert evoke.plot(result.bold).png.startswith(b"\x89PNG")


def test_to_mne():
    result = evoke.run("anhedonia", **SMALL)
    raw = result.to_mne("anhedonic", 2)
    made = result.decisions.query("group == 'anhedonic' and agent == 2").head(12)
    assert raw.info["sfreq"] == pytest.approx(1 / 0.015)
    assert np.array_equal(raw.get_data()[0], result.traces("lfp", "anhedonic")[1])
    assert list(raw.annotations.description) == made.action.tolist()
    np.testing.assert_allclose(raw.annotations.onset, made.onset)


def test_to_mne_has_a_channel_for_each_region():
    result = evoke.run("oddball", agents=2, figures={"formats": []})
    assert result.to_mne(kind="lfp").ch_names == ["lfp", "lfp_upper", "lfp_lower"]


def test_refusals():
    result = evoke.run("anhedonia", "out", **SMALL)
    for attempt, words in [
        (lambda: evoke.run("anhedonia", agnets=3), "did you mean 'agents'"),
        (lambda: evoke.run({"seed": -1}), "^pipeline.yaml:1: seed"),
        (lambda: evoke.run("a\0b"), "zero byte"),
        (lambda: evoke.run("anhedonia", "out", seed=2, **SMALL), "overwrite"),
        (lambda: evoke.load("."), "not a result folder"),
        (lambda: result.table("nothing"), "no table 'nothing'"),
        (lambda: result.traces("eeg"), "no signal 'eeg'"),
        (lambda: result.traces("lfp_x"), "keeps no trace 'lfp_x'"),
        (lambda: result.to_mne(agent=9), "no agent '9' with traces; there are 1, 2, 3"),
        (lambda: evoke.run({"agents": 2}).traces(), "has no traces"),
    ]:
        with pytest.raises(evoke.InputError, match=words):
            attempt()
    with pytest.raises(TypeError, match="a set cannot be a setting"):
        evoke.run("anhedonia", seed={1})
    assert not hasattr(result, "nothing")
    support.write("out/run.json", json.dumps({**result.settings, "format": 2}))
    with pytest.raises(evoke.InputError, match="format 2.*upgrade evoke"):
        evoke.load("out")
    with pytest.raises(evoke.Error, match="now holds another result"):
        result.table("episodes")


@pytest.mark.parametrize("world", ["arena", "vizdoom"])
def test_other_threads_go_on_and_ctrl_c_stops_the_run(world):
    """The second thread speaks only once the run has made its draft, so the GIL is free."""
    script = f"""
import evoke, os, threading, time
def watch():
    while not os.path.isdir("runs") or not os.listdir("runs"):
        time.sleep(0.01)
    time.sleep(0.5)
    print("running", flush=True)
threading.Thread(target=watch, daemon=True).start()
try:
    evoke.run("anhedonia", "runs/out", agents=100000, keep=[], threads=1, world="{world}")
except KeyboardInterrupt:
    print(len(evoke.solve("tmaze-model", trials=2)))
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True
    ) as python:
        try:
            assert python.stdout.readline() == b"running\n"
            os.killpg(python.pid, signal.SIGINT)  # as a terminal does: the engine gets it too
            assert python.communicate(timeout=20)[0] == b"2\n"
        finally:
            python.kill()
    assert [str(path) for path in Path().rglob("*")] == ["runs"]
