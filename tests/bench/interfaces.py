"""Every command and Python function, beside the time that its job needs, on one core.

    python interfaces.py BUILD [FAMILY...]      of those in FAMILIES; by default, all

A need is measured in the same run. It is the time of evoke's kernels for the arithmetic, and of
the fastest common tool for each file that is read or written; docs/speed.md has the list.
"""

import copy
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
os.environ["EVOKE_LIBRARY"] = str(BUILD / "libevoke.so")
sys.path.insert(0, str(ROOT / "src" / "python"))

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from fitting import searches_of_scipy  # noqa: E402
from matplotlib.backends.backend_agg import FigureCanvasAgg  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402
from peers import random_model  # noqa: E402
from PIL import Image  # noqa: E402
from scipy.signal import resample_poly  # noqa: E402

import evoke  # noqa: E402

HOUR = {
    "task": {"type": "model", "file": "reversal-model", "trials": 300},
    "groups": {"forgetful": {"omega": 0.15}, "steadfast": {"omega": 0}},
    "timing": {"before_s": 10, "between_decisions_s": [2, 4], "between_episodes_s": [6, 11]},
    "agents": 10,
    "lfp": {},
    "bold": {},
}
# A child starts with its parent's peak memory, so a small process stands between.
LAUNCHER = """import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
sys.exit(bool(status))"""

Work = Callable[[], object]
Row = tuple[str, str, str | Work, Callable[[], float]]  # name, size, work, and then its need
Result = tuple[str, float, float, float]  # size, seconds, need and megabytes


def best(timed: Callable[[], float]) -> float:
    """Quick work is tried more often, and slow work once."""
    times = [timed()]
    while sum(times) < (1.5 if len(times) < 2 else 0.2) and len(times) < 7:
        times.append(timed())
    return min(times)


def seconds(work: Work) -> float:
    def timed() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return best(timed)


def launch(line: str) -> tuple[float, float]:
    """A command's processor seconds and peak megabytes."""
    command = [sys.executable, "-S", "-c", LAUNCHER, str(BUILD / "evoke"), *line.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"evoke {line}\n{done.stderr}")
    spent, megabytes = map(float, done.stderr.split()[-2:])
    return spent, megabytes


@cache
def command(line: str) -> tuple[float, float]:
    runs = []
    return best(lambda: runs.append(launch(line)) or runs[-1][0]), runs[0][1]


@cache
def kernel(arguments: str) -> float:
    line = [str(BUILD / "bench"), *arguments.split()]
    unreused = os.environ | {"EVOKE_REUSE_MB": "0"}  # its loop repeats work that a job would not
    return min(float(subprocess.check_output(line, env=unreused).split()[0]) for _ in range(3))


def start() -> float:
    return command("--version")[0]


def filtering(values: int) -> float:
    return values * kernel("filter 30 61440")


def balloons(samples: int, members: int = 1) -> float:
    return samples * kernel("balloon 1 61440" if members == 1 else "balloon 32 6144")


def small_model(epochs: int) -> float:
    return epochs * kernel("epochs 16 200 4 4 2")


def maze(epochs: int) -> float:
    return epochs * kernel("maze 1 300")


def doom(decisions: int) -> float:
    return decisions * kernel("decisions 32 64 1")


def file_need(path: Path) -> float:
    if path.suffix == ".tsv":
        return seconds(lambda: pd.read_csv(path, sep="\t", low_memory=False))
    content = path.read_bytes()
    if path.suffix == ".json":
        return seconds(lambda: json.loads(content))
    if path.suffix == ".png":
        image = Image.open(path).convert("RGB")
        return seconds(lambda: image.save(io.BytesIO(), "png", compress_level=1))
    if path.suffix == ".gz":
        bare = zlib.decompress(content, 31)
        return seconds(lambda: zlib.compress(bare, 1))
    return seconds(lambda: Path("copy").unlink(True) or shutil.copyfile(path, "copy"))


@cache
def files(*patterns: str) -> float:
    """Of many alike, the first few stand for the rest."""
    alike: dict[str, list[Path]] = {}
    for path in (path for pattern in patterns for path in sorted(Path().glob(pattern))):
        if path.is_file():
            alike.setdefault(re.sub(r"\d+", "", str(path)), []).append(path)
    if not alike:
        raise SystemExit(f"there is no {patterns}")
    return sum(np.mean([*map(file_need, paths[:3])]) * len(paths) for paths in alike.values())


