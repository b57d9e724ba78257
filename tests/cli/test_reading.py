"""One simulated person's trials, written as each program would, must read alike."""

import json
from pathlib import Path

import pytest
from support import NO_FIGURES, evoke, refused, table, tables_of, write

# onset, choice, feedback's onset, and whether it paid
TRIALS = [
    (2.0, "left", 3.5, 1),
    (7.25, "right", 9.0, 0),
    (13.0, "left", 14.5, 1),
    (19.5, "left", 21.0, 0),
    (26.0, "right", 27.25, 1),
]
NUMBERED = list(enumerate(TRIALS, 1))
KEY = {"left": "f", "right": "j"}
CODES = ("--values", "1=win,0=loss,f=left,j=right")


def predict(*arguments, output="out"):
    command = ("predict", "reversal-model", "--events", *arguments)
    return evoke(*command, "-o", output, "--overwrite", *NO_FIGURES).stderr


def lines(header, rows):
    return "\n".join([header, *rows]) + "\n"


def by_trial(trials=TRIALS):
    rows = [
        f"{cue}\t{side}\t{shown}\t{'win' if paid else 'loss'}" for cue, side, shown, paid in trials
    ]
    return lines("onset\tchoice\tfeedback_onset\tpayoff", rows)


def psychopy():
    header = "intro.keys,practice.thisN,trials.thisN,resp.keys,cue.started,fb.started,paid,t0,id"
    rows = ["space,,,,,,,,p1", ",0,,['j'],20,21,1,,p1", ",,,,,,,100,p1"]
    rows += [f",,{n - 1},['{KEY[c]}'],{t + 100},{f + 100},{r},,p1" for n, (t, c, f, r) in NUMBERED]
    columns = "action=resp.keys,onset=cue.started,outcome_onset=fb.started,payoff=paid,run_onset=t0"
    return "\ufeff" + lines(header, rows), ["--columns", columns + ",trial=trials.thisN", *CODES]


def gorilla():
    header = "Event Index,Participant Private ID,Trial Number,Zone Type,Response,start,shown,paid"
    rows = ["1,p1,BEGIN TASK,,,,,"]
    for n, (cue, side, shown, paid) in NUMBERED:
        rows += [f"{2 * n},p1,{n},fixation,,,,"]
        rows += [f"{2 * n + 1},p1,{n},response_keyboard,{side},{cue},{shown},{paid}"]
    rows += ["12,p1,END TASK,,,,,", "END OF FILE"]
    columns = "onset=start,outcome_onset=shown,payoff=paid"
    return lines(header, rows), ["--columns", columns, "--select", "Zone Type=response*", *CODES]


def inquisit():
    header = (
        "date\tsubject\tblocknum\ttrialcode\ttrialnum\tresponse\tvalues.cue\tvalues.fb\tvalues.paid"
    )
    rows = []
    for n, (cue, side, shown, paid) in NUMBERED:
        start, number = f"010227\tp1\t{1 + (n > 3)}", 2 * ((n - 1) % 3)
        code, times = 33 if side == "left" else 36, f"{cue * 1000:g}\t{shown * 1000:g}"
        rows += [f"{start}\tchoose\t{number + 1}\t{code}\t{times}\t{paid}"]
        rows += [f"{start}\tfeedback\t{number + 2}\t0\t\t\t"]
    options = ["--columns", "onset=values.cue,outcome_onset=values.fb,payoff=values.paid"]
    options += ["--values", "action.33=left,action.36=right,payoff.1=win,payoff.0=loss"]
    return lines(header, rows), [*options, "--select", "trialcode=choose", "--time-unit", "ms"]


