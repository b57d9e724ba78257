"""`evoke predict`, on the recorded trials of simulated people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from support import (
    NO_FIGURES,
    REFERENCE,
    assert_close,
    evoke,
    refused,
    run,
    spm_case,
    table,
    tables_of,
    write,
)

RESTS = "{before_s: 2, between_decisions_s: [0.1, 1], between_episodes_s: [1, 3]}"
EVENTS = """subject,run,trial,epoch,onset,seen,payoff,action
p1,1,1,1,2.0,waiting,none,left
p1,1,1,2,3.0,left,win,
p1,1,2,1,8.0,waiting,none,right
p1,1,2,2,9.0,right,loss,
"""


def predict(model, *arguments, folder="predicted"):
    evoke("predict", model, *arguments, "-o", folder, *NO_FIGURES)
    return Path(folder)


def of_events(text, *arguments, folder="predicted"):
    return predict(
        "reversal-model", "--events", write(f"{folder}.csv", text), *arguments, folder=folder
    )


@pytest.mark.parametrize("pipeline", ["tmaze", "reversal"])
def test_an_agents_own_trials_give_back_its_signals(pipeline):
    simulated = run(pipeline, "simulated", agents=3, task__trials=45, timing=RESTS)
    predicted = predict(pipeline, "--events", simulated / "decisions.tsv")
    traces = sorted((simulated / "traces").rglob("*.npy"))
    assert len(traces) == 2 * 3 * (3 + 4)  # the main signals, and the circuit's balloons
    for path in traces:
        assert_close(
            np.load(predicted / path.relative_to(simulated)), np.load(path), path.name, 1e-12
        )
    chosen = table(simulated / "decisions.tsv").dropna(subset="probability")
    with_lapse = 0.99 * chosen.probability + 0.01 / {"tmaze": 4, "reversal": 2}[pipeline]
    expected = np.log(with_lapse).groupby([chosen.group, chosen.agent], sort=False).sum()
    assert_close(table(predicted / "agents.tsv").loglik, expected, "loglik", 0.01)
    assert tables_of(run(predicted / "run.json", "again")) == tables_of(predicted)


DECISIONS = """onset,episode,state,action,next_state
0,1,3,right,1
0.72,1,1,left,3
1.5,1,3,left,5
4,1,5,fire,6
4.5,2,9,left,9
5.4,2,9,right,7
9,2,7,right,5
9.72,2,5,fire,6
"""


@pytest.mark.parametrize(
    ("tau", "imaginings", "rms", "amplitudes"),
    [
        (4, 128, [0.11665157035371, 0.22648118655742], [0.04932829694453, 0.15859124446308]),
        (16, 120, [0.11665165239844, 0.21122129447541], [0.04932911889969, 0.14134520728721]),
    ],
)
def test_imaginings_share_only_what_they_agree_on(tau, imaginings, rms, amplitudes):
    """The values are from filtering each imagining whole. With a large tau, they differ even in
    their beliefs about what was seen."""
    result = predict(
        "anhedonia",
        *("--events", write("decisions.csv", DECISIONS), "--set", f"agent.tau={tau}"),
        *("--set", "regions={seen: {time: 1}, later: {time: [2, 3]}}"),
    )
    person, columns = table(result / "agents.tsv").iloc[0], ["rms_seen", "rms_later"]
    assert person.imaginings == imaginings
    assert list(person[columns]) == pytest.approx(rms, abs=1e-10)
    assert list(table(result / "epochs.tsv")[columns].mean()) == pytest.approx(
        amplitudes, abs=1e-10
    )


@pytest.mark.slow
def test_imagined_outcomes_are_averaged_until_two_seeds_agree():
    simulated = run(
        "anhedonia",
        "simulated",
        agents=1,
        task="{decisions: 100}",
        timing="{between_decisions_s: [2, 4]}",
    )
    first, second = (
        table(
            predict(
                "anhedonia",
                "--events",
                simulated / "decisions.tsv",
                "--tr",
                1,
                "--seed",
                seed,
                folder=f"s{seed}",
            )
            / "regressors.tsv"
        )
        for seed in (1, 2)
    )
    assert not first.equals(second)
    for group in ("motivated", "anhedonic"):
        for column in [
            "bold",
            *(f"{kind}_epoch_{epoch}" for kind in ("rms", "precision") for epoch in (1, 2, 3)),
        ]:
            assert (
                first[first.group == group][column].corr(second[second.group == group][column])
                > 0.99
            ), column


def test_recordings_as_a_group_score_as_they_were_played():
    simulated = run(
        "anhedonia", "simulated", agents=3, task__episodes=4, lfp="false", groups="{people: {}}"
    )
    played = table(simulated / "decisions.tsv")
    played.drop(columns=["group", "next_state"]).to_csv("played.csv", index=False)
    write("ages.csv", "subject;age\n1;20,5\n2;60\n3;31\n")
    young = "{recordings: {events: played.csv, participants: ages.csv, select: {age: [18, 35]}}}"
    folder = run(
        write(
            "p.yaml",
            f"agents: 2\ngroups: {{young: {young}, "
            f"all: {{recordings: simulated}}, agents: {{episodes: 4}}}}",
        )
    )
    agents, expected = table(folder / "agents.tsv"), table(simulated / "agents.tsv").reward
    assert list(agents[agents.group == "all"].reward) == list(expected)
    assert agents[agents.group == "young"][["age", "reward"]].values.tolist() == [
        [20.5, expected[0]],
        [31, expected[2]],
    ]
    assert_close(
        table(folder / "decisions.tsv").query("group == 'all'").probability, played.probability, "P"
    )
    assert len(table(folder / "comparison.tsv").query("measure == 'reward'")) == 3


def test_an_episode_that_was_cut_off_is_not_scored():
    write(
        "played.csv",
        """subject,run,episode,state,action,reward,tics
