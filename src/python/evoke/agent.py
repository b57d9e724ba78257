"""One agent, stepped by hand."""

import ctypes as c
import math
import operator
import threading
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evoke._arguments import Model, as_model, as_sets
from evoke._library import Failure, InputError, call, library, request_of
from evoke._values import Value, from_value

Name = str | int | None
Names = Name | Sequence[Name] | Mapping[str, Name]
_TELL_NAMES, _TELL_COUNTS = 0, 2
_DONE, _BELIEFS, _W, _R, _P, _READOUTS, _UPDATES, _COUNTS = _READINGS = range(8)
_ITERATIONS = 16


def _index(given: Name, part: str, names: list[str], what: str) -> int:
    if given is None:
        return -1
    if isinstance(given, str):
        if given in names:
            return names.index(given)
    elif 0 <= (index := operator.index(given)) < len(names):
        return index
    raise InputError(
        f"'{part}' has no {what} {given!r}; use one of {names}, or 0 to {len(names) - 1}"
    )


def _in_order(given: Any, parts: dict[str, list[str]], what: str) -> Any:
    """One name, index or None for each part."""
    if not isinstance(given, (list, tuple)):
        if isinstance(given, Mapping):
            for part in given.keys() - parts.keys():
                raise InputError(f"{part!r} takes no {what}; use {list(parts)}")
            return map(given.get, parts)
        if isinstance(given, (str, int)) or np.ndim(given) == 0:
            if len(parts) == 1:
                return (given,)
            raise InputError(f"give one {what} for each of {list(parts)}, not {given!r}")
    if len(given) != len(parts):
        raise InputError(f"give one {what} for each of {list(parts)}, not {given!r}")
    return given


def _indices(given: Names, parts: dict[str, list[str]], what: str) -> list[int]:
    if given is None:
        return [-1] * len(parts)
    return list(map(_index, _in_order(given, parts, what), parts, parts.values(), repeat(what)))


def _series(values: NDArray[np.float64], index: pd.Index, name: str) -> pd.Series:
    """With an index of its own, which the caller may rename."""
    return pd.Series(values, index.view(), name=name, copy=False)


