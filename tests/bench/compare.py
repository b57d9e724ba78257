"""`make bench`: evoke beside its peers, its last release and its plain twin, on one core.

    python compare.py BUILD [--peers] [--baseline=BUILD_OF_THE_RELEASE] [PART...]

Prints the tables of docs/speed.md, and the processor time that each part took. The parts are named
in `main`. With --peers and no part named, it also draws BUILD/speed.png.
"""

import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import workloads

HERE = Path(__file__).parent
BUILD = Path(sys.argv[1]).resolve()
BASELINE = next(
    (Path(word.partition("=")[2]).resolve() for word in sys.argv if word.startswith("--baseline=")),
    None,
)
CORE = max(os.sched_getaffinity(0))


@dataclass
class Row:
    work: str
    arguments: str  # of kernels.c
    small: str  # a smaller helping, for when nothing is reused
    twin: str  # and one for the slow twin
    peer: str | None  # of peers.py
    goal: float | None  # against pymdp's default
    goal_afresh: float | None = None  # against the release, with reuse off


ROWS = [
    Row("DOOM decision, in a batch", "decisions 64 64 0", "", "decisions 4 64 0", "batch", 1.5),
    Row("DOOM decision, one agent", "decisions 1 2000 0", "", "decisions 1 300 0", "alone", 2.5),
    Row("DOOM decision with updates", "decisions 32 32 1", "", "decisions 2 32 1", None, None),
    Row("T-maze, an epoch", "maze 100 32", "", "maze 8 32", "maze", 2, 1.2),
    Row(
        "1,000 states, an epoch",
        "epochs 100 32 64 10 10 5 2",
        "epochs 4 20 64 10 10 5 2",
        "epochs 1 2 64 10 10 5 2",
        "large",
        2,
        1.2,
    ),
]

# The work and its size; its command in a folder of workloads.py's files; the goal against the
# release; and whether it is also timed with reuse off.
FREE = "--free alpha=0.5:16 --free sensitivity=0:2"
COMMANDS = [
    ("`run`, grid", "625 policies, 25 states, 32 trials", "run run-grid.yaml", 10, True),
    ("`run`, chain of cues", "625 policies, 280 states, 8 trials", "run run-chain.yaml", 2, True),
    ("`run`, bandit", "200 agents × 200 trials", "run run-bandit.yaml", 1.7, False),
    (
        "`fit --free`, bandit",
        "4 settings, 1 person × 200",
        f"fit bandit --model bandit.yaml {FREE} --free eta=0.05:2 --free omega=0:0.5",
        2,
        True,
    ),
    (
        "`fit --free`, T-maze",
        "2 settings, 4 people × 32",
        f"fit tmaze --model tmaze-model {FREE}",
        5,
        True,
    ),
    (
        "`run anhedonia`",
        "500 agents to BOLD, no reward circuit",
        "run anhedonia.yaml --set agents=250",
        1.5,
        False,
    ),
    ("`predict`, DOOM", "40 people × 200", "predict anhedonia.yaml --events doom", 4, False),
    (
        "`predict`, DOOM, with rests",
        "4 people × 200, 1 s apart",
        "predict anhedonia.yaml --events rested",
        None,
        False,
    ),
]
RECORDINGS = [
    "run run-bandit.yaml -o bandit --set=agents=1",
    "run run-tmaze.yaml -o tmaze",
    "run run-doom.yaml -o doom",
    "run run-doom.yaml -o rested --set=agents=4 --set=timing.between_decisions_s=1",
]

# What grows; the work at one time and at ten times; and how many more units the larger counts.
GROWTH = [
    ("DOOM agents", "decisions 32 32 1", "decisions 320 32 1", 10),
    ("DOOM episodes", "decisions 8 200 0", "decisions 8 2000 0", 10),
    ("T-maze agents", "maze 100 320", "maze 1000 320", 10),
    ("T-maze trials", "maze 100 320", "maze 100 3200", 10),
    ("joint states", "epochs 4 20 64 10 5 2", "epochs 4 20 64 10 10 5 2", 1),
    ("policies", "epochs 4 20 64 10 5 2", "epochs 4 20 640 10 5 2", 1),
    ("signal length", "filter 30 61440", "filter 30 614400", 10),
]

Gains = dict[str, tuple[list[float], float]]  # for each instruction set; and the goal


