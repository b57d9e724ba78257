"""evoke power on a pipeline's own measures, against closed forms, SciPy, MNE and nilearn."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import NO_FIGURES, ROOT, call, evoke, refused, run, sets, table, tables_of, write

AS_PLANNED = {"power__vary__gap": "[]", "power__vary__spread": "[]"}
SHORT = ("--trials", 16, "--pairs", 1500, "--participants", "30,60")
CLEAR = {"eeg__noise_uv": 2, **AS_PLANNED}


def power(pipeline, *more, folder="plan", **settings):
    evoke("power", pipeline, "-o", folder, *NO_FIGURES, *sets(**settings), *more)
    return Path(folder)


def groups_of(folder, measure="reward_positivity"):
    pool = table(folder / "pool.tsv")
    return [own[measure].to_numpy() for _, own in pool.groupby("group", sort=False)]


def planned(folder, participants):
    return table(folder / "power.tsv").set_index("participants").power[participants]


def drawn(n, studies=6000, people=1500):
    return np.random.default_rng(n).integers(people, size=(studies, n))


def found(test):
    return np.mean(test.pvalue < 0.05)


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doors") / "plan"
    return power("doors", "--trials", "30,60", "--pairs", 3000, folder=folder, **AS_PLANNED)


def test_doors_agrees_with_its_closed_form(doors):
    """From the pipeline's numbers alone: win less loss is 2s + 2 nats, at 2.45 µV for 4."""
    spread = np.exp(0.3**2 + 0.61**2)
    means = 2.45 * np.array([1, (2 * 0.29 + 2) / 4])
    needed = table(doors / "needed.tsv").query("assumption == 'as planned'")
    reliability = table(doors / "reliability.tsv")
    for row in needed.itertuples():
        noise = 7.3**2 * 4 / (row.trials - 1)
        d = -np.diff(means)[0] / np.sqrt(np.mean(means**2) * (spread - 1) + noise)
        assert row.participants == pytest.approx(2 * (2.8016 / d) ** 2 + 1, rel=0.1)
        assert row.total == 2 * row.participants
        true = means[0] ** 2 * (spread - 1)
        for own in reliability[reliability.trials == row.trials].itertuples():
            assert own.reliability == pytest.approx(true / (true + noise), abs=0.08), own.kind
    assert len(needed) == 2
    assert len(reliability) == 4
    assert needed.minutes.iloc[1] == pytest.approx((2 + 60 * 1.99 + 59 * 3.76) / 60, abs=0.01)
    assert list(table(doors / "power.tsv")) == [
        *("measure", "participants", "minutes", "effect", "power", "low", "high")
    ]


def test_assumptions_on_few_pairs_borrow_the_precision_of_the_pool():
    """Each is set beside what the whole pool gives, and what its own few pairs give alone."""
    options = ("--trials", "16,32", "--set=power.vary.noise_uv=[7.3, 9]", "--set=task.trials=16")
    whole, few, split = (
        table(
            power("doors", *options, "--pairs", pairs, folder=name, power__varied_pairs=varied)
            / "needed.tsv"
        )
        for name, pairs, varied in [("whole", 2400, 2400), ("few", 400, 400), ("split", 2400, 400)]
    )
    planned, longer, unchanged, *_ = split.effect
    assert planned == whole.effect[0] == pytest.approx(unchanged, abs=1e-9)
    assert longer == few.effect[1]
    assert table("split/pool.tsv").groupby("minutes").size().tolist() == [4800, 800]
    errors, widths = (
        [measure(each)[3:] for each in (split, few)]
        for measure in (
            lambda rows: abs(rows.effect - whole.effect),
            lambda rows: rows.effect_high - rows.effect_low,
        )
    )
    assert len(errors[0]) == 3
    assert (errors[0] < widths[0] / 2).all()
    assert (widths[0] < 0.7 * widths[1]).all()
    assert errors[0].sum() < errors[1].sum() / 2


def test_the_protocol_has_the_number_and_the_basis(doors):
    people = table(doors / "needed.tsv").participants[1]
    text = (doors / "methods.md").read_text()
    assert f"needs {people:.0f} participants in each group" in text
    assert "| 7.3 | 3.0 times" in text


