"""Single stages on arrays, and the agent that is stepped by hand."""

import copy
import ctypes
import io
import json
import tempfile

import numpy as np
import pandas as pd
import pytest
import support
from scipy.io import savemat

import evoke
from evoke._library import call


def spm_model(name):
    """A reference case, with NumPy arrays in its cells."""
    case = support.spm_case(name)
    model = {
        key: [np.array(part) for part in value] if key in tuple("ABCDabcd") else value
        for key, value in case["model"].items()
    }
    return model, case["trials"]


def test_solve_takes_arrays_and_matches_spm():
    model, trials = spm_model("tmaze_d")
    given = [{key: trial[key] for key in "sou"} for trial in trials]
    for ours, theirs in zip(evoke.solve({**model, "trials": given}), trials, strict=True):
        for field in ("xn", "X", "R", "P", "w"):
            support.assert_close(ours[field], theirs["expected"][field], field)


def test_a_bare_array_is_its_own_only_part():
    likelihood = np.array([[0.8, 0.3], [0.2, 0.7]])
    model = {"A": likelihood, "B": np.eye(2), "D": np.array([0.5, 0.5]), "T": 1, "o": [[1]]}
    np.testing.assert_allclose(evoke.solve(model)[0]["X"][0].ravel(), [8 / 11, 3 / 11], atol=0.02)


@pytest.mark.parametrize("model", ["tmaze-model", "oddball-model"])
def test_the_chain_gives_the_numbers_of_the_commands(model):
    support.evoke("solve", model, "--trials", 4, "--seed", 3, "--set", "alpha=2", "-o", "s.json")
    support.evoke("lfp", "s.json", "--band", "5,30", "-o", "lfp.tsv")
    support.evoke("bold", "lfp.tsv", "--gain", 0.3, "--set", "kappa=0.7", "-o", "bold.tsv")
    lfp = evoke.lfp(evoke.solve(model, trials=4, seed=3, alpha=2), band=(5, 30))
    assert lfp.equals(evoke.read_table("lfp.tsv"))
    for drive in (lfp, lfp.set_index("time"), lfp.rms.to_numpy()):
        bold = evoke.bold(drive, gain=0.3, kappa=0.7)
        np.testing.assert_allclose(bold, evoke.read_table("bold.tsv"), rtol=1e-12)


def test_lfp_of_an_array_matches_the_reference():
    updates = pd.read_csv(support.REFERENCE / "lfp" / "updates.tsv", sep="\t")
    expected = pd.read_csv(support.REFERENCE / "lfp" / "expected.tsv", sep="\t")
    ours = evoke.lfp(updates.drop(columns="time").to_numpy(), step=0.015)
    np.testing.assert_allclose(ours[["lfp", "rms"]], expected[["lfp", "rms"]], atol=1e-8)


def test_stage_refusals():
    struct = (np.eye(2), np.eye(2), 2.0)
    savemat("two.mat", {"MDP": np.array([[struct], [struct]], [(key, object) for key in "ABT"])})
    for attempt, words in [
        (lambda: evoke.lfp(np.full((40, 2), 2.0)), "^updates:2: unit_0 is 2"),
        (lambda: evoke.bold(np.ones((4, 2))), r"shape \(4, 2\)"),
        (lambda: evoke.bold([1, np.nan, 1]), "^drive:3"),
        (lambda: evoke.bold(pd.DataFrame({"time": [0, 1]}), step=1), "step is for arrays"),
        (lambda: evoke.solve({"A": np.eye(2)}), "neither B"),
        (lambda: evoke.solve("two.mat"), "holds 2 agents"),
        (lambda: evoke.new("nothing"), "no shipped example"),
    ]:
        with pytest.raises(evoke.InputError, match=words):
            attempt()


