"""A bandit in a pipeline, and a fitted rule in `predict`, `validate` and `export`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import NO_FIGURES, evoke, refused, run, sets, table, tables_of, write

RANDOM = {"player": "rw", "parameters": {"rate": 0.5, "beta": 0}}
LEARNER = {"player": "rw", "parameters": {"rate": [0.2, 0.6], "beta": [3, 8]}}
TIMING = {"before_s": 2, "between_decisions_s": [1, 2], "between_episodes_s": [2, 5]}
GO = {
    "go to win": {"go": 0.8, "nogo": 0.2},
    "wait to avoid": {
        "go": {"odds": 0.2, "win": 0, "loss": 1},
        "nogo": {"odds": 0.8, "win": 0, "loss": -1},
    },
}


def pipeline(task, agent=RANDOM, agents=4, **more):
    whole = {"task": {"type": "bandit", **task}, "agent": agent, "agents": agents, **more}
    return write("bandit.json", json.dumps(whole))


def play(task, agent=RANDOM, agents=4, folder="out", **more):
    run(pipeline(task, agent, agents, **more), folder)
    return table(f"{folder}/choices.tsv")


def assert_share(hits, expected):
    """Within four standard errors."""
    assert abs(hits.mean() - expected) < 4 * np.sqrt(expected * (1 - expected) / len(hits))


def test_options_pay_at_their_odds_and_reverse():
    odds = {"a": 0.9, "b": {"odds": 0.5, "win": 7}, "c": 0.15}
    rows = play({"odds": odds, "win": 3, "loss": 2, "trials": 90, "reverse_every": 30}, agents=60)
    arms = (rows.choice.map("abc".index) + (rows.trial - 1) // 30) % 3
    for arm, (chance, win) in enumerate([(0.9, 3), (0.5, 7), (0.15, 3)]):
        own = rows[arms == arm]
        assert set(zip(own.win, own.loss, strict=True)) == {(win, 0), (0, 2)}
        assert_share(own.win > 0, chance)
    # They are worth 2.5, 2.5 and -1.25, so two are best.
    best = (arms < 2).groupby(rows.agent).mean()
    np.testing.assert_allclose(table("out/agents.tsv").best_share, best)


def test_stimuli_come_in_rounds_and_blocks_move_the_odds():
    odds = {"AB": {"A": 1, "B": 0}, "CD": {"C": 1, "D": 0}}
    rows = play({"odds": odds, "trials": 80, "block_trials": 20}, agents=50)
    assert (rows.groupby(["agent", (rows.trial - 1) // 2]).stimulus.nunique() == 2).all()
    assert (rows.offered == rows.stimulus.str.join("|")).all()
    assert (rows.block == (rows.trial - 1) // 20 + 1).all()
    moved = (rows.choice.isin(["A", "C"]) != rows.win).groupby(
        [rows.block, rows.agent, rows.stimulus]
    )
    assert (moved.nunique() == 1).all()
    assert not moved.first()[1].any()
    assert_share(moved.first().drop(1), 0.5)


def test_odds_drift_as_a_reflected_random_walk():
    rows = play({"odds": [1, 1], "trials": 60, "drift": 0.08}, agents=150)
    k = np.arange(1, 200, 2)[:, None]
    variances = 0.08**2 * np.arange(60)
    expected = 0.5 + (4 / (np.pi * k) ** 2 * np.exp(-((np.pi * k) ** 2) * variances / 2)).sum(0)
    for first in (1, 10, 45):
        means = rows[rows.trial.between(first + 1, first + 15)].groupby("agent").win.mean()
        assert abs(means.mean() - expected[first : first + 15].mean()) < 4 * means.sem()


def test_measures_are_those_of_the_choices_and_of_the_player():
    player = {"player": "wsls", "parameters": {"win_stay": 0.85, "lose_shift": 0.6}}
    odds = {"s": [0.7, 0.4, 0.1], "t": [0.2, 0.3, 0.9]}
    rows = play({"odds": odds, "trials": 200, "block_trials": 50}, player, agents=20)
    before = rows.groupby(["agent", "stimulus", "block"])[["choice", "win"]].shift()
    stayed, agents = rows.choice == before.choice, table("out/agents.tsv")
    for name, hits, chance in [
        ("win_stay", stayed[before.win == 1], 0.85),
        ("lose_shift", ~stayed[before.win == 0], 0.6),
    ]:
        np.testing.assert_allclose(agents[name], hits.groupby(rows.agent).mean())
        assert_share(hits, chance)
    np.testing.assert_allclose(agents.win_share, rows.groupby("agent").win.mean())
    curve = table("out/courses.tsv").query("measure == 'win_share'")
    expected = rows.groupby((rows.trial - 1) % 50 // 5).win.mean()
    np.testing.assert_allclose(curve["mean"], expected, atol=1e-6)


def test_a_fit_reads_a_result_back_exactly_with_go_and_groups():
    point = {"ep": 0.3, "b": 0.4, "pi": 0.7, "rho": 4, "xi": 0.1}
    agent, groups = {"player": "go-nogo", "parameters": point}, {"a": {}, "b": {}}
    rows = play({"odds": GO, "trials": 60, "block_trials": 30}, agent, groups=groups)
    pd.DataFrame([point]).to_csv("point.csv", index=False)
    given = ("--model", "go-nogo", "--parameters", "point.csv", "--design", "none")
    evoke("fit", "out", "--task", "bandit", *given, "-o", "fit", *NO_FIGURES)
    columns = ["choice", "win", "loss", "block", "offered", "stimulus", "onset", "outcome_onset"]
    pd.testing.assert_frame_equal(table("fit/choices.tsv")[columns], rows[columns])
    played = table("out/decisions.tsv").query("decision == 1")
    expected = np.log(played.probability).groupby([played.group, played.agent]).sum()
    np.testing.assert_allclose(table("fit/fits.tsv").loglik, expected, atol=1e-3)
    assert list(table("fit/fits.tsv").group) == list("aaaabbbb")


def test_a_model_file_plays_a_bandit():
    task = {"file": "reversal-model", "odds": {"right": 0.9, "left": 0.1}, "win": 5, "trials": 40}
    rows, agents = play(task, {}, agents=10), table("out/agents.tsv")
    assert_share(rows.win[rows.choice == "right"] > 0, 0.9)
    assert agents.best_share.mean() > 0.7
    np.testing.assert_allclose(agents.reward, rows.groupby("agent").win.mean())
    seen = table("out/decisions.tsv").query("decision == 2")
    assert list(seen.outcome_seen) == list(rows.choice)
    assert list(seen.outcome_payoff == "win") == list(rows.win > 0)


def test_aif_sensitivities_scale_its_utilities():
    rest = {"rate_win": 0.8, "rate_loss": 0.6, "forget": 0.1, "prior": 0.5, "stick": 0.3}
    scaled = {"sensitivity": 0.5, "reward_sensitivity": 0.5, "punishment_sensitivity": 3}
    agent = {"parameters": {"reward_sens": 8, "punishment_sens": 2, **rest}, **scaled}
    same = {"parameters": {"reward_sens": 2, "punishment_sens": 3, **rest}}
    pd.testing.assert_frame_equal(play({"odds": GO}, agent), play({"odds": GO}, same, folder="b"))
    chances = [table(f"{name}/decisions.tsv").probability for name in ("out", "b")]
    np.testing.assert_allclose(*chances, atol=1e-5)


@pytest.mark.parametrize(
    ("task", "agent", "says"),
    [
        ({}, RANDOM, "odds"),
        ({"odds": [0.5]}, RANDOM, "2 to 32 options"),
        ({"odds": [0.5, 80]}, RANDOM, "80"),
        ({"odds": [1, 1]}, RANDOM, "nothing to learn"),
        ({"odds": {"a|b": 0.5, "c": 0.2}}, RANDOM, "another name"),
        ({"odds": {"a": {"odds": 0.5, "wins": 2}, "b": 0.2}}, RANDOM, "wins"),
        ({"odds": [0.8, 0.2], "block_trials": 20, "reverse_every": 20}, RANDOM, "within a block"),
        ({"odds": [0.8, 0.2]}, {"player": "orl"}, "a model of the gambling task"),
        ({"odds": [0.8, 0.2]}, {"player": "go-nogo"}, "go and nogo"),
        ({"odds": [0.8, 0.2]}, RANDOM | {"reward_sensitivity": 0.5}, "rw has none"),
        ({"odds": [0.8, 0.2]}, RANDOM | {"lapse": 0.1}, "follow from the player"),
    ],
)
def test_a_wrong_bandit_is_refused(task, agent, says):
    refused("run", pipeline(task, agent), says=says)


def test_a_sensitivity_that_would_do_nothing_is_refused():
    refused("run", "bandit", "--set", "agent.punishment_sensitivity=2", says="only the gap")


@pytest.fixture
def fitted():
    """Nine people in a lab's own layout, fitted with a payscale that the data do not suggest."""
    odds = {"s": {"a": 0.8, "b": 0.2}, "t": {"a": 0.3, "b": 0.7}}
    rows = play({"odds": odds, "trials": 50, "win": 10}, LEARNER, agents=9, timing=TIMING)
    rows["uv"] = rows.win + np.random.default_rng(1).normal(0, 3, len(rows))
    rows = rows[["agent", "onset", "outcome_onset", "stimulus", "choice", "win", "uv"]]
    rows.rename(columns={"win": "points"}).to_csv("trials.csv", index=False)
    given = ("--columns", "reward=points", "--payscale", 4, *NO_FIGURES)
    evoke("fit", "trials.csv", "--model", "rw,aif", "-o", "fit", *given)
    return rows


