"""SPM's OPTIONS and rarer fields, and the settings that SPM lacks."""

import json

import numpy as np
import pytest
import scipy.io
from scipy.special import softmax
from solving import assert_trials_match, cell, solve, tmaze_struct, without_answers
from support import (
    REFERENCE,
    assert_close,
    evoke,
    instruction_sets,
    refused,
    run,
    sets,
    spm_case,
    write,
)

SPM = REFERENCE / "spm"
SETTINGS = {
    "opt_gamma": ["fixed_precision=true"],
    "opt_D": ["carry_beliefs=true", "carry_beliefs=1"],
    "opt_D_mask": ["carry_beliefs=factor_2", "carry_beliefs=[0, 1]"],
    "self_n": ["fixed_precision=false"],
}
SOLVERS = ["standard", "sophisticated"]
NEARLY_SURE = 1e-6  # closed forms take a seen state as certain; 16 sweeps leave 1e-8 of doubt
BANDIT = """
epochs: 2
alpha: 1
factors:
  arm: {states: [start, left, right], actions: [left, right]}
modalities:
  payoff: [none, win, loss]
  place: [start, left, right]
initial: start
transitions: [{action: left, to: left}, {action: right, to: right}]
likelihood:
  place: arm
  payoff: [{gives: {win: 0.5, loss: 0.5}}, {arm: start, gives: none}]
"""
LEARNS = "likelihood_counts: {payoff: {scale: 2}}\n"


def save(struct, name="m.mat", **others):
    scipy.io.savemat(name, {"MDP": struct, **others})
    return name


def choices(trials):
    return np.array([t["u"][0][0] - 1 for t in trials], int), np.array([t["P"] for t in trials])


@pytest.mark.parametrize("isa", instruction_sets())
@pytest.mark.parametrize("name", SETTINGS)
def test_reference_case(name, isa):
    case = spm_case(f"newer/{name}")
    assert_trials_match(solve("-", stdin=without_answers(case), isa=isa), case["trials"])
    for setting in SETTINGS[name]:
        solved = solve(SPM / "newer" / f"{name}.mat", "--set", setting, "--scheme", "spm", isa=isa)
        assert_trials_match(solved, case["trials"])


def test_options_that_are_saved_beside_the_struct():
    struct = scipy.io.loadmat(SPM / "newer" / "opt_D_mask.mat")["MDP"]
    save(struct, OPTIONS={"D": [0, 1], "plot": 1})
    assert "following its OPTIONS" in evoke("solve", "m.mat").stderr
    assert_trials_match(solve("m.mat", "--scheme", "spm"), spm_case("newer/opt_D_mask")["trials"])
    refused("solve", save(struct, OPTIONS={"BMR": {"g": 1}}), says="does not reduce models")


def test_the_world_starts_from_carried_beliefs():
    text = evoke("new", "tmaze-model").stdout
    for carry, contexts in (("false", 2), ("[context]", 1)):
        trials = solve(write("m.yaml", f"{text}carry_beliefs: {carry}\n"))
        assert len({trial["s"][1][0] for trial in trials}) == contexts


def test_an_agent_chooses_its_own_outcomes():
    A, B, D = np.array([[0.7, 0.2], [0.3, 0.8]]), np.array([[0.1, 0.6], [0.9, 0.4]]), [0.9, 0.1]
    model = {"T": 2, "A": [A.tolist()], "B": [B[..., None].tolist()], "D": [D]}
    case = {"model": model | {"n": [[1, 1]], "lambda": 2, "s": [[2, 2]]}}
    trials = solve("-", "--trials", 1500, stdin=json.dumps(case))
    o = np.array([trial["o"][0] for trial in trials])
    believed = np.array([np.array(trial["xn"][0])[-1, :, 0, 0] for trial in trials])
    first = softmax(2 * np.log(A) @ D)[0]
    second = softmax(2 * np.log(A) @ B @ believed.T, axis=0)[0].mean()
    assert (o == 1).mean(axis=0) == pytest.approx([first, second], abs=0.04)
    assert first - A[0, 1] > 0.4  # far from what the world would give


def test_endless_zeta_and_spare_columns_of_c():
    unpruned = solve(save(tmaze_struct(zeta=np.inf)))
    assert unpruned == solve(save(tmaze_struct(zeta=800))) != solve(save(tmaze_struct()))
    C = [np.broadcast_to(part, (len(part), 3)) for part in spm_case("tmaze_d")["model"]["C"]]
    wide = cell(*(np.hstack([part, 9 * np.eye(len(part), 2)]) for part in C))
    assert_trials_match(solve(save(tmaze_struct(C=wide))), spm_case("tmaze_d")["trials"][:1])