def eprime():
    rows = ["VersionPersist: 1", "Subject: p1", "Session: 1", "*** Header End ***"]
    for cue, side, shown, paid in TRIALS:
        rows += ["\tLevel: 2", "\t*** LogFrame Start ***", "\tProcedure: Trial"]
        rows += [f"\tCue.OnsetTime: {cue * 1000 + 5e4:g}", f"\tCue.RESP: {KEY[side]}"]
        rows += [
            f"\tFb.OnsetTime: {shown * 1000 + 5e4:g} ",
            f"\tPaid: {paid} ",
            "\t*** LogFrame End ***",
        ]
    rows += ["Level: 1", "*** LogFrame Start ***", "Trigger.RTTime: 50000", "*** LogFrame End ***"]
    text = lines("*** Header Start ***", rows).replace("\n", "\r\n").encode("utf-16")
    columns = "action=Cue.RESP,onset=Cue.OnsetTime,outcome_onset=Fb.OnsetTime,payoff=Paid"
    options = ["--columns", columns + ",run_onset=Trigger.RTTime", "--time-unit", "ms", *CODES]
    return text, [*options, "--encoding", "utf-16"]


def r_table():
    rows = [f'"{n}" "p1" {t} "{c}" {f} {r}' for n, (t, c, f, r) in NUMBERED]
    return lines('"subject" "onset" "choice" "feedback_onset" "payoff"', rows), CODES


def events():
    rows = []
    for cue, side, shown, paid in TRIALS:
        rows += [f"{cue - 1}\tcross", f"{cue}\tcue", f"{cue + 0.5}\t{side} key"]
        rows += [f"{cue + 0.6}\tright key", f"{shown}\t{'gain' if paid else 'nothing'}"]
    labels = "cue=waiting,left key=left,right key=right,gain=win,nothing=loss"
    return lines("onset\ttrial_type", rows), ["--labels", labels]


def plain():
    return by_trial(), []


@pytest.mark.parametrize("program", [plain, psychopy, gorilla, inquisit, eprime, r_table, events])
def test_a_log_reads_as_its_epochs_would(program):
    rows = []
    for n, (cue, side, shown, paid) in NUMBERED:
        rows += [
            f"{cue},{n},waiting,none,{side}",
            f"{shown},{n},{side},{'win' if paid else 'loss'},",
        ]
    predict(write("clean/p1.csv", lines("onset,trial,seen,payoff,action", rows)), output="epochs")
    text, options = program()
    assert "1 person, 1 visit, 1 run and 5 trials, with 0 missed" in predict(
        write("p1.txt", text), *options
    )
    assert tables_of("out") == tables_of("epochs")


def test_a_practice_loop_is_not_taken_unasked():
    text, options = psychopy()
    options[1] = options[1].replace(",trial=trials.thisN", "")
    refused(
        "predict",
        "reversal-model",
        "--events",
        write("p1.csv", text),
        *options,
        says="more than one loop",
    )


def test_a_map_file_is_recorded_and_the_run_repeats_without_it():
    text, options = events()
    predict(write("p1.tsv", text), *options, output="direct")
    labels = dict(pair.split("=") for pair in options[1].split(","))
    predict("p1.tsv", "--map", write("map.yaml", json.dumps({"labels": labels})))
    Path("map.yaml").unlink()
    assert json.loads(Path("out/run.json").read_text())["recordings"]["labels"] == labels
    evoke("run", "out/run.json", "-o", "again")
    assert tables_of("out") == tables_of("direct") == tables_of("again")


def test_a_dry_run_shows_the_trials_and_writes_nothing():
    missed = by_trial().replace("right\t9.0\tloss", "\t\t")
    said = evoke(
        "predict", "reversal-model", "--events", write("p1.tsv", missed), "--dry-run"
    ).stderr
    assert "5 trials, with 1 missed response (on line 3)" in said
    assert "trial 1, epoch 2, at 3.5 s: seen left; payoff win" in said
    assert "trial 2, epoch 1, at 7.25 s: seen waiting; payoff none; action missed" in said
    assert "trial 2, epoch 2" not in said
    assert [path.name for path in Path().iterdir()] == ["p1.tsv"]


