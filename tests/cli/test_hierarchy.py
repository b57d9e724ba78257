"""The hierarchy of `evoke fit`, on players that are simulated here in NumPy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import NO_FIGURES, evoke, refused, run, sets, table, tables_of, write

RW = ("--model", "rw")


def play(z, trials=80, seed=1):
    """Delta-rule players of two arms that swap their odds every 20 trials, a row of z each."""
    random = np.random.default_rng(seed)
    rate, beta = (stats.norm.cdf(z) * [1, 20]).T
    values, people, rows = np.zeros((len(z), 2)), np.arange(len(z)), []
    for t in range(trials):
        choice = (beta[:, None] * values + random.gumbel(size=values.shape)).argmax(1)
        reward = 1 * (random.random(len(z)) < np.where(choice == t // 20 % 2, 0.8, 0.2))
        values[people, choice] += rate * (reward - values[people, choice])
        rows.append(pd.DataFrame({"subject": people, "choice": choice + 1, "reward": reward}))
    return pd.concat(rows).sort_values("subject", kind="stable")


def population(count, seed=2):
    return [-0.2, -0.7] + np.random.default_rng(seed).normal(size=(count, 2)) * [0.4, 0.2]


def save(frame, name="choices.csv"):
    frame.to_csv(name, index=False)
    return name


def fit(*arguments, folder="fit"):
    return evoke("fit", *arguments, "-o", folder, "--overwrite", *NO_FIGURES).stderr


def effects(folder="fit"):
    return table(f"{folder}/effects.tsv").set_index(["parameter", "term"])


def assert_covers(found, parameter, term, truth):
    """Within the 99.9% interval."""
    row = found.loc[parameter, term]
    assert abs(row["mean"] - truth) < 3.3 * (row.high - row.low) / 3.92, row


@pytest.fixture
def study():
    """Patients have less beta, and everybody's rate rises with their score."""
    people = pd.DataFrame({"participant_id": range(40), "group": ["well"] * 20 + ["ill"] * 20})
    people["score"] = np.tile(np.arange(20), 2) + 10 * (people.group == "ill")
    z = population(40)
    z[20:, 1] -= 0.5
    z[:, 0] += 0.6 * (np.tile(np.arange(20), 2) - 9.5) / people.score.std()
    save(play(z))
    save(people, "people.csv")
    return people, z


def test_groups_and_scores_go_inside_the_model(study):
    people, z = study
    told = fit("choices.csv", *RW, "--participants", "people.csv")
    found = effects()
    assert (
        " ".join(table("fit/effects.tsv"))
        == "model parameter term mean low high bayes_factor rhat ess"
    )
    assert list(found.loc["rate"].index) == ["intercept", "group ill", "score"]
    for parameter, term, truth in [
        ("rate", "intercept", -0.2),
        ("rate", "group ill", 0),
        ("rate", "score", 0.6),
        ("beta", "group ill", -0.5),
        ("beta", "score", 0),
    ]:
        assert_covers(found, parameter, term, truth)
    assert (
        found.loc["beta", "group ill"].bayes_factor
        > 10
        > 1
        > found.loc["beta", "score"].bayes_factor
    )
    assert (found.rhat < 1.01).all() and (found.ess > 400).all()
    assert "rw beta, group ill - well: -0." in told and "rw beta, group ill - well: d = -" in told
    assert "FAILS" not in told and "(only" not in told and "favours no effect" not in told

    # The tables of d and rho, worked out again from the draws.
    index, draws = table("fit/draws/index.tsv"), np.load("fit/draws/rw.npy")
    draw = {(row.parameter, row[4]): draws[row.Index].ravel() for row in index.itertuples()}
    ill = 1 * (people.group == "ill")
    centred = (people.score - people.groupby("group").score.transform("mean")) / people.score.std()
    d = -draw["beta", "group ill"] / np.hypot(
        draw["beta", "beta"], draw["beta", "score"] * centred.std()
    )
    row = table("fit/comparison.tsv").set_index("parameter").loc["beta"]
    assert [row.d, row.d_low, row.d_high] == pytest.approx(
        [d.mean(), *np.quantile(d, [0.025, 0.975])]
    )
    expected = np.outer(draw["rate", "group ill"], ill) + np.outer(draw["rate", "score"], centred)
    r = (expected @ stats.zscore(people.score, ddof=1) / 39) / np.hypot(
        expected.std(1, ddof=1), draw["rate", "rate"]
    )
    rho = table("fit/correlations.tsv").set_index("parameter").rho["rate"]
    assert rho == pytest.approx(np.mean(6 / np.pi * np.arcsin(r / 2)))

    own = table("fit/parameters.tsv").query("parameter == 'rate'")
    truth = stats.norm.cdf(z[:, 0])
    assert np.std(own.shrunk - truth) < np.std(own.estimate.fillna(0.5) - truth)
    assert list(table("fit/participants/rw.shrunk.tsv").rate) == list(own.shrunk)