def predict(model, *more, folder="predicted", events="trials.csv"):
    done = evoke("predict", model, "--events", events, "-o", folder, *NO_FIGURES, *more)
    return table(f"{folder}/agents.tsv"), done.stderr


def logliks(model):
    return table("fit/fits.tsv").query("model == @model").loglik


@pytest.mark.parametrize("model", ["rw", "aif"])
def test_predict_takes_the_payscale_and_layout_of_the_fit(fitted, model):
    given = ("--participants", f"fit/participants/{model}.tsv")
    agents, _ = predict(model, *given)
    np.testing.assert_allclose(agents.loglik, logliks(model), atol=1e-4)
    assert (agents.reward_positivity > 0).all()
    assert (agents.striatum_contrast > 0).all()
    assert tables_of(run("predicted/run.json", "again")) == tables_of("predicted")
    copied, _ = predict(model, *given, folder="copied", events="fit/choices.tsv")
    np.testing.assert_allclose(copied.loglik, agents.loglik)
    refused("predict", model, "--events", "trials.csv", *given, "--payscale", 10, says="of 4")
    refused(
        "predict", model, "--events", "trials.csv", *given, *sets(task__payscale=1), says="of 4"
    )


def test_a_rule_gives_regressors_and_exports_with_no_lfp(fitted):
    predict("rw", "--participants", "fit/participants/rw.tsv", "--tr", 2, "--scans", 220)
    errors = table("predicted/epochs.tsv").query("epoch == 3")
    expected = table("fit/regressors/rw.tsv").prediction_error
    np.testing.assert_allclose(errors.reward_error, expected, atol=1e-5)
    np.testing.assert_allclose(errors.onset, fitted.outcome_onset, atol=0.008)
    regressors = table("predicted/regressors.tsv").query("agent == 1")
    assert len(regressors) == 220
    assert regressors.bold_striatum.corr(regressors.reward_error_epoch_3) > 0.7
    assert "local field" not in Path("predicted/methods.md").read_text()
    for form in ("regressors", "mat"):
        evoke("export", "predicted", "--to", form, "-o", form)
    exported = table(next(Path("regressors/readouts/nilearn").glob("sub-1_*readouts.tsv")))
    np.testing.assert_allclose(exported, regressors[exported.columns], atol=1e-6)
    assert len(list(Path("mat").glob("sub-*.mat"))) == 9
    given = ("--participants", "fit/participants/rw.tsv", "--select", "agent=1")
    predict("rw", *given, "--tr", 4, folder="one")
    evoke("export", "one", "--to", "bids", "--voxel", 12, "-o", "bids")
    assert len(list(Path("bids").rglob("*.vhdr"))) == len(list(Path("bids").rglob("*.nii*"))) == 1


