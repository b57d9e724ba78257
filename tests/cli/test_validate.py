"""The ladder: against NumPy, on planted and null signals, and on real recordings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from support import NO_FIGURES, assert_close, evoke, refused, sets, table, tables_of, write

PEOPLE, TRIALS, TR, SCANS = 16, 60, 2.0, 330
BASES = ["onsets", "labels", "rivals"]
START = ("validate", "reversal-model", *sets(agent__omega=0.15))


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """Simulated people, a row a trial, with the model's own read-outs at the outcome."""
    folder = tmp_path_factory.mktemp("played")
    timing = "{before_s: 6, between_decisions_s: [1, 4], between_episodes_s: [3, 9]}"
    settings = sets(
        agents=PEOPLE, task__trials=TRIALS, groups="{all: {omega: 0.15}}", timing=timing
    )
    evoke("run", "reversal", "-o", folder, *NO_FIGURES, *settings, *sets(learned_after=[1]))
    cue, seen = (rows.reset_index() for _, rows in table(folder / "events.tsv").groupby("epoch"))
    columns = {"subject": cue.agent, "onset": cue.onset, "choice": cue.action}
    columns |= {"feedback_onset": seen.onset, "payoff": seen.outcome_payoff}
    return pd.DataFrame(columns | {"error": seen.reward_error, "worth": cue.chosen_value})


def save(rows, name="trials.tsv"):
    rows.to_csv(name, sep="\t", index=False, na_rep="n/a")
    return name


def validate(*options, output="out"):
    said = evoke(*START, *options, "-o", output, "--overwrite", *NO_FIGURES).stderr
    return table(f"{output}/ladder.tsv").set_index(["signal", "base", "added"]).sort_index(), said


def rungs():
    return table("out/rungs.tsv").set_index(["signal", "added"]).rung


def response(since, peak=6, undershoot=16):
    """A double gamma, convolved with an event of 0.24 s."""

    def area(time):
        time = np.clip(time, 0, 32)
        return stats.gamma.cdf(time, peak) - stats.gamma.cdf(time, undershoot) / 6

    return area(since) - area(since - 0.24)


def convolved(onsets, sizes, **shape):
    since = np.arange(SCANS)[:, None] * TR - np.asarray(onsets)
    return response(since, **shape) @ np.asarray(sizes, float) / response(5.1)


def series_of(trials, **makers):
    return pd.concat(
        pd.DataFrame({"subject": who, **{name: make(own) for name, make in makers.items()}})
        for who, own in trials.groupby("subject")
    )


def drifting(random, *shape):
    return signal.lfilter([1], [1, -0.5], random.normal(size=(SCANS, *shape)), axis=0)


def predictors(own):
    """Labels, and the rivals at each of the usual rates."""
    labels = np.column_stack([own.payoff == "win", own.choice == "left"])
    return labels, np.hstack([rivals_at(own, rate) for rate in (0.05, 0.15, 0.3, 0.6, 1)])


def rivals_at(own, rate):
    """The rivals' value, error and surprise."""
    won, left = (own.payoff == "win").to_numpy(), (own.choice == "left").to_numpy()
    reward = np.where(won, 2.0, -2.0)
    expected, counts, rivals = np.full(2, reward.mean()), np.zeros((2, 3)), []
    for side, win, paid in zip(left.astype(int), won.astype(int), reward, strict=True):
        seen = ([0, 1], [side, win])
        surprise = -np.log((counts[seen] + 0.5) / (counts.sum(axis=1) + 1.5)).sum()
        rivals.append([expected[side], paid - expected[side], surprise])
        expected[side] += rate * (paid - expected[side])
        counts *= 1 - rate
        counts[seen] += 1
    return np.array(rivals)


