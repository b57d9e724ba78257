"""Models in YAML, and pipelines that run them."""

import json

import mne
import numpy as np
import pytest
from support import REFERENCE, assert_close, evoke, refused, run, spm_case, table, write

# The T-maze of the reference case tmaze_d, written as a person would.
MAZE = """
epochs: 3
alpha: 16
factors:
  location: {states: [centre, left, right, cue], actions: [centre, left, right, cue]}
  context: [L, R]
modalities:
  place: [centre, left, right, says L, says R]
  food: [nothing, food, none]
initial: {location: centre, context: uniform}
initial_counts: {location: [96, 1, 1, 1], context: 2}
transitions:
  location:
    - {action: centre, from: [centre, cue], to: centre}
    - {action: left, from: [centre, cue], to: left}
    - {action: right, from: [centre, cue], to: right}
    - {action: cue, from: [centre, cue], to: cue}
likelihood:
  place:
    - {location: centre, gives: centre}
    - {location: left, gives: left}
    - {location: right, gives: right}
    - {location: cue, context: L, gives: says L}
    - {location: cue, context: R, gives: says R}
  food: [[[1, 1], [0, 0], [0, 0], [1, 1]],
         [[0, 0], [0.9, 0.1], [0.1, 0.9], [0, 0]],
         [[0, 0], [0.1, 0.9], [0.9, 0.1], [0, 0]]]
log_preferences: {food: {food: 2.5, none: -3.5}}
policies: [[centre, centre], [centre, left], [centre, right], [centre, cue], [left, left],
           [right, right], [cue, centre], [cue, left], [cue, right], [{location: cue}, cue]]
"""


def solve(text, *arguments):
    return json.loads(evoke("solve", write("model.yaml", text), *arguments).stdout)["trials"]


def test_yaml_gives_what_the_same_model_gives_as_an_spm_struct():
    ours = solve(MAZE, "--trials", 4)
    case = {
        "model": spm_case("tmaze_d")["model"],
        "trials": [{key: trial[key] for key in "sou"} for trial in ours],
    }
    for mine, theirs in zip(
        ours, json.loads(evoke("solve", "-", stdin=json.dumps(case)).stdout)["trials"], strict=True
    ):
        for field in ("xn", "G", "P", "d"):
            assert_close(mine[field], theirs[field], field)


def test_an_override_changes_only_what_it_names():
    patched = solve(MAZE, "--set", "log_preferences.food.food=1")
    assert patched == solve(MAZE.replace("food: 2.5", "food: 1")) != solve(MAZE)
    assert solve(MAZE, "--set", "sensitivity=2") == solve(
        MAZE.replace("2.5", "5").replace("-3.5", "-7")
    )


def test_matrices_by_action_moving_policies_and_preferences_by_epoch():
    text = """
        epochs: 3
        moving: true
        factors: {side: {states: 2, actions: [stay, swap]}}
        modalities: {seen: 2}
        initial: 1
        likelihood: side
        transitions: {swap: [[0, 1], [1, 0]]}
        log_preferences: [{epoch: 2, gives: [0, 9]}, {epoch: 3, gives: [9, 0]}]
    """
    assert solve(text)[0]["s"] == [[1, 2, 1]]


def test_a_change_reverses_the_world_and_forgetting_follows_it():
    episodes = table(run("reversal", agents=60, lfp="false") / "episodes.tsv")

    def wins(group, first, last):
        return episodes[
            (episodes.group == group) & episodes.episode.between(first, last)
        ].reward.mean()

    assert wins("steadfast", 21, 40) > 0.7 > 0.35 > wins("steadfast", 41, 45)
    assert wins("forgetful", 56, 80) > 0.7 > wins("steadfast", 56, 80)


def test_the_cue_is_worth_visiting():
    first = table(run("tmaze", agents=10, lfp="false") / "decisions.tsv").query("decision == 1")
    assert first.action.mode()[0] == "cue"


