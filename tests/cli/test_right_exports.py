"""What leaves evoke: slice times, BIDS entities, inputs kept safe, and options that must matter."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest
import scipy.io
from nilearn.glm.first_level import FirstLevelModel
from scipy.stats import gamma
from support import (
    EVOKE,
    NO_FIGURES,
    REFERENCE,
    ROOT,
    assert_close,
    evoke,
    refused,
    run,
    sets,
    table,
    tables_of,
    write,
)

TRIALS = [
    (4.0, 5.91, "right", "loss"),
    (10.23, 12.15, "left", "win"),
    (16.16, 17.96, "right", "loss"),
    (23.03, 25.24, "right", "loss"),
    (28.13, 30.61, "right", "loss"),
    (33.31, 34.98, "right", "loss"),
    (39.99, 42.36, "left", "loss"),
    (46.89, 48.55, "right", "win"),
]
SMALL = {"agents": 2, "task__trials": 4}
SOLVED = REFERENCE / "spm" / "tmaze_d_solved_v7.mat"
PLAYED = REFERENCE / "spm" / "tmaze_d_trials_v6.mat"


def events(name="events/sub-01_events.tsv", shift=0.0, trials=TRIALS):
    rows = ["onset\ttrial\tseen\tpayoff\taction"]
    for trial, (choice, outcome, side, payoff) in enumerate(trials, 1):
        rows.append(f"{choice + shift:.2f}\t{trial}\twaiting\tnone\t{side}")
        rows.append(f"{outcome + shift:.2f}\t{trial}\t{side}\t{payoff}\tn/a")
    return write(name, "\n".join(rows) + "\n")


def predicting(source, *more):
    return ("predict", "reversal-model", "--events", source, *NO_FIGURES, *more)


def predict(source, *more, to="out"):
    evoke(*predicting(source, *more), "-o", to, "--set", "name=x")
    return Path(to)


def names_in(folder, ending):
    return sorted(path.name.removesuffix(ending) for path in Path(folder).rglob("*" + ending))


def drive(step, rows, heading="time"):
    lines = (f"{i * step:.10g}\t{0.5 * (i < rows // 10)}\n" for i in range(rows))
    return write("drive.tsv", f"{heading}\trms\n" + "".join(lines))


# Slice times


def test_regressors_at_the_middle_of_a_scan_are_those_of_earlier_onsets():
    scan = ("--tr", 2, "--scans", 34)
    middle = table(predict(events(), *scan, *sets(scan__slice_time_ref=0.5)) / "regressors.tsv")
    earlier = table(predict(events("early.tsv", -1), *scan, to="early") / "regressors.tsv")
    assert list(middle.time) == list(range(1, 68, 2)) and list(earlier.time) == list(
        range(0, 68, 2)
    )
    for column in ("bold", "onset", "rms_epoch_2"):
        size = earlier[column].abs().max()
        assert_close(middle[column] / size, earlier[column] / size, column, 0.01)


def test_a_sidecar_gives_the_slice_time_and_the_tr():
    sidecar = write("prep/bold.json", '{"RepetitionTime": 2.0, "StartTime": 0.962, "Other": [1]}')
    ours = predict(events(), "--sidecar", sidecar)
    stated = predict(events(), "--tr", 2, "--slice-time-ref", 0.481, to="stated")
    assert tables_of(ours) == tables_of(stated)
    assert table(ours / "regressors.tsv").time[0] == 0.962

    asking = predicting("events", "--sidecar", sidecar)
    refused(*asking, "--tr", 3, says="the TR is 3 s, but prep/bold.json has 2 s")
    refused(*asking, "--slice-time-ref", 0.5, says="leave out one of the two")
    write(sidecar, '{"RepetitionTime": 2, "StartTime": 962}')
    refused(*asking, says=["StartTime", "962"])
    write(sidecar, '{"RepetitionTime": 2}')
    refused(*asking, says="has no StartTime")
    write(sidecar, '{"StartTime": 1}')
    refused(*asking, says="has no RepetitionTime")

    evoke("run", ours / "run.json", "-o", "again")  # it no longer needs the sidecar
    assert tables_of("again") == tables_of(ours)


def boxcars(epochs, times):
    """Convolved with the canonical response, from SciPy's gamma distribution."""

    def area(seconds):
        seconds = np.clip(seconds, 0, 32)
        return gamma.cdf(seconds, 6) - gamma.cdf(seconds, 16) / 6

    since = times[:, None] - epochs.onset.to_numpy()
    return (area(since) - area(since - epochs.duration.to_numpy())).sum(1) / area(32)


