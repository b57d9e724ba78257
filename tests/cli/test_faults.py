"""No fault leaves a result that looks whole and is not, or harms an earlier one."""

import ctypes
import itertools
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import EVOKE, NO_FIGURES, ROOT, call, evoke, refused, sets, tables_of, write

SMALL = ("run", "reversal", *NO_FIGURES, *sets(agents=1, task__trials=2))
OTHER = (*SMALL, *sets(seed=2, keep="[episodes, counts]"))
ENDLESS = ("run", "anhedonia", "--threads", "1", *NO_FIGURES, *sets(agents=5000))


def contents(folder="."):
    return {
        str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in Path(folder).rglob("*")
    }


@pytest.fixture
def earlier():
    """All that there is, once a result has been written to out/ and its user has added notes."""
    evoke(*SMALL, "-o", "out")
    write("out/notes.txt", "mine")
    write("out/traces/notes.txt", "mine too")
    return contents()


@pytest.fixture(scope="module")
def meddler(tmp_path_factory):
    library = tmp_path_factory.mktemp("meddler") / "meddler.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", ROOT / "tests/cli/meddler.c", "-o", library], check=True
    )
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def meddled(variables, *arguments):
    return subprocess.run(
        [EVOKE, *arguments], env=os.environ | variables, capture_output=True, text=True
    )


@pytest.fixture
def start():
    """Starts a command, and waits until it has a draft."""
    started = []

    def begin(*arguments, ignoring=None):
        def set_signals():
            for number in (signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN if number == ignoring else signal.SIG_DFL)

        process = subprocess.Popen(
            [EVOKE, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=set_signals
        )
        started.append(process)
        while not drafts():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.001)
        return process

    yield begin
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()


