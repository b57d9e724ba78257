"""People who differ, and the noise of the scanner and the electrode."""

import json

import mne
import nibabel
import numpy as np
import pytest
from scipy import io, signal, stats
from support import evoke, refused, run, sets, table, tables_of, write

BRIEF = "task: {type: doom, decisions: 1}\nkeep: []\nstatistics: {permutations: 0}\n"


def test_settings_follow_their_distributions():
    text = """
agents: 1500
agent:
  alpha: {distribution: uniform, low: 2, high: 5}
  omega: {distribution: normal, mean: 0.1, sd: 0.3}
  sensitivity: {distribution: log-normal, median: 0.7, sd_ln: 0.3}
groups: {a: , b: {alpha: 3, sensitivity: {distribution: normal, mean: -1, sd: 2}}}
bold: {tau: {distribution: lognormal, median: 1.7, sd_ln: 0.1}}
"""
    agents = table(run(write("study.yaml", BRIEF + text)) / "agents.tsv")
    a, b = agents[agents.group == "a"], agents[agents.group == "b"]
    for drawn, expected in [
        (a.alpha, stats.uniform(2, 3)),
        (a.omega, stats.truncnorm(-1 / 3, 3, 0.1, 0.3)),  # cut to its range, 0 to 1
        (a.sensitivity, stats.lognorm(0.3, scale=0.7)),
        (b.sensitivity, stats.norm(-1, 2)),
        (b.bold_tau, stats.lognorm(0.1, scale=1.7)),
    ]:
        assert stats.kstest(drawn, expected.cdf).pvalue > 0.001, drawn.name
    assert (b.alpha == 3).all()
    assert (a.tau == 4).all()
    draws = [a.alpha, a.omega, a.sensitivity, a.bold_tau, b.bold_tau]
    assert np.abs(np.corrcoef(draws) - np.eye(5)).max() < 0.1


def test_an_agent_plays_with_what_it_drew():
    settings = {"task__decisions": 28, "statistics__permutations": 0}
    drawn = run("study-plan", "drawn", agents=2, **settings)
    own = table(drawn / "agents.tsv").iloc[1]
    settings["groups__motivated__sensitivity"] = repr(float(own.sensitivity))
    for key in ("bold_gain", "bold_kappa", "bold_tau", "electrode_gain"):
        settings[key.replace("_", "__")] = repr(float(own[key]))
    given = run("study-plan", "given", "--threads", "1", agents=3, **settings)
    for trace in ("lfp", "bold", "scanner"):
        name = f"traces/motivated/2_{trace}.npy"
        assert (drawn / name).read_bytes() == (given / name).read_bytes()
    assert tables_of(run(drawn / "run.json", "again")) == tables_of(drawn)


def test_a_lower_level_draws_its_own():
    spread = "{distribution: uniform, low: 2, high: 3}"
    small = {"agents": 2, "task__trials": 1}
    drawn = table(run("oddball", "a", agent__lower__tau=spread, **small) / "agents.tsv")
    value = repr(float(drawn.lower_tau[0]))
    given = table(run("oddball", "b", agent__lower__tau=value, **small) / "agents.tsv")
    assert drawn.rms[0] == given.rms[0]
    assert drawn.rms[1] != given.rms[1]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("agent: {alpha: {mean: 1}}", "agent.alpha: expected a number, or a distribution"),
        ("agent: {alpha: {distribution: norml}}", "did you mean 'normal'"),
        ("agent: {alpha: {distribution: normal, mean: 1}}", "'sd' is missing"),
        ("agent: {alpha: {distribution: log-normal, mean: 1}}", "unknown key 'mean'"),
        ("agent: {alpha: {distribution: normal, mean: 1, sd: -1}}", "alpha.sd: -1 is out of"),
        ("agent: {omega: {distribution: normal, mean: 2, sd: 1}}", "omega.mean: 2 is out of"),
        ("agent: {alpha: {distribution: uniform, low: 2, high: 1}}", "alpha.high: 1 is out of"),
        ("agent: {chi: {distribution: log-normal, median: 0, sd_ln: 1}}", "must be above 0"),
        ("agent: {depth: {distribution: uniform, low: 1, high: 2}}", "expected a number"),
        ("scanner: {}\nlfp: {}", "a scanner needs the 'lfp' and 'bold' sections"),
        ("electrode: {}", "an electrode needs the 'lfp' section"),
        ("electrode: {snr: 0}\nlfp: {}", "electrode.snr: 0 is out of range"),
    ],
)
def test_bad_settings_are_refused(text, says):
    refused("run", write("study.yaml", BRIEF + text), says=["study.yaml:4", says])