def test_groups_and_covariates_come_from_the_table(fitted):
    people = table("fit/participants/rw.tsv")[:8].assign(group=list("xy") * 4, BDI=range(8))
    layout = ("--columns", "reward=points")
    people.assign(payscale=4).to_csv("all.csv", index=False)
    agents, said = predict("rw", "--participants", "all.csv", *layout)
    assert "1 of the people, such as '9', have no row" in said
    agents = agents.sort_values("agent")
    assert (list(agents.group), list(agents.BDI)) == (list(people.group), list(people.BDI))
    np.testing.assert_allclose(agents.loglik, logliks("rw")[:8], atol=1e-9)
    people.drop(columns=["rate", "beta", "payscale"]).to_csv("scores.csv", index=False)
    apart = ("--participants", "scores.csv", "--parameters", "fit/participants/rw.tsv")
    pd.testing.assert_frame_equal(predict("rw", *apart, folder="b")[0].sort_values("agent"), agents)
    events = ("--events", "trials.csv", *layout)
    refused("predict", "rw", *events, *apart[:2], says="nothing gives the parameters of rw")
    refused("predict", "aif", *events, *apart[:2], says="--task bandit")
    refused("predict", "rw", *events, "--participants", "all.csv", "--payscale", 1, says="of 4")


def test_a_fits_imaging_pipeline_replays_its_people(fitted):
    run("fit/imaging.yaml", "imaging", keep="[]")
    np.testing.assert_allclose(table("imaging/agents.tsv").loglik, logliks("aif"), atol=1e-4)
    pd.DataFrame({"id": range(1, 10), "BDI": range(9)}).to_csv("scores.csv", index=False)
    agents, _ = predict(
        "fit/imaging.yaml", "--participants", "scores.csv", events="fit/choices.tsv"
    )
    np.testing.assert_allclose(agents.loglik, logliks("aif"), atol=1e-4)
    assert list(agents.BDI) == list(range(9))