def test_the_deviant_gives_the_larger_response():
    contrast = (
        table(run("oddball", agents=6) / "contrasts.tsv").set_index("measure").loc["rms_lower"]
    )
    assert contrast.condition_a == "deviant" and contrast.mean_a > 3 * contrast.mean_b


def test_a_long_run_stays_finite_and_zeros_stay_zero():
    text = """
        epochs: 3
        omega: 0.01
        factors: {room: {states: [a, b, unreachable], actions: [to a, to b]}}
        modalities: {seen: [a, b, never]}
        initial: a
        transitions: [{action: to a, to: a}, {action: to b, to: b}]
        likelihood: [{gives: {a: 0.9, b: 0.1}}, {room: b, gives: {a: 0.1, b: 0.9}}]
        likelihood_counts: {scale: 4}
        transition_counts: [{to: {a: 1, b: 1}}]
        initial_counts: {a: 1, b: 1}
    """
    last = solve(text, "--trials", 1000)[-1]
    for field in ("xn", "F", "G", "wn", "a", "b", "d"):
        assert np.isfinite(np.array(last[field], dtype=float)).all()
    for field in "abd":
        counts = np.array(last[field][0])
        assert not counts[2].any() and counts[:2].all()


@pytest.mark.parametrize("name", ["hier_oddball", "hier_policies"])
def test_a_pipeline_lays_two_levels_out_as_spm_does(name):
    task = f"{{file: {REFERENCE / 'spm' / name}_v7.mat, replay: true, trials: 1}}"
    folder = run(
        write("p.yaml", f"agents: 1\ntask: {task}\nlfp: {{}}\nbold: {{}}\nkeep: [updates, traces]")
    )
    case = spm_case(name)
    updates = np.load(folder / "traces/agents/1_updates.npy")
    upper, lower = (
        np.array(case["trials"][0]["expected"][f"rates_{level}"]) for level in ("upper", "lower")
    )
    first_lower = sum(map(len, case["model"]["D"]))
    assert_close(updates[:, : upper.shape[1]], upper, "upper")
    assert_close(updates[:, first_lower : first_lower + lower.shape[1]], lower, "lower")
    units = mne.filter.filter_data(
        np.log(updates[:, first_lower:].T + 1 / 32), 1000 / 15, 4, 32, verbose=False
    )
    assert_close(
        np.load(folder / "traces/agents/1_rms_lower.npy"),
        np.sqrt((units**2).mean(axis=0)),
        "region",
    )
    assert set(table(folder / "regions.tsv").region) == {"upper", "lower"}


def test_regions_and_conditions_pick_what_they_name():
    regions = "{future: {factor: context, time: [2, 3]}}"
    folder = run(
        "tmaze", agents=1, regions=regions, keep="[traces, updates, decisions]", groups="{only: {}}"
    )
    rates = np.load(folder / "traces/only/1_updates.npy")[:, [10, 11, 16, 17]]
    units = mne.filter.filter_data(np.log(rates.T + 1 / 32), 1000 / 15, 4, 32, verbose=False)
    assert_close(np.load(folder / "traces/only/1_lfp_future.npy"), units.mean(axis=0), "region")
    cued = table(folder / "decisions.tsv").query(
        "decision == 2 and outcome_place.str.startswith('cue')"
    )
    lfp = np.load(folder / "traces/only/1_lfp.npy")
    average = np.mean(
        [lfp[start : start + 16] for start in (cued.onset / 0.015).round().astype(int)], axis=0
    )
    assert_close(
        table(folder / "courses.tsv").query("measure == 'erp_cue'")["mean"], average, "erp"
    )


