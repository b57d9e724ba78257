"""Python values as the options and inputs that commands take."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evoke._library import Held, StrPath

Model = StrPath | Mapping[str, Any]
Table = StrPath | pd.DataFrame
_PATH_KEYS = (
    "file",
    "recordings",
    "events",
    "participants",
    "sidecar",
    "map",
    "lead_field",
    "regions",
    "include",
)
_LAYOUT_KEYS: tuple[str, ...] = (
    "map",
    "missing",
    "time_unit",
    "encoding",
    "participants_encoding",
    "by",
)
_LAYOUT_KEYS += ("first_deck", "trust_decks")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be a setting; use numbers, text and lists")


def as_json(value: Any, default: Callable[[Any], Any] = _plain) -> str:
    """JSON is also YAML, so every reader takes it."""
    return json.dumps(value, default=default, ensure_ascii=False)


class _ArrayFound(Exception):
    """With what was given, and its numbers."""


def _plain_until_array(value: Any) -> Any:
    """A vector may hold names, and what is not a finite number is refused as it is spelt."""
    is_array = isinstance(value, np.ndarray) or hasattr(value, "__array_namespace__")
    if is_array and value.ndim > 1 and value.size and not np.ma.is_masked(value):
        numbers = np.asarray(value)
        if numbers.dtype.kind in "fiu" and np.isfinite(numbers).all():
            raise _ArrayFound(value, numbers)
    return _plain(value)


def _around_arrays(content: Any) -> Any:
    """Arrays in dicts and lists, with the JSON of each part that holds none."""
    try:
        return as_json(content, _plain_until_array).encode()
    except _ArrayFound as found:
        if found.args[0] is content:
            return found.args[1]
    if not isinstance(content, Mapping):
        return [_around_arrays(item) for item in content]
    keys = json.loads(as_json(dict.fromkeys(content)))
    if len(keys) < len(content):  # such as 1 and "1", which the library refuses
        return as_json(content).encode()
    return dict(zip(keys, map(_around_arrays, content.values()), strict=True))


def as_sets(settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Two underscores stand for a dot. A dict changes only the keys that it names, except that
    groups and a sweep are replaced whole."""
    pairs = []
    for key, value in settings.items():
        path = key.replace("__", ".")
        merged = isinstance(value, Mapping) and value and path not in ("groups", "sweep")
        pairs += [(f"{path}.{k}", v) for k, v in value.items()] if merged else [(path, value)]
    return [("--set", f"{path}={as_json(value)}") for path, value in pairs]


def as_options(**options: Any) -> list[tuple[str, str]]:
    """None and False leave an option out; a sequence is joined by commas."""

    def text(value: Any) -> str:
        if isinstance(value, list | tuple | range | np.ndarray):
            return ",".join(map(text, value))
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        return "true" if value is True else value if isinstance(value, Held) else str(value)

    return [
        ("--" + name.replace("_", "-"), text(value))
        for name, value in options.items()
        if value is not None and value is not False
    ]


def as_pairs(**maps: Mapping[Any, Any] | None) -> list[tuple[str, str]]:
    """A dict for each of the options that take pairs, as --columns does."""
    return [
        (f"--{name}", f"{key}={value}")
        for name, given in maps.items()
        for key, value in (given or {}).items()
    ]


def as_layout(options: dict[str, Any]) -> list[tuple[str, str]]:
    """Takes out of `options` those that say how people's files are laid out (docs/data.md)."""
    taken = {name: options.pop(name, None) for name in _LAYOUT_KEYS}
    if isinstance(taken["map"], Mapping):
        taken["map"] = Held("map.yaml", as_json(taken["map"]).encode())
    maps = {name: options.pop(name, None) for name in ("columns", "values", "labels", "select")}
    return as_options(**taken) + as_pairs(**maps)


def as_document(name: str, content: Any) -> Held:
    return Held(name, _around_arrays(content))


def as_table(name: str, table: Table) -> StrPath:
    return Held(name, table) if isinstance(table, pd.DataFrame) else table


def as_tables(stem: str, tables: Table | Iterable[Table]) -> list[StrPath]:
    if isinstance(tables, str | os.PathLike | pd.DataFrame):
        return [as_table(f"{stem}.tsv", tables)]
    return [as_table(f"{stem}_{n}.tsv", table) for n, table in enumerate(tables, start=1)]


def as_model(model: Model) -> StrPath:
    """A dict has the keys of a model file, or else SPM's fields."""
    if not isinstance(model, Mapping):
        return model
    if "factors" in model:
        return as_document("model.yaml", model)
    fields = {
        name: [value] if name in tuple("ABCDabcd") and isinstance(value, np.ndarray) else value
        for name, value in model.items()
    }
    for name in fields.keys() & {"zeta", "chi"}:  # JSON has no infinity
        fields[name] = np.clip(fields[name], -1e300, 1e300)
    trials = {"trials": fields.pop("trials")} if "trials" in fields else {}
    return as_document("model.json", {"model": fields, **trials})


def as_pipeline(pipeline: Model) -> StrPath:
    """A dict has no folder of its own, so the files that it names are found from here."""

    def anchored(value: Any, is_path: bool) -> Any:
        if isinstance(value, Mapping):
            return {k: anchored(v, k in _PATH_KEYS) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [anchored(item, is_path) for item in value]
        found = is_path and isinstance(value, str) and os.path.exists(value)
        return Path(value) if found else value

    if not isinstance(pipeline, Mapping):
        return pipeline
    return as_document("pipeline.yaml", anchored(pipeline, False))


def as_model_or_pipeline(given: Model) -> StrPath:
    is_model = isinstance(given, Mapping) and given.keys() & {"factors", "A", "a"}
    return as_model(given) if is_model else as_pipeline(given)