def test_a_very_negative_chi_ends_no_run():
    case = spm_case("hier_policies")
    case["model"]["MDP"]["chi"] = -np.exp(64)
    [trial] = solve("-", stdin=json.dumps({"model": case["model"]}))
    assert {len(run["s"][0]) for run in trial["mdp"]} == {3}


def test_a_solved_struct_goes_on_from_its_counts_once_its_trial_is_cleared():
    first = scipy.io.loadmat(SPM / "tmaze_d_solved_v7.mat")["MDP"][:, :1]
    [following] = spm_case("tmaze_d")["trials"][1:2]
    for field in "sou":
        first[0, 0][field] = np.zeros((0, 0))
    [ours] = solve(save(first))
    assert np.sum(ours["d"][1]) == pytest.approx(np.sum(following["expected"]["d"][1]))


def test_edits_to_a_solved_lower_run_hold():
    evoke("solve", SPM / "hier_policies_v7.mat", "--trials", 1, "-o", "solved.mat")
    solved = scipy.io.loadmat("solved.mat")["MDP"]
    for holder in (solved, solved[0, 0]["MDP"], solved[0, 0]["mdp"]):  # none has learned anything
        for struct in holder.flat:
            for counts in set("abcde") & set(holder.dtype.names):
                struct[counts] = np.zeros((0, 0))
    [before] = solve(save(solved))
    solved[0, 0]["mdp"][0, 1]["tau"] = np.array([[16.0]])
    [after] = solve(save(solved))
    same = [a["xn"] == b["xn"] for a, b in zip(before["mdp"], after["mdp"], strict=True)]
    assert same[:2] == [True, False]


@pytest.mark.parametrize(
    ("field", "setting"), [("curiosity", "novelty"), ("ambiguity", "epistemic")]
)
def test_schwartenbecks_switches(field, setting):
    plain, off = save(tmaze_struct(), "plain.mat"), save(tmaze_struct(**{field: 0}))
    assert solve(off) == solve(plain, "--set", f"{setting}=false") != solve(plain)
    assert solve(off, "--scheme", "spm") == solve(plain, "--scheme", "spm")
    assert f"({field}) are honoured" in evoke("solve", off).stderr


def test_eta_win_and_eta_loss_become_learning_rates():
    B = np.stack([np.outer(np.eye(3)[u], np.ones(3)) for u in (1, 2)], axis=-1)
    A = np.array([[1, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]])
    struct = {"V": [[1, 2]], "A": cell(A, np.eye(3)), "a": cell(2 * A, np.eye(3)), "B": cell(B)}
    struct |= {"D": cell([1, 0, 0]), "eta": 0.5, "eta_win": 0.8, "eta_loss": 0.1}
    trials = solve(save(struct), "--trials", 20)
    expected = 2 * A
    for trial in trials:
        outcome, arm = (int(row[1]) - 1 for row in trial["o"])
        expected[outcome, arm] += [0, 0.8, 0.1][outcome]
    assert_close(np.array(trials[-1]["a"][0])[:, 1:], expected[:, 1:], "a")


@pytest.mark.parametrize("solver", SOLVERS)
def test_learning_rates_multiply_eta(solver):
    model = write("m.yaml", BANDIT + LEARNS + "eta: 0.5\nlearning_rates: {payoff: {loss: 0.2}}\n")
    trials = solve(model, "--trials", 20, "--solver", solver)
    expected = np.ones((3, 3))
    for trial in trials:
        outcome, arm = (int(row[1]) - 1 for row in trial["o"])
        expected[outcome, arm] += 0.5 * [0, 1, 0.2][outcome]
    assert_close(np.array(trials[-1]["a"][0])[1:, 1:], expected[1:, 1:], "a", NEARLY_SURE)


@pytest.mark.parametrize("solver", SOLVERS)
def test_repeat_and_lapse_between_even_arms(solver):
    model = write("m.yaml", BANDIT + "repeat: 1.5\nlapse: 0.2\n")
    taken, P = choices(solve(model, "--trials", 30, "--solver", solver))
    assert_close(P[0, :, 0], [0.5, 0.5], "the first trial")
    again = P[range(1, 30), taken[:-1], 0]
    assert_close(again, np.full(29, 0.8 / (1 + np.exp(-1.5)) + 0.1), "the later trials")
    assert set(taken) == {0, 1}


