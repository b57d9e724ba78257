"""The commands that write a result folder.

Without `output`, that folder is temporary and lasts as long as the Result; `save` keeps it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from evoke._arguments import (
    Model,
    Table,
    as_json,
    as_layout,
    as_model_or_pipeline,
    as_options,
    as_pairs,
    as_pipeline,
    as_sets,
    as_table,
    as_tables,
)
from evoke._library import InputError, Options, StrPath, World, perform
from evoke._recordings import as_series, with_amplitudes
from evoke.doom import Doom
from evoke.environment import Environment
from evoke.result import Result, TemporaryFolder

if TYPE_CHECKING:
    import mne


def result_of(
    command: str,
    inputs: Sequence[StrPath],
    options: Options,
    output: StrPath | None,
    world: World | None = None,
) -> Result:
    if output is not None:
        return Result(output, perform(command, inputs, options, output, world).notices)
    temporary = TemporaryFolder()
    try:
        result = result_of(command, inputs, options, temporary.path, world)
    except BaseException:
        temporary.remove()
        raise
    result._temporary = temporary
    return result


def run(
    pipeline: Model,
    output: StrPath | None = None,
    *,
    world: str | Environment | None = None,
    shard: tuple[int, int] | None = None,
    scheme: str | None = None,
    solver: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Result:
    """Runs a pipeline: a file, a shipped name, or a dict with a file's keys.

    `settings` change it, as in `agents=20`, `task={"episodes": 8}` or `groups__anhedonic__alpha=2`.
    `world` is "arena", "vizdoom" for the real game, or an Environment. `shard=(2, 8)` plays the
    second of eight parts, for `merge`."""
    if not isinstance(world, str | Environment | None):
        raise InputError(f"give the world as evoke.Environment({world}, observe, states)")
    task = world.task if isinstance(world, Environment) else {"world": world}
    options = as_sets(settings) + as_options(threads=threads, overwrite=overwrite)
    options += as_options(scheme=scheme, solver=solver, shard=shard and "/".join(map(str, shard)))
    options += as_sets({"task": task} if world else {})
    with Doom() as game:
        if not isinstance(world, Environment):
            return result_of("run", [as_pipeline(pipeline)], options, output, game)
        with world.lock:
            return result_of("run", [as_pipeline(pipeline)], options, output, world)


def _people(participants: Table | None, options: dict[str, Any]) -> list[tuple[str, str]]:
    listed = None if participants is None else as_table("participants.tsv", participants)
    return as_options(participants=listed) + as_layout(options)


def _of_rule(settings: dict[str, Any]) -> list[tuple[str, str]]:
    """Takes out the options of a choice model. A `task` that is no name changes the pipeline."""
    names = ["payscale", "options", "afresh", *["task"] * isinstance(settings.get("task"), str)]
    taken = {name: settings.pop(name, None) for name in names}
    table = settings.pop("parameters", None)
    listed = None if table is None else as_table("parameters.tsv", table)
    return as_options(parameters=listed, **taken)


def _events(events: Table | Iterable[Table]) -> list[tuple[str, str]]:
    return [pair for path in as_tables("events", events) for pair in as_options(events=path)]


def predict(
    model: Model,
    events: Table | Iterable[Table] = (),
    output: StrPath | None = None,
    *,
    participants: Table | None = None,
    tr: float | None = None,
    slice_time_ref: float | None = None,
    sidecar: StrPath | None = None,
    scans: int | Sequence[int] | str | None = None,
    scheme: str | None = None,
    solver: str | None = None,
    variable: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Result:
    """Leads a model, or a pipeline's agent, through people's recorded trials.

    `events` are DataFrames, files or folders. `settings` change the pipeline, as for `run`, but for
    the options that say how the events are laid out, such as `columns={"action": "choice"}`."""
    options = _people(participants, settings) + _of_rule(settings) + _events(events)
    options += as_options(tr=tr, scans=scans, scheme=scheme, solver=solver, variable=variable)
    options += as_options(slice_time_ref=slice_time_ref, sidecar=sidecar)
    options += as_options(threads=threads, overwrite=overwrite) + as_sets(settings)
    return result_of("predict", [as_model_or_pipeline(model)], options, output)


def validate(
    model: Model,
    events: Table | Iterable[Table] | None = None,
    output: StrPath | None = None,
    *,
    signal: str | Sequence[str] | None = None,
    epoch: int | None = None,
    series: Table | Iterable[Table] | None = None,
    epochs: "mne.BaseEpochs | Mapping[Any, mne.BaseEpochs] | None" = None,
    picks: str | Sequence[str] | None = None,
    window: tuple[float, float] | None = None,
    images: Mapping[Any, Any] | None = None,
    mask: Any = None,
    atlas: Any = None,
    atlas_labels: Mapping[int, str] | None = None,
    rival_rate: float | Sequence[float] | None = None,
    permutations: int | None = None,
    participants: Table | None = None,
    tr: float | None = None,
    slice_time_ref: float | None = None,
    sidecar: StrPath | None = None,
    scheme: str | None = None,
    solver: str | None = None,
    variable: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Result:
    """Tests what a model's predictions add to simpler accounts of a recording, which is one of:

    - `signal`: columns of the events, with an amplitude in each row;
    - `series`: tables with a row for each scan, `tr` apart;
    - `epochs`: MNE's, by person. `picks` are averaged, and tested at each time or over a `window`;
    - `images`: NIfTI runs, by person, averaged within a `mask` or each region of an `atlas`.

    The rest is as for `predict`."""
    if sum(given is not None for given in (series, epochs, images)) > 1:
        raise InputError("give only one of series, epochs and images")
    if epochs is None and (picks is not None or window is not None):
        raise InputError("picks and window apply to epochs, and none are given")
    if images is None and any(given is not None for given in (mask, atlas, atlas_labels)):
        raise InputError("a mask or an atlas applies to images, and none are given")
    if epochs is not None:
        if signal is not None:
            raise InputError("with epochs, choose the signal by picks and window")
        subject = (settings.get("columns") or {}).get("subject")
        encoding = settings.get("encoding")
        events, signal = with_amplitudes(events, epochs, picks, window, subject, encoding)
    if images is not None:
        read_tr = tr is None and sidecar is None
        series, in_headers = as_series(images, mask, atlas, atlas_labels, read_tr)
        tr = in_headers or tr
    options = _people(participants, settings) + _events(() if events is None else events)
    options += _of_rule(settings)
    for path in as_tables("series", () if series is None else series):
        options += as_options(series=path)
    options += as_options(signal=signal, epoch=epoch, rival_rate=rival_rate)
    options += as_options(permutations=permutations, tr=tr, scheme=scheme, solver=solver)
    options += as_options(variable=variable, slice_time_ref=slice_time_ref, sidecar=sidecar)
    options += as_options(threads=threads, overwrite=overwrite) + as_sets(settings)
    return result_of("validate", [as_model_or_pipeline(model)], options, output)


def preview(
    events: Table | Iterable[Table],
    model: Model | None = None,
    *,
    participants: Table | None = None,
    **layout: Any,
) -> str:
    """Says what `predict` would read, and how it understands the first trials. Without a model, it
    says the same of `fit`, for the gambling task or with `task="bandit"`."""
    options = _people(participants, layout) + as_options(dry_run=True, **layout)
    if model is None:
        job = perform("fit", as_tables("data", events), [*options, ("--model", "all")], None)
    else:
        job = perform("predict", [as_model_or_pipeline(model)], options + _events(events), None)
    return "\n".join(job.notices)


def fit(
    data: Table | Iterable[Table],
    model: Model | Sequence[str],
    output: StrPath | None = None,
    *,
    task: str | None = None,
    participants: Table | None = None,
    design: str | None = None,
    parameters: Table | None = None,
    free: Mapping[str, tuple[float, float]] | None = None,
    settings: Mapping[str, Any] | None = None,
    shard: tuple[int, int] | None = None,
    **options: Any,
) -> Result:
    """Fits named models, or "all", to a table of trials; `task` is "bandit" or "igt". With `free`,
    as in `{"sensitivity": (0, 2)}`, it fits those settings of any model or pipeline.

    The groups and scores of `participants` go into one hierarchy, with the terms of `design`, as in
    "~ group + BDI". `options` are the others of `evoke fit`, such as `recover=True`; `settings` is
    its --set."""
    given = _people(participants, options) + as_options(task=task, design=design)
    given += as_options(shard=shard and "/".join(map(str, shard)))
    options["model"] = as_model_or_pipeline(model) if isinstance(model, Mapping) else model
    options["parameters"] = None if parameters is None else as_table("parameters.tsv", parameters)
    given += as_options(**options) + as_sets(settings or {})
    given += [("--free", f"{key}={low}:{high}") for key, (low, high) in (free or {}).items()]
    return result_of("fit", as_tables("data", data), given, output)


def _planned(
    effect: Mapping[str, float] | None, shard: tuple[int, int] | None, **options: Any
) -> list[tuple[str, str]]:
    return as_pairs(effect=effect) + as_options(
        shard=shard and "/".join(map(str, shard)), **options
    )


def power(
    pipeline: Model,
    output: StrPath | None = None,
    *,
    measure: str | Sequence[str] | None = None,
    trials: Sequence[int] | None = None,
    minutes: Sequence[float] | None = None,
    participants: Sequence[int] | None = None,
    effect: Mapping[str, float] | None = None,
    behaviour_d: float | None = None,
    reference_minutes: float | None = None,
    people_from: StrPath | None = None,
    noise_from: StrPath | None = None,
    noise_signal: str | None = None,
    ratio: float | None = None,
    dropout: float | None = None,
    within: bool = False,
    score: str | None = None,
    score_r: float | None = None,
    pairs: int | None = None,
    shard: tuple[int, int] | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Result:
    """Finds how many people a study needs, and for how long, and how reliable its measures are.

    `effect={"reward_positivity": 0.35}` sets the gap between the groups from a published d, which
    holds at `reference_minutes`, or else at the only length asked for, or else at the task's own.
    `people_from` is a hierarchical result of `fit`, and `noise_from` one of `validate`. `settings`
    are as for `run`."""
    options = _planned(effect, shard, behaviour_d=behaviour_d, people_from=people_from)
    options += as_options(reference_minutes=reference_minutes)
    options += as_options(
        measure=measure, trials=trials, minutes=minutes, participants=participants
    )
    options += as_options(noise_from=noise_from, noise_signal=noise_signal, ratio=ratio)
    options += as_options(dropout=dropout, within=within, score=score, score_r=score_r)
    options += as_options(pairs=pairs, threads=threads, overwrite=overwrite) + as_sets(settings)
    with Doom() as game:
        return result_of("power", [as_pipeline(pipeline)], options, output, game)


def design(
    pipeline: Model,
    output: StrPath | None = None,
    *,
    measure: str | None = None,
    vary: Mapping[str, Sequence[Any] | str] | None = None,
    minutes: float | None = None,
    payout: float | None = None,
    effect: Mapping[str, float] | None = None,
    behaviour_d: float | None = None,
    reference_minutes: float | None = None,
    people_from: StrPath | None = None,
    noise_from: StrPath | None = None,
    noise_signal: str | None = None,
    ratio: float | None = None,
    dropout: float | None = None,
    within: bool = False,
    score: str | None = None,
    score_r: float | None = None,
    pairs: int | None = None,
    shard: tuple[int, int] | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Result:
    """Finds the design that needs the fewest people, within a budget of `minutes` and `payout`.

    `vary` gives each key its values, as in `{"trials": "most", "odds": [0.3, 0.5]}`. The winner is
    the pipeline design.yaml in the result's folder. The rest is as for `power`."""
    options = _planned(effect, shard, behaviour_d=behaviour_d, people_from=people_from)
    options += as_options(reference_minutes=reference_minutes)
    for key, values in (vary or {}).items():
        listed = values if isinstance(values, str) else as_json(list(values))[1:-1]
        options.append(("--vary", f"{key}={listed}"))
    options += as_options(measure=measure, minutes=minutes, payout=payout)
    options += as_options(noise_from=noise_from, noise_signal=noise_signal, ratio=ratio)
    options += as_options(dropout=dropout, within=within, score=score, score_r=score_r)
    options += as_options(pairs=pairs, threads=threads, overwrite=overwrite) + as_sets(settings)
    with Doom() as game:
        return result_of("design", [as_pipeline(pipeline)], options, output, game)


def merge(
    shards: Iterable[StrPath],
    output: StrPath | None = None,
    *,
    threads: int | None = None,
    overwrite: bool = False,
) -> Result:
    """Joins the results, or the folders, of all the shards of one job."""
    return result_of(
        "merge", list(shards), as_options(threads=threads, overwrite=overwrite), output
    )