def output(command: list[str], isa: str = "", reuse: bool = True, folder: str | None = None) -> str:
    # An old kernel that is forced on OpenBLAS would slow the peers.
    environment = {key: value for key, value in os.environ.items() if "OPENBLAS" not in key}
    done = subprocess.run(
        command,
        env={**environment, "EVOKE_ISA": isa, "EVOKE_REUSE_MB": "" if reuse else "0"},
        preexec_fn=lambda: os.sched_setaffinity(0, [CORE]),
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(command)}\n{done.stdout}{done.stderr}")
    return done.stdout


def processor_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed_output(*arguments: object, **options: object) -> tuple[str, float]:
    """With the processor seconds of the whole command."""
    before = processor_seconds()
    text = output(*arguments, **options)
    return text, processor_seconds() - before


def kernel(
    arguments: str, isa: str = "", reuse: bool = True, build: Path = BUILD
) -> tuple[float, float]:
    """The best seconds for each unit, of five runs or one second; and the peak megabytes."""
    runs, spent = [], 0.0
    while len(runs) < 5 and spent < 1:
        text, seconds = timed_output([str(build / "bench"), *arguments.split()], isa, reuse=reuse)
        runs.append(tuple(map(float, text.split())))
        spent += seconds
    return min(runs)


def available(isa: str) -> bool:
    return (
        subprocess.run(
            [BUILD / "evoke", "new"], env={"EVOKE_ISA": isa}, capture_output=True
        ).returncode
        == 0
    )


def duration(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if seconds >= pair[0]),
        (1e-9, "ns"),
    )
    return f"{seconds / scale:.3g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 2 else f"{ratio:.2f}×"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def ratios(theirs: list[float], ours: list[float]) -> list[float]:
    return [slow / fast for slow, fast in zip(theirs, ours, strict=True)]


def listed(gains: list[float]) -> str:
    return ", ".join(map(times, gains))


def verdict(gains: list[float], goal: float | None) -> str:
    return f"{goal:g}×, {'met' if gains[0] >= goal else '**missed**'}" if goal else ""


def against_pymdp(isas: list[str]) -> Gains:
    print_header("Work", *isas, "pymdp `fpi`", "Against it", "Goal", "pymdp `mmp`", "Against it")
    found = {}
    for row in (row for row in ROWS if row.peer):
        # A peer's runs span many seconds, so ours come on both sides of it, to meet the same noise.
        before = [kernel(row.arguments, isa)[0] for isa in isas]
        fpi, mmp = map(float, script("peers.py", row.peer).split()[-2:])
        ours = list(map(min, before, (kernel(row.arguments, isa)[0] for isa in isas)))
        gains = [fpi / seconds for seconds in ours]
        found[row.work] = gains, row.goal
        print_row(
            row.work,
            *map(duration, ours),
            duration(fpi),
            listed(gains),
            verdict(gains, row.goal),
            duration(mmp),
            listed([mmp / seconds for seconds in ours]),
        )
    return found


def without_reuse(isas: list[str]) -> Gains:
    released = ["The release", "Against it", "Goal"] if BASELINE else []
    print_header("With reuse off", *isas, "Against the twin", *released)
    found = {}
    for row in ROWS:
        arguments = row.small or row.arguments
        ours = [kernel(arguments, isa, reuse=False)[0] for isa in isas]
        plain = kernel(row.twin, "plain")[0]
        cells = [*map(duration, ours), listed([plain / seconds for seconds in ours])]
        if BASELINE:
            theirs = [kernel(arguments, isa, build=BASELINE)[0] for isa in isas]
            gains = ratios(theirs, ours)
            cells += [", ".join(map(duration, theirs)), listed(gains)]
            cells.append(verdict(gains, row.goal_afresh))
            if row.goal_afresh:
                found[f"{row.work}, reuse off"] = gains, row.goal_afresh
        print_row(row.work, *cells)
    return found