def drawing(picture: str, *tables: str) -> float:
    """Matplotlib's Agg, on a page of the picture's size: the tables' lines, and no axes or text."""
    figure = Figure(figsize=np.divide(Image.open(picture).size, 100), dpi=100)
    for row, path in enumerate(tables):
        table = pd.read_csv(path, sep="\t")
        axes = figure.add_subplot(len(tables), 1, row + 1)
        axes.set_axis_off()
        for _, own in table.groupby("group") if "group" in table else [("", table)]:
            axes.plot(own.time, own.filter(["mean", "lfp", "rms"]), linewidth=0.5)
    return seconds(FigureCanvasAgg(figure).draw)


def page_in(folder: str) -> str:
    """Each panel's own picture has a longer name."""
    return min(map(str, Path(folder).glob("figures/*.png")), key=len)


def permuting(folder: str) -> float:
    """One product by BLAS gives each split's sums at each point that is tested."""
    if not Path(folder, "differences.tsv").exists():
        return 0
    agents, points = (
        len(pd.read_csv(f"{folder}/{name}.tsv", sep="\t")) for name in ("agents", "differences")
    )
    splits = json.loads(Path(folder, "run.json").read_text())["statistics"]["permutations"]
    signs, values, sums = np.ones((50, agents)), np.ones((agents, points)), np.ones((50, points))
    return splits / len(signs) * seconds(lambda: np.matmul(signs, values, out=sums))


def study_need(engine: Callable[[int], float], units: int) -> float:
    """Of the result in `out`. Rests are not filtered."""
    epochs, runs = (pd.read_csv(f"out/{name}.tsv", sep="\t") for name in ("epochs", "runs"))
    signals = filtering(16 * len(epochs) * units) + balloons(runs.samples.sum(), len(runs))
    page = drawing(page_in("out"), "out/lfp.tsv", "out/bold.tsv")
    return start() + engine(len(epochs)) + signals + permuting("out") + page + files("out/**/*")


def same_as(line: str) -> Callable[[], float]:
    """A Python function needs what its command takes."""
    return lambda: command(line)[0]


def frames(scale: int) -> Iterator[Row]:
    shutil.copy(ROOT / "tests/fuzz/seeds/frame.png", ".")
    size, paths = f"{10 * scale} frames", ["frame.png"] * 10 * scale
    decoding = len(paths) * seconds(lambda: Image.open("frame.png").convert("RGB"))
    yield "`locate`", size, f"locate {' '.join(paths)}", lambda: start() + decoding
    yield "`evoke.locate`", size, lambda: evoke.locate(*paths), lambda: decoding
    if scale == 1:
        yield "`new`", "a pipeline", "new anhedonia", start
        yield "`evoke.new`", "a pipeline", lambda: evoke.new("anhedonia"), start


def solving(scale: int) -> Iterator[Row]:
    trials = 30 * scale
    size, line = f"{trials} trials", f"solve tmaze-model --trials {trials} -o solved"
    engine, fields = maze(3 * trials), evoke.solve("tmaze-model", trials)
    yield "`solve`, to JSON", size, f"{line}.json", lambda: start() + engine + files("solved.json")
    yield "`solve`, to `.mat`", size, f"{line}.mat", lambda: start() + engine + files("solved.mat")
    line = "lfp solved.json -o lfp.tsv"
    yield "`lfp`, of JSON", size, line, lambda: start() + files("solved.json", "lfp.tsv")
    need = engine + seconds(lambda: copy.deepcopy(fields))
    yield "`evoke.solve`", size, lambda: evoke.solve("tmaze-model", trials), lambda: need