def test_a_design_gives_the_terms(study):
    people, _ = study
    people["sex"] = ["F", "M", "f", "M"] * 10
    save(people, "people.csv")
    fit("choices.csv", *RW, "--participants", "people.csv", "--design", "~ group * sex + score")
    terms = ["intercept", "group ill", "sex M", "group ill:sex M", "score"]
    assert list(effects().loc["rate"].index) == terms
    # Adjusted for a score that is 10 higher in patients, whose rate is not.
    assert_covers(effects(), "rate", "score", 0.6)
    assert effects().loc["rate", "group ill"]["mean"] < -0.3
    fit("choices.csv", *RW, "--participants", "people.csv", "--design", "none")
    assert not Path("fit/effects.tsv").exists() and not Path("fit/comparison.tsv").exists()
    for design, words in [
        ("~ scor", "did you mean 'score'"),
        ("~ group +", "takes terms such as"),
        ("~ visit", "nobody has a value of 'visit'"),
    ]:
        refused(
            "fit",
            "choices.csv",
            *RW,
            "--participants",
            "people.csv",
            "--design",
            design,
            says=words,
        )


@pytest.mark.slow
def test_visits_are_paired():
    z = np.repeat(population(20) + np.random.default_rng(5).normal(size=(20, 2)) * [0, 0.4], 2, 0)
    z[1::2, 1] += 0.25
    trials = play(z)
    fit(save(trials.assign(visit=trials.subject % 2 + 1, subject=trials.subject // 2)), *RW)
    paired = effects().loc["beta", "visit 2"]
    assert_covers(effects(), "beta", "visit 2", 0.25)
    assert table("fit/sampling.tsv")[["people", "visits"]].values.tolist() == [[20, 40]]
    sds = (
        table("fit/population.tsv")
        .query("parameter == 'beta' and `with` == 'beta'")
        .set_index("level")["mean"]
    )
    assert sds.person > 2 * sds.visit
    fit(save(trials.assign(group=trials.subject % 2 + 1)), *RW)
    apart = effects().loc["beta", "group 2"]
    assert paired.high - paired.low < 0.7 * (apart.high - apart.low)


def test_awkward_people_and_scores():
    trials = play(population(6), trials=60)
    trials.loc[trials.subject == 0, "choice"] = 1
    trials = trials[(trials.subject != 1) | (trials.groupby("subject").cumcount() < 10)]
    people = pd.DataFrame({"participant_id": range(6), "group": list("aaabbb"), "same": 7})
    people["score"] = [3, 9, np.nan, 4, 1, 8]
    common = (save(trials), *RW, "--participants", save(people, "people.csv"))
    told = fit(*common)
    assert "same is not tested, since it is the same for everybody" in told
    assert "score is missing for 1" in told
    assert table("fit/correlations.tsv").n.tolist() == [5, 5]
    assert table("fit/comparison.tsv")[["n_a", "n_b"]].values.tolist() == [[3, 3]] * 2
    own = table("fit/parameters.tsv").query("parameter == 'rate'").set_index("subject")
    assert own.shrunk.between(0, 1).all() and own.shrunk_sd[1] > own.shrunk_sd[3:].max()
    assert "leaves out 1 with no score, such as '2'" in fit(*common, "--design", "score")
    refused("fit", *common, "--design", "same", says="'same' is the same for everybody")
    refused("fit", save(trials[trials.subject < 2]), *RW, "--design", "1", says="needs 3 people")


def test_the_summary_says_whom_each_column_is_for():
    people = save(pd.DataFrame({"subject": range(6), "group": list("aaabbb")}), "people.csv")
    told = fit(save(play(population(9))), *RW, "--participants", people)
    assert "9 people" in told and "left out (only 6)" in told
    assert "for the 6 in the hierarchy; the other columns are for all 9" in told


def test_the_summary_lists_models_by_their_left_out_score():
    """A slight habit pays for its parameter in a hierarchy, and not in each person's BIC."""
    trials = play(population(16), trials=60)
    last = trials.groupby("subject").choice.shift()
    again = (np.random.default_rng(3).random(len(trials)) < 0.2) & last.notna().to_numpy()
    trials.loc[again, "choice"] = last[again].astype(int).to_numpy()
    told = fit(save(trials), "--model", "rw,rw-sticky,wsls", "--design", "1")
    ranking = table("fit/ranking.tsv")
    order = list(ranking.sort_values("loo_rank").model)
    assert order != list(ranking.model)
    assert [
        word for line in told.splitlines() if "%" in line and (word := line.split()[0]) in order
    ] == order


def test_an_interval_that_its_bayes_factor_contradicts_is_marked():
    options = ("--participants", "people.csv", "--design", "group", *sets(priors__effect=1000))
    z = population(12)
    z[6:, 1] -= 0.4
    save(play(z))
    save(pd.DataFrame({"subject": range(12), "group": list("aaaaaabbbbbb")}), "people.csv")
    told = fit("choices.csv", *RW, *options)
    found = effects().loc["beta", "group b"]
    assert found.high < 0 and found.bayes_factor < 1
    assert "which favours no effect" in told


def test_the_summary_says_when_the_best_model_plays_unlike_the_people():
    """Everybody takes the second arm in trials 9 to 16, whatever it paid."""
    trials = play(population(12))
    assert "FAILS" not in fit(save(trials), *RW)
    trials.loc[(trials.groupby("subject").cumcount() // 8 == 1).to_numpy(), "choice"] = 2
    told = fit(save(trials), *RW)
    assert "rw FAILS ITS PREDICTIVE CHECKS" in told and "in the stretch to trial 16" in told


@pytest.mark.slow
def test_chains_that_have_not_converged_give_no_finding(study):
    """Six parameters that these players hardly show, and a fifth of the usual effort."""
    told = fit(
        "choices.csv",
        "--model",
        "kalman",
        "--participants",
        "people.csv",
        "--effort",
        0.2,
        "--set",
        "priors.intercepts.mu0={sd: 300}",
        "--set",
        "priors.effect=300",
        "--recover",
    )
    assert "kalman DID NOT CONVERGE" in told and "leave out 0" not in told
    assert effects()[["mean", "low", "high", "bayes_factor"]].isna().all().all()
    assert effects().rhat.max() > 1.01
    assert (
        table("fit/parameters.tsv").shrunk.isna().all()
        and table("fit/ranking.tsv").loo.isna().all()
    )
    for name in ("comparison", "correlations", "recovery", "participants/kalman.shrunk"):
        assert not Path(f"fit/{name}.tsv").exists()
    assert "did not converge" in Path("fit/methods.md").read_text()


def test_priors_can_be_set():
    common = (save(play(population(4), trials=20)), *RW, "--design", "1")
    fit(*common, *sets(priors__intercepts__beta="{median: 6, sd: 0.01}", priors__spread=0.05))
    assert effects().loc["beta", "intercept"]["mean"] == pytest.approx(
        stats.norm.ppf(0.3), abs=0.01
    )
    assert table("fit/population.tsv").query("parameter == `with`").high.max() < 0.2
    refused("fit", *common, *sets(priors__intercepts__bta="{sd: 1}"), says="did you mean 'beta'")
    refused("fit", *common, "--chains", 12, says="teams of 8")
    refused("fit", *common[:3], "--chains", 16, says="nothing is compared")


def test_shards_and_threads_give_the_same_bytes():
    trials = play(population(8), trials=40)
    common = (save(trials.assign(group=trials.subject // 4)), "--model", "rw,wsls", "--chains", 16)
    fit(*common, "--threads", 1, folder="whole")
    assert np.load("whole/draws/rw.npy").shape == (7, 16, 500)
    for i in range(1, 5):
        fit(*common, "--shard", f"{i}/4", "--threads", 2, folder=f"shards/{i}")
    evoke("merge", *Path("shards").iterdir(), "-o", "merged")
    assert tables_of("merged") == tables_of("whole")
    save(trials.assign(group=trials.subject % 2))
    refused("merge", *Path("shards").iterdir(), "-o", "again", says="has changed since")


def test_checks_and_model_recovery_tell_the_true_model():
    trials = play(population(16), trials=120)
    fit(save(trials), "--model", "rw,wsls", "--recover")
    ranking = table("fit/ranking.tsv").set_index("model")
    loo = table("fit/fits.tsv").pivot(index="subject", columns="model", values="loo")
    assert ranking.loo_rank.to_dict() == {"rw": 1, "wsls": 2, "baseline": 3}
    assert ranking.loo_difference.wsls == pytest.approx((loo.wsls - loo.rw).sum())
    assert ranking.loo_difference_se.wsls == pytest.approx((loo.wsls - loo.rw).std() * 4)

    checks = table("fit/checks.tsv")
    before = trials.groupby("subject").shift()
    stayed = (trials.choice.values == before.choice.values)[before.reward.values == 1].mean()
    staying = checks.query("check == 'win-stay'").set_index("model")
    assert staying.observed.tolist() == pytest.approx([stayed] * 2)
    assert staying.predicted.tolist() == pytest.approx([stayed] * 2, abs=0.02)
    first = trials[trials.groupby("subject").cumcount() < 12]
    shares = checks.query("check == 'choices' and model == 'rw' and option == 1")
    assert shares.observed.iloc[0] == pytest.approx((first.choice == 1).mean())
    assert np.corrcoef(shares.observed, shares.predicted)[0, 1] > 0.9

    confusion = table("fit/confusion.tsv").pivot(
        index="simulated", columns="fitted", values="share"
    )
    assert confusion.sum(axis=1).tolist() == pytest.approx([1, 1])
    assert min(confusion.rw.rw, confusion.wsls.wsls) > 0.7
    own = (
        table("fit/parameters.tsv")
        .query("model == 'rw'")
        .pivot(index="subject", columns="parameter")
    )
    crossed = table("fit/tradeoffs.tsv").set_index(["model", "simulated", "recovered"]).rho
    assert crossed["rw", "rate", "beta"] == pytest.approx(
        own.simulated.rate.corr(own.recovered.beta, "spearman")
    )


@pytest.mark.slow
def test_recovery_does_not_flatter_people_who_hardly_differ():
    ranges = "{A: [0.1, 0.3], alpha: [0.3, 0.6], cons: [0.8, 1.2], lambda: [0.8, 1.5]}"
    agent = f"{{player: pvl-delta, parameters: {ranges}}}"
    pipeline = f"seed: 4\nagents: 30\ntask: {{type: igt}}\nagent: {agent}\n"
    fit(run(write("players.yaml", pipeline)) / "choices.tsv", "--model", "pvl-delta", "--recover")
    assert table("fit/recovery.tsv").recoverable.tolist() == [False] * 4


MINE = """
epochs: 2
alpha: 2
factors: {arm: {states: [start, one, two], actions: ["1", "2"]}}
modalities: {seen: [start, one, two], payoff: [none, win, loss]}
initial: start
transitions: [{action: "1", to: one}, {action: "2", to: two}]
likelihood:
  seen: arm
  payoff: [{arm: start, gives: none}, {arm: [one, two], gives: {win: 0.5, loss: 0.5}}]
likelihood_counts:
  payoff: [{arm: start, gives: {none: 100}}, {arm: [one, two], gives: {win: 0.5, loss: 0.5}}]
log_preferences: {payoff: {win: 2}}
free:
  omega: {bounds: [0, 1], median: 0.4, sd: 0.01}
"""


def test_a_model_file_is_ranked_with_the_rules():
    trials = save(play(population(3), trials=20))
    told = fit(trials, "--model", f"rw,{write('mine.yaml', MINE)}", "--design", "1")
    assert told.index("The engine replays mine at every point, which will take about") < told.index(
        "Read 3"
    )
    assert set(table("fit/ranking.tsv").model) == {"rw", "mine", "baseline"}
    assert table("fit/fits.tsv").groupby("subject").baseline_loglik.nunique().max() == 1
    assert effects().loc["omega", "intercept"]["mean"] == pytest.approx(
        stats.norm.ppf(0.4), abs=0.01
    )
    assert set(table("fit/checks.tsv").model) == {"rw", "mine"}
    refused(
        "fit", trials, "--task", "bandit", "--model", "reversal-model", says="name what is free"
    )
    refused(
        "fit",
        trials,
        "--task",
        "bandit",
        "--model",
        "tmaze-model",
        "--free",
        "alpha=0:4",
        says="a policy for each of the 2 options",
    )


def test_the_models_decide_the_task():
    cards = play(population(3), trials=20).assign(loss=0)
    cards["choice"] = np.arange(60) % 3 + 1
    refused(
        "fit",
        save(cards),
        "--model",
        "orl",
        "--first-deck",
        1,
        "--trust-decks",
        says=["deck D", "--task bandit"],
    )
    refused(
        "fit",
        "choices.csv",
        "--model",
        "orl,rw",
        "--task",
        "bandit",
        says="orl is a model of the gambling task",
    )
    fit("choices.csv", "--model", "all", "--task", "bandit", "--effort", 0.2)
    assert set(table("fit/fits.tsv").model) == {
        "rw",
        "rw-dual",
        "rw-decay",
        "rw-sticky",
        "kalman",
        "wsls",
        "aif",
    }
