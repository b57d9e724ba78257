"""Single stages, from arrays to arrays."""

import logging
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from evoke._arguments import Model, as_model, as_options, as_sets
from evoke._library import MEMORY, Held, InputError, Options, StrPath, perform
from evoke.tables import read_table

Trial = dict[str, Any]
STEP_SECONDS = 0.015


def _output(command: str, inputs: Sequence[StrPath], options: Options) -> Any:
    job = perform(command, inputs, options, MEMORY + command)
    for notice in job.notices:
        logging.getLogger("evoke").warning(notice)
    return job.output


def _indices(numbers: NDArray[np.float64]) -> NDArray[Any]:
    """None stands for one that is missing."""
    if not math.isnan(sum(numbers.ravel("K").tolist())):  # quicker than NumPy, for so few
        return numbers.astype(int)
    missing = np.isnan(numbers)
    return np.where(missing, np.array(None), np.where(missing, 0, numbers).astype(int))


def _trial(fields: Trial) -> Trial:
    for name in "sou":
        fields[name] = _indices(fields[name])
    for name in fields.keys() & {*"abcdD"}:
        fields[name] = [np.array([]) if part is None else part for part in fields[name]]
    for run in fields.get("mdp", ()):
        _trial(run)
    return fields


def solve(
    model: Model,
    trials: int | None = None,
    seed: int = 1,
    *,
    variable: str | None = None,
    **settings: Any,
) -> list[Trial]:
    """Solves a model: a file, a shipped name, or a dict of SPM's fields or of a model file's keys.

    Each trial is a dict with SPM's fields in SPM's shapes, a list standing for a cell array. As in
    SPM, s, o, u and V count from 1."""
    options = as_options(trials=trials, seed=seed, variable=variable) + as_sets(settings)
    solved = _output("solve", [as_model(model)], options)
    if "trials" not in solved:
        raise InputError(f"{model} holds {len(solved['agents'])} agents; save one row of trials")
    return [_trial(fields) for fields in solved["trials"]]


@lru_cache(maxsize=16)
def _headings(*names: str) -> pd.Index:
    return pd.Index(names)


def _frame(columns: Mapping[str, NDArray[np.float64]]) -> pd.DataFrame:
    """Several times as quick as from the dict. Its headings are its own, to be renamed."""
    block = np.array([*columns.values()]).T
    return pd.DataFrame(block, columns=_headings(*columns).copy(deep=True), copy=False)


def _times(samples: int, step: float | None) -> NDArray[np.float64]:
    return np.arange(samples, dtype=float) * (STEP_SECONDS if step is None else step)


def _timed(name: str, table: pd.DataFrame, step: float | None) -> Held:
    if not {"time", "time (s)"} & {*table.columns, *table.index.names}:
        table = table.assign(time=_times(len(table), step))
    elif step is not None:
        raise InputError("step is for arrays; a table's time column gives its step")
    return Held(name, table)


def _rates(trial: Trial) -> Trial:
    runs: Trial = {"mdp": [_rates(run) for run in trial["mdp"]]} if "mdp" in trial else {}
    runs |= {"N": np.array(trial["N"], dtype=float, ndmin=1)} if "N" in trial else {}
    return {"xn": [np.asarray(factor, dtype=float) for factor in trial["xn"]], **runs}


def lfp(
    updates: ArrayLike | pd.DataFrame | Trial | Sequence[Trial],
    step: float | None = None,
    *,
    band: tuple[float, float] | None = None,
    units: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Band-passes rates [sample, unit], or the trials of `solve`, into time, lfp and rms.

    `step` is in seconds (0.015) and `band` in hertz (4 to 32). `units` adds a column for each.
    `options` are those of `evoke lfp`: filter, factor and level."""
    given: Any = [updates] if isinstance(updates, Mapping) else updates
    options = {"band": band, "units": units, **options}
    if isinstance(given, list | tuple) and given and isinstance(given[0], Mapping):
        source = Held("trials", list(map(_rates, given)))
        options["step_ms"] = None if step is None else 1000 * step
    elif isinstance(given, pd.DataFrame):
        source = _timed("updates", given, step)
    else:
        rates = np.asarray(given, dtype=float)
        if rates.ndim not in (1, 2) or rates.size == 0:
            raise InputError(f"the rates have shape {rates.shape}; give [sample, unit]")
        by_sample = rates.reshape(len(rates), -1).T  # the library's first index runs fastest
        source = Held("updates", {"time": _times(len(rates), step), "unit_": by_sample})
    return _frame(_output("lfp", [source], as_options(**options)))


def bold(
    drive: ArrayLike | pd.DataFrame,
    step: float | None = None,
    *,
    gain: float | None = None,
    tr: float | None = None,
    slice_time_ref: float | None = None,
    sidecar: StrPath | None = None,
    column: str = "rms",
    **constants: Any,
) -> pd.DataFrame:
    """Runs the balloon model on a drive, or on the table of `lfp`, giving time and bold in percent.

    `step` (0.015) and `tr` are in seconds. Choose constants as `constants="friston"`, and change
    one as `kappa=0.7`."""
    if isinstance(drive, pd.DataFrame):
        source = _timed("drive", drive, step)
    else:
        values = np.asarray(drive, dtype=float)
        if values.ndim != 1:
            raise InputError(f"the drive has shape {values.shape}; give one value for each sample")
        source = Held("drive", {"time": _times(len(values), step), column: values})
    options = as_options(gain=gain, tr=tr, slice_time_ref=slice_time_ref, sidecar=sidecar)
    options += as_options(column=column) + as_sets(constants)
    return _frame(_output("bold", [source], options))


def locate(*frames: StrPath, figure: StrPath | None = None) -> pd.DataFrame:
    """Finds the monster in PNG frames: file, x, bin3 and bin5. `figure` draws how one was read."""
    return read_table(BytesIO(_output("locate", frames, as_options(figure=figure))))


def new(name: str | None = None) -> str:
    """The text of a shipped pipeline or model; without a name, a list of them."""
    return str(_output("new", [name] if name else [], []), "utf-8")