@pytest.mark.parametrize(
    ("pipeline", "measure", "quiet"),
    [("doors", "reward_positivity", {"eeg__noise_uv": 0}), ("prt", "response_bias", {})],
)
def test_with_no_noise_a_plan_has_the_measures_of_a_run(pipeline, measure, quiet):
    plan = power(pipeline, "--trials", 40, "--pairs", 10, **quiet)
    agents = table(run(pipeline, agents=10, task__trials=40, keep="[]") / "agents.tsv")
    np.testing.assert_allclose(groups_of(plan, measure)[0], agents[measure][:10], atol=1e-9)


def test_a_run_takes_the_usual_three_as_measures_too():
    kinds = "{paid: {total: reward}, steps: {lfp: step_ratio}, blocks: {blocks: bold}}"
    quiet = {"electrode__snr": 1e9, "scanner__tsnr": 1e9, "scanner__drift_percent": 0}
    plan = table(power("study-plan", "--pairs", 10, "--minutes", 2, **quiet) / "pool.tsv")
    result = run("study-plan", agents=3, task__decisions=84, measures=kinds, keep="[]")
    ours = table(result / "agents.tsv")[["paid", "steps", "blocks"]][:3]
    np.testing.assert_allclose(ours, plan[["behaviour", "lfp", "bold"]][:3], rtol=1e-5)


def test_unequal_groups_and_dropout():
    plan = power("doors", *SHORT, "--ratio", 2.5, "--dropout", 0.2, **CLEAR)
    a, b = groups_of(plan)
    test = stats.ttest_ind(a[drawn(48)], b[drawn(120)], axis=1, equal_var=False)
    assert planned(plan, 60) == pytest.approx(found(test), abs=0.03)
    row = table(plan / "needed.tsv").iloc[0]
    assert row.total == row.participants + np.ceil(2.5 * row.participants)


def test_identical_groups_find_an_effect_in_one_study_in_twenty():
    plan = power("doors", *SHORT, groups__anhedonic__reward_sensitivity=1, power__vary__spread="[]")
    a, b = groups_of(plan)
    assert planned(plan, 30) == pytest.approx(0.05)
    assert table(plan / "needed.tsv").participants.isna().all()
    test = stats.ttest_ind(a[drawn(30)], b[drawn(31)[:, :30]], axis=1, equal_var=False)
    assert found(test) == pytest.approx(0.05, abs=0.01)


def test_a_change_within_people():
    plan = power("doors", *SHORT, "--within", **CLEAR)
    a, b = groups_of(plan)
    needed = table(plan / "needed.tsv").set_index("assumption").effect
    # The gap scales each person's own size, and each visit has its noise.
    change = 2.45 * 0.355
    sd = np.sqrt(change**2 * (np.exp(0.3**2 + 0.61**2) - 1) + 2 * 2**2 * 4 / 15)
    assert needed["as planned"] == pytest.approx(change / sd, rel=0.07)
    assert needed["stability 0.7"] < 0.9 * needed["as planned"]
    test = stats.ttest_rel(a[drawn(30)], b[drawn(30)], axis=1)
    assert planned(plan, 30) == pytest.approx(found(test), abs=0.03)


def test_a_correlation_with_a_score():
    options = ("--score", "sensitivity", "--score-r", 0.8)
    plan = power("doors", *SHORT, *options, eeg__noise_uv=2, eeg__gain=1, power__vary__spread="[]")
    pool = table(plan / "pool.tsv")
    rows = drawn(30)
    noise = np.random.default_rng(1).normal(size=rows.shape)
    scores = 0.8 * stats.zscore(pool.sensitivity.to_numpy())[rows] + 0.6 * noise
    test = stats.pearsonr(pool.reward_positivity.to_numpy()[rows], scores, axis=1)
    assert 0.3 < planned(plan, 30) < 0.9
    assert planned(plan, 30) == pytest.approx(found(test), abs=0.03)