def by_least_squares(people):
    """Each is (y, base, x). Gives the gain, the slope and t, by refitting for each one held out."""

    def residual(values, base):
        return values - base @ np.linalg.lstsq(base, values, rcond=1e-11)[0]

    ys = [residual(y / y.std(), base) for y, base, _ in people]
    xs = [residual(x, base) for _, base, x in people]
    gains = []
    for i, (x, y) in enumerate(zip(xs, ys, strict=True)):
        others = [np.concatenate(all[:i] + all[i + 1 :]) for all in (xs, ys)]
        slope = np.linalg.lstsq(others[0][:, None], others[1], rcond=None)[0]
        gains.append(np.mean(y**2) - np.mean((y - slope * x) ** 2))
    scaled = np.array([x @ y / (x @ x) for x, y in zip(xs, ys, strict=True)])
    sds = np.array([y.std() for y, _, _ in people])
    return [100 * np.mean(gains), np.mean(scaled * sds), stats.ttest_1samp(scaled, 0).statistic]


def test_amplitudes_agree_with_numpy(trials):
    random = np.random.default_rng(1)
    rows = trials.assign(uv=trials.error + trials.subject * random.normal(size=len(trials)))
    rows.loc[random.random(len(rows)) < 0.1, "uv"] = np.nan
    ladder, said = validate("--events", save(rows), "--signal", "uv")
    for count, base in enumerate(BASES, 1):
        for added, column in [("reward_error", "error"), ("chosen_value", "worth")]:
            people = []
            for _, own in rows.groupby("subject"):
                kept = own.uv.notna().to_numpy()
                design = np.column_stack([np.ones(len(own)), *predictors(own)[: count - 1]])
                people.append((own.uv.values[kept], design[kept], own[column].values[kept]))
            ours = ladder.loc["uv", base, added][["gain_percent", "slope", "t"]]
            assert_close(ours.to_numpy(float), by_least_squares(people), (base, added), 1e-6)
    assert "left_out.tsv" in said
    assert table("out/left_out.tsv")["count"].sum() == rows.uv.isna().sum()


def test_series_agree_with_numpy(trials):
    random = np.random.default_rng(2)
    series = series_of(
        trials, roi=lambda own: convolved(own.feedback_onset, own.error) + drifting(random)
    )
    series.iloc[random.random(len(series)) < 0.05, 1] = np.nan
    ladder, _ = validate("--events", save(trials), "--series", save(series, "s.tsv"), "--tr", TR)
    scans, designs = np.arange(SCANS), []
    for who, own in trials.groupby("subject"):
        onsets = [
            np.cos(np.pi * k * (scans + 0.5) / SCANS) for k in range(int(2 * SCANS * TR / 128) + 1)
        ]
        for times in (own.onset.to_numpy(), own.feedback_onset.to_numpy()):
            since = scans[:, None] * TR - times
            within = (since >= 0) & (since <= 32.24)
            onsets += [(np.maximum(1 - abs(since / TR - k), 0) * within).sum(1) for k in range(18)]
            onsets += [convolved(times, np.ones(len(own)))]
        labels = [convolved(own.feedback_onset, label) for label in predictors(own)[0].T]
        y = series.roi[series.subject == who].to_numpy()
        designs.append((y, onsets, labels, convolved(own.feedback_onset, own.error)))
    for count, base in enumerate(BASES[:2]):
        people = [
            (
                y[~np.isnan(y)],
                np.column_stack(onsets + labels * count)[~np.isnan(y)],
                x[~np.isnan(y)],
            )
            for y, onsets, labels, x in designs
        ]
        ours = ladder.loc["roi", base, "reward_error"][["gain_percent", "slope", "t"]]
        assert_close(ours.to_numpy(float), by_least_squares(people), base, 1e-6)


