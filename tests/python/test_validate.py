"""evoke.validate, on epochs and images that hold a known signal."""

import subprocess
import sys

import mne
import nibabel
import numpy as np
import pandas as pd
import pytest

import evoke

PEOPLE = [f"{n:02}" for n in range(1, 17)]
TRIALS, SCANS, TR = 40, 220, 1.5
QUICK = {"permutations": 4999, "figures": {"formats": []}}
TIMES = np.arange(-1, 9) * 0.05
PLANTED = (TIMES > 0.19) & (TIMES < 0.31)
mne.set_log_level("ERROR")


def validate(events=None, **options):
    return evoke.validate("reversal-model", events, **QUICK, **options)


def row(result, signal, base="onsets", added="outcome"):
    ladder = result.ladder.set_index(["signal", "base", "added"])
    return ladder.loc[signal, base, added]


@pytest.fixture(scope="module")
def events():
    random, rows = np.random.default_rng(1), len(PEOPLE) * TRIALS
    onset = np.tile(np.arange(TRIALS) * 7.5 + 6, len(PEOPLE)) + random.uniform(0, 2, rows)
    return pd.DataFrame(
        {
            "subject": np.repeat(PEOPLE, TRIALS),
            "onset": onset,
            "outcome_onset": onset + random.uniform(1, 3, rows),
            "choice": random.choice(["left", "right"], rows),
            "payoff": random.choice(["win", "loss"], rows),
        }
    )


def epochs_of(own, seed):
    """A win adds 6 microvolts at Cz and 2 at Fz, from 0.2 to 0.3 s. Pz has only noise."""
    volts = np.random.default_rng(seed).normal(0, 1e-6, (len(own), 3, len(TIMES)))
    volts += np.einsum("e,c,t->ect", (own.payoff == "win") * 1e-6, [2, 6, 0], PLANTED)
    info = mne.create_info(["Fz", "Cz", "Pz"], 20, "eeg")
    return mne.EpochsArray(volts, info, tmin=TIMES[0], metadata=own.reset_index(drop=True))


@pytest.fixture
def epochs(events):
    return {who: epochs_of(own, int(who)) for who, own in events.groupby("subject")}


def by_hand(events, epochs):
    volts = [epochs[who].get_data(["Fz", "Cz"])[:, :, PLANTED].mean(axis=(1, 2)) for who in PEOPLE]
    return events.assign(**{"Fz+Cz": np.concatenate(volts) * 1e6})


WINDOW = {"picks": ["Fz", "Cz"], "window": (0.2, 0.3)}


def test_a_cluster_is_found_where_it_was_planted(events, epochs):
    found = {
        channel: validate(events, epochs=epochs, picks=channel).clusters.query(
            "base == 'onsets' and added == 'outcome' and p_corrected < 0.05"
        )
        for channel in ("Cz", "Pz")
    }
    assert found["Cz"][["from", "to"]].to_numpy().tolist() == [[0.2, 0.3]]
    assert found["Pz"].empty


def test_dropped_epochs_are_missing_and_shift_nothing(events, epochs):
    table = by_hand(events, epochs)
    for number, who in enumerate(PEOPLE):
        epochs[who].drop([number, 20])
        table.loc[[number * TRIALS + number, number * TRIALS + 20], "Fz+Cz"] = np.nan
    result = validate(events, epochs=dict(reversed(epochs.items())), **WINDOW)
    pd.testing.assert_frame_equal(result.ladder, validate(table, signal="Fz+Cz").ladder, rtol=1e-4)
    assert row(result, "Fz+Cz").gain_percent > 90


def test_events_beside_epochs_are_read_as_the_command_reads_them(events, epochs):
    events = events.round(3)
    with open("log.csv", "w", encoding="utf-16") as file:
        file.write("Study 1\n\n")
        events.to_csv(file, sep=";", decimal=",", index=False)
    found = validate("log.csv", epochs=epochs, encoding="utf-16", **WINDOW).ladder
    pd.testing.assert_frame_equal(found, validate(events, epochs=epochs, **WINDOW).ladder)


def test_joined_runs_keep_their_places(events, epochs):
    table = by_hand(events, epochs)
    table.loc[table.index % 20 == 5, "Fz+Cz"] = np.nan
    for who, own in epochs.items():
        halves = [
            mne.EpochsArray(half, own.info, tmin=own.tmin) for half in np.split(own.get_data(), 2)
        ]
        epochs[who] = mne.concatenate_epochs([half.drop([5]) for half in halves])
    found = validate(events, epochs=epochs, **WINDOW).ladder
    pd.testing.assert_frame_equal(found, validate(table, signal="Fz+Cz").ladder, rtol=1e-4)


def test_events_that_mne_ignored_need_no_row(events, epochs):
    expected = validate(by_hand(events, epochs), signal="Fz+Cz").ladder
    for who, own in epochs.items():
        raw = mne.io.RawArray(np.hstack(own.get_data()), own.info)
        starts = np.arange(TRIALS) * len(TIMES)
        marks = [[start + n, 0, 2 - n] for start in starts for n in (0, 1)]
        epochs[who] = mne.Epochs(raw, np.array(marks), 1, TIMES[0], TIMES[-1], baseline=None)
    pd.testing.assert_frame_equal(
        validate(events, epochs=epochs, **WINDOW).ladder, expected, rtol=1e-4
    )