def commands(isas: list[str], baseline: Path) -> Gains:
    """Both sides read the same files, which the release writes."""
    print_header("Command", "Size", *isas, "With reuse off", "The release", "Against it", "Goal")
    found = {}
    with tempfile.TemporaryDirectory() as folder:

        def seconds(build: Path, line: str, isa: str = "", reuse: bool = True) -> float:
            options = ["--threads=1", "--overwrite", "--set=figures.formats=[]"]
            command = [str(build / "evoke"), *line.split(), *options]
            return timed_output(command, isa, reuse=reuse, folder=folder)[1]

        workloads.write(Path(folder))
        Path(folder, "anhedonia.yaml").write_text(
            output([str(baseline / "evoke"), "new", "anhedonia"])
        )
        for line in RECORDINGS:
            seconds(baseline, line)
        for work, size, line, goal, reuses in COMMANDS:
            sides = [(BUILD, isa, True) for isa in isas] + [(baseline, isa, True) for isa in isas]
            sides += [(BUILD, isas[0], False)] * reuses
            rounds: list[list[float]] = []
            while len(rounds) < 5 and sum(map(sum, rounds)) < 6:
                rounds.append(
                    [
                        seconds(build, f"{line} -o result-{index}", isa, reuse)
                        for index, (build, isa, reuse) in enumerate(sides)
                    ]
                )
            best = list(map(min, zip(*rounds, strict=True)))
            ours, theirs = best[: len(isas)], best[len(isas) : 2 * len(isas)]
            gains = ratios(theirs, ours)
            if goal:
                found[work.replace("`", "")] = gains, goal
            print_row(
                work,
                size,
                *map(duration, ours),
                duration(best[-1]) if reuses else "",
                ", ".join(map(duration, theirs)),
                listed(gains),
                verdict(gains, goal),
            )
    return found


def growth() -> None:
    print_header("Ten times the", "Time", "Memory (MB)")
    for name, small, large, more in GROWTH:
        (before, memory_before), (after, memory_after) = kernel(small), kernel(large)
        print_row(name, times(more * after / before), f"{memory_before:.0f} to {memory_after:.0f}")
    peak = duration(kernel("peak 20000000 1")[0])
    print(f"\nOne multiply-add of 8 doubles takes {peak} at best.")


def draw(isas: list[str], panels: dict[str, Gains]) -> None:
    import matplotlib.pyplot as plt

    heights = [len(rows) for rows in panels.values()]
    figure, grid = plt.subplots(
        len(panels),
        figsize=(7, 1.2 + 0.27 * sum(heights)),
        height_ratios=heights,
        sharex=True,
        squeeze=False,
        layout="constrained",
    )
    for axes, (title, rows) in zip(grid[:, 0], panels.items(), strict=True):
        gains, goals = zip(*rows.values(), strict=True)
        axes.plot(goals, list(rows), "|", color="black", markersize=12, label="goal")
        for index, (isa, colour) in enumerate(zip(isas, ["#0072B2", "#D55E00"], strict=False)):
            axes.plot([each[index] for each in gains], list(rows), "o", color=colour, label=isa)
        axes.axvline(1, color="grey", linewidth=0.5)
        axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5))
        axes.set_title(title, loc="left", fontsize="medium", fontweight="bold")
        axes.grid(axis="y", color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
    axes.minorticks_off()
    axes.set_xlabel("Times as fast, on one core")
    marks, names = axes.get_legend_handles_labels()
    figure.legend(marks, names, frameon=False, loc="outside lower right", ncols=3)
    figure.savefig(BUILD / "speed.png", dpi=150)


def script(name: str, argument: str) -> str:
    return output([sys.executable, str(HERE / name), argument])


def show(name: str, argument: Path) -> None:
    print("\n" + script(name, str(argument)).strip("\n"), flush=True)


def main() -> None:
    isas = [isa for isa in ("avx512", "avx2") if available(isa)] or ["portable"]
    peers = "--peers" in sys.argv
    parts = {
        "pymdp": peers and partial(against_pymdp, isas),
        "afresh": partial(without_reuse, isas),
        "commands": BASELINE and partial(commands, isas, BASELINE),
        "growth": growth,
        "fitting": peers and partial(show, "fitting.py", BUILD / "evoke"),
        "signals": peers and partial(show, "signals.py", BUILD),
        "interfaces": peers and partial(show, "interfaces.py", BUILD),
        "search": peers and partial(show, "search.py", BUILD),
    }
    usable = [name for name, part in parts.items() if part]
    chosen = [word for word in sys.argv[2:] if not word.startswith("--")]
    if set(chosen) - set(usable):
        raise SystemExit(f"with these options, the parts are: {' '.join(usable)}")
    found = {}
    for name in chosen or usable:
        before = processor_seconds()
        found[name] = parts[name]()
        minutes = (processor_seconds() - before) / 60
        print(f"\n({name}: {minutes:.1f} processor minutes)", file=sys.stderr, flush=True)
    if peers and not chosen:
        panels = {"Against pymdp's default": found["pymdp"]}
        if BASELINE:
            panels["Against the release"] = found["afresh"] | found["commands"]
        draw(isas, panels)


if __name__ == "__main__":
    main()
