"""Sophisticated inference: against SPM, against NumPy, and as a chooser like any other."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from scipy.special import softmax
from solving import assert_trials_match, solve, without_answers
from support import REFERENCE, assert_close, call, evoke, refused, run, sets, spm_case, table, write

NEWER = REFERENCE / "spm" / "newer"
CASES = sorted(path.stem for path in NEWER.glob("xx_*.mat"))
SEARCH = ("--solver", "sophisticated")
DRAWN = "drawn afterwards"


@pytest.mark.parametrize("name", CASES)
def test_reference_case(name):
    case = spm_case(f"newer/{name}")
    assert_trials_match(solve("-", "--scheme", "spm", stdin=without_answers(case)), case["trials"])
    named = () if "N" in case["model"] else SEARCH
    scheme = "spm" if name == "xx_extreme" else "correct"
    assert_trials_match(solve(NEWER / f"{name}.mat", "--scheme", scheme, *named), case["trials"])


def test_a_dropped_move_cannot_win():
    [stock], [ours] = (solve(NEWER / "xx_extreme.mat", "--scheme", s) for s in ("spm", "correct"))
    won = np.argmax(stock["R"], axis=0)
    assert (np.array(ours["R"])[won, range(len(won))] == 0).any()


def lg(x):
    return np.log(np.where(x > 0, x, np.exp(-32)))


def norm(x):
    return x / x.sum(axis=0)


class Plain:
    """The equations of docs/methods.md on whole matrices, with nothing remembered or skipped."""

    def __init__(self, model, depth, epistemic=True, novelty=True, repeat=0, lapse=0):
        self.T, self.depth, self.eta = model["T"], depth, model["eta"]
        self.epistemic, self.novelty, self.repeat, self.lapse = epistemic, novelty, repeat, lapse
        self.a, self.b, self.d = ([np.array(part) for part in model[key]] for key in "abd")
        self.C = [lg(softmax(part, axis=0)) for part in model["C"]]
        self.habits, self.last = lg(norm(np.array(model["E"]))), None
        self.moves = [(u, v) for v in range(2) for u in range(2)]

    def scores(self, q, t, limit, habits):
        if t == self.T - 1:
            return habits
        G, forecasts = habits.copy(), [M @ q for M in self.M]
        for k, y in enumerate(forecasts):
            for A, W, C in zip(self.A, self.W, self.C, strict=True):
                r = A @ y
                G[k] += r @ C[:, t] + self.novelty * r @ W @ y
                G[k] += self.epistemic * (y @ (A * lg(A)).sum(axis=0) - r @ lg(r))
        if t >= limit:
            return G
        G[softmax(G) <= softmax(G).max() / 16] = -np.inf
        for k in np.flatnonzero(np.isfinite(G)):
            y = forecasts[k]
            for i in np.flatnonzero(y > y.max() / 16):
                seen = norm(y * np.prod([A[:, i] @ A for A in self.A], axis=0))
                later = self.scores(seen, t + 1, limit, self.habits)
                later = later[np.isfinite(later)]
                G[k] += y[i] * softmax(later) @ later
        return G

    def marginals(self, q):
        square = q.reshape(3, 2, order="F")
        return square.sum(axis=1), square.sum(axis=0)

    def trial(self, o, u, rate):
        counts = [a.reshape(len(a), -1, order="F") for a in self.a]
        self.A = [norm(a) for a in counts]
        self.W = [(a > 0) * (1 / (a + 1e-16) - 1 / a.sum(axis=0)) / 2 for a in counts]
        B = [norm(b) for b in self.b]
        self.M = [np.kron(B[1][..., v], B[0][..., u]) for u, v in self.moves]
        taken = [self.moves.index(tuple(step)) for step in u.T]
        prior, Q, P, surprise = np.kron(norm(self.d[1]), norm(self.d[0])), [], [], []
        for t in range(self.T):
            z = prior * np.prod([A[k] for A, k in zip(self.A, o[:, t], strict=True) if k >= 0], 0)
            Q.append(norm(z))
            surprise.append(-np.log(z.sum()))
            if t + 1 < self.T:
                habits = self.habits + self.repeat * (np.arange(4) == self.last)
                chosen = norm(softmax(self.scores(Q[t], t, t + self.depth - 1, habits)) ** 2)
                P.append((1 - self.lapse) * chosen + self.lapse / 4)
                prior, self.last = self.M[taken[t]] @ Q[t], taken[t]
        X = []
        for t in range(self.T):
            Y, reach = Q[t].copy(), np.eye(6)
            for j in range(t + 1, self.T):
                reach = self.M[taken[j - 1]] @ reach
                for A, k in zip(self.A, o[:, j], strict=True):
                    Y *= A[k] @ reach if k >= 0 else 1
            X.append(self.marginals(norm(Y)))
        rate *= self.eta
        for t in range(self.T):
            for a, k in zip(self.a, o[:, t], strict=True):
                a[k] += (k >= 0) * rate * (a[k] > 0) * Q[t].reshape(3, 2, order="F")
            for f, b in enumerate(self.b if t else []):
                slab = b[..., u[f, t - 1]]
                slab += rate * (slab > 0) * np.outer(X[t][f], X[t - 1][f])
        for f, d in enumerate(self.d):
            d += rate * (d > 0) * X[0][f]
        return {
            "P": np.reshape(np.transpose(P), (2, 2, -1), order="F"),
            "X": [np.transpose([x[f] for x in X]).tolist() for f in range(2)],
            "surprise": surprise,
            **{key: [part.tolist() for part in getattr(self, key)] for key in "abd"},
        }


def random_model(revealing, epochs=4):
    """If `revealing`, some outcomes leave no doubt of the state, which the search remembers."""
    random = np.random.default_rng(3)
    a = [0.2 + random.random((n, 3, 2)) for n in (6, 2)]
    if revealing:
        a[0] = np.eye(6)[:, [0, 1, 2, 3, 4, 4]].reshape(6, 3, 2, order="F") * a[0]
    b = [0.1 + random.random((n, n, 2)) ** 3 for n in (3, 2)]
    b[0][0, 1, 0] = 0
    model = {"a": a, "b": b, "d": [0.5 + random.random(n) for n in (3, 2)]}
    model["C"] = [2 * random.normal(size=(n, epochs)) for n in (6, 2)]
    model = {key: [part.tolist() for part in parts] for key, parts in model.items()}
    return model | {"T": epochs, "E": [1, 2, 3, 1], "alpha": 2, "eta": 0.7}


@pytest.mark.parametrize(
    ("revealing", "depth", "settings"),
    [
        (False, 1, {}),
        (False, 2, {"epistemic": False}),
        (False, 2, {"novelty": False, "repeat": 1.5, "lapse": 0.2}),
        (True, 3, {}),
        (True, 4, {"repeat": -0.8}),
    ],
)
def test_learning_and_settings_against_numpy(revealing, depth, settings):
    model = random_model(revealing)
    write("m.json", json.dumps({"model": model}))
    rates = {"learning_rates": "{modality_2: [0.5, 1.25]}"}
    options = sets(search_depth=depth, **rates, **settings)
    plain = Plain(model, depth, **settings)
    for ours in solve("m.json", "--trials", 2, *SEARCH, *options):
        o, u = np.array(ours["o"], int) - 1, np.array(ours["u"], int) - 1
        for field, value in plain.trial(o, u, np.array([0.5, 1.25])[o[1]].prod()).items():
            assert_close(ours[field], value, field)


def test_given_actions_are_followed_and_missing_outcomes_passed_over():
    model = random_model(False, 5)
    o, u = np.array([[1, 3, 0, 2, 6], [2, 1, 1, 0, 2]]), np.array([[1, 2, 2, 1], [2, 2, 1, 1]])
    struct = {key: model[key] for key in ("T", "alpha", "eta")} | {"N": 1, "u": u}
    struct |= {key: np.array([*model[key], None], dtype=object)[:-1] for key in "abdC"}
    struct |= {"o": np.where(o, o, np.nan), "E": np.array(model["E"], float)}
    scipy.io.savemat("m.mat", {"MDP": struct})
    [ours] = solve("m.mat")
    for field, value in Plain(model, 2).trial(o - 1, u - 1, 1).items():
        assert_close(ours[field], value, field)


def test_spm_learns_d_at_rate_one():
    write("m.json", json.dumps({"model": random_model(False) | {"N": 0}}))
    before = np.sum(random_model(False)["d"][0])
    for scheme, rate in (("correct", 0.7), ("spm", 1)):
        assert np.sum(solve("m.json", "--scheme", scheme)[0]["d"][0]) == pytest.approx(
            before + rate
        )


def test_the_last_belief_is_carried():
    model = {key.upper() if key == "d" else key: x for key, x in random_model(False).items()}
    write("m.json", json.dumps({"model": model | {"N": 0, "eta": 0}}))
    first, second = solve("m.json", "--trials", 2, *sets(carry_beliefs="true"))
    prior = np.outer(*(np.array(X)[:, -1] for X in first["X"]))
    seen = [norm(np.array(a))[int(o[0]) - 1] for a, o in zip(model["a"], second["o"], strict=True)]
    belief = np.array(second["xn"][0])[0, :, 0, 1]  # as the first epoch left it
    assert_close(belief, norm((prior * seen[0] * seen[1]).sum(axis=1)), "belief")


def test_read_outs_use_the_joint_belief():
    """The outcome says that two coins agree, and agreement pays: their marginals cannot show it."""
    agree = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    still = [[[1], [0]], [[0], [1]]]
    model = {"T": 2, "N": 1, "A": [agree], "B": [still, still], "C": [[3, 0]]}
    case = {"model": model, "trials": [{"o": [[1, 1]]}]}
    [trial] = solve("-", stdin=json.dumps(case))
    assert_close(trial["value"], [3, 0], "value")
    assert_close(trial["reward_error"], [1.5, 0], "error")
    assert_close(trial["surprise"], [np.log(2), 0], "surprise")


def test_a_model_file_names_its_solver():
    text = evoke("new", "tmaze-model").stdout
    named = solve(write("m.yaml", text + "solver: sophisticated\n"))
    assert named == solve("tmaze-model", *SEARCH)
    assert np.argmax(np.array(named[0]["P"])[:, 0, 0]) == 3  # it visits the cue first
    long = text.replace("epochs: 3", "epochs: 20") + "solver: sophisticated\nsearch_depth: 3\n"
    assert len(solve(write("long.yaml", long), "--trials", 1)[0]["F"]) == 20


def test_a_solved_struct_solves_the_same_way_again():
    evoke("solve", NEWER / "xx_defaults.mat", *SEARCH, "-o", "solved.mat")
    assert_trials_match(solve("solved.mat"), spm_case("newer/xx_defaults")["trials"])


def dense_model(epochs):
    random = np.random.default_rng(1)
    A, B = (0.5 + random.random(shape) for shape in ((1, 4, 20), (1, 20, 20, 4)))
    return json.dumps({"model": {"T": epochs, "N": epochs, "A": A.tolist(), "B": B.tolist()}})


def lopsided_model(epochs):
    """The first three moves lead to a mild haze. Only the last leads to a fog of 16 states."""
    random = np.random.default_rng(1)
    A, B = np.zeros((6, 21)), np.zeros((21, 21, 4))
    A[0, 0], A[1, 1:5], A[2:, 5:] = 1, 1, 0.5 + random.random((4, 16))
    B[1:5, 0, :3], B[5:, 0, 3], B[5:, 5:] = 1, 1, 0.5 + random.random((16, 16, 4))
    B[1:5, 1:5] = 1
    model = {"T": epochs, "N": epochs, "A": [A.tolist()], "B": [B.tolist()], "D": [[1] + 20 * [0]]}
    return json.dumps({"model": model})


def torus_model(epochs, side, factors):
    """Every state is seen. Each factor may step either way, or slip and stay."""
    eye, axes = np.eye(side), range(factors)
    ring = np.stack([0.8 * np.roll(eye, s, 0) + 0.2 * eye for s in (1, -1)], axis=-1)
    A = [eye[:, place].tolist() for place in np.indices([side for _ in axes])]
    model = {"T": epochs, "N": epochs, "A": A, "B": [ring.tolist() for _ in axes]}
    return json.dumps({"model": model | {"D": [eye[0].tolist() for _ in axes]}})


def torus_nodes(epochs, side, factors):
    return sum(min(2 * level + 1, side) ** factors for level in range(epochs - 1))


@pytest.mark.parametrize(
    ("model", "shape", "nodes"),
    [
        (dense_model, (9,), 64**7),
        (lopsided_model, (7,), 16 * 64**4),
        (torus_model, (8, 10, 4), torus_nodes(8, 10, 4)),
        (torus_model, (90, 12, 3), torus_nodes(90, 12, 3)),
    ],
)
def test_too_large_a_search_is_refused_from_a_projection_of_its_size(model, shape, nodes):
    """A search that was given up only on reaching the limit would say "over" the limit's size."""
    done = call("solve", "-", stdin=model(*shape))
    size = re.search(r"steps would visit about (\S+) beliefs.*search_depth", done.stderr)
    assert done.returncode == 2 and nodes / 2 < float(size[1]) < 2 * nodes