def drafts():
    return [*Path().glob(".evoke-draft-*"), *Path("out").glob(".evoke-draft-*")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_run_and_leaves_no_trace(earlier, start, number):
    process = start(*ENDLESS, "-o", "out", "--overwrite")
    process.send_signal(number)
    assert process.wait(60) == -number
    assert contents() == earlier


def test_nohup_is_respected(start):
    process = start(*ENDLESS, "-o", "out", ignoring=signal.SIGHUP)
    process.send_signal(signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.5)


def test_a_killed_first_run_leaves_a_hidden_draft_that_is_cleared_a_day_later(start):
    process = start(*ENDLESS, "-o", "out")
    process.kill()
    process.wait()
    (draft,) = drafts()
    assert os.listdir() == [draft.name]
    evoke(*SMALL, "-o", "out")
    assert draft.exists()
    os.utime(draft, (0, 0))
    evoke(*SMALL, "-o", "next")
    assert sorted(os.listdir()) == ["next", "out"]


def test_a_living_runs_draft_is_never_cleared(start):
    process = start(*ENDLESS, "-o", "out")
    time.sleep(0.2)
    process.send_signal(signal.SIGSTOP)
    (draft,) = drafts()
    os.utime(draft, (0, 0))
    evoke(*SMALL, "-o", "next")
    assert draft.exists()


def test_a_kill_at_any_step_of_a_replacement_leaves_the_old_result_or_the_new(earlier, meddler):
    evoke(*OTHER, "-o", "new")
    old, new = tables_of("out"), tables_of("new")
    seen = set()
    for step in itertools.count(1):
        folder = shutil.copytree("out", Path(f"killed-{step}"))
        done = meddled(meddler | {"MEDDLE_KILL": str(step)}, *OTHER, "-o", folder, "--overwrite")
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGKILL

        def visible(folder=folder):
            return {name: held for name, held in tables_of(folder).items() if name[0] != "."}

        looks_whole = (folder / "run.json").exists()
        assert not looks_whole or visible() in (old, new)
        # Whatever reads the folder next completes the replacement.
        call("export", folder, "--to", "mat", "-o", f"read-{step}")
        assert (folder / "run.json").exists() and not (folder / ".evoke-ready").exists()
        assert visible() in (old, new)
        assert (folder / "traces/notes.txt").read_text() == "mine too"
        seen.add((looks_whole, visible() == new))
    assert seen == {(True, False), (False, True), (True, True)}


@pytest.mark.parametrize(
    "form, record", [("bids", "dataset_description.json"), ("mat", "tables.mat")]
)
def test_a_killed_export_is_never_a_mixture_and_never_looks_whole(meddler, form, record):
    def visible(folder):
        return {
            name: held for name, held in contents(folder).items() if held and ".evoke" not in name
        }

    for name, seed in (("old", 1), ("new", 2)):
        evoke(
            *SMALL,
            *sets(seed=seed, groups="{one: {}}", lfp__step_ms=10 + seed),
            "-o",
            f"{name}-result",
        )
        evoke("export", f"{name}-result", "--to", form, "-o", name)
    old, new = visible("old"), visible("new")
    assert old != new
    for step in itertools.count(1):
        folder = shutil.copytree("old", Path(f"killed-{step}"))
        again = ("export", "new-result", "--to", form, "-o", folder, "--overwrite")
        if meddled(meddler | {"MEDDLE_KILL": str(step)}, *again).returncode == 0:
            break
        left = visible(folder)
        if "files.txt" in left and record in left:
            assert left == old or left.keys() == new.keys()
        left.pop("files.txt", None)
        assert left.items() <= old.items() or left.items() <= new.items()
        if record in left:
            signals = {name for name in new if name.startswith("sub-")}
            assert signals <= left.keys()
        evoke(*again)
        assert visible(folder).keys() == new.keys()
    assert step > 2 * len(old) - 2


PEOPLE = ("--events", "../made/trials.tsv", "--participants", "../made/people.tsv")
DOORS = ("doors", *sets(task__trials=4))
PLAN = (*DOORS, "--pairs", "20", "--threads", "1")
FIT = ("fit", "../made/trials.tsv", "--task", "bandit", "--model", "wsls", "--effort", "0.2")
FIT += ("--columns", "choice=action,reward=outcome_payoff", *PEOPLE[2:])
COMMANDS = {
    "run": ("run", *DOORS, *sets(agents=1)),
    "predict": ("predict", "reversal-model", *PEOPLE),
    "validate": ("validate", "reversal-model", *PEOPLE, "--signal", "uv", "--permutations", "99"),
    "fit": FIT,
    "power": ("power", *PLAN, "--trials", "4"),
    "design": ("design", *PLAN, "--vary", "gap_s=2,3"),
}
SHARDED = ("fit", "power", "design")
# Set it higher by hand, to try every step.
MOMENTS = int(os.environ.get("EVOKE_FAULT_MOMENTS", "3"))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs") / "made"
    rows = ["subject\ttrial\tonset\taction\toutcome_onset\toutcome_payoff\tuv"]
    for person, trial in itertools.product(range(8), range(6)):
        action = ("left", "right")[(person + trial * trial) % 3 > 0]
        payoff = ("win", "loss")[(person * trial + trial) % 4 > 1]
        rows.append(f"{person}\t{trial}\t{4 * trial}\t{action}\t{4 * trial + 1}\t{payoff}\t{trial}")
    write(folder / "trials.tsv", "\n".join(rows))
    write(folder / "people.tsv", "id\tgroup\n" + "".join(f"{i}\tg{i % 2}\n" for i in range(8)))
    return folder


def two_results(name):
    """Two command lines that give different results, and the file that shows one to be whole."""
    command, _, part = name.partition("-")
    if command == "export":
        evoke(*COMMANDS["run"], *NO_FIGURES, "-o", "result")
        line = ("export", "../result", "--to", "bids", "--voxel", "12", "--rate")
        return (*line, "10"), (*line, "20"), "dataset_description.json"
    lines = [(*COMMANDS[command], *NO_FIGURES, "--seed", seed) for seed in "12"]
    if part == "shard":
        lines = [(*line, "--shard", "1/2") for line in lines]
    if part == "merge":
        for seed, i in itertools.product((0, 1), (1, 2)):
            evoke(*lines[seed], "--shard", f"{i}/2", "-o", f"../shard{seed}{i}", cwd="made")
        lines = [("merge", f"../shard{seed}1", f"../shard{seed}2") for seed in (0, 1)]
    return *lines, "run.json"


@pytest.mark.parametrize(
    "name", [*COMMANDS, "export", *(f"{c}-{part}" for c in SHARDED for part in ("shard", "merge"))]
)
def test_a_fault_at_any_step_leaves_the_old_result_or_the_new(name, made, meddler):
    def held(folder):
        timed = ("run.json", "files.txt")
        return {
            name: Path(name).name in timed or text
            for name, text in contents(folder).items()
            if text and ".evoke" not in name
        }

    shutil.copytree(made, "made")
    first, second, record = two_results(name)
    inputs = contents()
    os.mkdir("work")
    os.chdir("work")
    evoke(*first, "-o", "old")
    write("old/notes.txt", "mine")
    outcomes = set()
    for earlier in (held("old"), {}):

        def attempt(earlier=earlier, **variables):
            for left in [*Path().glob(".evoke*"), *Path().glob("out")]:
                shutil.rmtree(left)
            if earlier:
                shutil.copytree("old", "out")
            overwrite = ["--overwrite"] if earlier else []
            return meddled(meddler | variables, *second, "-o", "out", *overwrite)

        steps = int(attempt(MEDDLE_TELL="1").stderr.split()[-1])
        new = held("out")
        assert record in new and new != earlier
        faults = [0, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]
        for turn, fault in enumerate(faults if MOMENTS > 3 else faults[: 2 + bool(earlier)]):
            for step in range(steps - 3 - turn, 0, -max(1, steps // MOMENTS))[:MOMENTS]:
                done = attempt(MEDDLE_STEP=str(step), MEDDLE_WITH=str(int(fault)))
                where = f"{fault} at {step} of {steps}: {done.stderr}"
                if fault:
                    assert done.returncode == -fault or held("out") == new, where
                else:
                    assert done.returncode == 1 and "No space left" in done.stderr, where
                if Path("out", record).exists():
                    assert {"files.txt": True} | held("out") in (earlier, new), where
                if Path("out/.evoke-ready").exists():
                    assert fault == signal.SIGKILL or "is whole" in done.stderr, where
                    call("plot", "out", "--panels", "none")  # a reader completes the replacement
                assert held("out") in (earlier, new), where
                assert fault == signal.SIGKILL or not list(Path().rglob(".evoke*")), where
                outcomes.add(held("out") == new)
    assert outcomes == {False, True}
    assert inputs.items() <= contents("..").items()


def test_a_full_disk_spares_a_file_that_is_reached_through_a_link():
    write("kept/solved.json", "mine")
    Path("link.json").symlink_to("kept/solved.json")
    line = ("solve", "tmaze-model", "--trials", 1, "-o", "link.json")
    assert call(*line, preexec_fn=capped(resource.RLIMIT_FSIZE, 400)).returncode == 1
    assert contents("kept") == {"solved.json": b"mine"}
    evoke(*line)
    assert Path("link.json").is_symlink()
    assert Path("kept/solved.json").read_text() == evoke(*line[:-2]).stdout


def test_a_full_disk_while_figures_are_added_does_not_stop_the_next_try(earlier, meddler):
    line = ("plot", "out", "--panels", "reward", "--format", "svg")
    assert meddled(meddler | {"MEDDLE_STEP": "1"}, *line).returncode == 1
    assert contents() == earlier
    evoke(*line)
    evoke(*line)


def test_every_file_is_on_the_disk_before_it_replaces_another(earlier, meddler):
    def synced_first(*arguments):
        told = meddled(meddler | {"MEDDLE_TELL": "1"}, *arguments).stderr
        assert "rename " in told
        return [line for line in told.split("rename ")[0].splitlines() if line.startswith("sync ")]

    synced = synced_first(*OTHER, "-o", "out", "--overwrite")
    for name in ["files.txt", *Path("out/files.txt").read_text().splitlines()[1:]]:
        assert any(line.endswith("/" + name) for line in synced), name
    assert synced_first("solve", "tmaze-model", "-o", "solved.json")


def test_a_draft_deleted_under_a_run_is_not_published(start):
    process = start("run", "tmaze", "-o", "out", "--threads", "1", *NO_FIGURES, *sets(agents=100))
    while not any(drafts()[0].iterdir()):
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    (draft,) = drafts()
    gone = draft.rename("gone")
    for folder in [gone, *(p for p in gone.rglob("*") if p.is_dir())]:
        (draft / folder.relative_to(gone)).mkdir()
    process.send_signal(signal.SIGCONT)
    assert process.wait(60) == 1
    assert "was deleted while it was being written" in process.stderr.read()
    assert not Path("out").exists()


def capped(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@pytest.mark.parametrize(
    "arguments",
    [
        (*SMALL, "--set", "seed=2", "-o", "out", "--overwrite"),
        (*SMALL, "-o", "fresh"),
        ("export", "out", "--to", "mat", "-o", "exported"),
        ("export", "out", "--to", "bids", "-o", "exported"),
        ("solve", "tmaze-model", "-o", "out/notes.txt"),
        ("solve", "tmaze-model", "-o", "solved.mat"),
        ("plot", "out", "--panels", "bold", "-o", "figure.png"),
    ],
    ids=lambda arguments: f"{arguments[0]}-{arguments[-1]}",
)
def test_a_full_disk(earlier, arguments):
    done = call(*arguments, preexec_fn=capped(resource.RLIMIT_FSIZE, 400))
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert contents() == earlier


@pytest.mark.parametrize("arguments", [("new", "tmaze"), ("solve", "tmaze-model", "--trials", "1")])
def test_a_full_standard_output(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([EVOKE, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "cannot write to standard output: No space left" in done.stderr


def obey_permissions():
    """Root may write anywhere, unless it gives up CAP_DAC_OVERRIDE."""
    drop_capability, override = 24, 1
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(drop_capability, override, 0, 0, 0):
        raise PermissionError


@pytest.mark.parametrize(
    "arguments",
    [
        (*OTHER, "-o", "out", "--overwrite"),
        (*OTHER, "-o", "out/inside"),
        (*OTHER, "-o", "out/deep/inside"),
        ("solve", "tmaze-model", "-o", "out/notes.txt"),
    ],
    ids=lambda arguments: arguments[-1],
)
def test_a_read_only_folder(earlier, arguments):
    os.chmod("out", 0o555)
    done = call(*arguments, preexec_fn=obey_permissions)
    assert done.returncode == 1 and "Permission denied" in done.stderr
    assert contents() == earlier
    evoke("export", "out", "--to", "mat", "-o", "exported", preexec_fn=obey_permissions)


def test_a_read_only_subfolder_stops_a_replacement_before_it_starts(earlier):
    os.chmod(next(p for p in Path("out/traces").iterdir() if p.is_dir()), 0o555)
    done = call(*SMALL, "--set", "seed=2", "-o", "out", "--overwrite", preexec_fn=obey_permissions)
    assert done.returncode == 1 and "Permission denied" in done.stderr
    assert contents() == earlier


def test_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [EVOKE, "solve", "tmaze-model"], stdout=writing, stderr=subprocess.DEVNULL
    )
    assert done.returncode == -signal.SIGPIPE
    assert subprocess.call([EVOKE, *SMALL, "-o", "out"], stdout=writing, stderr=writing) == 0
    os.close(writing)
    evoke(*SMALL, "-o", "expected")
    assert tables_of("out") == tables_of("expected")


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_runs_at_one_folder_do_not_mix(overwrite):
    lines = [(*SMALL, "--set", f"seed={seed}") for seed in range(4)]
    racing = [
        subprocess.Popen([EVOKE, *line, "-o", "out", *overwrite], stderr=subprocess.DEVNULL)
        for line in lines
    ]
    statuses = [process.wait() for process in racing]
    assert sorted(statuses) == ([0, 0, 0, 0] if overwrite else [0, 2, 2, 2])
    assert not list(Path().rglob(".evoke*"))
    evoke("run", "out/run.json", "-o", "again")
    assert tables_of("out") == tables_of("again")


def test_overwrite_removes_only_what_evoke_wrote(earlier):
    evoke(*OTHER, "-o", "out", "--overwrite")
    listed = Path("out/files.txt").read_text().splitlines()[1:]
    files = {name for name, held in contents("out").items() if held}
    assert files == {*listed, "files.txt", "notes.txt", "traces/notes.txt"}
    assert not list(Path("out").rglob("*lfp.npy"))


@pytest.mark.parametrize("name", ["agents.tsv", "files.txt", "run.json", "traces"])
def test_a_users_file_is_never_replaced(name):
    write(f"out/{name}", "mine")
    refused(*SMALL, "-o", "out", "--overwrite", says="is in the way, and evoke did not write it")
    assert contents("out") == {name: b"mine"}


def test_a_users_folder_in_place_of_a_table(earlier):
    Path("out/agents.tsv").unlink()
    write("out/agents.tsv/mine", "mine")
    refused(*OTHER, "-o", "out", "--overwrite", says="out/agents.tsv is in the way")


def test_another_result_is_not_reached_through_a_link(earlier):
    evoke(*SMALL, "-o", "linked")
    shutil.rmtree("linked/traces")
    Path("linked/traces").symlink_to("../out/traces")
    refused(*OTHER, "-o", "linked", "--overwrite", says="linked/traces is a link")


def test_only_the_same_untouched_result_is_replaced_unasked(earlier):
    evoke(*SMALL, "-o", "out")
    evoke(*SMALL, "-o", "out")
    refused(*OTHER, "-o", "out", says="out holds a different result")


@pytest.mark.parametrize("how", ["edited", "older file moved in"])
def test_an_edited_file_is_kept(earlier, how):
    time.sleep(0.02)  # a tick of the file system's clock
    write("out/agents.tsv", "mine")
    if how != "edited":
        os.utime("out/agents.tsv", (0, 0))
    refused(*SMALL, "-o", "out", says="out/agents.tsv has been edited")
    assert Path("out/agents.tsv").read_text() == "mine"


def test_a_result_that_is_the_input_is_not_replaced(earlier):
    refused(
        "predict",
        "reversal-model",
        "--events",
        "out/decisions.tsv",
        "-o",
        "out",
        says="holds a different result",
    )
    refused("export", "out", "--to", "mat", "-o", "out", "--overwrite", says="holds a result")
    assert contents() == earlier


def test_a_caller_with_a_decimal_comma_gets_the_same_bytes(meddler, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    german = meddler | {"LOCPATH": str(tmp_path), "MEDDLE_LOCALE": "de_DE"}
    small = sets(agents=3, task__trials=6, scan__tr=0.75, figures__formats="[svg]")
    lines = [
        ("run", "reversal", *small, "-o", "out"),
        ("export", "out", "--to", "bids", "--rate", "62.5", "-o", "bids"),
        ("export", "out", "--to", "regressors", "-o", "regressors"),
        ("solve", "tmaze-model", "--trials", "2", "--set", "alpha=2.5", "-o", "solved.json"),
        ("lfp", "solved.json", "--band", "4.5,30", "-o", "lfp.tsv"),
        ("bold", "lfp.tsv", "--gain", "0.25", "-o", "bold.tsv"),
    ]
    written = []
    for name, variables in ("plain", {}), ("german", german):
        (tmp_path / name).mkdir()
        os.chdir(tmp_path / name)
        for line in lines:
            done = meddled(variables, *line)
            assert done.returncode == 0, done.stderr
        timed = ("run.json", "files.txt")
        written.append(
            {name: held for name, held in contents().items() if not name.endswith(timed)}
        )
    assert [name for name in written[0] if written[0][name] != written[1][name]] == []