def test_real_people_are_given_no_random_draws(fitted):
    spread = "eeg.gain={distribution: uniform, low: 1, high: 3}"
    given = ("--columns", "reward=points", "--set", "keep=[]")
    agents, said = predict("bandit", *given, "--set", spread)
    assert set(agents.aif_reward_sens) == {5}
    assert "middle of any range" in said
    plain, _ = predict("bandit", *given, "--set", "eeg.gain=2", folder="plain")
    assert list(agents.reward_positivity) == list(plain.reward_positivity)


def test_validate_gives_its_rival_the_stimuli(fitted):
    """The signal is the rival's own error, so nothing can add to the rival."""
    values, errors = {}, []
    for row in fitted.itertuples():
        usual = fitted.win[fitted.agent == row.agent].mean()
        key = (row.agent, row.stimulus, row.choice)
        errors.append(row.win - values.setdefault(key, usual))
        values[key] += 0.15 * errors[-1]
    noise = np.random.default_rng(2).normal(0, 0.3, len(errors))
    pd.read_csv("trials.csv").assign(uv=errors + noise).to_csv("trials.csv", index=False)
    given = ("--participants", "fit/participants/rw.tsv", "--signal", "uv", "--permutations", 99)
    evoke("validate", "rw", "--events", "trials.csv", *given, "-o", "valid", *NO_FIGURES)
    gains = table("valid/ladder.tsv").query("added == 'reward_error'").set_index("base")
    assert gains.gain_percent["onsets"] > 50
    assert gains.gain_percent["labels"] > 1
    assert abs(gains.gain_percent["rivals"]) < 0.05


def test_posterior_means_are_not_tested_against_what_they_were_pulled_towards(fitted):
    people = pd.DataFrame({"id": range(1, 10), "group": [*"xyxyxyxyx"], "BDI": range(9)})
    people.to_csv("people.csv", index=False)
    listed = ("--participants", "people.csv")
    fit = ("fit", "trials.csv", "--columns", "reward=points", "--model", "wsls", *listed)
    evoke(*fit, "--design", "~ group + BDI", "-o", "pulled", *NO_FIGURES)
    evoke(*fit, "--design", "~ 1", "-o", "common", *NO_FIGURES)
    valid = ("validate", "wsls", "--events", "trials.csv", "--signal", "uv", "--permutations", 99)
    cases = {"pulled/wsls.shrunk": False, "pulled/wsls": True, "common/wsls.shrunk": True}
    for i, (name, tested) in enumerate(cases.items()):
        given = (*listed, "--parameters", name.replace("/", "/participants/") + ".tsv")
        agents, said = predict("wsls", *given, "--set", "keep=[]", folder=f"p{i}")
        checked = evoke(*valid, *given, "-o", f"v{i}", *NO_FIGURES).stderr
        assert ("BDI" in agents) == ("does not use: BDI" in said) == tested
        assert (set(agents.group) == {"x", "y"}) == tested
        for file in ("comparison", "correlations"):
            assert Path(f"v{i}/{file}.tsv").exists() == tested
        methods = [Path(f"{kind}{i}/methods.md").read_text() for kind in "pv"]
        for text in (said, checked, *methods):
            assert ("pulled towards their group and BDI" in text) != tested
        assert "have not been tested" in said and "have not been tested" not in checked


