"""MNE's epochs and NIfTI images, as the tables that `evoke validate` reads."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evoke._arguments import Table
from evoke._extras import require
from evoke._library import Held, InputError, StrPath
from evoke.tables import read_log

Events = Table | Iterable[Table]

# The headings of docs/data.md, without case or punctuation.
_SUBJECT = ("subject", "subjid", "participantid", "participant", "subnum", "subjectid")
_SUBJECT_TOO = ("participantprivateid", "subj", "sub", "agent", "id")
_IN_VOLTS = {"eeg", "seeg", "ecog", "dbs"}
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}


def _key(person: object) -> str:
    """sub-07, 07 and 7 are one person."""
    name = str(person).removeprefix("sub-")
    number = re.fullmatch(r"([0-9]+)(\.0)?", name)
    return str(int(number[1])) if number else name


def _by_person(given: Mapping[Any, Any], what: str) -> dict[str, Any]:
    found = {_key(person): value for person, value in given.items()}
    if not found or len(found) < len(given):
        raise InputError(f"{what} must name each person once, but has {list(given)}")
    return found


def _entity(name: str, entity: str) -> str | None:
    found = re.search(rf"(?:^|_){entity}-([A-Za-z0-9]+)", name)
    return found[1] if found else None


def _subject_column(table: pd.DataFrame, named: str | None) -> str | None:
    if named is not None:
        if named != "none" and named not in table:
            raise InputError(f"the events have no column '{named}' for the subject")
        return None if named == "none" else named
    plain = {re.sub(r"[^a-z0-9]", "", str(column).lower()): column for column in table.columns}
    return next((plain[known] for known in _SUBJECT + _SUBJECT_TOO if known in plain), None)


def _read(events: Events, encoding: str | None = None) -> list[tuple[str, pd.DataFrame]]:
    """Each table under its file's name, from which the command takes BIDS entities."""
    tables = []
    listed = [events] if isinstance(events, str | os.PathLike | pd.DataFrame) else list(events)
    for number, table in enumerate(listed, start=1):
        if isinstance(table, pd.DataFrame):
            tables.append((f"events_{number}.tsv", table.reset_index(drop=True)))
            continue
        path = Path(table)
        if path.suffix not in (".tsv", ".csv") or not path.is_file():
            raise InputError(
                f"{path}: with epochs, give the events as DataFrames, or as .tsv or .csv files"
            )
        tables.append((f"{number}/{path.stem}.tsv", read_log(path, encoding)))
    return tables


def _owners(name: str, table: pd.DataFrame, subject: str | None) -> NDArray[np.str_]:
    column = _subject_column(table, subject)
    if column is not None:
        return np.array([_key(person) for person in table[column]], dtype=str)
    return np.full(len(table), _key(_entity(Path(name).stem, "sub") or Path(name).stem))


def _picked(person: str, epochs: Any, picks: str | Sequence[str] | None) -> Any:
    """A copy with those channels alone. Loading it drops whichever epochs its limits reject."""
    if not isinstance(epochs, require("mne", "mne", "epochs=").BaseEpochs):
        raise InputError(f"{person}: epochs must be mne.Epochs, not {type(epochs).__name__}")
    if picks is None and len(epochs.ch_names) > 1:
        raise InputError(f"say which channels to average, as in picks=['{epochs.ch_names[0]}']")
    own = epochs.copy().load_data()
    try:
        own.pick(own.ch_names if picks is None else picks, exclude="bads")
    except ValueError as problem:
        raise InputError(f"{person}: {problem}") from None
    if bad := set(own.info["bads"]):
        raise InputError(f"{person}: {sorted(bad)} are marked bad; interpolate, or pick others")
    if other := set(own.get_channel_types()) - _IN_VOLTS:
        raise InputError(f"{person}: picks must be electrodes, but some are {sorted(other)}")
    return own