@pytest.mark.parametrize(
    ("text", "options", "missed"),
    [
        ("block,trial,choice,payoff 1,1,left,win 2,1,right,loss", [], 0),
        ("trial,trials.thisN,choice,payoff 7,0,left,win 3,1,right,loss", [], 0),
        ("trial,trials.thisN,choice,payoff 3,0,left,win 3,1,right,loss", [], 0),
        ("id,trial,choice,payoff 1,1,left,win 1,2,right,loss END~OF~FILE", [], 0),
        ("id,trial,choice,payoff 1,1,left,win 1,2,right,loss Total,3,,", [], 0),
        ("trial,choice,payoff 1,left,win 2,right,loss 4,left,win", [], 1),
        (
            "trial,screen,choice,payoff 1,a,left,win 2,b 3,a,right,loss 4,b 5,c 6,c 7,a,left,win",
            ["--select", "screen=a"],
            0,
        ),
        ("trial,choice,payoff 1,left, 1,,win 2,right, 2,,loss", [], 0),
    ],
)
def test_counters_that_could_mislead(text, options, missed):
    said = predict(write("p1.csv", text.replace(" ", "\n").replace("~", " ")), *options)
    assert "Read 1 person" in said and f"with {missed} missed" in said
    steps = table("out/decisions.tsv")
    assert list(steps.action[[0, 2]]) == ["left", "right"]
    assert list(steps.outcome_payoff[[1, 3]]) == ["win", "loss"]


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("1,left,win 1,right,loss", ["p1.csv:3", "comes again", "--select"]),
        ("1,left,win 1,left,win", ["p1.csv:2", "comes twice", "--select"]),
        ("1,left, 1,,win 1,,", ["p1.csv:4", "more rows than the model's 2 epochs", "--select"]),
        ("1,left, 2,right,", "payoff is empty in every trial"),
    ],
)
def test_rows_that_are_neither_trials_nor_epochs(rows, says):
    log = write("p1.csv", lines("trial,choice,payoff", rows.split()))
    refused("predict", "reversal-model", "--events", log, says=says)


def test_an_empty_loss_is_none_unless_zeros_are_written():
    log = write("log.csv", "choice,win,loss\nA,100,NA\nB,100,250\n")
    said = evoke("fit", log, "--model", "sticky", "--dry-run").stderr
    assert "deck A; win 100; loss 0" in said
    write(log, Path(log).read_text() + "C,50,0\n")
    refused("fit", log, "--model", "sticky", says="log.csv:2: loss is 'NA'")


def test_the_lines_passed_over_are_listed():
    text, options = gorilla()
    assert "passed over 8 rows" in predict(write("p1.csv", text), *options)
    left = table("out/reading.tsv").query("read_as != 'run'")
    listed = [n for row in left.itertuples() for n in range(row.first_line, row.last_line + 1)]
    assert sorted(listed) == [2, 3, 5, 7, 9, 11, 13, 14]


def test_times_of_acquisition_come_before_numbers_and_the_alphabet():
    for visit in ("post", "pre"):
        for run in (1, 2):
            write(
                f"bids/sub-01/ses-{visit}/func/sub-01_ses-{visit}_task-a_run-{run}_events.tsv",
                by_trial(),
            )
    write(
        "bids/sub-01/sub-01_sessions.tsv",
        "session_id\tacq_time\nses-post\t2020-03-01T10:00:00\nses-pre\t2020-01-09T10:00:00\n",
    )
    scans = [
        f"func/sub-01_ses-pre_task-a_run-{n}_bold.nii.gz\t2020-01-09T10:{60 - 10 * n}:00"
        for n in (1, 2)
    ]
    write("bids/sub-01/ses-pre/sub-01_ses-pre_scans.tsv", lines("filename\tacq_time", scans))
    assert "1 person, 2 visits, 4 runs and 20 trials" in predict("bids")
    order = ["ses-pre_run-2", "ses-pre_run-1", "ses-post_run-1", "ses-post_run-2"]
    assert list(table("out/runs.tsv").run) == order