def test_groups_that_posterior_means_were_pulled_towards_are_not_shown_apart(fitted):
    single = table("fit/participants/rw.tsv").assign(group=[*"xyxyxyxyx"])
    single.to_csv("single.csv", index=False)
    single.assign(shrunk_towards="group").to_csv("shrunk.csv", index=False)
    given = ("--columns", "reward=points", "--participants")
    apart, _ = predict("rw", *given, "single.csv", folder="apart")
    agents, _ = predict("rw", *given, "shrunk.csv")
    assert set(apart.group) == {"x", "y"} and "shrunk_towards" not in agents
    np.testing.assert_allclose(agents.loglik, apart.sort_values("agent").loglik)
    groups = {
        path.stem: set(table(path).get("group", [])) for path in Path("predicted").glob("*.tsv")
    }
    assert groups["evoked"] == set().union(*groups.values()) == {"participants"}
    assert tables_of(run("predicted/run.json", "again")) == tables_of("predicted")

    task = {"choices": "trials.csv", "columns": {"reward": "points"}}
    agent = {"player": "rw", "parameters": "shrunk.csv"}
    whole = {"task": {"type": "bandit", **task}, "agent": agent, "groups": {"x": {}, "y": {}}}
    run(write("replay.json", json.dumps(whole)), "replayed")
    assert list(table("replayed/agents.tsv").group) == 9 * ["participants"]
    whole["groups"]["y"] = {"player": "rw"}
    refused("run", write("own.json", json.dumps(whole)), says="would differ by that alone")


def test_selecting_by_the_participants_table_leaves_out_whom_it_lacks(fitted):
    write("ages.csv", "id,age\n1,20\n2,60\n3,30\n4,25\n")
    common = ("--columns", "reward=points", "--participants", "ages.csv", *NO_FIGURES)
    young, lacking = ("--select", "age=18:35"), "5 of the people, such as '9', have no row"
    fit = ("fit", "trials.csv", "--model", "rw", "--design", "none", *common)
    assert lacking in evoke(*fit, *young, "-o", "young").stderr
    assert list(table("young/fits.tsv").subject) == [1, 3, 4]
    rule = ("rw", "--events", "trials.csv", "--parameters", "fit/participants/rw.tsv", *common)
    assert lacking in evoke("predict", *rule, *young, "-o", "p").stderr
    assert list(table("p/agents.tsv").agent) == [1, 3, 4]
    said = evoke(
        "validate", *rule, *young, "--signal", "uv", "--permutations", 99, "-o", "v"
    ).stderr
    assert lacking in said and "Read 3 people" in said
    refused(*fit, "--select", "age=70:90", says="nobody in the recordings is selected")
    write("ages.csv", "agent,age\n1,20\n2,60\n3,30\n")
    evoke(*fit, "--select", "agent=3:5", "-o", "by-id")  # which their own rows say
    assert list(table("by-id/fits.tsv").subject) == [3, 4, 5]


def arm(odds, win, loss=0):
    return {"odds": odds, "win": win, "loss": loss}


@pytest.mark.parametrize(
    ("odds", "usual", "full"),
    [
        ({"a": arm(0.9, 100, 1250), "b": arm(0.5, 50, 50)}, 100, 1250),
        ({"a": arm(0.02, 500), "b": arm(0.8, 10)}, 10, 500),
        ({"a": arm(0.3, 40), "b": arm(0.8, 10)}, 40, 40),
        ({"a": arm(0.3, 0, 20), "b": arm(0.7, 0, 5)}, 20, 20),
        ({"a": arm(0.3, 1, 100), "b": arm(0.7, 1, 100)}, 100, 100),
    ],
    ids=["rare loss", "jackpot", "common large win", "only losses", "token wins"],
)
def test_the_payscale_is_the_size_of_a_usual_win(odds, usual, full):
    """But kalman's bounds are for the whole range. A task and a fit of its choices agree."""
    play({"odds": odds, "trials": 100}, agents=6)
    assert json.loads(Path("out/run.json").read_text())["task"]["payscale"] == usual
    given = ("--design", "none", "--effort", 0.2, "--missing=none", *NO_FIGURES)
    evoke("fit", "out/choices.tsv", "--model", "rw,kalman", "-o", "fit", *given)
    for model, scale in {"rw": usual, "kalman": full}.items():
        assert set(table(f"fit/participants/{model}.tsv").payscale) == {scale}
        given = ("--participants", f"fit/participants/{model}.tsv", "--set", "keep=[]")
        agents, _ = predict(model, *given, folder=model, events="out/choices.tsv")
        np.testing.assert_allclose(agents.loglik, logliks(model), atol=1e-6)


