"""A result folder, as tables, arrays and a figure."""

import errno
import json
import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evoke._arguments import as_options, as_sets, as_table
from evoke._draws import as_inference_data, file_of
from evoke._extras import require
from evoke._library import MEMORY, Error, InputError, StrPath, call, encode, perform
from evoke._scalp import Scalp
from evoke.tables import read_table, select

if TYPE_CHECKING:
    import mne

Name = str | int | None


class Picture:
    """A PNG that shows itself in Jupyter."""

    def __init__(self, png: bytes) -> None:
        self.png = png

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return f"<Picture of {len(self.png) // 1000} kB>"


def plot(source: "StrPath | pd.DataFrame", output: StrPath | None = None, **look: Any) -> Picture:
    """Draws a result or a table. `look` has the keys of a pipeline's figures section.

    With `output` it is also saved there, as .png, .pdf or .svg."""
    inputs = [as_table("table.tsv", source)]
    relayout = {"columns": None, "height_mm": None} if {"panels", "width_mm"} & {*look} else {}
    changes = as_sets({**relayout, **look})
    if output is not None:
        perform("plot", inputs, changes, output)
    changes += as_options(dpi=None if "dpi" in look else 150)
    return Picture(perform("plot", inputs, changes, MEMORY + "figure.png").output)


def export(result: StrPath, to: str, output: StrPath, **options: Any) -> Path:
    """Writes a result as "bids", "regressors" or "mat", and returns the folder.

    `options` are those of `evoke export`: tr, slice_time_ref, sidecar, rate, signals, voxel,
    atlas, atlas_labels and overwrite."""
    perform("export", [result], as_options(to=to, **options), output)
    return Path(output)


class TemporaryFolder:
    """Holds a result for as long as something refers to it. Pickled, it takes its files along,
    since the process that made it may end first."""

    def __init__(self, files: Mapping[str, bytes] | None = None) -> None:
        root = Path(tempfile.mkdtemp(prefix="evoke-"))
        self.remove = weakref.finalize(self, _remove_own, root, os.getpid())
        self.path = root / "result"
        for name, content in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content)

    def __reduce__(self) -> Any:
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return TemporaryFolder, ({str(p.relative_to(self.path)): p.read_bytes() for p in paths},)