def test_a_survey_neither_refuses_nor_changes_a_search_within_the_limit():
    """The torus has far more states than can be reached, and by symmetry its moves score alike."""
    evoke("solve", "-", *sets(search_depth=3), stdin=dense_model(9))
    R = np.array(solve("-", stdin=torus_model(13, 40, 2))[0]["R"])
    assert_close(R[:, 0], np.full(4, 0.25), "R")


def test_a_deep_search_is_quick_where_states_are_seen():
    """Unremembered, this tree would have 4^39 nodes."""
    ring = np.stack([0.8 * np.roll(np.eye(12), s, 0) + 0.2 * np.eye(12) for s in (1, -1)], axis=-1)
    model = {"T": 41, "N": 41, "A": [np.eye(12).tolist()], "B": [ring.tolist()]}
    model |= {"C": [[2 * (s == 8) for s in range(12)]], "D": [[1] + 11 * [0]]}
    assert solve("-", stdin=json.dumps({"model": model}))[0]["u"][0][0] == 2


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["effort-model", *SEARCH], "allows only some sequences"),
        (["oddball-model", *SEARCH], "one level only"),
        ([NEWER / "self_n.mat", *SEARCH], "sophisticated inference"),
        (["tmaze-model", *SEARCH, *sets(beta=2)], "changes nothing under sophisticated"),
        (["tmaze-model", *sets(search_depth=2)], "only sophisticated inference searches"),
        (["tmaze-model", "--solver", "clever"], "'sophisticated'"),
    ],
)
def test_refusals(arguments, says):
    refused("solve", *arguments, says=says)


