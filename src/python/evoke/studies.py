"""The commands that write a result folder.

Without `output`, that folder is temporary and lasts as long as the Result; `save` keeps it."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from evoke._arguments import Model, Table, as_options, as_sets, scratch
from evoke._library import Options, StrPath, World, perform
from evoke.doom import Doom
from evoke.environment import Environment
from evoke.result import Result


def result_of(
    command: str,
    inputs: Sequence[StrPath],
    options: Options,
    output: StrPath | None,
    world: World | None = None,
) -> Result:
    if output is not None:
        return Result(output, perform(command, inputs, options, output, world))
    temporary = tempfile.TemporaryDirectory(prefix="evoke-")
    try:
        result = result_of(command, inputs, options, Path(temporary.name, "result"), world)
    except BaseException:
        temporary.cleanup()
        raise
    result._temporary = temporary
    return result


def run(
    pipeline: Model,
    output: StrPath | None = None,
    *,
    world: str | Environment | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Result:
    """Runs a pipeline: a file, a shipped name, or a dict with a file's keys.

    `settings` change it, as in `agents=20`, `task={"episodes": 8}` or `groups__anhedonic__alpha=2`.
    `world` is "arena", "vizdoom" for the real game, or an Environment."""
    task = world.task if isinstance(world, Environment) else {"world": world}
    options = as_sets(settings) + as_options(threads=threads, overwrite=overwrite)
    options += as_sets({"task": task} if world else {})
    with scratch() as files, Doom() as game:
        played = world if isinstance(world, Environment) else game
        return result_of("run", [files.pipeline(pipeline)], options, output, played)


def predict(
    model: Model,
    events: Table | Iterable[Table] = (),
    output: StrPath | None = None,
    *,
    participants: Table | None = None,
    tr: float | None = None,
    scans: int | Sequence[int] | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Result:
    """Leads a model, or a pipeline's agent, through people's recorded trials.

    `events` are DataFrames, files or folders. `settings` change the pipeline, as for `run`."""
    with scratch() as files:
        listed = None if participants is None else files.table("participants.tsv", participants)
        options = [("--events", os.fspath(path)) for path in files.tables("events", events)]
        options += as_options(participants=listed, tr=tr, scans=scans)
        options += as_options(threads=threads, overwrite=overwrite) + as_sets(settings)
        return result_of("predict", [files.model_or_pipeline(model)], options, output)
