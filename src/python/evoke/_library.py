"""The C library through ctypes: its structs, and a call that Ctrl-C can stop."""

import ctypes as c
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from evoke._progress import Bar
from evoke._values import Value, as_value, from_value

OK, FAILED, BAD_INPUT, STOPPED = range(4)
MEMORY = "/<memory>/"


class Error(Exception):
    """A failure that the C library reported, with its message."""


class InputError(Error, ValueError):
    """A file or a setting was refused. The message gives the place, the value and the remedy."""


class Failure(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1024))

    def exception(self, status: int) -> Error:
        kind = InputError if status == BAD_INPUT else Error
        return kind(self.message.decode(errors="replace").replace(MEMORY, ""))


class Option(c.Structure):
    _fields_ = (("name", c.c_char_p), ("value", c.c_char_p))


class Transition(c.Structure):
    _fields_ = (("state", c.c_int), ("reward", c.c_double), ("tics", c.c_int), ("done", c.c_bool))


Progress = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_double)
Notice = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
Reset = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_uint64, c.POINTER(c.c_int), c.POINTER(Failure))
Step = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_int, c.POINTER(Transition), c.POINTER(Failure))
Receive = c.CFUNCTYPE(None, c.c_void_p, c.POINTER(Value))


class Memory(c.Structure):
    _fields_ = (
        ("held", c.POINTER(Value)),
        ("held_count", c.c_size_t),
        ("receive", Receive),
        ("context", c.c_void_p),
    )


class Listener(c.Structure):
    _fields_ = (("progress", Progress), ("notice", Notice), ("context", c.c_void_p))


class WorldCallbacks(c.Structure):
    _fields_ = (("reset", Reset), ("step", Step), ("context", c.c_void_p), ("name", c.c_char_p))


class Request(c.Structure):
    _fields_ = (
        ("inputs", c.POINTER(c.c_char_p)),
        ("input_count", c.c_size_t),
        ("output", c.c_char_p),
        ("options", c.POINTER(Option)),
        ("option_count", c.c_size_t),
        ("world", c.POINTER(WorldCallbacks)),
        ("listener", Listener),
        ("memory", Memory),
    )


library = c.CDLL(os.environ.get("EVOKE_LIBRARY") or str(Path(__file__).with_name("libevoke.so")))
library.evoke_version.restype = c.c_char_p
library.evoke_stepper_size.restype = c.c_size_t
library.evoke_vision_locate.restype = library.evoke_stepper_free.restype = None

StrPath = str | os.PathLike[str]
Options = Sequence[tuple[str, str]]


class World(Protocol):
    """What agents can play in. States and actions count from 0."""

    name: str

    def reset(self, seed: int) -> int:
        """Starts an episode, and gives its first state."""

    def step(self, action: int) -> tuple[int, float, int, bool]:
        """Gives the next state, the reward, the tics taken, and whether the episode is over."""


def call(function: str, *arguments: Any) -> None:
    """Calls a function whose last argument is an evoke_error, and raises what it reports."""
    failure = Failure()
    if status := getattr(library, function)(*arguments, c.byref(failure)):
        raise failure.exception(status)


def encode(text: StrPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InputError(f"{text!r} holds a zero byte, which no path or setting can")
    return encoded


class Held(str):
    """A value, under the path by which a command finds it in memory."""

    value: Value
    owners: list[Any]

    def __new__(cls, name: str, content: Any) -> "Held":
        held = super().__new__(cls, MEMORY + name)
        held.owners = []
        try:
            held.value = as_value(held, content, held.owners)
        except ValueError as problem:
            raise InputError(f"{name}: {problem}") from None
        return held


def request_of(inputs: Sequence[StrPath], options: Options, output: StrPath | None) -> Request:
    """What is Held among the inputs and options must outlast the request."""
    pairs = [Option(encode(name), encode(value)) for name, value in options]
    held = [x.value for x in [*inputs, *(value for _, value in options)] if isinstance(x, Held)]
    return Request(
        inputs=(c.c_char_p * len(inputs))(*map(encode, inputs)),
        input_count=len(inputs),
        output=None if output is None else encode(output),
        options=(Option * len(pairs))(*pairs),
        option_count=len(pairs),
        memory=Memory((Value * len(held))(*held), len(held)),
    )


class Job:
    """One command. It runs on a thread of its own, since Python raises KeyboardInterrupt only on
    the main thread and only while that is not in C."""

    def __init__(self, command: str, request: Request, world: World | None) -> None:
        self.command, self.request, self.world = command, request, world
        self.notices: list[str] = []
        self.opening = 0  # how many of them came before any work was done
        self.output: Any = None  # if its path is in memory
        self.share_done = 0.0
        self.problem: BaseException | None = None  # the first; it also tells the library to stop
        self.watched, self.finished = threading.Event(), threading.Event()

    def perform(self) -> "Job":
        bar = Bar()
        try:
            threading.Thread(target=self._work, name=f"evoke {self.command}").start()
        except BaseException as interruption:  # the thread may exist, and must then do nothing
            self.problem = interruption
            self.watched.set()
            raise
        while not self.finished.is_set():
            try:
                self.watched.set()
                self.finished.wait(0.1)
                bar.show(self.share_done, self.notices[: self.opening])
            except BaseException as interruption:
                self.problem = interruption
        bar.clear()
        if self.problem:
            raise self.problem
        return self

    def _work(self) -> None:
        try:
            self.watched.wait()
            if self.problem:
                return
            self.request.listener = Listener(Progress(self._progress), Notice(self._notice))
            self.request.memory.receive = Receive(self._receive)
            if self.world:
                self.request.world = c.pointer(self._callbacks(self.world))
            call(f"evoke_command_{self.command}", c.byref(self.request))
        except BaseException as problem:
            self.problem = self.problem or problem
        finally:
            self.request.listener, self.request.world = Listener(), None
            self.request.memory.receive = Receive()
            self.finished.set()

    def _progress(self, _context: int, share_done: float) -> bool:
        self.share_done = share_done
        return self.problem is None

    def _notice(self, _context: int, line: bytes) -> None:
        self.notices.append(line.decode(errors="replace").replace(MEMORY, ""))
        self.opening += self.share_done == 0

    def _receive(self, _context: int, output: Any) -> None:
        try:
            self.output = from_value(output[0])
        except BaseException as problem:
            self.problem = self.problem or problem

    def _guard(self, move: Callable[[Any, Any], None]) -> Callable[..., int]:
        """An exception cannot cross C, so it is kept and the library is told to stop."""

        def guarded(_context: int, given: int, answer: Any, failure: Any) -> int:
            try:
                if self.problem is None:
                    move(given, answer)
                    return OK
            except BaseException as problem:
                self.problem = self.problem or problem
            failure[0] = Failure(STOPPED, b"stopped")
            return STOPPED

        return guarded

    def _callbacks(self, world: World) -> WorldCallbacks:
        def reset(seed: int, state: Any) -> None:
            state[0] = world.reset(seed >> 32)

        def step(action: int, transition: Any) -> None:
            transition[0] = Transition(*world.step(action))

        return WorldCallbacks(
            Reset(self._guard(reset)), Step(self._guard(step)), None, encode(world.name)
        )


def perform(
    command: str,
    inputs: Sequence[StrPath],
    options: Options,
    output: StrPath | None,
    world: World | None = None,
) -> Job:
    return Job(command, request_of(inputs, options, output), world).perform()