def stages(scale: int) -> Iterator[Row]:
    samples = 24_000 * scale
    rates = np.random.default_rng(1).random((samples, 30))
    size, some, drive = f"{samples:,} samples", rates[: samples // 4], 0.5 * rates[:, 0]
    yield (
        "`evoke.lfp`",
        f"{len(some):,} × 30",
        lambda: evoke.lfp(some),
        lambda: filtering(some.size),
    )
    yield "`evoke.bold`", size, lambda: evoke.bold(drive), lambda: balloons(samples)
    header = "\t".join(["time", *(f"unit_{unit}" for unit in range(30))])
    timed = np.c_[0.015 * np.arange(samples), rates]
    np.savetxt("rates.tsv", timed, "%.6f", "\t", header=header, comments="")
    line = "lfp rates.tsv -o lfp.tsv"
    yield "`lfp`, of a table", f"{samples:,} × 30", line, lambda: start() + files("rates.tsv")
    line = "bold lfp.tsv -o bold.tsv"
    yield "`bold`", size, line, lambda: start() + balloons(samples) + files("lfp.tsv", "bold.tsv")
    line, table = "plot lfp.tsv --dpi 150 -o lfp.png", evoke.read_table("lfp.tsv")
    yield (
        "`plot`, a table",
        size,
        line,
        lambda: start() + drawing("lfp.png", "lfp.tsv") + files("lfp.tsv", "lfp.png"),
    )
    yield "`evoke.plot`", size, lambda: evoke.plot(table), same_as(line)


def stepping(scale: int) -> Iterator[Row]:
    """A model of the DOOM agent's shape. Each step is allowed one recorded decision."""
    flat, steps = np.full((10, 10, 3), 0.1), 300 * scale
    policies = np.array([[1, 2, 3] * 3, [1] * 3 + [2] * 3 + [3] * 3])
    preferences, labels = np.linspace(0, 2, 10), pd.Index(list("abcdefghij"))
    agent = evoke.Agent(
        {"A": np.eye(10), "B": flat, "b": flat, "C": preferences[:, None], "V": policies}
    )

    def play(*properties: str) -> None:
        for step in range(steps):
            agent.observe(step % 10)
            for name in properties:
                getattr(agent, name)
            if step % 3 < 2:
                agent.act()

    size = f"{steps:,} steps"
    work = partial(play, "policy_probabilities", "precision", "updates")
    yield "`evoke.Agent`, with three arrays", size, work, lambda: doom(steps)
    need = doom(steps) + seconds(lambda: [pd.Series(preferences, labels) for _ in range(steps)])
    work = partial(play, "done", "beliefs", "counts")
    yield "`evoke.Agent`, with a Series", size, work, lambda: need


def sessions(scale: int) -> Iterator[Row]:
    Path("hour.json").write_text(json.dumps(HOUR))
    size, line = f"20 × {6 * scale} min", f"run hour.json --set task.trials={30 * scale} -o out"
    yield "`run`, long sessions", size, line, lambda: study_need(small_model, 6)
    means, traces = ("out/lfp.tsv", "out/bold.tsv"), "out/traces/*/*"
    need = start() + drawing(page_in("out"), *means) + files(*means, "out/figures/*")
    yield "`plot`, a result", size, "plot out", lambda: need

    def exporting(options: str, *read: str, arithmetic: float = 0) -> Row:
        paths = ("out/runs.tsv", "out/epochs.tsv", *read, f"out-{options.split()[0]}/**/*")
        line = f"export out --overwrite --to {options}"
        return f"`export --to {options}`", size, line, lambda: start() + arithmetic + files(*paths)

    trace, taps = np.load("out/traces/forgetful/1_lfp.npy"), np.kaiser(160 * 15 + 1, 10)
    resampling = 20 * seconds(lambda: resample_poly(trace, 15, 4, window=taps))
    yield exporting("mat", *means, traces)
    yield exporting("bids --rate 250", f"{traces}_[lb]*", arithmetic=resampling)
    yield exporting("regressors", f"{traces}_bold.npy")
    work = partial(evoke.export, "out", "regressors", "python", overwrite=True)
    yield "`evoke.export`", size, work, same_as("export out --overwrite --to regressors")
    yield "`evoke.read_table`", size, lambda: evoke.read_table(means[0]), lambda: files(means[0])
    need = files("out/runs.tsv", f"{traces}_lfp.npy")
    yield "`evoke.load`, and `traces`", size, lambda: evoke.load("out").traces(), lambda: need


def agents(scale: int) -> Iterator[Row]:
    size = f"{10 * scale} agents"
    study = f"run anhedonia --set agents={5 * scale} --set regions={{}}"
    yield "`run`, DOOM", size, f"{study} -o out", lambda: study_need(doom, 30)
    for part in (1, 2):
        launch(f"{study} --shard {part}/2 -o part{part}")
    merge = "merge part1 part2 -o merged"
    yield "`merge`", size, merge, lambda: start() + files("part[12]/**/*", "merged/**/*")
    yield "`evoke.merge`", size, lambda: evoke.merge(["part1", "part2"]), same_as(merge)
    work = partial(evoke.run, "anhedonia", agents=5 * scale, regions={})
    yield "`evoke.run`", size, work, same_as(f"{study} -o out")
    launch(f"run doors --set agents={scale} --set figures.formats=[] -o doors")
    yield (
        "`export --to bids`, scalp and volumes",
        f"{2 * scale} agents",
        "export doors --to bids --overwrite",
        lambda: start() + files("doors/epochs.tsv", "doors-bids/**/*"),
    )


def planning(scale: int) -> Iterator[Row]:
    """An agent's 10 minutes are 420 decisions and 40,000 samples. One of each pair comes twice."""
    pairs = 10 * scale
    size = f"{pairs} pairs"
    line = f"power study-plan --pairs {pairs} --minutes 10 --set power.vary={{}} -o out"
    each = doom(420) + filtering(420 * 16 * 30) + balloons(40_000, 2 * pairs)
    yield "`power`", size, line, lambda: start() + 3 * pairs * each + files("out/**/*")
    if scale == 1:
        work = partial(evoke.power, "study-plan", pairs=pairs, minutes=[10], power__vary={})
        yield "`evoke.power`", size, work, same_as(line)


def designing(scale: int) -> Iterator[Row]:
    """It needs to play the search's pairs, and the pool before and after: 2 epochs a trial."""
    pairs, vary = 64 * scale, {"trials": "30,most", "gap_s": "1.5", "stake": "most"}
    options = " ".join(f"--vary {key}={values}" for key, values in vary.items())
    size, line = f"{pairs} pairs", f"design doors {options} --pairs {pairs} -o out"

    def need() -> float:
        designs = pd.read_csv("out/designs.tsv", sep="\t")
        searched = (designs.trials * (64 + designs.refined_pairs.fillna(0))).sum()
        reported = pairs * (designs.trials.iloc[0] + designs.trials.min())
        return start() + small_model(2 * 2 * (searched + reported)) + files("out/**/*")

    yield "`design`", size, line, need
    if scale == 1:
        work = partial(evoke.design, "doors", vary=vary, pairs=pairs)
        yield "`evoke.design`", size, work, same_as(line)


def converting(scale: int) -> Iterator[Row]:
    """Each needs to make its result: a pymdp agent from ready arrays, or a copy of the model."""
    from jax.numpy import asarray
    from pymdp.agent import Agent

    states = 20 * scale
    A, B, C = ([asarray(part) for part in parts] for parts in random_model([states], [4], [states]))
    agent, size = Agent(A, B, C), f"{states} states"
    model = evoke.from_pymdp(agent)
    need = seconds(lambda: copy.deepcopy(model))
    yield "`evoke.from_pymdp`", size, lambda: evoke.from_pymdp(agent), lambda: need
    need += seconds(lambda: Agent(A, B, C))
    yield "`evoke.to_pymdp`", size, lambda: evoke.to_pymdp(model), lambda: need


def recorded_events(people: int) -> pd.DataFrame:
    study = {**HOUR, "agents": people // 2, "lfp": False, "bold": False}
    rests = {"between_episodes_s": [2, 6]}
    made = evoke.run(study, task__trials=80, timing=rests, figures__formats=[]).decisions
    return made[["onset", "outcome_seen", "outcome_payoff", "action"]].assign(
        trial=made.episode,
        epoch=made.decision,
        subject=made.group + made.agent.astype(str),
        uv=np.random.default_rng(1).normal(size=len(made)),
    )


def people(scale: int) -> Iterator[Row]:
    size, model, events = f"{10 * scale} people", "reversal-model", recorded_events(10 * scale)
    events.to_csv("events.tsv", sep="\t", index=False, na_rep="n/a")
    given, reading = f"{model} --events events.tsv", files("events.tsv")
    line = f"predict {given} --tr 2 -o out"
    yield "`predict`", size, line, lambda: reading + study_need(small_model, 6)
    yield "`evoke.predict`", size, lambda: evoke.predict(model, events, tr=2), same_as(line)
    line = f"predict {given} --dry-run"
    yield "`predict --dry-run`", size, line, lambda: start() + reading
    yield "`evoke.preview`", size, lambda: evoke.preview(events, model), same_as(line)
    line = f"validate {given} --signal uv --permutations 999 -o valid"
    need = start() + reading + small_model(len(events)) + filtering(16 * len(events) * 6)
    yield "`validate`", size, line, lambda: need + files("valid/**/*")
    work = partial(evoke.validate, model, events, signal="uv", permutations=999)
    yield "`evoke.validate`", size, work, same_as(line)


def fitting(scale: int) -> Iterator[Row]:
    """A search has no fixed need. It is allowed 100 passes of the engine for each setting. A
    learning rule is allowed the exponentials of as many passes as SciPy's 20 starts make."""
    events = recorded_events(2 * scale)
    events.to_csv("events.tsv", sep="\t", index=False, na_rep="n/a")
    line = "fit events.tsv --model reversal-model --free omega=0:0.5 --free alpha=0:16 -o out"
    need = start() + 200 * small_model(len(events))
    yield "`fit --free`", f"{2 * scale} people", line, lambda: need + files("out/**/*")
    random = np.random.default_rng(1)
    decks = random.choice(4, 1000 * scale, p=[0.1, 0.3, 0.2, 0.4])
    lost = random.random(len(decks)) < np.array([0.5, 0.1, 0.5, 0.1])[decks]
    cards = pd.DataFrame({"subject": np.arange(len(decks)) // 100, "choice": decks + 1}).assign(
        win=np.where(decks < 2, 100, 50), loss=-np.array([250, 1250, 50, 250])[decks] * lost
    )
    cards.to_csv("cards.tsv", sep="\t", index=False)
    size, line = f"{10 * scale} people", "fit cards.tsv --model ewa-frequency -o rule"
    logits = -random.random(4 * 1000)
    one_pass = len(cards) / 100_000 * seconds(lambda: [np.exp(logits) for _ in range(100)])
    signs = np.sign(cards.win + cards.loss)
    climbs = searches_of_scipy("ewa-frequency", list(decks[:100]), list(signs[:100]), 1)
    need = start() + one_pass * sum(climb.nfev for climb in climbs)
    yield "`fit`, a learning rule", size, line, lambda: need + files("cards.tsv", "rule/**/*")
    yield "`evoke.fit`", size, lambda: evoke.fit(cards, "ewa-frequency"), same_as(line)


FAMILIES = [
    frames,
    solving,
    stages,
    stepping,
    sessions,
    agents,
    planning,
    designing,
    people,
    fitting,
    converting,
]


def measure(family: Callable[[int], Iterator[Row]], scale: int) -> Iterator[tuple[str, Result]]:
    """Rows are made one at a time, so each may use the files that those before it wrote."""
    command.cache_clear()
    files.cache_clear()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, size, work, need in family(scale):
            spent, megabytes = command(work) if isinstance(work, str) else (seconds(work), 0)
            yield name, (size, spent, need(), megabytes)
        os.chdir(ROOT)


def shown(spent: float) -> str:
    return f"{spent:.3g} s" if spent >= 0.9995 else f"{1e3 * spent:.3g} ms"


def over(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 0.1 else 2}f}×"


def not_timed(names: Iterable[str]) -> list[str]:
    listed = subprocess.check_output([BUILD / "evoke", "--help"], text=True)
    commands = re.findall(r"^  ([a-z]+)  ", listed, re.M)
    functions = [f"evoke.{name}" for name in evoke.__all__ if name.islower()]
    return sorted({*commands, *functions} - set(re.findall(r"`([\w.]+)", " ".join(names))))


def main(chosen: list[str]) -> None:
    table: dict[str, list[Result]] = {}
    for family in (family for family in FAMILIES if family.__name__ in chosen or not chosen):
        for name, result in chain(measure(family, 1), measure(family, 10)):
            table.setdefault(name, []).append(result)
    print("| Work | Size | Time | Over its need | Memory (MB) |\n|---|---|---|---|---|")
    for name, results in table.items():
        sizes, spent, needs, memory = zip(*results, strict=True)
        cells = [
            sizes[-1:],
            map(shown, spent),
            (over(took / need) for took, need in zip(spent, needs, strict=True)),
            (f"{megabytes:.0f}" for megabytes in memory if megabytes),
        ]
        print(f"| {name} | " + " | ".join(", ".join(cell) for cell in cells) + " |")
    if not chosen and not_timed(table):
        print("\nNot timed:", ", ".join(not_timed(table)))


if __name__ == "__main__":
    main(sys.argv[2:])