def test_noise_is_as_asked_for_and_leaves_the_clean_signals_alone():
    settings = {"agents": 8, "task__decisions": 112, "statistics__permutations": 0}
    noisy = run("study-plan", "noisy", scan__tr=0.3, scanner__drift_percent=0, **settings)
    clean = run("study-plan", "clean", scanner="false", electrode="false", **settings)
    assert not list(clean.rglob("*_electrode.npy"))
    epochs = table(noisy / "epochs.tsv")
    electrode, scanner, task = [], [], []
    for person in table(noisy / "agents.tsv").itertuples():
        stem = f"traces/{person.group}/{person.agent}"
        lfp, bold = (np.load(noisy / f"{stem}_{name}.npy") for name in ("lfp", "bold"))
        assert (lfp == np.load(clean / f"{stem}_lfp.npy")).all()
        electrode.append(np.load(noisy / f"{stem}_electrode.npy") - person.electrode_gain * lfp)
        scans = np.load(noisy / f"{stem}_scanner.npy")
        scanner.append(scans - bold[::20][: len(scans)])
        own = epochs[(epochs.group == person.group) & (epochs.agent == person.agent)]
        if person.group == "motivated":
            task += [lfp[start : start + 16] for start in np.rint(own.onset / 0.015).astype(int)]
    electrode, scanner = np.array(electrode), np.array(scanner)

    assert np.sqrt(np.mean(np.square(task))) / electrode.std() == pytest.approx(0.3, rel=0.03)
    assert np.abs(np.corrcoef(electrode) - np.eye(16)).max() < 0.1
    hertz, power = signal.welch(electrode, 1 / 0.015, nperseg=256)
    power = power.mean(axis=0) / electrode.var()
    inside = (hertz > 4.6) & (hertz < 31.4)
    expected = 0.9 / hertz[inside] ** 2 / (1 / 4 - 1 / 32) + 0.1 / 28
    np.testing.assert_allclose(power[inside], expected, rtol=0.15)
    assert power[(hertz > 0.5) & (hertz < 3)].max() < 1e-4

    assert scanner.std() == pytest.approx(0.5, rel=0.04)
    assert np.mean(scanner[:, 1:] * scanner[:, :-1]) / scanner.var() == pytest.approx(0.5, abs=0.04)


def test_export_writes_clean_or_noisy_signals():
    result = run("study-plan", agents=2, task__decisions=28, regions="{first: {time: 1}}")
    stem = result / "traces/anhedonic/2"
    assert "--signals noisy" in evoke("export", result, "--to", "bids", "-o", "clean").stderr
    evoke("export", result, "--to", "bids", "--signals", "noisy", "-o", "noisy")
    for folder, lfp, bold in [
        ("clean", np.load(f"{stem}_lfp_first.npy"), np.load(f"{stem}_bold_first.npy")[::400]),
        (
            "noisy",
            np.load(f"{stem}_electrode_first.npy"),
            np.load(f"{stem}_scanner_first.npy")[::3],
        ),
    ]:
        name = f"{folder}/sub-04/{{0}}/sub-04_task-studyplan_{{1}}"
        image = nibabel.load(name.format("func", "bold.nii")).get_fdata()
        np.testing.assert_allclose(image.reshape(2, -1)[1, ::3], 100 + bold, atol=1e-4)
        eeg = mne.io.read_raw_brainvision(name.format("eeg", "eeg.vhdr"), verbose="error")
        assert np.corrcoef(eeg.get_data()[1], lfp)[0, 1] > 0.999999
    evoke("export", result, "--to", "mat", "--signals", "noisy", "-o", "mat")
    saved = io.loadmat("mat/sub-04_task-studyplan.mat")
    for name in ("lfp", "electrode", "scanner"):
        assert (saved[name][:, 0] == np.load(f"{stem}_{name}.npy")).all()

    noisy = ["--signals", "noisy"]
    refused("export", result, "--to", "bids", *noisy, "--tr", "1", says="leave out --tr")
    refused("export", result, "--to", "regressors", *noisy, says="regressors have no noise")
    small = {"agents": 1, "task__decisions": 2, "electrode": "false"}
    half = run("study-plan", "half", **small)
    assert "its LFP stays clean" in evoke("export", half, "--to", "bids", *noisy).stderr
    plain = run("study-plan", "plain", scanner="false", **small)
    refused("export", plain, "--to", "bids", *noisy, says="plain has no noisy signals")


def test_each_run_of_a_person_has_its_own_scans():
    rows = [f"p,{run},1,5,fire,{onset}" for run, onset in [(1, 0), (1, 3), (2, 0), (2, 3)]]
    write("events.csv", "subject,run,episode,state,action,onset\n" + "\n".join(rows))
    text = "task: {type: doom}\nrecordings: events.csv\nlfp: {}\nbold: {}\nscanner: {}\n"
    result = run(write("study.yaml", text), scan="{tr: 1.3, scans: [7, 11]}")
    evoke("export", result, "--to", "mat", "--signals", "noisy", "-o", "mat")
    runs = [io.loadmat(f"mat/sub-p_task-study_run-{i}.mat")["scanner"][:, 0] for i in (1, 2)]
    assert [len(scans) for scans in runs] == [7, 11]
    assert (np.concatenate(runs) == np.load(next(result.rglob("1_scanner.npy")))).all()
    assert abs(runs[0][0] - runs[1][0]) > 1e-6


def test_a_scanner_brings_its_defaults():
    evoke("run", "anhedonia", "-o", "out", *sets(agents=1, task__episodes=1, scanner="true"))
    with open("out/run.json") as file:
        settings = json.load(file)
    assert settings["scan"] == {"tr": 2}
    assert settings["scanner"] == {"tsnr": 200, "autocorrelation": 0.5, "drift_percent": 1}
