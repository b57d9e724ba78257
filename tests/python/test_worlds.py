"""The real game, and Gymnasium's environments."""

import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
import support
from PIL import Image

import evoke
from evoke.doom import see

NO_FIGURES = {"formats": []}


@pytest.fixture
def doom():
    with evoke.Doom() as game:
        yield game


def test_the_real_game_pays_what_was_measured(doom):
    """The arena's tests replay the same episodes, which ties the arena to this game."""
    baselines = pd.read_csv(support.REFERENCE / "doom" / "baselines.csv")
    for row in baselines.query("seed <= 15 and player != 'optimal_pixels'").itertuples():
        doom.reset(row.seed)
        assert doom.offset == pytest.approx(row.start_offset, abs=1e-3)
        _, rewards, tics, over = zip(*(doom.step("LRF".index(a)) for a in row.actions), strict=True)
        assert (sum(rewards), sum(tics)) == (row.reward, row.tics)
        assert over[-1] and not any(over[:-1])


def test_fresh_frames_are_read_rightly(doom):
    draws, right = np.random.default_rng(1), []
    for seed in range(2001, 2031):
        state, over = doom.reset(seed), False
        while not over:
            right.append(state // 2 == np.digitize(doom.offset, [-93, -31, 31, 93]))
            state, _, _, over = doom.step(draws.integers(3))
    assert len(right) > 300 and np.mean(right) >= 0.98
    doom.reset(1)
    Image.fromarray(doom.frame).save("frame.png")
    assert evoke.locate("frame.png").iloc[0][["x", "bin5"]].tolist() == list(see(doom.frame))


def test_game_refusals(doom, monkeypatch):
    with pytest.raises(evoke.InputError, match=r"the frame is \(2, 2\)"):
        see(np.zeros((2, 2)))
    doom.reset(1)
    with pytest.raises(evoke.InputError, match="no action 3"):
        doom.step(3)
    with pytest.raises(evoke.InputError, match="the episode is over"):
        for _ in range(30):
            doom.step(0)
    monkeypatch.setattr(evoke.Doom, "frame", np.zeros((480, 640, 3), np.uint8))
    with pytest.raises(evoke.Error, match="a frame with no corner"):
        doom.reset(1)


def test_one_pipeline_runs_in_both_worlds_and_its_record_says_which():
    small = {"agents": 2, "task": {"episodes": 3}, "lfp": {"decisions": 3}, "figures": NO_FIGURES}
    arena = evoke.run("anhedonia", "arena", **small)
    real = evoke.run("anhedonia", "real", world="vizdoom", threads=2, **small)
    assert [result.settings["task"]["world"] for result in (arena, real)] == ["arena", "vizdoom"]
    assert "ViZDoom" in Path("real/methods.md").read_text()
    assert support.tables_of("arena").keys() == support.tables_of("real").keys()
    assert list(arena.decisions) == list(real.decisions)
    assert not arena.decisions.equals(real.decisions)
    subprocess.run([sys.executable, "-m", "evoke", "run", "real/run.json", "-o", "b"], check=True)
    assert support.tables_of("b") == support.tables_of("real")
    assert sorted(path.name for path in Path().iterdir()) == ["arena", "b", "real"]
    support.refused("run", "real/run.json", says="python -m evoke run")


@pytest.mark.slow
def test_six_state_agents_learn_the_real_game_from_pixels():
    result = evoke.run(support.ROOT / "docs/examples/real-game.yaml", agents=3, figures=NO_FIGURES)
    late = result.episodes.query("episode > 32").groupby("group").reward.mean()
    assert late["real game"] > 40
    assert set(result.decisions.state) == {1, 2, 3, 5, 6}  # 4, a kill, ends the episode


def test_the_cartpole_example():
    runpy.run_path(str(support.ROOT / "docs/examples/cartpole.py"))
    result = evoke.load("outputs/cartpole")
    reward = result.agents.groupby("group").reward.mean()
    assert reward["motivated"] > 5 * reward["random"]
    assert result.settings["task"]["world"] == "CartPole-v1"
    assert set(result.decisions.action) == {"left", "right"}
    support.refused("run", "outputs/cartpole/run.json", says="'CartPole-v1' is played through")
    with pytest.raises(evoke.InputError, match="world=evoke.Environment"):
        evoke.run("outputs/cartpole/run.json")


def lake(observe=int, states=16, **named):
    return evoke.Environment(gymnasium.make("FrozenLake-v1"), observe, states, **named)


def test_an_environment_repeats_with_its_seed_on_any_number_of_threads():
    pipeline = {"agents": 4, "task": {"episodes": 3}, "figures": NO_FIGURES}
    one, two = (evoke.run(pipeline, world=lake(), threads=n).decisions for n in (1, 2))
    assert one.equals(two)
    assert not one.equals(evoke.run(pipeline, world=lake(), seed=2).decisions)


def test_environment_refusals():
    def played(world):
        return evoke.run({"agents": 1}, "out", world=world)

    unpaid = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda _: np.nan)
    for attempt, words in [
        (lambda: evoke.Environment("Pendulum-v1", int, 2), "make them Discrete"),
        (lambda: lake(actions=["up"]), "1 actions are named"),
        (lambda: played(lake(lambda _: 16)), "observe gave 16"),
        (lambda: played(lake(lambda _: "c", ["a", "b"])), "observe gave 'c'"),
        (lambda: played(lake(states=["a"])), "from 2 to 256 names"),
        (lambda: played(evoke.Environment(unpaid, int, 16)), "a reward of nan"),
        (lambda: played("doom"), "vizdoom"),
        (lambda: played(unpaid), "give the world as evoke.Environment"),
        (lambda: evoke.power("study-plan", task={"world": "vizdoom"}), "an outside world cannot"),
        (lambda: evoke.run("anhedonia", world="vizdoom", shard=(1, 2)), "cannot be split"),
    ]:
        with pytest.raises(evoke.InputError, match=words):
            attempt()
    with pytest.raises(ZeroDivisionError):
        played(lake(lambda _: 1 // 0))
    assert not list(Path().iterdir())