def _places(person: str, epochs: Any, rows: int) -> NDArray[np.int64]:
    """The row of each epoch. The rows are either all the events that MNE was given, or those that
    it was asked to cut."""
    selection = np.asarray(epochs.selection, dtype=np.int64)
    if len(set(selection)) < len(selection):
        raise InputError(f"{person}: an epoch is there twice")
    if rows == len(epochs.drop_log):
        return selection
    cut = np.flatnonzero(["IGNORED" not in reasons for reasons in epochs.drop_log])
    if rows == len(cut):
        return np.searchsorted(cut, selection)
    raise InputError(
        f"{person} has {rows} rows of events, but {len(cut)} epochs were cut, of which "
        f"{len(selection)} are kept; give a row for each that was cut, dropped or not"
    )


def _metadata(people: Mapping[str, Any], subject: str | None) -> pd.DataFrame:
    tables: list[pd.DataFrame] = []
    for person, epochs in people.items():
        if epochs.metadata is None:
            raise InputError(f"{person}: the epochs have no metadata, so give the events")
        if any(reasons and "IGNORED" not in reasons for reasons in epochs.drop_log):
            raise InputError(
                f"{person}: the metadata lack the trials of dropped epochs, from which the model "
                "must still learn; give the whole table as events"
            )
        table = epochs.metadata.iloc[np.argsort(epochs.selection)]
        tables.append(table.assign(**{_subject_column(table, subject) or "subject": person}))
    return pd.concat(tables, ignore_index=True)


def with_amplitudes(
    events: Events | None,
    epochs: Any,
    picks: str | Sequence[str] | None,
    window: tuple[float, float] | None,
    subject: str | None,
    encoding: str | None,
) -> tuple[list[StrPath], str]:
    """The events with a column of microvolts for each time, and the pattern that names those."""
    tables = [] if events is None else _read(events, encoding)
    if not isinstance(epochs, Mapping):
        known = {str(who) for name, table in tables for who in _owners(name, table, subject)}
        metadata = getattr(epochs, "metadata", None)
        if events is None and metadata is not None:
            column = _subject_column(metadata, subject)
            known = {_key(who) for who in metadata[column]} if column else set()
        if len(known) > 1:
            raise InputError(f"the events are of {len(known)} people; give epochs as a dict by id")
        epochs = {known.pop() if known else "1": epochs}
    people = {who: _picked(who, own, picks) for who, own in _by_person(epochs, "epochs").items()}
    if events is None:
        tables = _read(_metadata(people, subject))
    owners = np.concatenate([_owners(name, table, subject) for name, table in tables])
    if strangers := sorted(people.keys() ^ set(owners.tolist())):
        raise InputError(f"each person needs both events and epochs, but {strangers} lack one")

    first = next(iter(people.values()))
    times = np.round(first.times, 6) + 0.0
    microvolts = np.full((len(owners), len(times)), np.nan)
    for person, own in people.items():
        if len(own.times) != len(times) or not np.allclose(own.times, times, rtol=0, atol=1e-6):
            raise InputError(f"{person}: the epochs' times are not the first person's; resample")
        rows = np.flatnonzero(owners == person)
        microvolts[rows[_places(person, own, len(rows))]] = own.get_data().mean(axis=1) * 1e6

    name = re.sub(r"[^\w+-]", "_", "+".join(first.ch_names)) if len(first.ch_names) < 5 else "mean"
    if window is None:
        columns = [f"{name}@{np.format_float_positional(time, trim='-')}" for time in times]
    else:
        within = (times >= window[0]) & (times <= window[1])
        if not within.any():
            raise InputError(f"the window {window} has no sample from {times[0]} to {times[-1]} s")
        columns, microvolts = [name], microvolts[:, within].mean(axis=1, keepdims=True)

    held: list[StrPath] = []
    ends = np.cumsum([len(table) for _, table in tables])
    for (file, table), part in zip(tables, np.split(microvolts, ends[:-1]), strict=True):
        if any(column in columns or str(column).startswith(f"{name}@") for column in table):
            raise InputError(f"the events already have a column for {name}; rename it")
        held.append(Held(file, pd.concat([table, pd.DataFrame(part, columns=columns)], axis=1)))
    return held, name if window else f"{name}@*"


def _repetition_time(name: str, image: Any) -> float:
    unit = image.header.get_xyzt_units()[1]
    step = float(image.header.get_zooms()[3])
    if unit not in _SECONDS or not step > 0:
        raise InputError(f"{name}: the header has no TR with a unit of time; give tr")
    return float(f"{step * _SECONDS[unit]:.6g}")


