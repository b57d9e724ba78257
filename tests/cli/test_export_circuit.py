"""The BIDS export of a circuit, analysed as recordings would be."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import mne
import nibabel
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import FirstLevelModel
from nilearn.glm.second_level import SecondLevelModel
from support import NO_FIGURES, assert_close, evoke, refused, run, sets, table, write

STRIATUM = np.array([[-12, 9, -9], [12, 9, -9]])
CIRCUIT = {
    "regions": "reward-circuit",
    "conditions": "{win: {payoff: win}, loss: {payoff: loss}, late: {epoch: 2}}",
    "measures": "{rewp: {eeg: FCz, window_s: [0.23, 0.35], contrast: win - loss},"
    " flank: {eeg: Pz, window_s: [0.15, 0.2], contrast: win}}",
}
PIPELINE = """
name: study
task: {file: reversal-model, trials: 40}
agents: 2
groups: {a: {}, b: {reward_sensitivity: 0.25}}
bold: {}
scan: {tr: 2}
scanner: {}
eeg: {gain: {distribution: normal, mean: 1.5, sd: 0.3}}
timing: {before_s: 4, between_decisions_s: [[1, 3]], between_episodes_s: [2, 6], after_s: 16}
"""


def simulate(root, **settings):
    return run(write(root / "study.yaml", PIPELINE), root / "result", **{**CIRCUIT, **settings})


def export(result, folder, *options):
    evoke("export", result, "--to", "bids", "-o", folder, *options)
    return Path(folder)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    root = tmp_path_factory.mktemp("simulated")
    result = simulate(root)
    return result, export(result, root / "bids")


@pytest.fixture(scope="module")
def predicted(simulated, tmp_path_factory):
    """Two people with two runs each, which start before the first scan and off every grid."""
    root = tmp_path_factory.mktemp("predicted")
    events = table(simulated[0] / "decisions.tsv").query("group == 'a'").copy()
    events["run"] = 1 + (events.episode > 20)
    events["onset"] -= events.groupby(["agent", "run"]).onset.transform("min") + 5.0013
    events.to_csv(root / "events.csv", index=False)
    evoke(
        *("predict", "reversal-model", "--events", root / "events.csv", "--tr", 2),
        *("-o", root / "result", *NO_FIGURES),
        *sets(name="study", eeg="{reference: average, gain: 3}", **CIRCUIT),
    )
    return root / "result", export(root / "result", root / "bids")


@pytest.fixture(params=["simulated", "predicted"])
def either(request):
    return request.getfixturevalue(request.param)


def read_scalp(path):
    return mne.io.read_raw_brainvision(path, verbose="error")


def beside(path, ending):
    return path.with_name(path.name.rsplit("_", 1)[0] + ending)


def places(image):
    """The MNI coordinates of every voxel."""
    return nibabel.affines.apply_affine(
        image.affine, np.moveaxis(np.indices(image.shape[:3]), 0, -1)
    )


def distances(image, centres):
    return np.linalg.norm(places(image)[..., None, :] - centres, axis=-1).min(axis=-1)


def peak_from_striatum(image):
    return distances(image, STRIATUM).flat[np.nanargmax(image.get_fdata())]


@pytest.mark.slow
def test_the_official_validator_finds_no_error(either):
    validator = Path(sys.executable).parent / "bids-validator-deno"
    done = subprocess.run([validator, either[1], "--json"], capture_output=True, text=True)
    issues = json.loads(done.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    assert [
        issue for issue in issues if "COLUMN" in issue["code"] and "sub-" in issue["location"]
    ] == []


def test_mne_finds_each_persons_planned_measures(either):
    bids = either[1]
    for person in table(bids / "participants.tsv").itertuples():
        runs = sorted(bids.glob(f"{person.participant_id}/eeg/*acq-scalp*.vhdr"))
        raw = mne.concatenate_raws([read_scalp(path) for path in runs], verbose="error")
        events, names = mne.events_from_annotations(raw, verbose="error")
        epochs = mne.Epochs(raw, events, names, -0.2, 0.8, baseline=(-0.2, 0), verbose="error")
        assert len(epochs.drop_bad(verbose="error")) == 80
        win, loss = (epochs[name].average() for name in ("win", "loss"))

        def mean(evoked, electrode, start, stop):
            within = (evoked.times > start - 1e-9) & (evoked.times < stop + 1e-9)
            return evoked.get_data(electrode, units="uV")[0, within].mean()

        rewp = mean(win, "FCz", 0.23, 0.35) - mean(loss, "FCz", 0.23, 0.35)
        flank = mean(win, "Pz", 0.15, 0.2)  # where a marker that is 1 ms out would show
        print("relative errors", rewp / person.rewp - 1, flank / person.flank - 1)
        assert rewp == pytest.approx(person.rewp, rel=0.01)
        assert flank == pytest.approx(person.flank, rel=0.01)


def test_events_agree_with_the_result_and_the_markers(either):
    result, bids = either
    steps = table(result / "events.tsv")
    described = json.loads((bids / "task-study_events.json").read_text())
    runs = steps.groupby(["group", "agent", "run"], sort=False)
    scalps, scans = (sorted(bids.glob(f"*/*/*{end}")) for end in ("scalp*.vhdr", "bold.nii.gz"))
    for (_, own), scalp, scan in zip(runs, scalps, scans, strict=True):
        events, markers = table(beside(scalp, "_events.tsv")), read_scalp(scalp).annotations
        assert list(events.trial_type) == list(own.conditions.fillna("epoch_1"))
        assert list(markers.description) == list("Stimulus/" + events.trial_type)
        assert_close(markers.onset, events.onset, "markers", 1e-6)
        assert_close(events.run_onset, own.onset, "the run's clock")
        lead = events.onset - events.run_onset
        assert_close(lead, [0 if own.onset.min() > 0 else 6] * len(own), "lead", 0.002 + 1e-9)
        for column in ("action", "outcome_payoff", "reward_error", "size_striatum"):
            assert events[column].equals(own[column].reset_index(drop=True))
        assert_close(events.expected_value, own.value, "value")
        assert set(events.columns[2:]) <= set(described)
        rows = table(beside(scan, "_events.tsv"))
        assert set(rows.trial_type) == {"epoch_1", "win", "loss", "late"}
        assert_close(
            rows.onset[rows.trial_type == "win"], own.onset[own.outcome_payoff == "win"], "wins"
        )


def test_the_scalp_has_its_reference_and_positions(simulated, predicted):
    for (_, bids), words, picks in (simulated, "M1", ["M1", "M2"]), (predicted, "average", "eeg"):
        path = min(bids.glob("*/eeg/*acq-scalp*.vhdr"))
        raw = read_scalp(path)
        assert raw.info["sfreq"] == 250 and raw.get_channel_types() == ["eeg"] * 66
        assert words in json.loads(beside(path, "_eeg.json").read_text())["EEGReference"]
        assert abs(raw.get_data(picks, units="uV").mean(axis=0)).max() < 1e-3
    sites = table(next(path.parent.glob("*_electrodes.tsv"))).set_index("name")
    assert list(sites.index) == raw.ch_names == list(table(beside(path, "_channels.tsv")).name)
    assert (sites.x.idxmin(), sites.y.idxmax(), sites.z.idxmax()) == ("T7", "Fpz", "Cz")
    system = json.loads(next(path.parent.glob("*_coordsystem.json")).read_text())
    nose, left = (system["AnatomicalLandmarkCoordinates"][name] for name in ("NAS", "LPA"))
    assert_close([nose[0], nose[2], left[1], left[2]], [0] * 4, "the frame's axes", 1e-5)


def test_the_lfp_is_still_there(simulated):
    result, bids = simulated
    raw = read_scalp(bids / "sub-01/eeg/sub-01_task-study_acq-lfp_eeg.vhdr")
    assert np.array_equal(raw.get_data()[0], np.float32(np.load(result / "traces/a/1_lfp.npy")))


def test_each_sphere_holds_its_regions_bold(either):
    result, bids = either
    image = nibabel.load(max(bids.glob("*/func/*.nii.gz")))
    (sform, scode), (qform, qcode) = image.get_sform(coded=True), image.get_qform(coded=True)
    assert scode == qcode == 4 and np.array_equal(sform, qform)
    assert image.header.get_zooms() == (4, 4, 4, 2)
    values, last = np.asarray(image.dataobj), table(result / "runs.tsv").iloc[-1]
    quiet = np.ones(image.shape[:3], bool)
    for name, region in json.loads((result / "run.json").read_text())["regions"].items():
        if "mni" in region:
            ending = "" if region["source"] == "beliefs" else f"_{name}"
            trace = np.load(result / f"{last.traces}_bold{ending}.npy")[last.first_sample :]
            scans = np.interp(2 * np.arange(image.shape[3]), 0.015 * np.arange(len(trace)), trace)
            within = distances(image, np.atleast_2d(region["mni"])) <= region["radius_mm"]
            assert within.any() and abs(values[within] - 100 - scans).max() < 2e-5, name
            quiet &= ~within
    assert set(np.unique(values[quiet])) == {0, 100}
    brain = values[..., 0] > 0
    assert 1.7 < brain.sum() * 4**3 / 1e6 < 2.4  # litres
    assert not any(brain.take([0, -1], axis).any() for axis in range(3))


def win_less_loss(bids):
    """An effect map for each person."""
    for person in sorted(bids.glob("sub-*")):
        scans = sorted(person.glob("func/*_bold.nii.gz"))
        events = [table(beside(scan, "_events.tsv")) for scan in scans]
        events = [own[own.trial_type != "late"] for own in events]  # the sum of win and loss
        model = FirstLevelModel(t_r=2, hrf_model="spm", smoothing_fwhm=6).fit(scans, events)
        yield model.compute_contrast("win - loss", output_type="effect_size")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_nilearn_finds_the_striatum_in_each_clean_prediction(predicted):
    found = [peak_from_striatum(effect) for effect in win_less_loss(predicted[1])]
    print("millimetres", found)
    assert len(found) == 2 and max(found) <= 6


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_nilearn_finds_the_striatum_in_a_noisy_group(tmp_path):
    result = simulate(tmp_path, agents=12, groups="{a: {}}", scanner="{tsnr: 400}")
    effects = list(win_less_loss(export(result, "bids", "--signals", "noisy", "--voxel", 6)))
    design = pd.DataFrame({"mean": np.ones(len(effects))})
    z = SecondLevelModel().fit(effects, design_matrix=design).compute_contrast("mean")
    print("millimetres", peak_from_striatum(z), "z", z.get_fdata().max())
    assert peak_from_striatum(z) <= 6 and z.get_fdata().max() > 4.5


def test_noise_is_the_scanners_and_differs_between_people(simulated):
    clean = export(simulated[0], "clean", "--voxel", 12)
    noisy = export(simulated[0], "noisy", "--voxel", 12, "--signals", "noisy")
    noises = []
    for path in sorted(clean.glob("*/func/*.nii.gz"))[:2]:
        signal = nibabel.load(path).get_fdata()
        noise = nibabel.load(noisy / path.relative_to(clean)).get_fdata() - signal
        assert not noise[signal == 0].any()
        noises.append(noise[signal[..., 0] > 0][:, 0])
        assert noises[-1].std() == pytest.approx(0.75, rel=0.1)
    assert abs(np.corrcoef(noises)[0, 1]) < 0.15


def test_a_small_sphere_gets_a_voxel_without_the_papers_bold():
    regions = "{spot: {source: onset, mni: [-17, 7, 29], radius_mm: 1}}"
    pipeline = "task: {file: reversal-model, trials: 20}\nagents: 1\nlfp: {}\n"
    result = run(write("spot.yaml", pipeline), regions=regions)
    bids = export(result, "bids", "--voxel", 12, "--tr", 1)
    image = nibabel.load(next(bids.glob("*/func/*.nii.gz")))
    assert places(image)[np.ptp(image.get_fdata(), axis=3) > 0].tolist() == [[-12, 12, 24]]
    assert not list(bids.glob("*/eeg/*acq-*"))


def make_atlas(name, form="sform", dtype=np.int16):
    """With axes that are turned and flipped. Label 9 lies between the voxels of the export."""
    affine = np.array([[0, -2, 0, 40], [2, 0, 0, -40], [0, 0, -2, 60], [0, 0, 0, 1.0]])
    labels = np.zeros((40, 40, 40), dtype)
    image = nibabel.Nifti1Image(labels, affine)
    mni = places(image)
    labels[(abs(mni - [24, 0, 12]) <= [12, 0, 0]).all(axis=-1)] = 7
    labels[(mni == [-26, 14, 34]).all(axis=-1)] = 9
    image = nibabel.Nifti1Image(labels, None)
    if form:
        getattr(image, f"set_{form}")(affine, code=4)
    nibabel.save(image, name)
    return name


@pytest.mark.parametrize(
    "atlas", [("a.nii.gz", "sform", np.int16), ("a.nii", "qform", np.float32)], ids=str
)
def test_labels_of_an_atlas_take_the_place_of_spheres(simulated, atlas):
    result = simulated[0]
    options = "--atlas", make_atlas(*atlas), "--atlas-labels", "striatum=7+9"
    image = nibabel.load(min(export(result, "b", "--voxel", 12, *options).glob("*/func/*.gz")))
    trace = np.load(result / "traces/a/1_bold_striatum.npy")
    scans = np.interp(2 * np.arange(image.shape[3]), 0.015 * np.arange(len(trace)), trace)
    holds = abs(image.get_fdata() - 100 - scans).max(axis=3) < 2e-5
    assert places(image)[holds].tolist() == [[-24, 12, 36], [12, 0, 12], [24, 0, 12], [36, 0, 12]]
    assert np.ptp(image.get_fdata()[distances(image, np.array([[0, 24, 36]])) == 0]) > 0


def resaved(name, change):
    """The usual atlas, with its bytes changed."""
    return write(name, change(Path(make_atlas("usual.nii")).read_bytes()))


def with_values(name, change=lambda labels: labels, dtype="<f4", unit="mm"):
    usual = nibabel.load(make_atlas("usual.nii"))
    header = nibabel.Nifti1Header(endianness=dtype[0])
    header.set_data_dtype(dtype)
    header.set_xyzt_units(unit)
    affine = usual.affine / ([[1000], [1000], [1000], [1]] if unit == "meter" else 1)
    nibabel.save(nibabel.Nifti1Image(change(usual.get_fdata()), affine, header), name)
    return name


def test_an_atlas_is_read_in_every_form_that_the_standard_allows():
    result = run("doors", agents=1, task__trials=1, groups="{a: {}}")

    def image(atlas):
        options = "--atlas", atlas, "--atlas-labels", "striatum=7+9", "--voxel", 12, "--rate", 10
        return min(export(result, f"from-{atlas}", *options).glob("*/func/*.gz")).read_bytes()

    expected = image(make_atlas("plain.nii"))
    for atlas in [
        with_values("big-endian.nii", dtype=">i2"),
        with_values("wide.nii", np.uint64, dtype="<u8"),
        with_values("metres.nii", unit="meter"),
        with_values("nan.nii", lambda labels: np.where(labels > 0, labels, np.nan)),
        resaved("members.gz", lambda held: gzip.compress(held[:999]) + gzip.compress(held[999:])),
        resaved("no-offset.nii", lambda held: held[:108] + bytes(4) + held[112:]),
    ]:
        assert image(atlas) == expected, atlas


def test_an_atlas_that_cannot_serve_is_refused(simulated):
    good = make_atlas("good.nii")
    for atlas, labels, says in [
        (good, "striatum=8", "no voxel with the label 8"),
        (good, "striatum=7+", "takes numbers"),
        (good, "frontal_dipole=7", "no region 'frontal_dipole' with BOLD"),
        (make_atlas("nowhere.nii", None), "striatum=7", "an sform or a qform"),
        (write("cut.nii", Path(good).read_bytes()[:999]), "striatum=7", "shorter"),
        (write("cut.gz", Path(make_atlas("a.nii.gz")).read_bytes()[:99]), "striatum=7", "damaged"),
        (with_values("blurred.nii", lambda labels: 0.95 * labels), "striatum=7", "holds 8.55"),
        (write("text.nii", "labels"), "striatum=7", "not a NIfTI-1"),
        (min(simulated[1].glob("*/func/*.gz")), "striatum=7", "one 3-D image"),
    ]:
        options = "--atlas", atlas, "--atlas-labels", labels
        refused("export", simulated[0], "--to", "bids", *options, says=says)
    refused("export", simulated[0], "--to", "bids", "--atlas", good, says="go together")


def test_an_own_lead_field_at_another_rate(tmp_path):
    write("field.tsv", "electrode\tspot\nA,1\t0.5\nB\t-1\n")
    result = simulate(
        tmp_path,
        regions="{spot: {source: onset, dipole: {mni: [0, 0, 30], nam: 4}}}",
        eeg="{lead_field: field.tsv, gain: 1}",
        measures="{}",
    )
    bids = export(result, "bids", "--rate", 500)
    raw = read_scalp(min(bids.glob("*/eeg/*acq-scalp*.vhdr")))
    assert raw.info["sfreq"] == 500 and raw.ch_names == ["A,1", "B"]
    peak = round((raw.annotations.onset[0] + 0.28) * 500)
    assert_close(raw.get_data(units="uV")[:, peak], [2, -4], "the peak", 1e-3)
    assert not list(bids.glob("*/eeg/*_electrodes.tsv"))
    refused("export", result, "--to", "bids", "--voxel", 3, says="--voxel is for")


def test_tables_that_were_cut_are_refused(tmp_path):
    result = simulate(tmp_path)
    for name in "lead_field.tsv", "events.tsv":
        lines = (result / name).read_text().splitlines(keepends=True)
        write(result / name, "".join(lines[:3]))
        refused("export", result, "--to", "bids", says=[name, "does not line up"])