def test_groups_choose_for_themselves_in_a_struct_with_recorded_actions():
    pipeline = (
        f"agents: 8\ntask: {{file: {REFERENCE}/spm/tmaze_d_trials_v6.mat}}\n"
        f"groups: {{a: {{}}, b: {{alpha: 0}}}}"
    )
    decisions = table(run(write("p.yaml", pipeline)) / "decisions.tsv").query("decision == 1")
    assert (
        decisions[decisions.group == "b"].action.nunique()
        == 4
        > decisions[decisions.group == "a"].action.nunique()
    )


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        (
            "cue], to: left}",
            "cue], to: {left: 0.9}}",
            [
                "model.yaml:15: ",
                "B for factor 'location', action 'left', from state 'centre' sums to 0.9",
            ],
        ),
        (
            "    - {location: right, gives: right}\n",
            "",
            "A for modality 'place', context 'L', location 'right' sums to 0",
        ),
        ("to: right}", "to: rihgt}", "there is no state 'rihgt'; did you mean 'right'?"),
        ("{action: cue,", "{act: cue,", "unknown key 'act'"),
        (", to: cue}", "}", "'to' is missing"),
        ("{food: 2.5,", "{fod: 2.5,", "there is no outcome 'fod'"),
        ("log_preferences: {food", "log_preferences: {drink", "there is no modality 'drink'"),
        ("initial: {location: centre, context: uniform}", "initial: centre", "name the factor"),
        ("[96, 1, 1, 1]", "[96, 1, 1, -1]", "a count cannot be negative"),
        ("context: 2}", "context: 0}", "d for factor 'context' sums to 0"),
        (
            "[[0, 0], [0.1, 0.9], [0.9, 0.1], [0, 0]]]",
            "[[0, 0], [0.1, 0.9], [0.9, 0.1]]]",
            "expected a list of 4",
        ),
        (
            ",\n         [[0, 0], [0.1, 0.9], [0.9, 0.1], [0, 0]]]",
            "]",
            "must be 3 (outcome) x 4 (location) x 2 (context)",
        ),
        ("[left, left]", "[left]", "a policy needs 2 steps"),
        ("[L, R]", "[L, L]", "'L' is listed twice"),
        ("[L, R]", "[]", "expected a list of 1 to 4096 names"),
        ("epochs: 3", "epoch: 3", "did you mean 'epochs'?"),
        ("  food: [nothing,", "  smell: 2\n  food: [nothing,", "this modality has no likelihood"),
        (
            "alpha: 16",
            "changes: [{trial: 3, initial_counts: {context: 1}}]",
            "a change cannot set them",
        ),
        ("alpha: 16", "changes: [{trial: 3}, {trial: 2}]", "in the order of their trials"),
        ("alpha: 16", "changes: [{trial: 3, likelihood: {food: context}}]", "needs 2 outcomes"),
        (
            "alpha: 16",
            "changes: [{trial: 3, transitions: {location: {jump: 1}}}]",
            "no action 'jump'",
        ),
        ("alpha: 16", "changes: {trial: 3}", "expected a list, each entry"),
        ("alpha: 16", "link: {food: x}", "'lower' is missing"),
        ("alpha: 16", "task: {}", "this is a pipeline"),
        ("alpha: 16", "trials: 1000000", "lower --trials"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_model_is_refused_in_its_own_terms(old, new, says):
    assert old in MAZE
    refused("solve", write("model.yaml", MAZE.replace(old, new)), says=says)


def test_wrong_links():
    oddball = evoke("new", "oddball-model").stdout
    refused(
        "solve",
        write("m.yaml", oddball.replace("{tone: pitch}", "{note: pitch}")),
        says="no modality 'note'",
    )
    refused(
        "solve",
        write("m.yaml", oddball.replace("pitch: [low, high]", "pitch: [a, b]")),
        says="needs a state named 'low'",
    )
    assert (
        "ignores the upper level's predictions"
        in evoke("solve", "oddball-model", "--set", "lower.initial_counts=1").stderr
    )


@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("regions.x.factor=mood", "the model has no factor 'mood'"),
        ("regions.x={factor: context, state: cue}", "no unit meets all of these"),
        ("regions.a/b.time=1", "goes into file names"),
        ("regions.all.time=1", "uses this name itself"),
        ("regions.cue.time=1", "a region has this name too"),
        ("conditions.x.food=cake", "there is no outcome 'cake'"),
        ("groups.anhedonic.file=oddball-model", "the same modalities"),
    ],
)
def test_wrong_selection(setting, says):
    refused("run", "tmaze", "--set", setting, says=says)