def _region_means(name: str, image: Any, labels: Any) -> dict[int, NDArray[np.float64]]:
    """The mean of each region that has a voxel on the image's grid."""
    nilearn = require("nilearn.image", "nilearn", "images=")
    maskers = require("nilearn.maskers", "nilearn", "images=")
    placed = nilearn.resample_to_img(labels, image, interpolation="nearest")
    numbers = [int(number) for number in np.unique(nilearn.get_data(placed)) if number]
    if not numbers:
        raise InputError(f"{name}: no voxel is in the mask or the atlas; are they in its space?")
    means = maskers.NiftiLabelsMasker(placed, standardize=None).fit_transform(image)
    return dict(zip(numbers, np.asarray(means, dtype=np.float64).T, strict=True))


def _parcellations(
    mask: Any, atlas: Any, names: Mapping[int, str] | None
) -> list[tuple[Any, dict[int, str]]]:
    """Images of whole numbers, each with its regions' names. Masks may overlap, so stay apart."""
    nilearn = require("nilearn.image", "nilearn", "images=")
    if (mask is None) == (atlas is None):
        raise InputError("images need either a mask or an atlas")
    if atlas is not None:
        atlas = nilearn.load_img(atlas)
        numbers = np.unique(nilearn.get_data(atlas))
        if atlas.ndim != 3 or (numbers != np.round(numbers)).any():
            raise InputError("an atlas must be one volume, with a whole number for each region")
        if unknown := sorted(set(names or ()) - set(numbers.tolist())):
            raise InputError(f"atlas_labels names {unknown}, which the atlas does not have")
        return [(atlas, dict(names or {int(n): f"region_{int(n)}" for n in numbers if n}))]
    found = []
    for name, image in (mask if isinstance(mask, Mapping) else {"mask": mask}).items():
        image = nilearn.load_img(image)
        voxels = np.nan_to_num(nilearn.get_data(image))
        if image.ndim != 3 or len(np.unique(voxels[voxels != 0])) > 1:
            raise InputError(f"{name}: a mask must be one volume of 0 and 1; threshold it")
        found.append((nilearn.new_img_like(image, (voxels != 0).astype(np.int8)), {1: str(name)}))
    return found


def as_series(
    images: Mapping[Any, Any],
    mask: Any,
    atlas: Any,
    names: Mapping[int, str] | None,
    read_tr: bool,
) -> tuple[list[pd.DataFrame], float | None]:
    """A table of regions' means for each run, and the TR of their headers if that is wanted."""
    nilearn = require("nilearn.image", "nilearn", "images=")
    if not isinstance(images, Mapping):
        raise InputError("give images as a dict by id, as in {'01': 'sub-01_bold.nii.gz'}")
    _by_person(images, "images")
    parcellations = _parcellations(mask, atlas, names)
    tables, steps = [], set()
    for person, given in images.items():
        runs = given if isinstance(given, list | tuple) else [given]
        for number, source in enumerate(runs, start=1):
            file = Path(source).name if isinstance(source, str | os.PathLike) else ""
            name = file or f"{person}, run {number}"
            image = nilearn.load_img(source)
            if image.ndim != 4:
                raise InputError(f"{name}: a run must have four dimensions, not {image.ndim}")
            if read_tr:
                steps.add(_repetition_time(name, image))
            visit, run = _entity(file, "ses"), _entity(file, "run")
            if visit is None and run is None and len(runs) > 1:
                run = str(number)
            whose = {"subject": str(person), "visit": visit, "run": run}
            columns: dict[str, Any] = {key: value for key, value in whose.items() if value}
            for labels, regions in parcellations:
                means = _region_means(name, image, labels)
                absent = np.full(image.shape[3], np.nan)
                columns |= {region: means.get(n, absent) for n, region in regions.items()}
            tables.append(pd.DataFrame(columns))
    if len(steps) > 1:
        raise InputError(f"the images' TRs differ, being {sorted(steps)} s; test each set apart")
    return tables, steps.pop() if steps else None