quit,1,1,centre,fire,95,6
quit,1,2,left,left,-15,15
quit,2,1,left,left,-15,15
quit,2,1,centre,fire,95,6
slow,1,1,left,left,-335,335
slow,1,1,left,left,-15,15
early,1,1,left,left,-15,15
untimed,1,1,left,left,-15,
""",
    )
    folder = run(write("p.yaml", "groups: {people: {recordings: played.csv}}"))
    np.testing.assert_equal(list(table(folder / "agents.tsv").reward), [87.5, -350, np.nan, -15])
    assert list(table(folder / "episodes.tsv").reward) == [95, 80, -350, -15]
    assert len(table(folder / "decisions.tsv")) == 8
    assert "left unfinished (2) were not scored" in (folder / "methods.md").read_text()


def test_each_group_has_its_own_lapse():
    write("e.csv", EVENTS)
    groups = "{a: {recordings: {events: e.csv, lapse: 1}}, b: {recordings: e.csv}}"
    folder = run(write("p.yaml", f"task: {{file: reversal-model}}\ngroups: {groups}"))
    chosen = table(folder / "decisions.tsv").query("group == 'b'").probability.dropna()
    expected = [2 * np.log(0.5), np.log(0.99 * chosen + 0.005).sum()]
    assert abs(expected[0] - expected[1]) > 0.1
    assert_close(table(folder / "agents.tsv").loglik, expected, "loglik", 1e-4)


def test_bids_files_runs_and_participants():
    events = pd.read_csv(write("all.csv", EVENTS)).drop(columns=["subject", "run"])
    for name in ("01_run-10", "01_run-2", "02_run-1"):
        fixation = pd.concat([pd.DataFrame({"onset": [0.0]}), events])
        write(
            f"study/sub-{name[:2]}/func/sub-{name}_events.tsv",
            fixation.to_csv(sep="\t", index=False, na_rep="n/a"),
        )
    write(
        "people.csv",
        "Participant ID,group,age,eta,log_preferences.payoff.win,bold.gain\n"
        "1,control,30,1,2,0.5\n2,patient,41,0.5,0,0.25\n3,absent,50,1,1,1\n",
    )
    folder = predict(
        "reversal-model",
        "--events",
        "study",
        "--participants",
        "people.csv",
        "--tr",
        2,
        "--scans",
        "15,12",
    )
    agents, epochs, regressors = (
        table(folder / f"{name}.tsv") for name in ("agents", "epochs", "regressors")
    )
    assert agents[["group", "agent", "age", "eta"]].values.tolist() == [
        ["control", "sub-01", 30, 1],
        ["patient", "sub-02", 41, 0.5],
    ]
    assert regressors.groupby(["agent", "run"], sort=False).size().to_dict() == {
        ("sub-01", 2): 15,
        ("sub-01", 10): 12,
        ("sub-02", 1): 15,
    }
    assert_close(epochs.onset, [2, 3, 8, 9] * 3, "onsets", 0.0076)
    chances = (
        table(folder / "decisions.tsv").query("episode in (1, 3) and decision == 1").probability
    )
    assert_close(chances.iloc[[0, 2]], [0.5, 0.5], "at first")
    assert chances.iloc[1] > 0.9  # counts carry over to the second run,
    assert not regressors[regressors.scan == 1].bold.any()  # and the haemodynamics restart
    peaks = regressors.groupby("agent").bold.max()
    assert peaks["sub-02"] < 0.6 * peaks["sub-01"]


def test_names_numbers_and_spellings_give_the_same():
    clean = tables_of(of_events(EVENTS, folder="clean"))
    numbered = (
        EVENTS.replace("waiting,none", "1,1")
        .replace("left,win", "2,2")
        .replace(",left", ",1")
        .replace(",right,loss", ",RIGHT,Loss")
    )
    assert tables_of(of_events(numbered, folder="numbered")) == clean
    spreadsheet = "Export of 3 May\r\n\r\n" + EVENTS.replace(",", ";").replace(".0", ",0").replace(
        "onset", "Onset (s)"
    ).replace("\n", ";\r\n")
    assert tables_of(of_events(spreadsheet, folder="spreadsheet")) == clean


def test_misses_impossible_actions_and_early_onsets_are_ordinary():
    text = (
        EVENTS
        + "p1,1,3,1,14,waiting,none,n/a\np1,1,4,1,14.09,waiting,none,right\np1,1,4,2,,right,,\n"
    )
    folder = of_events(text, "--set", "agent.alpha=1e6", "--tr", 2)
    assert_close(
        table(folder / "epochs.tsv").duration, [0.24] * 4 + [0.09, 0.24, 0.24], "durations"
    )
    assert table(folder / "agents.tsv").loglik[0] == pytest.approx(
        np.log(0.5) + 2 * np.log(0.01 / 2)
    )
    assert np.isfinite(table(folder / "regressors.tsv").iloc[:, 3:]).all(axis=None)


def test_a_folder_of_structs():
    trials = scipy.io.loadmat(REFERENCE / "spm" / "tmaze_d_trials_v6.mat", simplify_cells=False)[
        "MDP"
    ]
    timed = np.empty(trials.shape, [(name, object) for name in (*trials.dtype.names, "onset")])
    for name in trials.dtype.names:
        timed[name] = trials[name]
    timed["onset"] = [[5.0 * i + 3 for i in range(6)]]
    Path("people").mkdir()
    scipy.io.savemat("people/a.mat", {"MDP": timed})
    timed["alpha"] = 0.0
    scipy.io.savemat("people/b.mat", {"MDP": timed[:, :4]})
    folder = predict("people", "--tr", 2, "--scans", 20)
    expected = [
        trial["expected"]["P"][trial["u"][0][t] - 1][0][t]
        for trial in spm_case("tmaze_d")["trials"]
        for t in (0, 1)
    ]
    decisions = table(folder / "decisions.tsv").dropna(subset="probability")
    assert_close(decisions[decisions.agent == "a"].probability, expected, "SPM's P")
    assert (
        decisions[decisions.agent == "b"].probability.iloc[0] == 0.25
    )  # each brings its own model
    assert tables_of(run(folder / "run.json", "again")) == tables_of(folder)
    assert_close(
        table(folder / "epochs.tsv").query("agent == 'b' and epoch == 1").onset,
        [3, 8, 13, 18],
        "onsets",
        0.0076,
    )
    refused(
        "predict",
        "people",
        "--tr",
        2,
        "--scans",
        5,
        says="people/a.mat, trial 3: onset 13 s is past the last scan",
    )
    refused("predict", "reversal-model", "--events", "people", says="are not those of the model")
    scipy.io.savemat("people/c.mat", {"MDP": {name: trials[name][0, 0] for name in "ABV"}})
    refused("predict", "people", says="people/c.mat: trial 1 lacks o or u")


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("left,win", "left,wim", "e.csv:3: there is no payoff outcome 'wim'; did you mean 'win'?"),
        ("none,right", "none,0", "numbers count from 1"),
        ("8.0", "2.5", "e.csv:4: onsets go backwards, from 3 to 2.5"),
        (".0,", "000,", "e.csv:3: onset 3000 looks like milliseconds"),
        ("9.0", "41", "e.csv:5: onset 41 s is past the last scan, which ends at 40 s"),
        ("p1,1,2,", "p2,1,2,", "e.csv:4: subject 'p2' is not in people.tsv"),
        ("p1,1,2,2", ",1,2,2", "e.csv:5: subject is empty"),
        ("2,2,9.0", "2,3,9.0", "e.csv:5: this is epoch 3"),
        ("2,1,8.0", "2,2,8.0", "e.csv:4: epoch 2 is out of order"),
        (
            "none,left\np1,1,1,2,3.0,left,win,",
            "none,\np1,1,1,2,3.0,left,win,left",
            "e.csv:3: the last epoch has no action",
        ),
        ("payoff", "reward", "e.csv:1: there is no column 'payoff'"),
        ("onset", "onset_ms", "there is no column 'onset'"),
        (EVENTS[EVENTS.index("p1") :], "", "has no rows"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_events(old, new, says):
    people = write("people.tsv", "participant_id\tgroup\np1\tcontrol\n")
    events = write("e.csv", EVENTS.replace(old, new))
    refused(
        "predict",
        "reversal-model",
        "--events",
        events,
        "--participants",
        people,
        "--tr",
        2,
        "--scans",
        20,
        says=says,
    )


@pytest.mark.parametrize(
    ("people", "says"),
    [
        ("subject,alpha\np1,-1\n", "people.csv:2: alpha: -1 is out of range"),
        ("subject,bold.kapa\np1,1\n", "did you mean 'kappa'?"),
        (
            "subject,log_preferences.payoff.draw\np1,1\n",
            "people.csv:2: log_preferences.payoff.draw: there is no outcome",
        ),
        ("subject,age\np1,1\np1,2\n", "people.csv:3: 'p1' is listed twice"),
        ("subject,group\np1,\n", "people.csv:2: p1 has no group"),
        ("subject,group\np1,NA\n", "people.csv:2: p1 has no group"),
    ],
)
def test_bad_participants(people, says):
    refused(
        "predict",
        "reversal-model",
        "--events",
        write("e.csv", EVENTS),
        "--participants",
        write("people.csv", people),
        says=says,
    )


def test_bad_usage():
    refused("predict", "reversal-model", says="give the recordings with --events")
    refused(
        "predict",
        "reversal-model",
        "--events",
        write("a.csv", EVENTS),
        write("b.csv", EVENTS),
        says=["b.csv:2", "run 1 of p1 is also in a.csv"],
    )
    refused(
        "predict",
        "reversal-model",
        "--events",
        Path(write("empty/note.md", "")).parent,
        says="holds no recordings",
    )
    refused("predict", ".", says="must hold one SPM struct for each person")