def test_metadata_and_files_serve_as_events(events, epochs, tmp_path):
    expected = validate(events, epochs=epochs, **WINDOW).ladder
    files = [tmp_path / f"sub-{who}_events.tsv" for who in PEOPLE]
    for file, (_, own) in zip(files, events.groupby("subject"), strict=True):
        own.drop(columns="subject").to_csv(file, sep="\t", index=False)
    numbered = {int(who): own for who, own in epochs.items()}
    for result in validate(epochs=epochs, **WINDOW), validate(files, epochs=numbered, **WINDOW):
        pd.testing.assert_frame_equal(result.ladder, expected, rtol=1e-4)


def test_one_person_needs_no_dict(events):
    own = events.assign(subject="01", run=events.subject.astype(int))
    assert row(validate(own, epochs=epochs_of(own, 1), **WINDOW), "Fz+Cz").p < 0.01


def test_epochs_that_do_not_fit_are_refused(events, epochs):
    def refused(says, table=events, given=epochs, **options):
        with pytest.raises(evoke.InputError, match=says):
            validate(table, epochs=given, **{**WINDOW, **options})

    refused("39 rows of events, but 40 epochs", events.drop(3))
    refused("lack one", events[events.subject != "02"])
    refused("dict by id", given=epochs["01"])
    refused("which channels", picks=None)
    refused("Oz", picks="Oz")
    refused("scans", scans=300)
    refused("no sample", window=(1, 2))
    refused("resample", given={**epochs, "02": epochs["02"].copy().shift_time(0.05)})
    epochs["01"].drop([3])
    refused("39 rows of events, but 40 epochs", events.drop(3))
    refused("dropped epochs", None)


def volume(voxels, size=2.0):
    return nibabel.Nifti1Image(np.asarray(voxels, dtype=np.float32), np.diag([size] * 3 + [1]))


def image_of(own, seed, tr=TR, unit="sec"):
    """The first half of the voxels answers wins."""
    lag = np.clip(np.arange(SCANS)[:, None] * TR - own.outcome_onset.to_numpy(), 0, None)
    voxels = np.random.default_rng(seed).normal(100, 1, (4, 2, 2, SCANS))
    voxels[:2] += (lag**5 * np.exp(-lag) / 20) @ (own.payoff == "win").to_numpy()
    image = volume(voxels)
    image.header.set_zooms((2, 2, 2, tr))
    image.header.set_xyzt_units("mm", unit)
    return image


ATLAS = np.repeat([7, 3], 8).reshape(4, 2, 2)


@pytest.fixture
def images(events):
    return {
        who: image_of(own, int(who), TR * 1000, "msec") for who, own in events.groupby("subject")
    }


def test_the_planted_region_alone_is_found(events, images):
    result = validate(events, images=images, atlas=volume(ATLAS))
    assert row(result, "region_7").p_holm < 0.05
    assert row(result, "region_7").gain_percent > 20
    assert row(result, "region_3").gain_percent < 0.2

    means = [
        pd.DataFrame({"subject": who, "front": image.get_fdata()[:2].mean(axis=(0, 1, 2))})
        for who, image in images.items()
    ]
    expected = validate(events, series=pd.concat(means), tr=TR).ladder
    finer = volume(np.kron(ATLAS == 7, np.ones((2, 2, 2))), size=1)
    for how in {"mask": {"front": finer}}, {"atlas": volume(ATLAS), "atlas_labels": {7: "front"}}:
        found = validate(events, images=images, **how).ladder
        pd.testing.assert_frame_equal(found, expected, rtol=1e-3, atol=1e-3)


def test_runs_go_by_their_files_names_or_their_order(events, tmp_path):
    number = events.subject.astype(int) - 1
    events = events.assign(subject=number // 2 + 1, run=number % 2 + 1)
    held, files = {}, {}
    for (who, run), own in events.groupby(["subject", "run"]):
        held.setdefault(who, []).append(image_of(own, who * 2 + run))
        files.setdefault(who, []).insert(0, tmp_path / f"sub-{who}_run-{run}_bold.nii.gz")
        held[who][-1].to_filename(files[who][0])
    for images in held, files:
        result = validate(events, images=images, mask=volume(ATLAS == 7))
        assert row(result, "mask").gain_percent > 20


def test_images_that_do_not_fit_are_refused(events, images):
    def refused(says, first=images["01"], **options):
        with pytest.raises(evoke.InputError, match=says):
            validate(events, images={**images, "01": first}, **options)

    mask, own = volume(ATLAS == 7), events[:TRIALS]
    refused("either a mask or an atlas")
    refused("threshold", mask=volume(ATLAS))
    refused("no voxel", mask=volume(ATLAS * 0))
    refused("whole number", atlas=volume(ATLAS / 2))
    refused("does not have", atlas=volume(ATLAS), atlas_labels={1: "absent"})
    refused("four dimensions", mask, mask=mask)
    refused("TRs differ", image_of(own, 1, tr=2), mask=mask)
    unitless = image_of(own, 1, tr=1, unit="unknown")
    refused("give tr", unitless, mask=mask)
    result = validate(events, images={**images, "01": unitless}, mask=mask, tr=TR)
    assert row(result, "mask").gain_percent > 20


def test_the_package_imports_neither_extra():
    check = "import sys, evoke; assert not {'mne', 'nilearn', 'nibabel'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