@pytest.mark.parametrize("where", [None, "predict", "export"])
def test_each_tool_gets_its_own_slice_time_unless_one_is_set(where):
    given = {where: ("--slice-time-ref", 0.25)}
    result = predict(events(), "--tr", 2, "--scans", 34, *given.get("predict", ()))
    evoke("export", result, "--to", "regressors", "-o", "r", *given.get("export", ()))
    # SPM takes bin 8 of 16, counting from 1; FEAT takes the middle.
    nilearn, spm, fsl = [0.25] * 3 if where else [FirstLevelModel().slice_time_ref, 7 / 16, 0.5]
    epochs, scans = table(result / "epochs.tsv"), np.arange(34)
    trace = np.load(result / "traces/participants/1_bold.npy")

    def expected(share):
        times = 2 * (scans + share)
        return np.c_[np.interp(times, 0.015 * np.arange(len(trace)), trace), boxcars(epochs, times)]

    stem = "sub-01_task-x"
    written = {
        "nilearn": (table(f"r/nilearn/{stem}_regressors.tsv").to_numpy(), nilearn),
        "SPM's text": (np.loadtxt(f"r/spm/{stem}_regressors.txt"), spm),
        "SPM's R": (scipy.io.loadmat(f"r/spm/{stem}_regressors.mat")["R"], spm),
    }
    for name, (values, share) in written.items():
        assert_close(values[:, :2], expected(share), name, 1e-4)
    assert_close(np.loadtxt(f"r/fsl/{stem}_bold.txt"), expected(fsl)[:, 0], "FSL", 1e-4)

    conditions = scipy.io.loadmat(f"r/spm/{stem}_conditions.mat", simplify_cells=True)
    assert_close(conditions["onsets"], epochs.onset, "SPM's onsets")
    assert_close(np.loadtxt(f"r/fsl/{stem}_onset.txt")[:, 0], epochs.onset, "FSL's onsets")
    assert_close(table(f"r/nilearn/{stem}_events.tsv").onset.unique(), epochs.onset, "nilearn's")


def test_images_and_the_scanner_follow_the_slice_time():
    quiet = sets(scanner="{tsnr: 1e9, drift_percent: 0}")
    result = predict(events(), "--tr", 2, "--slice-time-ref", 0.5, *quiet)
    for signals in ("clean", "noisy"):
        evoke("export", result, "--to", "bids", "--signals", signals, "-o", signals)
        stem = f"{signals}/sub-01/func/sub-01_task-x_bold"
        assert json.loads(Path(f"{stem}.json").read_text())["StartTime"] == 1
        image = nibabel.load(f"{stem}.nii").get_fdata().ravel()
        assert_close(image - 100, table(result / "regressors.tsv").bold, signals, 2e-5)


def test_the_bold_command_samples_at_a_slice_time():
    evoke("bold", drive(0.02, 600), "-o", "all.tsv")
    evoke("bold", "drive.tsv", "--tr", 2, "--slice-time-ref", 0.5, "-o", "scans.tsv")
    assert list(table("scans.tsv").time) == [1, 3, 5, 7, 9, 11]
    assert_close(table("scans.tsv"), table("all.tsv")[50::100], "scans")
    refused("bold", "drive.tsv", "--tr", 30, "--slice-time-ref", 1, says="before the first scan")


# BIDS entities

VISITS = [f"sub-12_ses-{s}_task-slots_run-{r}" for s in (1, 2) for r in (1, 2)]


@pytest.fixture
def visits():
    for length, name in enumerate(VISITS, 2):
        events(f"events/{name}_events.tsv", trials=TRIALS[:length])
    return predict("events", "--tr", 2)