def test_a_lapse_takes_only_actions_that_a_policy_holds():
    [sober], [lapsing] = (solve("effort-model", "--trials", 1, *sets(lapse=x)) for x in (0, 0.3))
    first, second = np.reshape(lapsing["P"], (-1, 2)).T
    held = np.reshape(sober["P"], (-1, 2))[:, 0]
    assert_close(first, 0.7 * held + 0.15 * (held > 0), "easy or hard")
    assert sorted(second)[-2:] == [0, 1]


@pytest.mark.parametrize("solver", SOLVERS)
def test_counts_are_shared_over_factors_that_a_modality_ignores(solver):
    text = BANDIT.replace("modalities:", "  weather: [wet, dry, hot]\nmodalities:")
    text = text.replace("initial: start", "initial: {arm: start}")
    text = text.replace("transitions: [", "transitions:\n  arm: [") + LEARNS
    options = ("--trials", 10, "--solver", solver)
    tied = solve(write("m.yaml", text + "depends_on: {payoff: arm}\n"), *options)
    wins = [sum(t["o"] == [[1, 2], [1, arm]] for t in tied) for arm in (2, 3)]
    assert_close(
        np.array(tied[-1]["a"][0])[1, 1:], 1 + np.outer(wins, np.ones(3)), "a", NEARLY_SURE
    )
    wrong = write("w.yaml", text + "depends_on: {payoff: weather}\n")
    refused("solve", wrong, says="a{1} varies with factor 1")


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solved_struct_keeps_the_settings_that_spm_lacks(solver):
    own = "repeat: 1\nlearning_rates: {payoff: {loss: 0.2}}\nnovelty: false\ncarry_beliefs: false\n"
    model = write("m.yaml", BANDIT + LEARNS + own + "changes: [{trial: 3, lapse: 0.3}]\n")
    options = ("--trials", 6, "--solver", solver)
    told = evoke("solve", model, *options, "-o", "solved.mat").stderr
    assert "MDP.evoke holds repeat, novelty, learning_rates, lapse" in told
    solved = scipy.io.loadmat("solved.mat")["MDP"]
    solved[0, 0]["a"], solved[0, 0]["X"] = solved[0, 0]["a_0"], np.zeros((0, 0))
    solved[0, 0]["O"] = np.zeros((0, 0))
    for again, first in zip(solve(save(solved)), solve(model, *options), strict=True):
        for field in ("P", "a"):
            assert_close(again[field][0], first[field][0], field)


@pytest.mark.parametrize(
    "given", ["log_preferences: {place: [0, 1, -2]}", "preferences: {place: [0.2, 0.7, 0.1]}"]
)
def test_a_solved_struct_keeps_the_sensitivities_that_its_counts_cannot_hold(given):
    own = "sensitivity: 0.5\nreward_sensitivity: 3\npunishment_sensitivity: 0.2\neta: 0\n"
    model = write("m.yaml", f"{BANDIT}{own}{given}\npreference_counts: {{payoff: [2, 8, 1]}}\n")
    evoke("solve", model, "--trials", 1, "-o", "solved.mat")
    solved = scipy.io.loadmat("solved.mat")["MDP"]
    solved[0, 0]["X"] = solved[0, 0]["O"] = np.zeros((0, 0))
    [again], [first] = solve(save(solved)), solve(model, "--trials", 1)
    for field in ("G", "P"):
        assert_close(again[field], first[field], field)


def test_the_methods_and_the_export_state_them():
    write(
        "m.yaml", BANDIT + LEARNS + "repeat: 1\nlapse: 0.1\nlearning_rates: {payoff: {loss: 0.2}}"
    )
    run(write("p.yaml", "task: {file: m.yaml, trials: 4}\nagents: 2"))
    evoke("export", "out", "--to", "mat", "-o", "exported")
    tables = scipy.io.loadmat("exported/tables.mat", simplify_cells=True)
    assert [*tables["agents"]["repeat"], *tables["agents"]["lapse"]] == [1, 1, 0.1, 0.1]
    assert "multiplied a trial's learning rate by 0.2" in tables["methods"]


def test_episodes_refuse_what_they_would_not_use():
    refused("run", "anhedonia", *sets(agent__repeat=1), says="in a world of episodes")
