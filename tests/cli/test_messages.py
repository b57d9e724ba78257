"""Mistakes in files and options, and what evoke says of each. The rest are with their commands."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from support import EVOKE, call, refused, run, table, write

MODEL = {
    "T": 2,
    "A": [[[0.9, 0.1], [0.1, 0.9]]],
    "B": [[[[1, 0], [1, 0]], [[0, 1], [0, 1]]]],
    "V": [[[1], [2]]],
}
TWO_CHOICES = """epochs: 2
factors: {hand: {states: [a, b], actions: [a, b]}, eye: {states: [a, b], actions: [a, b]}}
modalities: {felt: [a, b]}
likelihood: {felt: hand}
"""
EVENTS = "trial,seen,payoff,action\n1,waiting,none,left\n1,left,win,\n"
CHOICES = "subject,choice,win,loss\n1,1,100,0\n1,4,100,0\n"
PREDICT = "predict reversal-model --events e.csv"
SMALL = "run anhedonia --set agents=2 --set task.episodes=2"


def case(**changes):
    return {"m.json": json.dumps({"model": MODEL, **changes})}


def people(recordings):
    return {
        "e.csv": EVENTS,
        "who.csv": "subject,age\ne,40\n",
        "p.yaml": f"task: {{file: reversal-model}}\nrecordings: {{events: e.csv, {recordings}}}",
    }


def matrices(wins):
    return {
        "choice_2.csv": ",Choice_1,Choice_2\nSubj_1,1,2\nSubj_2,3,4\n",
        "wi_2.csv": f",Wins_1,Wins_2\n{wins}",
        "lo_2.csv": ",Losses_1,Losses_2\nSubj_1,0,0\nSubj_2,0,0\n",
    }


MISTAKES = [
    ("run", {}, "give a pipeline: a file, or a name that `evoke new` lists; --help has an example"),
    ("run anhedona", {}, "no file or shipped example 'anhedona'; did you mean 'anhedonia'?"),
    ("run p.yaml", {"p.yaml": "seed: 1\nagents: [2\n"}, "this is not valid YAML: "),
    (f"{SMALL} -o -", {}, "a result is a folder; give its name with -o"),
    (f"{SMALL} -o notes", {"notes": "mine"}, "notes is a file; a result needs a folder"),
    (f"{SMALL} --set power.pair=10", {}, "unknown key 'pair'; did you mean 'pairs'?"),
    (f"{SMALL} --set power.vary.snrr=1", {}, "unknown key 'snrr'; did you mean 'snr'?"),
    (f"{SMALL} --set figures.panels=[rewerd]", {}, "there is no panel 'rewerd'; did you mean"),
    (f"{SMALL} --set bold.constants=x", {}, "no haemodynamic constants are named 'x'; use spm"),
    (f"{SMALL} --set lfp.band_hz=[4,40]", {}, "the band ends at 40 Hz, but a step of 15 ms"),
    (
        f"{SMALL} --set agent.preferences=[2,0,0,0,0,0,0,0,0,0]",
        {},
        "2 is not a probability from 0 to 1; for values on any scale, use log_preferences",
    ),
    (
        "run p.yaml",
        {"p.yaml": "agents: 2\nstatistics: {periods: {rewerd: {a: [1, 2], b: [3, 4]}}}"},
        "group 'agents' has no course 'rewerd'; did you mean 'reward'?",
    ),
    (
        "run p.yaml",
        {"p.yaml": "groups: {calm: {}}\nsweep: {groups.clam.alpha: [1, 2]}"},
        "there is no group 'clam'; ",
    ),
    ("plot old", {"old/run.json": "{}"}, "is not the record of an evoke result: it has no format"),
    ("solve m.yaml", {"m.yaml": TWO_CHOICES + "policies: 3"}, "expected a list of policies; leave"),
    (
        "solve m.yaml",
        {"m.yaml": TWO_CHOICES + "policies: [[a]]"},
        "name each factor's action, as in {hand: ...}",
    ),
    ("solve m.json", case(trials=3), 'with SPM\'s fields, and a list of "trials"'),
    ("solve m.json", case(trials=[None]), "expected a trial with s, o and u"),
    ("solve m.json", case(trials=[{"o": [[1, 1, 1]]}]), "this is 1 x 3, but can be 1 x 2 at most"),
    (
        "solve m.json",
        case(trials=[{}, {"model": {"V": [[[1]]]}}]),
        "epochs and policies must be those of the first trial",
    ),
    ("solve m.json", case(trials=[{"onset": 1}, {}]), "every trial needs an onset if one has"),
    ("solve m.json", case(model={**MODEL, "GA": 1}), "with a field 'GA', "),
    ("solve m.json", case(model={**MODEL, "MDP": 3, "link": [[1]]}), "expected an MDP struct"),
    (
        "lfp m.json",
        case(trials=[{"xn": [[[[[1, 1]]], [[[1, 1]]]]], "mdp": [{}, {}, {}]}]),
        "expected one run for each of 2 epochs",
    ),
    ("lfp m.json", case(), 'expected the "trials" of one agent, as `evoke solve` writes them'),
    ("lfp m.json", case(trials=[{"xn": [[1, 2]]}]), "each factor must be iterations x states x"),
    (
        "bold d.csv --tr 0.001",
        {"d.csv": "time,rms\n" + "".join(f"{i},0\n" for i in range(10_002))},
        "scans and the limit is 1e7; it is in seconds",
    ),
    (
        "predict anhedonia --events e.csv",
        {"e.csv": "epoch,state,action\n2,left,left\n"},
        "e.csv:2: this agent imagines its later epochs, so each row is one decision",
    ),
    (
        PREDICT,
        {"e.csv": "trial,seen,payoff,action\n,waiting,none,left\n"},
        "e.csv:2: trial is empty",
    ),
    ("run p.yaml", people("select: {age: 3}"), "e.csv has no column 'age'"),
    (
        "run p.yaml",
        people("participants: who.csv, select: {age: [18, 35]}"),
        "nobody in the recordings is selected",
    ),
    *(
        (
            f"fit c.csv --model ev --select subject={span}",
            {"c.csv": "subject,choice,win,loss\nS1,1,100,0\nS2,4,100,0\n"},
            f"a range such as '{span}' takes only numbers, and subject has names such as 'S1'",
        )
        for span in ("S1:S2", "1:2")
    ),
    (
        "solve m.yaml",
        {"m.yaml": TWO_CHOICES + "likelihood_counts: {felt: [{hand: a, gives: b}]}"},
        "here it needs a count, as in {b: 1}",
    ),
    (
        "fit c.csv --model ev --parameters p.csv",
        {"c.csv": CHOICES, "p.csv": "subject,w,a,c\n1,77,0,0\n"},
        "p.csv:2: w is 77; give 0 to 1",
    ),
    ("fit --model ev", {}, "give the files or the folder to fit; --help has an example"),
    (
        "fit c.csv --model ev",
        {"c.csv": CHOICES + "1,1,2e9,0\n"},
        "c.csv:4: win is 2e+09; the limit is 1e9",
    ),
    ("fit choice_2.csv --model ev", matrices("Subj_1,50,50\n"), "wi_2.csv has 1 rows of "),
    (
        "fit choice_2.csv --model ev",
        matrices("Subj_2,50,50\nSubj_1,50,50\n"),
        "this row is for 'Subj_2', but in choice_2.csv it is for 'Subj_1'",
    ),
    (
        "fit c.csv --model ev --by sex",
        {"c.csv": CHOICES},
        "--by names a column of --participants, so give",
    ),
    (
        "fit c.csv --model ev",
        {
            "c.csv": "subject,group,choice,win,loss\n"
            + "".join(f"{i},{i},{i % 4 + 1},9,0\n" for i in range(99))
        },
        "groups; name another column with --by",
    ),
    (
        "fit c.csv --model reversal-model",
        {"c.csv": "choice,payoff\nleft,win\nright,loss\n"},
        "to fit reversal-model, name what is free, as in --free alpha=0.5:16",
    ),
    (
        "fit e.csv --model reversal-model --free alfa=1:2",
        {"e.csv": EVENTS},
        "--free: a model has no setting 'alfa'; ",
    ),
]


@pytest.mark.parametrize(("command", "files", "says"), MISTAKES, ids=[m[2][:40] for m in MISTAKES])
def test_mistake(command, files, says):
    for name, text in files.items():
        write(name, text)
    refused(*command.split(), says=says)


def test_mistakes_in_mat_files():
    struct = {"T": 2.0, "A": np.eye(2), "B": np.eye(2), "V": [[1.0]], "o": [[1.0, 1.0]]}
    scipy.io.savemat("two.mat", {"first": struct, "second": struct})
    refused("solve", "two.mat", says="say which variable is ")
    grid = np.empty((2, 2), [(name, object) for name in struct])
    for place in np.ndindex(grid.shape):
        grid[place] = tuple(struct.values())
    scipy.io.savemat("grid.mat", {"MDP": grid})
    refused("run", write("p.yaml", "task: {file: grid.mat}"), says="2 agents, one in each row")
    for name in ("sub-1_a.mat", "sub-1_b.mat"):
        scipy.io.savemat(name, {"MDP": struct})
    both = ["--events", "sub-1_a.mat", "--events", "sub-1_b.mat"]
    refused(
        "predict",
        "sub-1_a.mat",
        *both,
        says="sub-1_b.mat is a second file for sub-1; put all of a person's trials in one",
    )
    piped = subprocess.run(
        [EVOKE, "solve", "-"], input=Path("two.mat").read_bytes(), capture_output=True
    )
    assert piped.returncode == 2
    assert "a .mat file cannot come through a pipe; give its name" in piped.stderr.decode()


def test_shards_of_different_runs():
    for seed in (1, 2):
        run("anhedonia", f"s{seed}", "--shard", f"{seed}/2", agents=1, task__episodes=1, seed=seed)
    refused("merge", "s1", "s2", says="seed: this differs between s1 and s2, so they are shards of")


def test_a_folder_that_cannot_be_made():
    done = call(*SMALL.split(), "-o", write("notes", "mine") + "/out")
    assert done.returncode == 1
    assert "cannot make the folder notes: File exists" in done.stderr


@pytest.mark.parametrize(
    ("column", "value", "says"),
    [
        ("samples", -1, "samples is -1, which evoke did not write"),
        ("samples", 10**6, ".npy is shorter than runs.tsv says"),
        ("agent", 7, "this run does not line up with agents.tsv and epochs.tsv"),
    ],
)
def test_a_result_that_was_edited(column, value, says):
    path = run("anhedonia", agents=1, task__episodes=1) / "runs.tsv"
    table(path).assign(**{column: value}).to_csv(path, sep="\t", index=False)
    refused("export", "out", "--to", "mat", "-o", "exported", says=says)