def test_times_of_acquisition_are_times_and_not_text():
    def scans(*times):
        for run in 1, 2:
            write(f"bids/sub-1/func/sub-1_run-{run}_events.tsv", by_trial())
        rows = [f"func/sub-1_run-{run}_bold.nii\t{time}" for run, time in enumerate(times, 1)]
        write("bids/sub-1/sub-1_scans.tsv", lines("filename\tacq_time", rows))
        return "bids"

    predict(scans("2020-01-02T10:00:00Z", "2020-01-02T10:30:00.5+01:00"))
    assert list(table("out/runs.tsv").run) == [2, 1]
    spreadsheet = scans("11/02/2020 10:30", "21/01/2020 09:00")
    refused("predict", "reversal-model", "--events", spreadsheet, says="scans.tsv:2: acq_time is")


@pytest.mark.parametrize(
    ("people", "says"),
    [
        ("id,group\na,HC\nb,hc\n", "'hc' stands beside 'HC'"),
        ("id,bdi\na,12\nb,999\n", ["bdi is 999", "--missing=999"]),
        ("id,eta\na,1\nb,\n", "'b' has no eta"),
    ],
)
def test_ambiguous_participants(people, says):
    files = [write(f"{name}.tsv", by_trial()) for name in "ab"]
    listed = write("people.csv", people)
    refused("predict", "reversal-model", "--events", *files, "--participants", listed, says=says)


def test_ids_saved_as_decimals_and_groups_with_accents_apart():
    files = [write(f"{name}.tsv", by_trial()) for name in "12"]
    listed = write("people.csv", "id,group\n1.0,t\u00e9moin\n2.0,te\u0301moin\n10.0,other\n")
    predict(*files, "--participants", listed)
    assert list(table("out/agents.tsv").group) == ["t\u00e9moin"] * 2


def test_a_missing_id_is_nobody():
    def log(*ids):
        return write("log.csv", lines("sub,choice,payoff", [f"{who},left,win" for who in ids]))

    for ids in [(1, "NA", 2), ("a", "n/a", "b"), ("p1", "NaN")]:
        says = f"log.csv:3: sub is {ids[1]}; say whose"
        refused("predict", "reversal-model", "--events", log(*ids), says=says)
    assert "3 people" in predict(log("JS", "NA", "KL"))


def test_an_eprime_log_with_nothing_logged():
    log = write("log.txt", "*** Header Start ***\n*** LogFrame Start ***\n")
    refused("predict", "reversal-model", "--events", log, says="has no 'name: value'")


def test_labels_that_match_no_row():
    log = write("log.csv", "onset,trial_type\n1,cue\n")
    options = ("--events", log, "--labels", "options=waiting")
    refused("predict", "reversal-model", *options, says="so check --labels")


def test_people_who_may_have_been_merged():
    rows = [f"{who},left,win" for who in ("K1", "K2") for _ in range(10)]
    log = write("log.csv", lines("workerId,choice,payoff", rows))
    refused("predict", "reversal-model", "--events", log, says="--columns 'subject=workerId'")
    assert "2 people" in predict(log, "--columns", "subject=workerId")
    assert "1 person" in predict(log, "--columns", "subject=none")


def test_payoffs_that_contradict_the_decks():
    rows = [f"{deck},{50 if deck in 'AB' else 100},0" for deck in "ABCD" * 10]
    log = write("log.csv", lines("choice,win,loss", rows))
    refused("fit", log, "--model", "sticky", says=["always wins more", "--trust-decks"])
    mapped = ("--values", "A=C,B=D,C=A,D=B", "--dry-run")
    assert "trial 1: deck C; win 50" in evoke("fit", log, "--model", "sticky", *mapped).stderr