@pytest.mark.parametrize("name", ["tmaze_d", "u_mode", "random3"])
def test_a_stepped_agent_is_the_solved_one(name):
    model = spm_model(name)[0]
    trials = evoke.solve(model, trials=3, seed=5)
    agent, updates = evoke.Agent(model, seed=5), []
    for trial in trials:
        for epoch, outcomes in enumerate(trial["o"].T):
            agent.observe(outcomes - 1)
            updates.append(agent.updates)
            assert agent.precision == trial["w"][epoch]
            assert agent.done == (epoch + 1 == len(trial["w"]))
            if agent.done:
                continue
            assert np.array_equal(agent.policy_probabilities, trial["R"][:, epoch])
            chances, taken = agent.action_probabilities, agent.act()
            joint = tuple(trial["u"][:, epoch] - 1)
            assert (
                chances.loc[tuple(taken.values()) if len(taken) > 1 else [*taken.values()][0]]
                == (trial["P"][(*joint, epoch)])
            )
        for ours, theirs in zip(agent.beliefs.values(), trial["X"], strict=True):
            np.testing.assert_allclose(ours, theirs[:, -1], atol=1e-12)
        for kind, parts in agent.counts.items():
            for ours, theirs in zip(parts, trial[kind], strict=True):
                assert ours is None or np.array_equal(ours.ravel(), theirs.ravel())
    np.testing.assert_allclose(evoke.lfp(np.vstack(updates)), evoke.lfp(trials), atol=1e-12)


def test_an_agent_takes_names():
    agent = evoke.Agent("tmaze-model")
    agent.observe({"place": "centre", "food": "nothing"})
    assert agent.action_probabilities.idxmax() == "cue"
    assert agent.act("cue") == {"location": "cue"}
    agent.observe(["cue says right", None])
    assert agent.beliefs["context"]["food right"] > 0.99
    assert agent.action_probabilities.idxmax() == "right"


def test_agent_refusals():
    def refused(attempt, words):
        with pytest.raises(evoke.InputError, match=words):
            attempt()

    refused(lambda: evoke.Agent("oddball-model"), "two levels")
    refused(lambda: evoke.Agent("tmaze-model", alhpa=1), "did you mean 'alpha'")
    refused(lambda: evoke.Agent("tmaze-model", seed=-1), "the seed is -1")
    agent = evoke.Agent("tmaze-model")
    refused(lambda: agent.beliefs, "not observed anything")
    refused(agent.act, "must observe before it acts$")
    refused(lambda: agent.observe("centre"), "one outcome for each of")
    refused(lambda: agent.observe({"plaice": 0}), "'plaice' takes no outcome")
    refused(lambda: agent.observe([0, 3]), "'food' has no outcome 3")
    agent.observe([0, 0])
    refused(lambda: agent.observe([0, 0]), "must act before")
    refused(lambda: agent.act("up"), "'location' has no action 'up'")
    for _ in range(2):
        agent.act("centre")
        agent.observe([0, 0])
    refused(agent.act, "its trial is over")
    refused(lambda: agent.action_probabilities, "no action to choose")
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(agent)