def test_a_changed_assumption_is_that_pipeline():
    few = ("--trials", 16, "--pairs", 40, "--overwrite")
    usual = table(power("doors", *few) / "needed.tsv").set_index("assumption").effect
    wider = {
        f"{key}__{name}": value
        for key, median, sd in [("agent__sensitivity", 1, 0.3), ("eeg__gain", 0.79, 0.61)]
        for name, value in [("sd_ln", 1.5 * sd), ("median", median * np.exp(-0.625 * sd**2))]
    }
    for assumption, settings in [
        ("trial noise 14.6 µV", {"eeg__noise_uv": 14.6}),
        ("0.5 × the groups' gap", {"groups__anhedonic__reward_sensitivity": 0.645}),
        ("1.5 × people's spread", wider),
    ]:
        changed = table(power("doors", *few, **settings) / "needed.tsv")
        assert usual[assumption] == pytest.approx(changed.effect[0], abs=1e-9)


def test_a_published_d_sets_the_gap():
    settings = {"task__trials": 16, "eeg__noise_uv": 2, **AS_PLANNED}
    plan = power("doors", *SHORT, "--effect", "reward_positivity=0.25", **settings)
    gap = table(plan / "calibration.tsv").gap.iloc[-1]
    assert 0.3 < gap < 0.8
    assert table(plan / "needed.tsv").effect[0] == pytest.approx(0.25, abs=0.04)
    settings["groups__anhedonic__reward_sensitivity"] = 1 - 0.71 * gap
    given = power("doors", *SHORT, folder="given", **settings)
    np.testing.assert_allclose(groups_of(given), groups_of(plan), atol=1e-9)


def test_a_d_holds_at_the_only_length_or_where_it_is_told_to():
    def plan(folder, *more):
        options = ("--effect", "reward_positivity=0.25", "--pairs", 1000, *NO_FIGURES)
        settings = sets(task__trials=8, **CLEAR)
        said = evoke("power", "doors", "-o", folder, *options, *settings, *more).stderr
        return said, table(f"{folder}/needed.tsv").effect, table(f"{folder}/calibration.tsv")

    said, effects, steps = plan("one", "--minutes", 3)
    assert effects[0] == pytest.approx(0.25, abs=0.04)
    assert "a d of 0.25 at 31 trials, 3 min" in said
    assert tables_of(power("one/run.json", folder="again")) == tables_of("one")
    said, effects, own = plan("two", "--trials", "8,31")
    assert effects[0] == pytest.approx(0.25, abs=0.04) and "a d of 0.25 at 8 trials" in said
    assert own.gap.iloc[-1] > 1.1 * steps.gap.iloc[-1]
    assert plan("told", "--trials", "8,31", "--reference-minutes", 3)[2].equals(steps)
    rows = Path("one/methods.md").read_text().splitlines()
    (row,) = (row for row in rows if row.startswith("| `reward_sensitivity`, second"))
    assert row.endswith("| set to give that d |")


def test_calibration_that_is_stuck_says_so_once():
    options = ("--effect", "reward_positivity=9", "--minutes", 1, "--pairs", 10)
    said = call("power", "doors", *options).stderr
    assert "9 is out of reach at 1 minutes" in said
    assert said.count("reward_sensitivity 0 against 1") == 1


@pytest.mark.parametrize(
    ("pipeline", "settings", "layout"),
    [
        ("doors", {"task__trials": 20, "eeg__lead_field": "field.tsv"}, []),
        ("mid", {"task__trials": 32, "scanner": "{}"}, ["--voxel", 12]),
    ],
)
def test_an_export_has_the_planned_noise(pipeline, settings, layout):
    """MNE or nilearn find the run's clean measures in it, with errors as large as the plan's."""
    outside = runpy.run_path(ROOT / "make/planning/outside.py")["measures"]
    write("field.tsv", "electrode\tcingulate\tparietal_dipole\tfrontal_dipole\nFCz\t.1\t.1\t.15\n")
    result = run(pipeline, agents=25, statistics__permutations=0, **settings)
    evoke("export", result, "--to", "bids", "--signals", "noisy", *layout, "-o", "bids")
    theirs, clean = outside(Path("bids")), table(result / "agents.tsv")
    quiet = {"eeg__noise_uv": 0} if pipeline == "doors" else {"scanner__tsnr": 1e9}
    noisy, exact = (
        table(
            power(
                pipeline,
                "--trials",
                settings["task__trials"],
                "--pairs",
                100,
                folder=name,
                **AS_PLANNED,
                **settings,
                **more,
            )
            / "pool.tsv"
        )
        for name, more in [("noisy", {}), ("exact", quiet)]
    )
    for measure in noisy.columns[3:]:
        errors = (theirs[measure] - clean[measure]) / (noisy[measure] - exact[measure]).std()
        assert abs(errors.mean()) < 0.45
        assert errors.std() == pytest.approx(1, abs=0.3)