def test_planted_amplitudes_reach_their_rung(trials):
    random = np.random.default_rng(3)
    rival = np.concatenate([rivals_at(own, 0.15)[:, 1] for _, own in trials.groupby("subject")])
    planted = {
        "noise": 0,
        "label": 2 * (trials.payoff == "win"),
        "graded": -2 * rival,
        "own": 4 * trials.error,
    }
    rows = trials.assign(**{k: v + random.normal(size=len(trials)) for k, v in planted.items()})
    _, said = validate("--events", save(rows), "--signal", ",".join(planted))
    assert set(rungs()["noise"]) == {"none"}
    assert [rungs()[name, "reward_error"] for name in planted][1:] == BASES
    assert "reward_error, with a negative slope" in said
    bins = table("out/averages.tsv").query("signal == 'label' and added == 'outcome'")
    assert (bins.x.abs() > 0.5).all()  # no bin mixes wins with losses
    assert_close(bins.predicted, bins.recorded, "averages", 0.35)


@pytest.mark.parametrize("rate", [0.45, 0.9])
def test_a_simple_learner_at_any_rate_credits_nothing_beyond_the_rivals(trials, rate):
    error = np.concatenate([rivals_at(own, rate)[:, 1] for _, own in trials.groupby("subject")])
    rows = trials.assign(uv=error + np.random.default_rng(1).normal(size=len(trials)))
    given = ("--events", save(rows), "--signal", "uv", *sets(agent__omega=0.5))
    _, said = validate(*given, "--rival-rate", 0.15)
    assert rungs()["uv", "reward_error"] == "rivals" and "learn at a rate of 0.15." in said
    _, said = validate(*given)
    assert rungs()["uv", "reward_error"] == "labels" and "rivals" not in set(rungs())
    rates = "each of the rates 0.05, 0.15, 0.3, 0.6 and 1."
    assert rates in said and rates in Path("out/methods.md").read_text()


def test_people_are_counted_for_each_signal_and_the_unselected_are_not_missed(trials):
    random = np.random.default_rng(1)
    series = series_of(trials, a=lambda _: drifting(random), b=lambda _: drifting(random))
    series.loc[series.subject == 2, "b"] = np.nan
    series = pd.concat([series, series[series.subject == 1].assign(subject=99)])
    given = ("--events", save(trials), "--series", save(series, "s.tsv"), "--tr", TR)
    people = pd.DataFrame({"id": range(1, PEOPLE + 1), "age": range(1, PEOPLE + 1)})
    for chosen in (["subject=1:9"], ["age=1:9", "--participants", save(people, "p.tsv")]):
        _, said = validate(*given, "--permutations", 99, "--select", *chosen)
        assert "in 8 to 9 held-out people" in said and "a, in 9:" in said and "b, in 8:" in said
        assert list(table("out/left_out.tsv").subject) == [2, 99]


def test_planted_series_reach_their_rung(trials):
    random = np.random.default_rng(4)

    def other_shape(own):
        events = np.concatenate([own.onset, own.feedback_onset])
        return 2 * convolved(events, np.ones(len(events)), peak=9, undershoot=13)

    planted = {
        "noise": lambda own: 0,
        "shape": other_shape,
        "label": lambda own: 2 * convolved(own.feedback_onset, own.payoff == "win"),
        "graded": lambda own: 2 * convolved(own.feedback_onset, rivals_at(own, 0.15)[:, 1]),
    }
    noisy = {k: lambda own, make=make: make(own) + drifting(random) for k, make in planted.items()}
    validate(
        "--events", save(trials), "--series", save(series_of(trials, **noisy), "s.tsv"), "--tr", TR
    )
    assert set(rungs()["noise"]) == set(rungs()["shape"]) == {"none"}
    assert "bold" in rungs()["shape"]
    assert [rungs()[name, "reward_error"] for name in ("label", "graded")] == BASES[:2]


@pytest.mark.parametrize("peak", [3, 4, 9])
def test_a_clear_onset_response_of_another_shape_credits_no_source(trials, peak):
    random = np.random.default_rng(peak)

    def shaped(own):
        events = np.concatenate([own.onset, own.feedback_onset])
        return convolved(events, np.ones(len(events)), peak=peak) + 0.02 * drifting(random)

    series = save(series_of(trials, roi=shaped), "s.tsv")
    validate("--events", save(trials), "--series", series, "--tr", TR)
    assert set(rungs()) == {"none"} and "bold" in rungs()["roi"]