def test_exports_carry_each_scans_entities(visits):
    for form in ("regressors", "mat", "bids"):
        evoke("export", visits, "--to", form, "-o", form)
    assert names_in("regressors", "_regressors.tsv") == VISITS
    assert names_in("mat", ".mat") == [*VISITS, "tables"]
    for length, name in enumerate(VISITS, 2):
        assert len(np.loadtxt(f"regressors/fsl/{name}_onset.txt")) == 2 * length
        sidecar = Path("bids/sub-12", name.split("_")[1], "func", f"{name}_bold.json")
        assert json.loads(sidecar.read_text())["TaskName"] == "slots"


def test_a_result_that_recorded_no_file_names_keeps_its_sessions(visits):
    record = json.loads((visits / "run.json").read_text())
    del record["record"]["scans"]
    write(visits / "run.json", json.dumps(record))
    evoke("export", visits, "--to", "regressors", "-o", "r")
    assert names_in("r", "_regressors.tsv") == [name.replace("slots", "x") for name in VISITS]


@pytest.mark.parametrize(
    "name, runs, expected",
    [
        ("sub-1_task-a_acq-mb4_dir-AP_run-01", None, ["sub-1_task-a_acq-mb4_dir-AP_run-01"]),
        ("sub-1_ses-pre_task-a", None, ["sub-1_ses-pre_task-a"]),
        ("sub-1_task-a_run-03", [3, 3], ["sub-1_task-a_run-03"]),
        ("sub-1_ses-2_task-a", [3, 4], ["sub-1_ses-2_task-a_run-3", "sub-1_ses-2_task-a_run-4"]),
        ("sub-1", ["2", "late"], ["sub-1_task-x_run-1", "sub-1_task-x_run-2"]),
    ],
)
def test_no_entity_is_lost_and_no_two_runs_share_a_file(name, runs, expected):
    path = events(f"{name}_events.tsv")
    if runs:
        table(path).assign(run=np.repeat(runs, 8)).to_csv(path, sep="\t", index=False)
    evoke("export", predict(path, "--tr", 2), "--to", "regressors", "-o", "r")
    assert names_in("r", "_regressors.tsv") == expected


@pytest.mark.parametrize("in_names", [True, False])
def test_visits_that_a_rule_plays_apart_are_sessions_of_one_subject(in_names):
    for session, last in ((1, "a"), (2, "b")):
        rows = f"onset\tchoice\treward\tsession\n1\ta\t1\t_\n5\tb\t0\t_\n9\t{last}\t1\t_\n"
        name = f"sub-7_ses-{session}_task-x" if in_names else f"sub-7_task-x_run-{session}"
        write(f"events/{name}_events.tsv", rows.replace("_", str(session)))
    people = ("--participants", write("people.csv", "id,age,rate,beta\n7,30,0.5,2\n"))
    evoke("predict", "rw", "--events", "events", *people, "--tr", 2, *NO_FIGURES, "-o", "out")
    evoke("export", "out", "--to", "regressors", "-o", "r")
    expected = [f"sub-7_ses-{n}_task-x" + ("" if in_names else f"_run-{n}") for n in (1, 2)]
    assert names_in("r", "_readouts.tsv") == expected
    listed = table("r/participants.tsv")
    assert listed[["participant_id", "agent", "age"]].to_numpy().tolist() == [
        ["sub-7", "sub-7", 30]
    ]
    assert listed.loglik.isna().all()


