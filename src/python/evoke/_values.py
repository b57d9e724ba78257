"""Arrays, tables and bytes as the library's evoke_value, and back."""

import ctypes as c
import struct
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

NOTHING, BYTES, NUMBERS, TEXTS, LIST, MAP = range(6)


class Value(c.Structure):
    _fields_ = (
        ("kind", c.c_int),
        ("name", c.c_char_p),
        ("items", c.c_void_p),
        ("count", c.c_size_t),
        ("sizes", c.POINTER(c.c_size_t)),
        ("rank", c.c_size_t),
    )


def _column(name: Any, cells: "pd.Series[Any]", owners: list[Any]) -> Value:
    """Whole numbers too long for a double, as some ids are, go as text."""
    kind = cells.dtype.kind
    if kind == "f" or (kind in "iu" and not (cells.abs() > 2**53).any()):
        return as_value(str(name), cells.to_numpy(float, na_value=np.nan), owners)
    texts = [
        b"n/a" if missing else str(cell).strip(" ").encode()
        for cell, missing in zip(cells.tolist(), cells.isna().tolist(), strict=True)
    ]
    if b"\0" in b"".join(texts):
        raise ValueError(f"column {name!r} holds a zero byte, which no text can")
    owners.append((c.c_char_p * len(texts))(*texts))
    return Value(TEXTS, str(name).encode(), c.addressof(owners[-1]), len(texts))


def as_value(name: str, given: Any, owners: list[Any]) -> Value:
    """The value points into objects that are added to `owners`, and lasts as long as they do."""
    if isinstance(given, bytes):
        owners.append(given)  # Python keeps a zero after its bytes, as the library asks
        return Value(BYTES, name.encode(), c.cast(c.c_char_p(given), c.c_void_p).value, len(given))
    if isinstance(given, np.ndarray):
        numbers = np.asarray(given, dtype=float, order="F")
        owners.append(numbers)
        sizes = (c.c_size_t * numbers.ndim)(*numbers.shape)
        return Value(NUMBERS, name.encode(), numbers.ctypes.data, numbers.size, sizes, numbers.ndim)
    if isinstance(given, pd.DataFrame):
        names = given.index.names if any(given.index.names) else []
        levels = [
            (n or "", given.index.get_level_values(i).to_series()) for i, n in enumerate(names)
        ]
        items = [_column(heading, cells, owners) for heading, cells in [*levels, *given.items()]]
    else:
        pairs = given.items() if isinstance(given, Mapping) else [("", item) for item in given]
        items = [as_value(key, item, owners) for key, item in pairs]
    owners.append((Value * len(items))(*items))
    kind = LIST if isinstance(given, list) else MAP
    return Value(kind, name.encode(), c.addressof(owners[-1]), len(items))


def from_value(value: Value) -> Any:
    """A copy, which outlasts the library's own."""
    return _copy(_FIELDS.unpack(bytes(value)), _Names())


# A solved trial is dozens of small arrays, and ctypes makes an object for each field that it reads.
# So values are read as tuples, and by their addresses, through one view of all memory.
_FIELDS = struct.Struct("iPPNPN")
_SIZES = [struct.Struct(f"{rank}N") for rank in range(65)]
_FIRST = 8  # a view cannot start at null
_ALL = memoryview((c.c_char * (sys.maxsize - _FIRST)).from_address(_FIRST))
_DOUBLE = np.dtype(float)


class _Names(dict[int, str]):
    def __missing__(self, address: int) -> str:
        return self.setdefault(address, c.string_at(address).decode())


def _copy(fields: tuple[int, ...], names: _Names) -> Any:
    kind, _, items, count, sizes, rank = fields
    start = items and items - _FIRST
    if kind == NUMBERS:
        shape = _SIZES[rank].unpack_from(_ALL, sizes and sizes - _FIRST)
        return np.ndarray(shape, _DOUBLE, _ALL, start, None, "F").copy("F")
    if kind == NOTHING:
        return None
    if kind == BYTES:
        return c.string_at(items, count)
    if kind == TEXTS:
        texts: Any = (c.c_char_p * count).from_address(items)
        return [text.decode() for text in texts[:]]
    parts = _FIELDS.iter_unpack(_ALL[start : start + count * _FIELDS.size])
    if kind == LIST:
        return [_copy(part, names) for part in parts]
    return {names[part[1]]: _copy(part, names) for part in parts}