class Agent:
    """Observe, act, observe, and so on. After a trial's last observation the agent learns and
    `done` is true; the next observation begins a new trial.

    The model and settings are as for `evoke.solve`. Outcomes and actions are given by name, or by
    index from 0; several are a sequence, or a dict by modality or factor. Threads that share an
    agent take turns, call by call."""

    def __init__(self, model: Model, seed: int = 1, **settings: Any) -> None:
        if not 0 <= seed < 2**64:
            raise InputError(f"the seed is {seed}; it must be from 0 to 2**64 - 1")
        self._handle = c.c_void_p()
        self._lock = threading.Lock()  # calls into C release the GIL
        inputs = [as_model(model)]
        request = request_of(inputs, as_sets(settings), None)
        call("evoke_stepper_new", c.byref(request), c.c_uint64(seed), c.byref(self._handle))
        # Not at exit, when a daemon thread may still be using it.
        weakref.finalize(self, library.evoke_stepper_free, self._handle).atexit = False
        names = self._tell(_TELL_NAMES)
        self.states: dict[str, list[str]] = names["states"]
        self.outcomes: dict[str, list[str]] = names["outcomes"]
        self.actions: dict[str, list[str]] = {
            factor: actions for factor, actions in names["actions"].items() if len(actions) > 1
        }
        # A step takes microseconds, so all that its calls need is made once.
        self._failure = Failure()
        self._error = c.byref(self._failure)
        self._seen: Any = (c.c_int * len(self.outcomes))()
        self._taken = (c.c_int * len(self.states))()
        self._choosing = [(list(self.states).index(f), f, a) for f, a in self.actions.items()]
        sizes = [library.evoke_stepper_size(self._handle, what) for what in _READINGS]
        self._buffers = [(c.c_double * size)() for size in sizes]
        self._arrays = [np.ctypeslib.as_array(buffer) for buffer in self._buffers]
        self._arrays[_UPDATES] = self._arrays[_UPDATES].reshape(_ITERATIONS, -1)

    def _tell(self, what: int) -> Any:
        value = Value()
        with self._lock:  # the value lasts only until the next call
            call("evoke_stepper_value", self._handle, what, c.byref(value))
            return from_value(value)

    def _read(self, what: int) -> NDArray[np.float64]:
        with self._lock:
            if status := library.evoke_stepper_read(
                self._handle, what, self._buffers[what], self._error
            ):
                raise self._failure.exception(status)
            return self._arrays[what].copy()

    def observe(self, outcomes: Names) -> None:
        """Updates beliefs. None, or a modality that a dict leaves out, was not seen."""
        indices = _indices(outcomes, self.outcomes, "outcome")
        with self._lock:
            self._seen[:] = indices
            if status := library.evoke_stepper_observe(self._handle, self._seen, self._error):
                raise self._failure.exception(status)

    def act(self, actions: Names = None) -> dict[str, str]:
        """Takes these actions or else draws its own, and returns them by factor."""
        given = _indices(actions, self.actions, "action")
        with self._lock:
            taken = self._taken
            taken[:] = [-1] * len(taken)
            for choice, (place, _, _) in enumerate(self._choosing):
                taken[place] = given[choice]
            if status := library.evoke_stepper_act(self._handle, taken, self._error):
                raise self._failure.exception(status)
            return {factor: names[taken[place]] for place, factor, names in self._choosing}

    @property
    def done(self) -> bool:
        """Whether the last observation ended a trial."""
        return bool(self._read(_DONE)[0])

    @cached_property
    def _state_labels(self) -> dict[str, pd.Index]:
        return {factor: pd.Index(states) for factor, states in self.states.items()}

    @property
    def beliefs(self) -> dict[str, pd.Series]:
        """For each factor, the probability of each state now."""
        rest, beliefs = self._read(_BELIEFS), {}
        for factor, states in self._state_labels.items():
            beliefs[factor] = _series(rest[: len(states)], states, factor)
            rest = rest[len(states) :]
        return beliefs

    @cached_property
    def _action_labels(self) -> pd.Index:
        factors = list(self.actions)[::-1]  # the first runs fastest
        index = pd.MultiIndex.from_product([self.actions[f] for f in factors], names=factors)
        return index.reorder_levels(factors[::-1]) if factors[1:] else index.get_level_values(0)

    @property
    def action_probabilities(self) -> pd.Series:
        """Of each action, or of each combination where several factors have a choice."""
        probabilities = self._read(_P)
        if math.isnan(probabilities[0]) or not self.actions:
            raise InputError("there is no action to choose now")
        return _series(probabilities, self._action_labels, "probability")

    @property
    def policy_probabilities(self) -> NDArray[np.float64]:
        """The posterior over policies: SPM's R."""
        return self._read(_R)

    @property
    def precision(self) -> float:
        """Of policies: SPM's w."""
        return float(self._read(_W)[0])

    @property
    def readouts(self) -> dict[str, float]:
        """What it makes of this epoch (docs/sources.md). `chosen_value` is NaN until it acts."""
        names = ("value", "chosen_value", "reward_error", "surprise", "precision_change")
        return dict(zip(names, self._read(_READOUTS).tolist(), strict=True))

    @property
    def updates(self) -> NDArray[np.float64]:
        """[iteration, unit]: the rates after the last observation. Stack them for `evoke.lfp`."""
        return self._read(_UPDATES)

    @cached_property
    def _count_shapes(self) -> dict[str, list[tuple[int, ...] | None]]:
        return {
            kind: [None if part is None else np.shape(part) for part in parts]
            for kind, parts in self._tell(_TELL_COUNTS).items()
            if any(part is not None for part in parts)
        }

    @property
    def counts(self) -> dict[str, list[NDArray[np.float64] | None]]:
        """SPM's a to e as they stand, with None for a part that is not learned."""
        rest = self._read(_COUNTS)

        def take(shape: tuple[int, ...]) -> NDArray[np.float64]:
            nonlocal rest
            part, rest = rest[: math.prod(shape)], rest[math.prod(shape) :]
            return part.reshape(shape, order="F")

        return {
            kind: [None if shape is None else take(shape) for shape in shapes]
            for kind, shapes in self._count_shapes.items()
        }

    def __reduce__(self) -> Any:
        raise TypeError("an Agent lives in C and cannot be copied or pickled; make another")