def test_gain_loss_recovers_its_sensitivity_to_wins_beside_rare_large_losses():
    """Over the largest loss, this R would be 50, and past its bound."""
    odds = {"a": arm(0.9, 100, 1250), "b": arm(0.5, 50, 50), "c": arm(0.7, 100, 100)}
    point = {"Arew": 0.3, "Apun": 0.3, "R": 4, "P": 1, "xi": 0}
    play({"odds": odds, "trials": 400}, {"player": "gain-loss", "parameters": point}, agents=7)
    given = ("--design", "none", "--effort", 0.2, *NO_FIGURES)
    evoke("fit", "out/choices.tsv", "--model", "gain-loss", "-o", "fit", *given)
    assert table("fit/participants/gain-loss.tsv").R.median() == pytest.approx(4, rel=0.2)


def test_each_person_can_have_their_own_number_of_scans(fitted):
    people = table("fit/participants/rw.tsv")[:3].assign(n_scans=[230, 221, 240])
    people.to_csv("people.csv", index=False)
    given = ("--participants", "people.csv", "--columns", "reward=points", "--tr", 2, "--scans")
    predict("rw", *given, "n_scans")
    assert list(table("predicted/regressors.tsv").groupby("agent").size()) == [230, 221, 240]
    assert tables_of(run("predicted/run.json", "again")) == tables_of("predicted")
    start = ("predict", "rw", "--events", "trials.csv", *given)
    refused(*start, "230,221,240", says="nobody has more runs than 1")
    refused(*start, "volumes", says="neither a number nor a column")
    bad = {"230,221": "has 2 counts", "n/a": "whole number", "22.5": "whole number", "9": "past"}
    for cell, says in bad.items():
        people.assign(n_scans=cell).to_csv("people.csv", index=False)
        refused(*start, "n_scans", says=says)
    refused("run", "bandit", *sets(scan="{tr: 2, scans: n}", bold="{}"), says="is simulated")


@pytest.mark.parametrize("size", [0, 0.5, 20])
def test_a_factor_that_stands_for_beta_changes_no_amplitude(size):
    rows = play({"odds": GO, "trials": 40}, agents=1)
    points = {
        "rw": {"rate": 0.3, "beta": 2},
        "go-nogo": {"ep": 0.3, "b": 1, "pi": 1, "rho": size, "xi": 0.1},
        "gain-loss": {"Arew": 0, "Apun": 0, "R": 1.5 * size, "P": 0.5 * size, "xi": 0.1},
    }
    found = {}
    for model, point in points.items():
        pd.DataFrame([point | {"id": 1, "payscale": 1}]).to_csv("point.csv", index=False)
        given = ("--parameters", "point.csv")
        agents, _ = predict(model, *given, folder=model, events="out/choices.tsv")
        found[model] = agents.reward_positivity[0]
    assert found["go-nogo"] == pytest.approx(found["rw"]) and found["rw"] > 0.1
    errors = table("gain-loss/epochs.tsv").query("epoch == 3").reward_error
    weights = (1.5, 0.5) if size else (1, 1)
    np.testing.assert_allclose(errors, weights[0] * rows.win - weights[1] * rows.loss.abs())


def test_a_rule_takes_a_models_names_for_its_columns(fitted):
    given = ("--participants", "fit/participants/rw.tsv", "--set", "keep=[]")
    usual, _ = predict("rw", *given, "--columns", "payoff=points", folder="usual")
    pd.read_csv("trials.csv").rename(columns={"choice": "took"}).to_csv("own.csv", index=False)
    agents, _ = predict("rw", *given, "--columns", "action=took,payoff=points", events="own.csv")
    pd.testing.assert_frame_equal(agents, usual)


def test_a_gambling_rule_predicts_too():
    run("igt", agents=2, lfp="false", task__trials=60)
    evoke(
        "fit", "out/choices.tsv", "--model", "orl,aif", "--design", "none", "-o", "fit", *NO_FIGURES
    )
    for model in ("orl", "aif"):
        given = ("--participants", f"fit/participants/{model}.tsv")
        agents, _ = predict(model, *given, folder=model, events="out/choices.tsv")
        np.testing.assert_allclose(agents.loglik, logliks(model), atol=1e-3)
        assert list(agents.group) == ["motivated"] * 2 + ["anhedonic"] * 2
        assert agents.reward_positivity.notna().all()