@pytest.mark.slow
def test_the_validator_accepts_sessions():
    for session in (1, 2):
        events(f"events/sub-1_ses-{session}_task-a_acq-b_dir-AP_run-1_events.tsv")
    evoke(
        "export", predict("events", "--tr", 2, "--slice-time-ref", 0.5), "--to", "bids", "-o", "b"
    )
    validator = Path(sys.executable).parent / "bids-validator-deno"
    report = json.loads(subprocess.run([validator, "b", "--json"], capture_output=True).stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert report["summary"]["sessions"] == ["1", "2"]


# Inputs


def assert_kept(*arguments, says="would be lost"):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    refused(*arguments, says=says)
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        ("fit", "own", "--model", "reversal-model", "--free", "alpha=1:8"),
        ("fit", "link", "--model", "reversal-model", "--free", "alpha=1:8"),
        ("predict", "reversal-model", "--events", "own/decisions.tsv"),
        ("predict", "own/inputs/model-1.yaml", "--events", "events.tsv"),
        ("run", "own/run.json", "--seed", 2),
        ("run", "tmaze", *sets(agents=1, groups="{a: {}}", conditions="{}"), "--set",
         "task.file=own/inputs/model-1.yaml"),
        ("run", "own/run.json", *sets(sweep="{agent.alpha: [1, 2]}")),
        ("run", "own/run.json", "--shard", "1/2"),
    ],
)  # fmt: skip
def test_no_result_replaces_its_own_input(command):
    run("reversal", "own", **SMALL)
    events("events.tsv")
    Path("link").symlink_to("own")
    assert_kept(*command, "-o", "own", "--overwrite")


def test_a_result_can_be_repeated_in_place():
    before = tables_of(run("reversal", "own", **SMALL))
    evoke("run", "own/run.json", "-o", "own")
    assert tables_of("own") == before


def test_a_merge_replaces_none_of_its_shards():
    for shard in (1, 2):
        run("reversal", f"s{shard}", "--shard", f"{shard}/2", **SMALL)
    for target in ("s1", "s2"):
        assert_kept("merge", "s1", "s2", "-o", target, "--overwrite")


def test_no_file_replaces_an_input():
    sidecar = write("scan", '{"RepetitionTime": 2, "StartTime": 1}')
    assert_kept("bold", drive(0.02, 600), "--sidecar", sidecar, "-o", sidecar)
    with open("drive.tsv") as piped:
        done = subprocess.run([EVOKE, "bold", "-", "-o", "drive.tsv"], stdin=piped)
    assert done.returncode == 2 and "rms" in table("drive.tsv")
    frame = shutil.copy(ROOT / "tests/fuzz/seeds/frame.png", "frame.png")
    assert_kept("locate", frame, "--figure", frame)
    assert_kept("locate", frame, "--figure", "seen.png", "-o", "seen.png", says="end its name in")


# Options that would do nothing