def _remove_own(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked process must leave its parent's folder alone
        shutil.rmtree(folder, ignore_errors=True)


class Result:
    """Each table of the folder is an attribute: `result.episodes` is episodes.tsv.

    Agents, episodes and decisions count from 1, as in the files."""

    def __init__(self, folder: StrPath, notices: Sequence[str] = ()) -> None:
        call("evoke_result_check", encode(folder))
        self.folder = Path(folder).absolute()
        self.summary = "\n".join(n for n in notices if not n.startswith(("Tables:", "Figure:")))
        self._record = (self.folder / "run.json").read_bytes()
        self.settings: dict[str, Any] = json.loads(self._record)
        self._tables: dict[str, pd.DataFrame] = {}
        self._temporary: TemporaryFolder | None = getattr(folder, "_temporary", None)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tables": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._temporary:
            self.folder = self._temporary.path

    def __fspath__(self) -> str:
        if (self.folder / "run.json").read_bytes() != self._record:
            raise Error(f"{self.folder} now holds another result; load it again")
        return str(self.folder)

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        found = (path.relative_to(self.folder) for path in self.folder.rglob("*.tsv"))
        return sorted(path.with_suffix("").as_posix() for path in found)

    def table(self, name: str) -> pd.DataFrame:
        """Any table, such as "examples/learned"."""
        if name not in self._tables:
            path = Path(self, f"{name}.tsv")
            if not path.is_file():
                raise InputError(f"this result has no table '{name}'; it has {self.tables}")
            self._tables[name] = read_table(path)
        return self._tables[name].copy()

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or "folder" not in vars(self):
            raise AttributeError(name)
        try:
            return self.table(name)
        except InputError as problem:
            raise AttributeError(str(problem)) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for name in self.tables if name.isidentifier())]

    @property
    def step(self) -> float:
        """Seconds between the samples of a trace."""
        if "lfp" not in self.settings:
            raise AttributeError("step")  # __getattr__ then says what the result has
        return float(self.settings["lfp"]["step_ms"]) / 1000

    def _runs(self, **wanted: str | int | None) -> pd.DataFrame:
        if not Path(self, "runs.tsv").exists():
            raise InputError("this result has no traces; it needs an lfp section, and keep: traces")
        return select(self.table("runs"), "traces", **wanted)

    def _trace(self, run: Any, signal: str) -> NDArray[np.float64]:
        path = Path(self, f"{run.traces}_{signal}.npy")
        if not path.exists():
            raise InputError(f"this result keeps no trace '{signal}'; see keep in its pipeline")
        samples = np.load(path)[run.first_sample : run.first_sample + run.samples]
        return np.asarray(samples, dtype=np.float64)

    def traces(self, signal: str = "lfp", group: str | None = None) -> NDArray[np.float64]:
        """[run, sample] of "lfp", "rms", "bold" or "electrode", or of "bold_REGION" and so on.

        Rows follow those of `runs`; a simulated agent has one run. Short ones end in NaN."""
        if signal.split("_")[0] not in ("lfp", "rms", "bold", "electrode"):
            raise InputError(
                f"there is no signal '{signal}'; use lfp, rms, bold or electrode"
                + (", or to_mne for scalp EEG" if signal.startswith("eeg") else "")
            )
        runs = self._runs(group=group)
        traces = np.full((len(runs), runs.samples.max()), np.nan)
        for row, run in zip(traces, runs.itertuples(), strict=True):
            trace = self._trace(run, signal)
            row[: len(trace)] = trace
        return traces

    @overload
    def to_mne(
        self,
        group: str | None = None,
        agent: Name = None,
        run: Name = None,
        *,
        kind: Literal["raw", "lfp"] = "raw",
    ) -> "mne.io.RawArray": ...

    @overload
    def to_mne(
        self,
        group: str | None = None,
        agent: Name = None,
        run: Name = None,
        *,
        kind: Literal["epochs"],
    ) -> "mne.EpochsArray": ...

    @overload
    def to_mne(
        self,
        group: str | None = None,
        agent: Name = None,
        run: Name = None,
        *,
        kind: Literal["evoked"],
        condition: str | None = None,
    ) -> "mne.EvokedArray": ...

    def to_mne(
        self,
        group: str | None = None,
        agent: Name = None,
        run: Name = None,
        *,
        kind: str = "raw",
        condition: str | None = None,
    ) -> Any:
        """Scalp EEG in volts, or the LFP, as one of these kinds:

        - "raw": one run's EEG, annotated by condition; or, with no `eeg` section, its LFP.
        - "epochs": one agent's events in all runs, with their rows of `events` as metadata.
        - "evoked": the average for a `condition`, or for a contrast such as "win - loss". With no
          `agent` it is the group's grand average.
        - "lfp": one run's LFP, a channel for each set of units, with each decision annotated by its
          action. The unit is arbitrary, though MNE labels it volts.

        Where one group, agent or run is needed and none is named, it is the first."""
        mne = require("mne", "mne", "to_mne")
        if kind not in ("raw", "epochs", "evoked", "lfp"):
            raise InputError(f"there is no kind '{kind}'; use raw, epochs, evoked or lfp")
        if condition is not None and kind != "evoked":
            raise InputError("a condition is for kind='evoked'; Epochs take one as epochs['win']")
        if kind == "lfp" or (kind == "raw" and "eeg" not in self.settings):
            return self._lfp(mne, next(self._runs(group=group, agent=agent, run=run).itertuples()))
        scalp = Scalp(mne, self, group=group, agent=agent, run=run)
        if kind == "evoked":
            return scalp.evoked(condition)
        return scalp.epochs() if kind == "epochs" else scalp.raw()

    def _lfp(self, mne: Any, chosen: Any) -> Any:
        named = (f"lfp_{region}" for region in self.settings.get("regions", {}))
        channels = ["lfp", *(n for n in named if Path(self, f"{chosen.traces}_{n}.npy").exists())]
        raw = mne.io.RawArray(
            [self._trace(chosen, channel) for channel in channels],
            mne.create_info(channels, 1 / self.step, "seeg"),
            verbose=False,
        )
        if "decisions" in self.tables:
            made = self.table("decisions")
            for column in ("group", "agent", "run"):
                made = made[made[column].astype(str) == str(getattr(chosen, column))]
            made = made[made.onset <= raw.times[-1]]
            names = made.action.astype(object).fillna("none").astype(str)
            raw.set_annotations(mne.Annotations(made.onset.to_numpy(), 0, names.tolist()))
        return raw

    def to_arviz(self, model: str | None = None) -> Any:
        """The chains of a fit's hierarchy, for `model` or else for the best by `loo_rank`.

        The posterior has `effect` [parameter, term], `sd` [parameter] and `correlation` [pair];
        with paired visits, `sd_visit` and `correlation_visit` too. All are on the probit scale.
        It is an InferenceData before ArviZ 1, and a DataTree since."""
        arviz = require("arviz", "arviz", "to_arviz")
        if "draws/index" not in self.tables:
            raise InputError("this result has no draws; they come from a fit with a hierarchy")
        index = self.table("draws/index")
        if model is None:
            ranked = (
                self.ranking.sort_values(["loo_rank", "rank"]).model
                if "ranking" in self.tables
                else ()
            )
            model = next(name for name in [*ranked, *index.model] if name in {*index.model})
        index = select(index, "draws", model=model)
        if not select(self.sampling, "draws", model=model).converged.all():
            warnings.warn(
                f"{model} did not converge; its draws are only for finding out why", stacklevel=2
            )
        return as_inference_data(arviz, np.load(Path(self, "draws", file_of(model))), index, model)

    def plot(self, output: StrPath | None = None, **look: Any) -> Picture:
        """Draws the figure again; see `evoke.plot`."""
        return plot(self, output, **look)

    def export(self, to: str, output: StrPath, **options: Any) -> Path:
        """Writes the result for other tools; see `evoke.export`."""
        return export(self, to, output, **options)

    def save(self, folder: StrPath) -> "Result":
        """Copies the result to a folder that does not exist yet. It appears whole or not at all."""
        target = Path(folder)
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        # Under this name, the commands clear away one that a killed process left.
        with tempfile.TemporaryDirectory(prefix=".evoke-draft-", dir=target.parent) as draft:
            copy = Path(draft, "result")
            try:
                shutil.copytree(self, copy, ignore=shutil.ignore_patterns(".evoke-*"))
            except shutil.Error as problems:
                raise OSError(f"cannot write {target}: {problems.args[0][0][2]}") from None
            copy.rename(target)
        return Result(target, self.summary.splitlines())

    def _repr_png_(self) -> bytes | None:
        try:
            return self.plot().png
        except InputError:  # it has nothing to draw
            return None

    def __repr__(self) -> str:
        return f"<Result '{self.settings.get('name')}': {', '.join(self.tables)}>"


def load(folder: StrPath) -> Result:
    """Opens a result folder. One in a newer format than this version's is refused."""
    return Result(folder)