def test_the_noisy_glm_is_nilearns():
    """With the scanner all but silent, the plan's first people are those of the export."""
    outside = runpy.run_path(ROOT / "make/planning/outside.py")["measures"]
    result = run("mid", agents=2, statistics__permutations=0)
    evoke("export", result, "--to", "bids", "--voxel", 12, "-o", "bids")
    quiet = {"scanner__tsnr": 1e9, "scanner__drift_percent": 0, **AS_PLANNED}
    pool = table(power("mid", "--trials", 45, "--pairs", 10, **quiet) / "pool.tsv")
    names = ["anticipation", "outcome"]
    np.testing.assert_allclose(outside(Path("bids"))[names][:2], pool[names][:2], rtol=0.02)


def test_noise_from_a_validation():
    """One trial's sd is planted at 5 times the slope, and people's slopes have an sd of half it."""
    rows = table(run("doors", agents=60, lfp="false", keep="[decisions]") / "decisions.tsv")
    rows = rows[rows.group == "motivated"].copy()
    random = np.random.default_rng(1)
    slopes = 10 + 5 * stats.zscore(random.normal(size=60), ddof=1)
    errors = np.where(rows.outcome_payoff == "win", 2, -2)
    rows["uv"] = slopes[rows.agent - 1] * errors + random.normal(0, 50, len(rows))
    rows["flat"] = random.normal(size=len(rows))
    rows.loc[rows.decision == 1, ["uv", "flat"]] = np.nan
    rows.to_csv("trials.tsv", sep="\t", index=False, na_rep="n/a")
    options = ["--signal", "uv,flat", "--epoch", 2, "--permutations", 99, *NO_FIGURES]
    evoke("validate", "doors-model", "--events", "trials.tsv", *options, "-o", "lab")
    row = table("lab/noise.tsv").query("signal == 'uv' and added == 'reward_error'").iloc[0]
    np.testing.assert_allclose([row.slope, row.spread, row.noise], [10, 5, 50], rtol=0.15)

    lab = ("--noise-from", "lab", "--noise-signal", "uv", "--trials", 60, "--pairs", 1000)
    plan = power("doors", *lab, **AS_PLANNED)
    a = groups_of(plan)[0]
    expected = np.hypot(row.spread, row.noise / 4 * np.sqrt(4 / 59)) / row.slope
    assert a.std() / a.mean() == pytest.approx(expected, rel=0.08)
    assert "our own recordings" in (plan / "methods.md").read_text()
    assert tables_of(power(plan / "run.json", folder="again")) == tables_of(plan)
    assert "in everybody" not in (plan / "methods.md").read_text()
    wide = power("doors", *lab[:6], "--pairs", 10, folder="wide", agent__sensitivity__sd_ln=1)
    assert "| `eeg_gain`, first group | 0.79 in everybody |" in (wide / "methods.md").read_text()
    refused("power", "doors", "--noise-from", "lab", says="name one with --noise-signal")
    refused("power", "doors", *lab[:3], "flat", says="too uncertain")
    refused("power", "mid", *lab[:4], says="a validation of EEG amplitudes")
    refused("power", "doors", "--noise-from", "out", says="has no noise.tsv")


FITTED = """
task: {file: reversal-model, trials: 20}
agent: {alpha: 1}
groups: {a: {}, b: {sensitivity: 0.3}}
measures: {fitted: {fit: sensitivity, free: {sensitivity: [0, 4]}}}
"""


