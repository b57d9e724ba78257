"""Regions, the scalp and planned measures, against closed forms, SciPy and nilearn."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import compute_regressor
from scipy.signal import butter, sosfiltfilt
from support import NO_FIGURES, assert_close, evoke, refused, run, sets, table, tables_of, write

PIPELINE = """task: {file: reversal-model, trials: 24}
agents: 3
groups: {plain: {}, blunt: {reward_sensitivity: 0.25}}
bold: {}
timing: {before_s: 4, between_decisions_s: [[1, 3]], between_episodes_s: [0.1, 6], after_s: 20}
conditions: {win: {payoff: win}, loss: {payoff: loss}}
regions: reward-circuit
eeg: {}
measures:
  rewp: {eeg: FCz, window_s: [0.23, 0.35], contrast: win - loss}
  outcome: {bold: striatum, contrast: win - loss}
  wins: {share: win, of: [win, loss], block_trials: 10}
"""
SCALP = {
    "parietal_dipole": (0.14, 0.17),
    "frontal_dipole": (0.25, 0.03),
    "cingulate": (0.2, 0.1),
}


@pytest.fixture
def pipeline():
    return write("p.yaml", PIPELINE)


def kernel(time, delay, rise):
    u = np.maximum(time - delay, 0) / rise
    return u * np.exp(1 - u)


def potentials(folder, events, electrode, condition, times):
    """The average of the continuous signal round each event, less its baseline."""
    field = table(folder / "lead_field.tsv").query("electrode == @electrode").set_index("region")
    at = events.onset[events.conditions == condition].to_numpy()[:, None] + times
    since = at[..., None] - events.onset.to_numpy()
    average = sum(
        field.microvolts[name] * kernel(since, *shape) @ events[f"size_{name}"].to_numpy()
        for name, shape in SCALP.items()
    ).mean(axis=0)
    return average - average[times < 0].mean()


def test_potentials_are_the_sum_of_their_kernels(pipeline):
    folder = run(pipeline, eeg="{gain: {distribution: uniform, low: 0.5, high: 2}}")
    agents, times = (
        table(folder / "agents.tsv").query("group == 'blunt'"),
        np.arange(-50, 201) / 250,
    )
    curves = []
    for agent in agents.itertuples():
        events = table(folder / "events.tsv").query("group == 'blunt' and agent == @agent.agent")
        win, loss = (potentials(folder, events, "FCz", name, times) for name in ("win", "loss"))
        curves.append(agent.eeg_gain * (win - loss))
    window = (times >= 0.23) & (times <= 0.35)
    assert_close(agents.rewp, np.array(curves)[:, window].mean(axis=1), "rewp", 1e-8)
    evoked = table(folder / "evoked.tsv").query("group == 'blunt' and condition == 'win - loss'")
    ours = evoked[evoked.signal == "eeg_FCz"]
    assert_close(ours.time, times, "times")
    assert_close(ours["mean"], np.mean(curves, axis=0), "mean", 1e-8)
    assert_close(ours["sem"], np.std(curves, axis=0, ddof=1) / np.sqrt(3), "sem", 1e-8)
    scalp = table(folder / "topography.tsv").query("group == 'blunt'").set_index("electrode")
    assert scalp["mean"]["FCz"] == pytest.approx(agents.rewp.mean())
    assert scalp["mean"]["M1"] == pytest.approx(-scalp["mean"]["M2"])
    assert scalp.x["C3"] < 0 < scalp.y["Fz"]


@pytest.mark.parametrize("low", [0, 0.5])
def test_a_band_is_scipys_butterworth(pipeline, low):
    folder = run(pipeline, agents=1, eeg=f"{{band_hz: [{low}, 12]}}")
    events = table(folder / "events.tsv").query("group == 'plain'")
    times = np.arange(-3000, 3001) / 250
    wide = potentials(folder, events, "Cz", "loss", times)
    for edge, kind in [(low, "highpass"), (12, "lowpass")][low == 0 :]:
        wide = sosfiltfilt(butter(2, edge, kind, fs=250, output="sos"), wide)
    expected = wide[2950:3201] - wide[2950:3000].mean()
    evoked = table(folder / "evoked.tsv").query("signal == 'eeg_Cz' and group == 'plain'")
    assert_close(evoked["mean"][evoked.condition == "loss"], expected, "loss", 1e-3)


def test_the_shipped_sizes_are_those_that_were_measured(pipeline):
    field = table(run(pipeline, agents=1) / "lead_field.tsv").set_index(["electrode", "region"])
    assert field.microvolts["FCz", "frontal_dipole"] == pytest.approx(1.1, abs=0.02)
    assert 9 < field.microvolts["Cz", "parietal_dipole"] < 10


def test_a_lone_event_peaks_at_its_stated_size_and_nothing_precedes_it(pipeline):
    folder = run(pipeline, agents=1, task__trials=1)
    for group in ("plain", "blunt"):
        event = table(folder / "events.tsv").query("group == @group").iloc[1]
        bold = np.load(folder / "traces" / group / "1_bold_striatum.npy")
        assert not bold[: int((event.onset + 0.25) / 0.015)].any()
        assert bold[np.abs(bold).argmax()] == pytest.approx(0.09 * event.reward_error, rel=0.06)
        evoked = table(folder / "evoked.tsv").query("signal == 'bold_striatum' and group == @group")
        sampled = np.interp(event.onset + evoked.time, np.arange(len(bold)) * 0.015, bold)
        assert_close(evoked["mean"], sampled, group, 0.06 * np.abs(bold).max())


def test_a_contrast_is_that_of_nilearns_design(pipeline):
    folder = run(pipeline, agents=1, scan="{tr: 2}")
    events = table(folder / "events.tsv").query("group == 'plain'").fillna({"conditions": "cue"})
    scans = table(folder / "regressors.tsv").query("group == 'plain'")

    def regressor(onsets, times):
        middles = np.array([np.add(onsets, 0.12), np.zeros(len(onsets)), np.ones(len(onsets))])
        return compute_regressor(middles, "spm", times, oversampling=400)[0][:, 0]

    times = scans.time.to_numpy(float)
    peak = max(regressor([10 + lag], times).max() for lag in np.arange(0, 2, 0.1))
    design = [
        regressor(events.onset[events.conditions == name], times) / peak
        for name in ("win", "loss", "cue")
    ]
    design = np.column_stack([*design, np.ones(len(scans))])
    mapped = table(folder / "brain.tsv").query("group == 'plain'").groupby("region")["mean"].first()
    for region, column in [("striatum", "bold_striatum"), ("lateral_prefrontal", "bold")]:
        betas = np.linalg.lstsq(design, scans[column], rcond=None)[0]
        assert mapped[region] == pytest.approx(betas[0] - betas[1], abs=0.01 * abs(betas[:2]).max())
    assert table(folder / "agents.tsv").outcome[0] == pytest.approx(mapped["striatum"])


def test_a_persons_own_gain_scales_their_regions(pipeline):
    usual = table(run(pipeline, "usual") / "agents.tsv")
    drawn = table(
        run(pipeline, bold="{gain: {distribution: uniform, low: 0.25, high: 0.75}}") / "agents.tsv"
    )
    assert_close(drawn.outcome / usual.outcome, drawn.bold_gain / 0.5, "gain", 0.03)


def test_measures_of_behaviour(pipeline):
    conditions = "{a: {seen: left, payoff: win}, b: {seen: left, payoff: loss}, "
    conditions += "c: {seen: right, payoff: win}, d: {seen: right, payoff: loss}}"
    measures = "{bias: {log_b: [a, b, c, d]}, first: {share: a, of: [a, c], block_trials: 10}}"
    folder = run(pipeline, agents=1, conditions=conditions, measures=measures, agent__alpha=0)
    met = table(folder / "events.tsv").query("group == 'plain'").dropna(subset="conditions")
    a, b, c, d = ((met.conditions == name).sum() for name in "abcd")
    agent = table(folder / "agents.tsv").iloc[0]
    assert agent.bias == pytest.approx(np.log10((a + 0.5) * (d + 0.5) / (b + 0.5) / (c + 0.5)) / 2)
    assert agent["first"] == pytest.approx(a / (a + c))
    won = met[met.conditions.isin(["a", "c"])]
    blocks = table(folder / "courses.tsv").query("measure == 'first' and group == 'plain'")
    by_block = (won.conditions == "a").groupby((won.trial - 1) // 10).mean()
    assert_close(blocks["mean"].dropna(), by_block, "blocks")


def test_recorded_people_give_what_they_gave_when_simulated(pipeline):
    played = run(pipeline, "played")
    evoke("predict", pipeline, "--events", played / "decisions.tsv", "-o", "out", *NO_FIGURES)
    ours, theirs = table("out/agents.tsv"), table(played / "agents.tsv")
    for measure in ("rewp", "outcome", "wins"):
        assert_close(ours[measure], theirs[measure], measure, 1e-6)


def test_threads_shards_and_a_repeat_give_the_same_bytes(pipeline):
    whole = tables_of(run(pipeline, "whole", "--threads", 1))
    for shard in (1, 2):
        run(pipeline, f"part{shard}", "--shard", f"{shard}/2")
    evoke("merge", "part1", "part2", "-o", "merged")
    evoke("run", "whole/run.json", "-o", "again")
    assert "evoked.tsv" in whole and whole == tables_of("merged") == tables_of("again")


def test_a_measure_is_swept(pipeline):
    write(pipeline, PIPELINE + "sweep: {groups.blunt.reward_sensitivity: [0, 1]}\n")
    swept = table(run(pipeline) / "sweep.tsv").query("measure == 'outcome' and group == 'blunt'")
    assert swept["mean"].iloc[0] / swept["mean"].iloc[1] == pytest.approx(
        0.5, abs=0.1
    )  # 2 nats of 4


def test_own_lead_field_and_reference(pipeline):
    rows = "electrode,parietal_dipole,frontal_dipole,cingulate\nFCz,0,2,0\nE2,0,0.5,0\nE3,0,0.5,0\n"
    eeg = f"{{lead_field: {write('field.csv', rows)}, reference: average}}"
    field = table(run(pipeline, eeg=eeg) / "lead_field.tsv").query("region == 'frontal_dipole'")
    assert_close(field.microvolts, [7.3, -3.65, -3.65], "field")


def test_an_included_region_can_be_changed_and_others_added(pipeline):
    regions = "{include: reward-circuit, striatum: {bold_percent: -0.09}, place: {factor: choice}}"
    before, after = run(pipeline, "before"), run(pipeline, regions=regions)
    ratio = table(after / "agents.tsv").outcome / table(before / "agents.tsv").outcome
    assert_close(ratio, [-1] * 6, "ratio", 0.1)
    assert "rms_place" in table(after / "agents.tsv")
    assert json.loads((after / "run.json").read_text())["regions"]["striatum"]["radius_mm"] == 6


def test_a_learning_rule_drives_a_region():
    rule = {"agent__player": "pvl-delta", "groups": "{all: {}}", "agents": 1}
    parameters = "agent.parameters={A: 0.25, alpha: 1, cons: 1, lambda: 1}"
    folder = run("igt", "out", "--set", parameters, **rule)
    events, expected = table(folder / "events.tsv"), dict.fromkeys("ABCD", 0.0)
    for card in table(folder / "choices.tsv").itertuples():
        own = events[events.trial == card.trial]
        error = (card.win - card.loss) / 100 - expected[card.choice]
        assert own.chosen_value.iloc[0] == pytest.approx(expected[card.choice])
        assert_close(own.size_striatum, [0, 0, error], "error")
        expected[card.choice] += 0.25 * error
    assert table(folder / "brain.tsv").query("region == 'striatum'")["mean"].min() > 0


def test_doom_reads_the_real_next_state():
    folder = run("anhedonia", agents=1, task__episodes=4, lfp__decisions=40)
    events = table(folder / "events.tsv").query("group == 'anhedonic'").reset_index()
    steps = table(folder / "decisions.tsv").query("group == 'anhedonic'").reset_index()[:40]
    logs = np.log(np.array([0.05, 0, 0.05, 0, 0.2, 0.6, 0.05, 0, 0.05, 0]) + np.exp(-4))
    utility = pd.Series(0.25 * (logs - logs.mean())[steps.state - 1])
    expected = (utility - events.chosen_value.shift()).where(steps.decision > 1, 0)
    assert_close(events.reward_error, expected, "error")
    assert events.surprise[1] == pytest.approx(np.log(10))  # nothing has been learned yet
    epochs = table(folder / "epochs.tsv")
    assert list(epochs.reward_error.isna()) == list(epochs.epoch > 1)


def test_behaviour_alone_has_no_circuit():
    assert not (run("tmaze", agents=2, lfp=False) / "events.tsv").exists()


def test_the_assumption_is_named(pipeline):
    assert "not a finding" in evoke("run", pipeline, "-o", "out", *NO_FIGURES).stderr
    same = sets(groups__blunt__reward_sensitivity=1)
    assert "not a finding" not in evoke("run", pipeline, "-o", "same", *NO_FIGURES, *same).stderr


REGION = "regions:\n  own: "


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("FCz", "FCx", ["p.yaml:10", "no electrode 'FCx'", "did you mean"]),
        ("0.35]", "0.9]", ["p.yaml:10", "from -0.2 to 0.8 s"]),
        ("striatum", "amygdala", ["p.yaml:11", "'amygdala'", "'vmPFC'"]),
        ("win - loss}\n  out", "win - draw}\n  out", ["p.yaml:10", "'draw'", "'win' or 'loss'"]),
        ("regions: reward-circuit", REGION + "{source: joy}", ["p.yaml:8", "'reward_error'"]),
        (
            "regions: reward-circuit",
            REGION + "{source: value, mni: [90, 0, 0]}",
            ["p.yaml:8", "outside the brain", "-70 to 70"],
        ),
        ("regions: reward-circuit", REGION + "{source: value, factor: choice}", "p.yaml:8"),
        ("regions: reward-circuit", REGION + "{source: value}", "no region has a dipole"),
        ("reward-circuit", "reward-circus", ["p.yaml:7", "'reward-circuit'"]),
        ("eeg: {}\n", "", "add `eeg: {}`"),
        ("eeg: {}", "eeg: {epoch_s: [0, 1]}", "start before the event"),
        ("eeg: {}", "eeg: {band_hz: [1, 200]}", ["p.yaml:8", "125 Hz"]),
        ("  wins:", "  reward:", "no name that is there already"),
        ("share: win, of: [win, loss]", "log_b: [win, loss]", "four conditions"),
        ("[[1, 3]]", "[[1, 3], [1, 3]]", "each epoch but the last: 1"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_refusals(old, new, says):
    assert old in PIPELINE
    refused("run", write("p.yaml", PIPELINE.replace(old, new)), says=says)


def test_a_prediction_with_eeg_draws_the_scalp(pipeline):
    evoke("predict", pipeline, "--events", run(pipeline), "-o", "again", *NO_FIGURES)
    panels = json.loads(Path("again/run.json").read_text())["figures"]["panels"]
    assert panels == ["evoked", "evoked_contrast", "topography", "brain"]


def test_a_planned_measure_is_labelled_with_its_own_name_and_unit(pipeline):
    write(pipeline, PIPELINE.replace("rewp", "reward_positivity"))
    look = sets(panels="[{panel: people, measure: reward_positivity}]")
    evoke("plot", run(pipeline), *look, "-o", "a.pdf")
    words = subprocess.check_output(["pdftotext", "a.pdf", "-"], text=True)
    assert "reward positivity (µV)" in " ".join(words.split())


def test_a_rest_after_each_epoch():
    rests = "{between_decisions_s: [[0.6, 0.6], [3, 3]]}"
    steps = table(run("tmaze", agents=1, timing=rests, lfp=False) / "decisions.tsv")
    assert_close(np.diff(steps.onset[:3]), [0.84, 3.24], "onsets")