def test_a_move_is_listed_once():
    case = spm_case("newer/xx_greedy")
    case["model"]["U"].append(case["model"]["U"][0])
    refused("solve", "-", stdin=without_answers(case), says="are the same move")


def test_drawn_updates_are_declared_wherever_they_are_shown():
    solved = evoke("solve", "tmaze-model", *SEARCH)
    assert DRAWN in solved.stderr and DRAWN in evoke("lfp", "-", stdin=solved.stdout).stderr
    evoke("solve", "tmaze-model", *SEARCH, "-o", "solved.mat")
    assert DRAWN in evoke("lfp", "solved.mat").stderr
    assert DRAWN not in evoke("lfp", "-", stdin=evoke("solve", "tmaze-model").stdout).stderr
    small = sets(agents=2, task__trials=3, figures__formats="[svg]", figures__panels="[amplitude]")
    small += sets(keep="[epochs, traces]", figures__columns=1)
    assert DRAWN in evoke("run", "tmaze", *SEARCH, *small, "-o", "out").stderr
    assert DRAWN in Path("out/methods.md").read_text()
    evoke("export", "out", "--to", "bids", "--tr", 1, "-o", "bids")
    assert DRAWN in Path("bids/README").read_text()

    def figure():
        evoke("plot", "out", "-o", "f.svg")
        return Path("f.svg").read_bytes()

    assert figure() == Path("out/figures/tmaze.svg").read_bytes()
    record = json.loads(Path("out/run.json").read_text())
    del record["record"]["state_updates"]
    write("out/run.json", json.dumps(record))
    assert len(figure()) < len(Path("out/figures/tmaze.svg").read_bytes())  # without its title