def test_the_papers_bold_is_found_where_it_is(trials):
    evoke(
        "predict",
        *START[1:],
        "--events",
        save(trials),
        "--tr",
        TR,
        "--scans",
        SCANS,
        "-o",
        "p",
        *NO_FIGURES,
    )
    series = table("p/regressors.tsv")[["agent", "bold"]]
    series["bold"] += np.random.default_rng(1).normal(0, 0.01, len(series))
    ladder, _ = validate("--events", "trials.tsv", "--series", save(series, "s.tsv"), "--tr", TR)
    assert rungs()["bold", "bold"] == "rivals"
    assert ladder.slope["bold", "onsets", "bold"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("of_series", [False, True])
def test_each_rung_rejects_a_twentieth_of_null_data(trials, of_series):
    random, names = np.random.default_rng(5), [f"null{i}" for i in range(1000)]
    if of_series:
        noise = pd.DataFrame(
            np.vstack([drifting(random, 1000) for _ in range(PEOPLE)]), columns=names
        )
        series = noise.round(3).assign(subject=np.repeat(trials.subject.unique(), SCANS))
        options = (save(trials), "--series", save(series, "s.tsv"), "--tr", TR)
    else:
        noise = pd.DataFrame(random.normal(size=(len(trials), 1000)).round(3), columns=names)
        options = (save(trials.join(noise)), "--signal", "null*")
    ladder, _ = validate("--events", *options, "--permutations", 999)
    rates = (ladder.p.dropna() <= 0.05).groupby(["base", "added"]).mean()
    assert len(rates) >= 18
    assert rates.between(0.03, 0.07).all(), rates


def test_a_time_course_is_tested_by_clusters(trials):
    random, times = np.random.default_rng(6), np.arange(40) / 100
    wave = (times >= 0.2) & (times < 0.3)
    values = np.outer(trials.payoff == "win", wave) + random.normal(size=(len(trials), 40))
    rows = trials.join(pd.DataFrame(values, columns=[f"Cz@{time}" for time in times]))
    ladder, _ = validate("--events", save(rows), "--signal", "Cz@*")
    assert ladder.p_holm.isna().all() and rungs()["Cz", "reward_error"] == "onsets"
    found = table("out/clusters.tsv").query("p_corrected < 0.05 and added == 'reward_error'")
    assert_close(found[["from", "to"]], [[0.2, 0.29]], "cluster", 0.021)


def test_slopes_between_groups_and_against_scores(trials):
    random = np.random.default_rng(7)
    rows = trials.assign(uv=trials.subject * trials.error + random.normal(size=len(trials)))
    ids = np.arange(1, PEOPLE + 1)
    people = pd.DataFrame({"id": ids, "group": np.where(ids > 8, "b", "a"), "bdi": ids % 5 - ids})
    options = ("--events", save(rows), "--signal", "uv", "--participants", save(people, "p.tsv"))
    validate(*options)
    slopes = table("out/slopes.tsv").query("base == 'onsets' and added == 'reward_error'")
    assert_close(slopes.slope, slopes.subject, "slopes", 0.4)
    compared, related = (
        table(f"out/{name}.tsv").set_index("added").loc["reward_error"]
        for name in ("comparison", "correlations")
    )
    welch = stats.ttest_ind(slopes.slope[:8], slopes.slope[8:], equal_var=False)
    assert compared.p == pytest.approx(welch.pvalue)
    assert related.rho == pytest.approx(stats.spearmanr(slopes.slope, people.bdi).statistic)
    validate(*options, "--threads", 1, output="again")
    assert tables_of("out") == tables_of("again")


def test_a_few_people_have_their_runs_held_out(trials):
    rows = trials[trials.subject <= 3].assign(run=lambda rows: rows.index % TRIALS // 15 + 1)
    rows["uv"] = rows.error + np.random.default_rng(8).normal(size=len(rows))
    ladder, said = validate("--events", save(rows), "--signal", "uv")
    assert "12 held-out runs" in said and ladder.people["uv", "onsets", "reward_error"] == 3


@pytest.fixture
def scanned(trials):
    random = np.random.default_rng(9)
    series = series_of(
        trials, roi=lambda own: convolved(own.feedback_onset, own.error) + drifting(random)
    )
    save(trials)
    return series.assign(scan=series.index).reset_index(drop=True)


def test_nothing_is_shifted(scanned):
    options = ("--events", "trials.tsv", "--tr", TR, "--series")
    gone = (scanned.subject == 2) & scanned.scan.isin([0, 1, 50])
    blank, _ = validate(*options, save(scanned.assign(roi=scanned.roi.mask(gone)), "s.tsv"))
    absent, _ = validate(
        *options,
        save(scanned[~gone].assign(scan=scanned.scan + 1, subject=1.0 * scanned.subject), "s.tsv"),
    )
    files = [
        save(own[["roi"]].mask(gone), f"sub-{who:02}_timeseries.tsv")
        for who, own in scanned.groupby("subject")
    ]
    apart, _ = validate(*options, *files[::-1])
    assert blank.equals(absent) and blank.equals(apart)
    write(files[1], Path(files[1]).read_text().replace("n/a", ""))
    refused(*START, *options, *files, says=["sub-02_timeseries.tsv:53", "write n/a"])


def test_what_has_no_partner_is_reported(scanned):
    short = (scanned.subject == 3) & (scanned.scan > 240)
    series = scanned[~short].replace({"subject": {1: 99}})
    ladder, _ = validate("--events", "trials.tsv", "--tr", TR, "--series", save(series, "s.tsv"))
    assert ladder.people.max() == PEOPLE - 1
    assert set(table("out/left_out.tsv")[["subject", "what"]].itertuples(index=False)) == {
        (1, "run with no series"),
        (1, "person with no recording"),
        (3, "events after the last scan"),
        (99, "series with no events"),
    }


def test_refusals(scanned, trials):
    def series(rows, *more):
        return (*START, "--events", "trials.tsv", "--series", save(rows, "s.tsv"), *more)

    refused(*START, "--events", "trials.tsv", says="--signal COLUMN")
    refused(
        *START, "--events", "trials.tsv", "--signal", "uv", says=["trials.tsv:1", "no column 'uv'"]
    )
    refused(*START, "--events", "trials.tsv", "--signal", "choice", says="trials.tsv:2: choice is")
    refused(
        *START, "--events", "trials.tsv", "--signal", "error", "--tr", 2, says="are for --series"
    )
    refused(
        *START, "--events", "trials.tsv", "--signal", "error", "--epoch", 3, says="no such epoch"
    )
    refused(*series(scanned), says="give --tr")
    refused(*series(scanned, "--tr", 1), says=["s.tsv:331", "ends at 330 s", "check --tr"])
    refused(*series(scanned[scanned.scan > 4], "--tr", 2), says=["s.tsv:2", "count from 0 or 1"])
    refused(*series(scanned.replace({"scan": {9: 8}}), "--tr", 2), says=["s.tsv:11", "rise"])
    refused(*series(scanned.assign(subject="x"), "--tr", 2), says="ids and runs agree")
    refused(*series(pd.concat([scanned, scanned]), "--tr", 2), says="not clear which run")
    refused(*series(scanned[:0], "--tr", 2), says="s.tsv has a header and no scans")
    timed = scanned.assign(time=2 * scanned.scan)[scanned.scan != 9].drop(columns="scan")
    refused(*series(timed, "--tr", 2), says=["s.tsv:11", "time steps by 4"])
    scores = pd.DataFrame({"id": range(1, PEOPLE + 1), "BDI": ["12?", *range(1, PEOPLE)]})
    listed = ("--participants", save(scores, "people.tsv"))
    refused(*series(scanned, "--tr", 2, *listed), says="people.tsv:2: BDI is '12?'")
    save(trials.drop(columns=["onset", "feedback_onset"]))
    refused(*series(scanned, "--tr", 2), says="onsets")


def test_a_title_may_stand_above_a_series_that_has_no_known_heading(trials):
    events = ("--events", save(trials[trials.subject < 3]), "--tr", TR, "--permutations", 99)
    values = pd.DataFrame(drifting(np.random.default_rng(1), 2), columns=["left", "right"])
    files = ("--series", save(values, "sub-1.tsv"), save(values, "sub-2.tsv"))
    expected = validate(*events, *files)[0]
    write("sub-1.tsv", "Means of regions\n\n" + Path("sub-1.tsv").read_text())
    pd.testing.assert_frame_equal(validate(*events, *files)[0], expected)


def test_a_learning_rule_at_the_decks():
    rule = sets(
        agent__player="pvl-delta", agent__parameters="{A: 0.3, alpha: 1, cons: 0.5, lambda: 1}"
    )
    rule += sets(groups="{all: {}}")
    evoke("run", "igt", "-o", "played", *rule, *sets(agents=12), *NO_FIGURES)
    cards = table("played/choices.tsv").drop(columns="onset")
    cards["uv"] = table("played/events.tsv").query("epoch == 3").reward_error.to_numpy()
    cards.loc[99, ["choice", "uv"]] = np.nan
    evoke(
        "validate",
        "igt",
        *rule,
        "--events",
        save(cards),
        "--signal",
        "uv",
        "-o",
        "out",
        *NO_FIGURES,
    )
    ladder = table("out/ladder.tsv").query("added == 'reward_error'")
    assert_close(ladder.slope, [1, 1, 1], "slope", 1e-6)
    save(cards.drop(columns="group"))
    in_both_groups = sets(task__choices="trials.tsv")
    refused("validate", "igt", *in_both_groups, "--signal", "uv", says="must count once")


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        (
            "rewp-parma2023",
            ["--signal", "rewp_uv"],
            {
                ("rewp_uv", "onsets", "reward_error"): (2.75, 9.2),
                ("rewp_uv", "onsets", "surprise"): (0.01, 1.5),
                ("rewp_uv", "labels", "reward_error"): (0.03, 2.1),
            },
        ),
        (
            "bold-zhang2020",
            ["--tr", 2.51, "--series"],
            {
                # A separate analysis gives t = 13.76 with sticks and 16 tents from the cue, and
                # 13.14 with our events of 0.24 s and tents from both epochs.
                ("lVS", "onsets", "reward_error"): (0.71, 13.14),
                ("lVS", "labels", "reward_error"): (-0.01, -0.4),
                ("vmPFC", "onsets", "reward_error"): (0.07, 6.1),
                ("vmPFC", "onsets", "chosen_value"): (0.08, 4.9),
                ("ACC", "onsets", "surprise"): (-0.01, 0.2),
            },
        ),
    ],
)
def test_real_recordings(outside, name, options, expected):
    folder = outside / "data/recordings" / name
    layout = ("--columns", "payoff=reward", "--values", "1=win,0=loss")
    series = [folder / "bold.tsv"] * ("--series" in options)
    ladder, _ = validate("--events", folder / "trials.tsv", *layout, *options, *series)
    for row, (gain, t) in expected.items():
        assert ladder.gain_percent[row] == pytest.approx(gain, abs=0.05), row
        assert ladder.t[row] == pytest.approx(t, abs=0.5), row


def test_a_sophisticated_agents_read_outs_are_validated(trials):
    noise = np.random.default_rng(1).normal(size=len(trials))
    rows = trials.assign(signal=trials.error + 0.5 * noise).drop(columns=["error", "worth"])
    options = ("--events", save(rows), "--signal", "signal")
    standard, _ = validate(*options)
    searched, _ = validate(*options, "--solver", "sophisticated")
    source = ("signal", "labels", "reward_error")
    assert searched.p[source] < 0.01 and not searched.equals(standard)