@pytest.mark.parametrize(
    "command, says",
    [
        ("lfp drive.tsv --filter spm --band 8,12", "SPM's filter has no band"),
        ("lfp drive.tsv --filter spm --band 4,32", "SPM's filter has no band"),
        ("run banded.yaml", "SPM's filter has no band"),
        ("lfp drive.tsv --factor 1", "are for solved models"),
        ("lfp drive.tsv --level upper", "are for solved models"),
        ("lfp drive.tsv --variable x", "is not a .mat file"),
        ("lfp solved.mat --level upper", "has no lower level"),
        ("solve tmaze-model --variable x", "is not a .mat file"),
        ("bold drive.tsv --slice-time-ref 0.5", "give --tr too"),
        ("bold drive.tsv --gain 1 --set gain=2", "give the same setting"),
        ("new tmaze --overwrite", "give that too"),
        ("plot drive.tsv --format pdf", "its ending gives the format"),
        ("plot drive.tsv --overwrite", "replaced by naming it"),
        ("plot drive.tsv --dpi 100 -o a.pdf", "--dpi is for a PNG"),
        ("run tmaze --seed 2 --set seed=3", "give the same setting"),
        ("run tmaze --set lfp=false --set bold.gain=1", "has no 'lfp' section"),
        ("run tmaze --set power.pairs=20", "only `evoke power` reads it"),
        ("run tmaze --set groups={a:\t{agents:\t1}} --set agents=2", "its own number of agents"),
        ("power study-plan --set agents=5", "power sets its own"),
        ("PREDICT --variable x", "is not a .mat file"),
        ("PREDICT --set agents=5", "those of the recordings"),
        ("PREDICT --set task.trials=5", "those of the recordings"),
        ("PREDICT --set timing.before_s=5", "their own onsets"),
        ("PREDICT --tr 2 --scans 40 --set timing.after_s=5", "ends with its last scan"),
        ("fit e.tsv --model reversal-model --free alpha=1:8 --parameters p --effort 2", "a search"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(command, says):
    drive(1 / 64, 100)
    shutil.copy(SOLVED, "solved.mat")
    write("banded.yaml", "task: {file: tmaze-model}\nlfp: {filter: spm, band_hz: [8, 12]}")
    command = command.replace("PREDICT", f"predict reversal-model --events {events('e.tsv')}")
    refused(*command.split(" "), says=says)


def test_an_export_without_scans_takes_no_scan_options():
    refused("export", predict(events()), "--to", "mat", "--tr", 2, says="has no scans")
    plain = run("reversal", "plain", bold="false", **SMALL)
    refused("export", plain, "--to", "bids", "--slice-time-ref", 0.5, says="has no scans")


def test_peoples_regressors_are_not_made_on_guessed_times():
    refused("export", predict(events()), "--to", "regressors", says="give --tr or --sidecar")
    Path("people").mkdir()
    shutil.copy(PLAYED, "people/a.mat")
    refused("predict", "people", "--tr", 2, says="give each trial an onset")
    evoke("predict", "people", "--tr", 2, *NO_FIGURES, *sets(timing__between_episodes_s=4))


def test_asking_for_bold_gives_bold():
    pipeline = write("p.yaml", "agents: 1\ntask: {file: tmaze-model, trials: 2}\nbold: {}")
    assert tables_of(run(pipeline)) == tables_of(run(pipeline, "both", lfp="{}"))
    assert Path("out/bold.tsv").exists()
    evoke("run", run(pipeline, "off", lfp="false") / "run.json", "-o", "again")
    assert not Path("again/bold.tsv").exists()


def test_the_variable_is_picked_in_every_persons_file():
    trials = scipy.io.loadmat(PLAYED)["MDP"]
    Path("people").mkdir()
    for name in ("a", "b"):
        scipy.io.savemat(f"people/{name}.mat", {"MDP": trials[:, :1], "longer": trials[:, :2]})
    evoke("predict", "people", "--variable", "longer", "-o", "out", *NO_FIGURES)
    assert list(table("out/epochs.tsv").groupby("agent").trial.max()) == [2, 2]


# Milliseconds


@pytest.mark.parametrize("step, rows", [(20, 600), (4, 500), (1, 12000), (0.1, 50000)])
@pytest.mark.parametrize("command", [("bold", "--tr", 2), ("lfp", "--filter", "spm")])
def test_milliseconds_are_not_taken_for_seconds(command, step, rows):
    says = [f"a step of {step} s", "looks like milliseconds"]
    refused(command[0], drive(step, rows), *command[1:], says=says)


def test_slow_drives_in_seconds_are_taken():
    evoke("bold", drive(2, 900), "-o", "scans.tsv")
    evoke("bold", drive(20, 600, "time (s)"), "-o", "stated.tsv")
    assert table("stated.tsv").time.iloc[-1] == 11980


def test_a_structs_onsets_in_milliseconds_are_refused():
    trials = scipy.io.loadmat(PLAYED)["MDP"][:, :3]
    timed = np.empty(trials.shape, dtype=[*trials.dtype.descr, ("onset", "O")])
    for field in trials.dtype.names:
        timed[field] = trials[field]
    timed["onset"] = [[1000.0, 5000.0, 9000.0]]
    Path("people").mkdir()
    scipy.io.savemat("people/a.mat", {"MDP": timed})
    refused("predict", "people", says="a.mat, trial 2: onset 5000 looks like milliseconds")


# MATLAB files


@pytest.mark.parametrize("name", ["v73_handle_before.mat", "v73_handle_field.mat"])
def test_a_function_handle_does_not_spoil_a_v73_file(outside, name):
    folder = outside / "cases/results/function-handle"
    assert evoke("solve", folder / name).stdout == evoke("solve", folder / "plain.mat").stdout
    whole = (folder / name).read_bytes()
    refused("solve", write("cut.mat", whole[: len(whole) // 2]), says="cut short")