def test_a_run_repeats_from_its_record():
    first = run("tmaze", "first", *SEARCH, agents=3, task__trials=4)
    evoke("run", first / "run.json", "-o", "again")
    assert Path("again/agents.tsv").read_bytes() == (first / "agents.tsv").read_bytes()


def test_it_plays_episodes_but_not_cards():
    played = run("anhedonia", "out", *SEARCH, agents=4, task__episodes=24)
    episodes = table(played / "episodes.tsv").query("group == 'motivated'")
    assert (
        episodes.query("episode > 16").reward.mean() > episodes.query("episode < 3").reward.mean()
    )
    refused("run", "igt", *SEARCH, says="has its own solver")


def test_fit_and_predict_score_the_choices_that_solve_made():
    truth = (*SEARCH, *sets(alpha=1))
    trials = solve("tmaze-model", *truth, *sets(sensitivity=0.3), "--trials", 300)
    rows = ["trial\tepoch\tplace\tfood\taction"]
    places = ["centre", "left", "right", "cue says left", "cue says right"]
    loglik = 0
    for n, trial in enumerate(trials):
        for t in range(3):
            place, food = (int(row[t]) - 1 for row in trial["o"])
            action = int(trial["u"][0][t]) - 1 if t < 2 else None
            named = "n/a" if action is None else ["centre", "left", "right", "cue"][action]
            loglik += 0 if t == 2 else np.log(0.99 * trial["P"][action][0][t] + 0.01 / 4)
            rows += [f"{n + 1}\t{t + 1}\t{places[place]}\t{['nothing', 'food', 'shock'][food]}"]
            rows[-1] += f"\t{named}"
    events = write("sub-1_events.tsv", "\n".join(rows) + "\n")
    quiet = sets(figures__formats="[]")
    free = ("--free", "sensitivity=0:2", *sets(agent__alpha=1))
    evoke("fit", events, "--model", "tmaze-model", *SEARCH, *free, "-o", "fit")
    assert table("fit/fits.tsv").loglik[0] >= loglik - 1e-6
    estimates = table("fit/parameters.tsv")
    assert estimates.estimate[0] == pytest.approx(0.3, abs=0.06)
    given = sets(agent__alpha=1, agent__sensitivity=0.3)
    told = evoke("predict", "tmaze-model", "--events", events, *SEARCH, *given, *quiet, "-o", "p")
    assert DRAWN in told.stderr
    assert table("p/agents.tsv").loglik[0] == pytest.approx(loglik, abs=1e-4)
