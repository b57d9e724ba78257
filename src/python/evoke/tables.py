"""Reading evoke's tables, with every name as it was given and every number to its last digit."""

import os
import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evoke._library import MEMORY, Held, InputError, StrPath, perform

_NAMES = {"group", "group_a", "group_b", "file"}
_IDENTIFIERS = {"agent", "subject", "participant", "participant_id", "run"}
# In a table of agents these could be a user's covariates, and so numbers.
_LABELS = {"condition", "condition_a", "condition_b", "contrast", "signal", "region", "electrode"}
_LABELS |= {"model", "fitted", "term", "with", "stimulus", "option", "offered"}
_TEXTS = ",".join(_NAMES | _IDENTIFIERS | _LABELS | {"conditions"})
_WHOLE = re.compile(r"n/a|0|-?[1-9][0-9]{0,14}").fullmatch
_NUMBER = re.compile(r"n/a|-?((0|[1-9][0-9]*)(\.[0-9]+)?(e[+-][0-9]+)?|inf)").fullmatch


def _typed(name: str, cells: list[str], of_agents: bool) -> Any:
    """Numbers only if all are written as evoke writes them, so that 007 stays a name."""
    if name in _NAMES:
        return pd.Series(cells, dtype=str).array
    if name == "converged" and not of_agents:  # as text, "false" would pass an `if`
        return np.array(cells) == "true"
    given: list[Any] = [np.nan if cell == "n/a" else cell for cell in cells]
    if name != "conditions" and (name not in _LABELS or of_agents):
        if all(map(_WHOLE, cells)):
            return np.array(given, dtype=object).astype("float64" if "n/a" in cells else "int64")
        if name not in _IDENTIFIERS and all(map(_NUMBER, cells)):
            return np.array(given, dtype=object).astype("float64")
    return pd.Series(given, dtype=str).array


def _runs(texts: bytes, lengths: Any) -> tuple[Any, Any]:
    return np.array(texts.decode().split("\0")[:-1], dtype=object), lengths.astype(int)


def _column(name: str, read: Any, of_agents: bool) -> Any:
    """The library gives decimals as they are, and the rest as runs of equal texts."""
    if isinstance(read, np.ndarray):
        return read
    texts, lengths = _runs(*read)
    codes, distinct = pd.factorize(texts)
    return _typed(name, distinct.tolist(), of_agents).take(codes.repeat(lengths))


def read_log(path: StrPath, encoding: str | None) -> pd.DataFrame:
    """A user's table, found as the commands find it, with every cell as text."""
    options = [("--log", "true"), *([("--encoding", encoding)] if encoding else [])]
    columns = perform("table", [path], options, MEMORY + "columns").output
    return pd.DataFrame({name: np.repeat(*_runs(*read)) for name, read in columns.items()})


def read_table(path: StrPath | BytesIO) -> pd.DataFrame:
    """A table that evoke wrote. Only n/a is missing, and the apostrophe that keeps a spreadsheet
    from running a name as a formula is taken off."""
    if isinstance(path, str | os.PathLike):
        held = Held(Path(path).name, Path(path).expanduser().read_bytes())
    else:
        held = Held("table", path.read())
    columns = perform("table", [held], [("--texts", _TEXTS)], MEMORY + "columns").output
    typed = {name: _column(name, read, "agent" in columns) for name, read in columns.items()}
    return pd.DataFrame(typed, copy=False)


def _agent_named(rows: pd.DataFrame, given: str) -> str:
    """The agent whose exported files have this label, such as sub-01; else the name as given."""

    def bare(name: str) -> str:
        return re.sub("[^A-Za-z0-9]", "", name.removeprefix("sub-"))

    names = rows[["group", "agent"]].drop_duplicates().agent.astype(str).tolist()
    found = [name for name in names if bare(name) == bare(given)]
    return found[0] if len(found) == 1 and bare(given) and given not in names else given


def select(rows: pd.DataFrame, what: str, **wanted: str | int | None) -> pd.DataFrame:
    """The rows that have each wanted name; None takes all."""
    if wanted.get("agent") is not None:
        wanted["agent"] = _agent_named(rows, str(wanted["agent"]))
    for column, value in wanted.items():
        names = rows[column].astype(str)
        if value is not None and str(value) not in names.to_numpy():
            known = ", ".join(names.unique()[:8])
            raise InputError(f"there is no {column} '{value}' with {what}; there are {known}")
        rows = rows if value is None else rows[names == str(value)]
    return rows