def test_arrays_and_tables_need_no_temporary_file(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    trials = evoke.solve("reversal-model", trials=3)
    signal = evoke.lfp(trials)
    assert len(evoke.bold(signal)) == len(signal) == 3 * 2 * 16
    assert signal.time[3] == 0.045
    assert evoke.plot(signal).png.startswith(b"\x89PNG")
    log = pd.DataFrame({"id": 2**60 + 1, "key": ["f", "j", None], "paid": [1, 0, np.nan]})
    layout = {"columns": {"action": "key", "payoff": "paid", "subject": "id"}}
    layout["map"] = {"values": {"f": "left", "j": "right", 1: "win", 0: "loss"}}
    assert "3 trials, with 1 missed response" in evoke.preview(log, "reversal-model", **layout)
    played = evoke.predict("reversal-model", log, "out", **layout).decisions
    assert list(played.outcome_payoff) == ["none", "win", "none", "loss", "none"]
    assert {str(name) for name in played.agent} == {str(2**60 + 1)}


def test_an_agents_readouts():
    agent = evoke.Agent("reversal-model", punishment_sensitivity=0.5)
    agent.observe({"seen": "waiting", "payoff": "none"})
    assert np.isnan(agent.readouts["chosen_value"])
    agent.act("left")
    assert agent.readouts["chosen_value"] == pytest.approx(0.5, abs=1e-4)
    agent.observe({"seen": "left", "payoff": "loss"})
    assert agent.readouts["reward_error"] == pytest.approx(-1.5, abs=1e-4)
    assert agent.readouts["surprise"] == pytest.approx(np.log(2), abs=1e-4)


def test_an_array_of_rates_is_read_as_its_table_and_left_alone():
    rates = np.random.default_rng(1).random((300, 6))
    rounded = np.where(rates > 0.9, 1 + 1e-7, rates)
    for given in rates, np.asfortranarray(rates), rates[::2, 1:4], rates[:, 0], rounded:
        before = given.copy()
        table = pd.DataFrame(given).add_prefix("unit_")
        found, wanted = evoke.lfp(given, 0.01, units=True), evoke.lfp(table, 0.01, units=True)
        pd.testing.assert_frame_equal(found, wanted, check_exact=True)
        assert np.array_equal(given, before)
    for bad in -0.1, 1.1, np.nan:
        rates[7, 2] = bad
        with pytest.raises(evoke.InputError, match=f"unit_2 is {bad}; a unit's rate"):
            evoke.lfp(rates)
    with pytest.raises(evoke.InputError, match="shape"):
        evoke.lfp(np.zeros((4, 3, 2)))


def json_of(agent, what):
    text = ctypes.c_char_p()
    call("evoke_stepper_tell", agent._handle, what, ctypes.byref(text))
    return json.loads(text.value)


def test_what_an_agent_shows_is_a_copy_and_agrees_with_its_json():
    agent = evoke.Agent("reversal-model")
    agent.observe(["waiting", "none"])
    agent.beliefs["choice"].index.name = "mine"
    first, told = agent.updates, json_of(agent, 1)
    assert agent.beliefs["choice"].index.name is None
    assert told["beliefs"] == agent.beliefs["choice"].tolist()
    assert told["P"] == agent.action_probabilities.tolist()
    assert (told["w"], told["value"]) == (agent.precision, agent.readouts["value"])
    agent.act("left")
    agent.observe(["left", "win"])
    assert first.ravel().tolist() == told["updates"] != agent.updates.ravel().tolist()
    assert agent.counts["a"][1].tolist() == json_of(agent, 2)["a"][1]
    assert "P" not in json_of(agent, 1)


def test_a_table_keeps_text_that_only_looks_like_numbers():
    cells = {
        "group": ["1.50", "n/a", "'=x"],
        "agent": ["1.5", "2", "2"],
        "code": ["0.5", "007", "n/a"],
        "note": ['"a\tb\n\t\t""c"', "", "+1"],
        "n": ["3", "3", "-4"],
        "gaps": ["3", "n/a", "3"],
        "mean": ["0.30000000000000004", "n/a", "-1e-300"],
        "ratio": ["1.5", "inf", "2"],
    }
    text = "".join("\t".join(row) + "\n" for row in [cells, *zip(*cells.values(), strict=True)])
    wanted = {
        "group": ["1.50", "n/a", "=x"],
        "agent": ["1.5", "2", "2"],
        "code": ["0.5", "007", np.nan],
        "note": ['a\tb\n\t\t"c', "", "+1"],
        "n": [3, 3, -4],
        "gaps": [3, np.nan, 3],
        "mean": [0.1 + 0.2, np.nan, -1e-300],
        "ratio": [1.5, np.inf, 2],
    }
    found = evoke.read_table(io.BytesIO(text.encode()))
    pd.testing.assert_frame_equal(found, pd.DataFrame(wanted), check_exact=True)


def test_a_lower_run_has_a_prior_for_each_factor_whatever_their_sizes():
    lower = {"A": [np.full((2, 2, 3), 0.5)], "B": [np.eye(2), np.eye(3)], "T": 2}
    upper = {"A": np.eye(2), "B": np.eye(2), "T": 2, "link": [[np.eye(2)], [None]], "MDP": lower}
    (trial,) = evoke.solve(upper)
    assert [part.shape for part in trial["mdp"][0]["D"]] == [(2,), (3,)]


def test_each_table_has_headings_of_its_own():
    drive = np.full(50, 0.1)
    first = evoke.bold(drive)
    first.columns.name = "mine"
    assert evoke.bold(drive).columns.name is None