def test_a_fitted_parameter_is_that_of_evoke_fit():
    write("p.yaml", FITTED)
    plan, result = power("p.yaml", "--pairs", 10), run("p.yaml", agents=3)
    ours = table(result / "agents.tsv").query("group == 'a'").fitted
    np.testing.assert_allclose(groups_of(plan, "fitted")[0][:3], ours, atol=1e-9)
    free = ["--model", "p.yaml", "--free", "sensitivity=0:4", *NO_FIGURES]
    evoke("fit", result / "decisions.tsv", *free, "--select", "group=a", "-o", "fit")
    np.testing.assert_allclose(table("fit/participants/p.tsv").sensitivity, ours, atol=0.01)
    assert list(table(plan / "reliability.tsv").kind) == ["test-retest"]


def test_shards_and_threads_change_no_byte():
    options = ["doors", "--pairs", 21, "--within", "--effect", "reward_positivity=0.3"]
    options += [*NO_FIGURES, *sets(task__trials=16, eeg__noise_uv=2)]
    evoke("power", *options, "--threads", 1, "-o", "whole")
    for index in (1, 2, 3):
        evoke("power", *options, "--shard", f"{index}/3", "-o", f"shards/{index}")
    evoke("merge", *Path("shards").iterdir(), "-o", "merged")
    assert tables_of("merged") == tables_of("whole")
    assert Path("merged/methods.md").read_text() == Path("whole/methods.md").read_text()
    records = [json.loads(Path(name, "run.json").read_text()) for name in ("merged", "whole")]
    assert {**records[0], "record": 0} == {**records[1], "record": 0}


def test_people_with_no_value_count_as_dropout():
    """In four trials, one person in eight has no win or no loss."""
    plan = power("doors", "--trials", 4, *SHORT[2:], **CLEAR)
    a, b = groups_of(plan)
    assert pd.isna(a).mean() == pytest.approx(1 / 8, abs=0.03)
    assert "who give no usable data" in (plan / "methods.md").read_text()
    samples = [group[drawn(n, 2000)[:, :60]] for group, n in [(a, 60), (b, 61)]]
    test = stats.ttest_ind(*samples, axis=1, equal_var=False, nan_policy="omit")
    assert planned(plan, 60) == pytest.approx(found(test), abs=0.03)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (sets(measures="{m: {eeg: Cz, window_s: [0, 0.1], contrast: win - win}}"), "m is the same"),
        (sets(measures="{m: {share: win, of: [win]}}"), "m is the same for everybody"),
        (sets(conditions__loss__epoch=1), "has no value in one group or both"),
        (["--measure", "reward_positivty"], "did you mean 'reward_positivity'"),
        (["--trials", "10", "--minutes", "2"], "as trials or as minutes"),
        (["--trials", "10.5"], "whole numbers of trials"),
        (["--within", "--ratio", "2"], "this test has one group"),
        (["--within", "--score", "alpha"], "a plan has one test"),
        (["--score", "alpha"], "everybody has the same alpha"),
        (["--score", "sensitivty"], "did you mean 'sensitivity'"),
        (["--score-r", "0.3"], "there is no --score"),
        (["--noise-signal", "uv"], "there is no --noise-from"),
        (["--reference-minutes", "5"], "give --effect"),
        (["--dropout", "10"], "out of range"),
        (sets(power__varied_pairs=20), "the first of the pool's 10 pairs"),
        (["--effect", "reward_positivity=9"], "9 is out of reach"),
        (["--effect", "0.3"], "takes pairs such as reward_positivity=0.35"),
        (sets(power__vary__tsnr=50), "this plan does not rest on it"),
        (sets(groups__anhedonic__trials=20), "different numbers of trials"),
        (sets(measures="{m: {blocks: bold}}"), "blocks in 'timing'"),
        (sets(measures="{m: {fit: alpha, free: {beta: [1, 2]}}}"), "no free parameter 'alpha'"),
    ],
)
def test_refusals(options, says):
    refused("power", "doors", "--pairs", 10, *options, says=says)
