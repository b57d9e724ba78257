"""python -m evoke play, on a virtual screen with scripted keys."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import support

import evoke
from evoke.play import Session

PLAY = [sys.executable, "-m", "evoke", "play"]
OF_SIX = dict(enumerate([1, 2, 1, 2, 3, 4, 5, 6, 5, 6], start=1))
pytestmark = pytest.mark.usefixtures("screen")


@pytest.fixture
def screen(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        give_up = pytest.fail if os.environ.get("EVOKE_NO_SKIPS") else pytest.skip
        give_up("`make setup-tests` installs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


@contextlib.contextmanager
def playing(*arguments):
    with subprocess.Popen([*PLAY, *arguments], start_new_session=True) as game:
        try:
            press(game, "instructions", "space")
            yield game
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(game.pid, signal.SIGKILL)


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()


def window(game, title):
    """The title says what the game is waiting for."""
    for _ in range(1000):
        assert game.poll() is None
        found = xdotool("search", "--onlyvisible", "--pid", str(game.pid))
        if found and xdotool("getwindowname", found) == f"evoke: {title}":
            return found
        time.sleep(0.02)
    raise TimeoutError(title)


def press(game, title, key):
    xdotool("windowfocus", "--sync", window(game, title), "key", key)


def best_moves(seed, episodes):
    """What a person who knew the keys would do."""
    session = Session("x", Path("unused"), episodes, seed)
    with evoke.Doom() as doom:
        for episode in range(1, episodes + 1):
            state, over, decision = doom.reset(session.next_seed()), False, 0
            while not over:
                action, decision = (0, 0, 2, 1, 1)[state // 2], decision + 1
                state, reward, _, over = doom.step(action)
                yield f"episode {episode}, decision {decision}", session.keys[action], reward
            yield f"episode {episode} is over", "space", None


def test_a_whole_game():
    moves = list(best_moves(seed=3, episodes=2))
    with playing("007", "--episodes", "2", "--seed", "3") as game:
        for title, key, _ in moves:
            press(game, title, key)
        assert game.wait(20) == 0
    decisions = evoke.read_table("recordings/007/decisions.tsv")
    episodes = evoke.read_table("recordings/007/episodes.tsv")
    keys = json.loads(Path("recordings/007/session.json").read_text())["keys"]
    made = [(keys[key], reward) for _, key, reward in moves if reward is not None]
    assert list(zip(decisions.action, decisions.reward, strict=True)) == made
    assert episodes.reward.tolist() == decisions.groupby("episode").reward.sum().tolist()
    clock = [datetime.fromisoformat(text).timestamp() for text in decisions.clock]
    assert (clock - decisions.onset - decisions.response_time).std() < 0.05

    simulated = evoke.run("anhedonia", agents=2, figures={"formats": []})
    assert list(episodes) == list(simulated.episodes)
    assert list(decisions) == [*simulated.decisions, "positions", "response_time", "clock"]

    groups = {"people": {"recordings": "recordings"}, "agents": {}}
    compared = evoke.run({"agents": 2, "task": {"episodes": 2}, "groups": groups})
    assert compared.agents.set_index("agent").reward["007"] == episodes.reward.mean()
    for positions, states in [(5, decisions.state), (3, decisions.state.map(OF_SIX))]:
        pipeline = {
            "task": {"positions": positions, "world": "vizdoom"},
            "figures": {"formats": []},
        }
        predicted = evoke.predict(pipeline, "recordings")
        assert predicted.decisions.state.tolist() == states.tolist()
        np.testing.assert_allclose(
            predicted.to_mne().annotations.onset, decisions.onset, atol=0.015
        )
        assert predicted.traces("bold").max() > 0.1


@pytest.mark.parametrize("ending", ["Escape", "Ctrl-C"])
def test_an_early_end_loses_nothing(ending):
    step = next(key for _, key, reward in best_moves(seed=1, episodes=2) if reward == -15)
    with playing("-o", "out") as game:
        press(game, "episode 1, decision 1", "x")
        press(game, "episode 1, decision 1", step)
        window(game, "episode 1, decision 2")
        saved = evoke.read_table("out/decisions.tsv")  # what a crash would leave
        if ending == "Escape":
            press(game, "episode 1, decision 2", "Escape")
        else:
            os.killpg(game.pid, signal.SIGINT)
        assert game.wait(20) == (0 if ending == "Escape" else 130)
    assert saved.reward.tolist() == [-15] and saved.equals(evoke.read_table("out/decisions.tsv"))
    assert evoke.read_table("out/episodes.tsv").empty


def test_seeds_give_every_order_of_keys():
    assert len({Session("x", Path("x"), 1, seed).keys for seed in range(40)}) == 6


def test_refusals(monkeypatch):
    support.write("full/notes.txt", "")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    for arguments, status, words in [
        (["-o", "full"], 2, "a recording is never replaced"),
        (["../x"], 2, "a code such as sub-01"),
        (["--episodes", "0"], 2, "at least 1 episode"),
        ([], 1, "the window cannot open"),
    ]:
        done = subprocess.run([*PLAY, *arguments], capture_output=True, text=True)
        assert done.returncode == status and words in done.stderr
    assert [path.name for path in Path().iterdir()] == ["full"]
