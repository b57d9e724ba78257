"""Tests evoke's predictions against three public data sets, and writes the page of results."""

import argparse
from pathlib import Path
from string import Template

import mne
import numpy as np
import pandas as pd

import evoke

HERE = Path(__file__).parent
ALPHA = 0.05
BASES = ("onsets", "labels", "rivals")
PAPER = {"rms": "the paper's LFP", "bold": "the paper's BOLD"}
LEARNER = {"agent__omega": 0.15, "columns": {"payoff": "reward"}, "values": {1: "win", 0: "loss"}}

# The oddball's measure. These are conventional values, and were not chosen from the recordings.
CHANNELS, RATE_HZ, VOLTS = ["TP9", "AF7", "AF8", "TP10"], 64, 1e-7
PICKS, EPOCH_S, WINDOW_S, REJECT_V = ["TP9", "TP10"], (-0.1, 0.5), (0.3, 0.5), 100e-6


def reward_positivity(folder, output):
    trials, signals = folder / "trials.tsv", ["rewp_uv", "posterior_uv"]
    return evoke.validate(
        "reversal-model", trials, output, signal=signals, **LEARNER, overwrite=True
    )


def reversal_bold(folder, output):
    trials, series = folder / "trials.tsv", folder / "bold.tsv"
    return evoke.validate(
        "reversal-model", trials, output, series=series, tr=2.51, **LEARNER, overwrite=True
    )


def cut(samples, onsets):
    raw = mne.io.RawArray(samples.T * VOLTS, mne.create_info(CHANNELS, RATE_HZ, "eeg"))
    marks = np.zeros((len(onsets), 3), dtype=int)
    marks[:, 0], marks[:, 2] = np.round(onsets * RATE_HZ), 1
    return mne.Epochs(raw, marks, None, *EPOCH_S, picks=PICKS, reject={"eeg": REJECT_V})


def oddball(folder, output):
    events = pd.read_csv(folder / "events.tsv", sep="\t")
    with np.load(folder / "eeg_64hz_0.1uv.npz") as eeg:
        epochs = {
            person: mne.concatenate_epochs(
                [
                    cut(eeg[f"sub-{person}_run-{run}"], rows.onset.to_numpy())
                    for run, rows in own.groupby("run", sort=False)
                ]
            )
            for person, own in events.groupby("subject")
        }
    model = HERE / "pictures-model.yaml"
    return evoke.validate(
        model, events, output, epochs=epochs, picks=PICKS, window=WINDOW_S, overwrite=True
    )


STUDIES = {
    "rewp": ("rewp-parma2023", reward_positivity),
    "bold": ("bold-zhang2020", reversal_bold),
    "oddball": ("oddball-muse", oddball),
}


def table(headings, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in [headings, *rows]]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def prediction(added):
    return f"`{added}`" + (f", {PAPER[added]}" if added in PAPER else "")


def figures(rows):
    if rows.empty or rows.gain_percent.isna().all():
        return "-"
    row = rows.iloc[0]
    text = f"{round(row.gain_percent, 2) + 0:.2f}, {row.t:+.1f}, {row.p_holm:.3f}"
    return f"**{text}**" if row.p_holm < ALPHA else text


def passed(rung):
    return rung.rung in BASES


def reached(rung):
    return f"{rung.rung} ({rung.sign})" if passed(rung) else "none"


def ladder(result):
    rows = []
    for rung in result.rungs.itertuples():
        own = result.ladder.query("signal == @rung.signal and added == @rung.added")
        cells = [figures(own[own.base == base]) for base in BASES]
        rows.append([f"`{rung.signal}`", prediction(rung.added), *cells, reached(rung)])
    return table(["Signal", "Prediction", *(f"Over {base}" for base in BASES), "Rung"], rows)


def overview(results):
    rungs = pd.concat([result.rungs for result in results], ignore_index=True)
    rows = []
    for added, own in rungs.groupby("added", sort=False):
        cells = [
            ", ".join(f"`{r.signal}` ({r.sign})" for r in own[own.rung == base].itertuples()) or "-"
            for base in BASES
        ]
        failed = sum(not passed(rung) for rung in own.itertuples())
        rows.append([prediction(added), f"{failed} of {len(own)}", *cells])
    return table(["Prediction", "No rung in", *(f"Rung `{b}` in" for b in BASES)], rows)


def paper(results):
    """A sentence for each of the paper's own signals, and one for each test that it passes."""
    rungs = pd.concat([result.rungs for result in results])
    tests = pd.concat([result.ladder for result in results])
    lines = []
    for added, name in PAPER.items():
        own = rungs[rungs.added == added]
        count = sum(passed(rung) for rung in own.itertuples())
        lines.append(
            f"- **T{name[1:]} reaches a rung in {count or 'none'} of {len(own)} signals.**"
        )
        for test in tests[(tests.added == added) & (tests.p_holm < ALPHA)].itertuples():
            way = "rises" if test.t > 0 else "falls"
            lines.append(
                f"  Over `{test.base}`, `{test.signal}` {way} as it rises (t {test.t:+.1f})."
            )
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--page", type=Path, required=True)
    given = parser.parse_args()
    if absent := [name for name, _ in STUDIES.values() if not (given.recordings / name).is_dir()]:
        parser.error(f"{given.recordings} lacks {', '.join(absent)}")
    mne.set_log_level("ERROR")
    given.output.mkdir(parents=True, exist_ok=True)
    results = {}
    for key, (name, test) in STUDIES.items():
        results[key] = test(given.recordings / name, given.output / name)
        print(f"{name}\n{results[key].summary}\n")
    fields = {key: ladder(result) for key, result in results.items()}
    fields["overview"] = overview(results.values())
    fields["paper"] = paper(results.values())
    given.page.write_text(Template((HERE / "page.md").read_text()).substitute(fields))
    print(f"Page: {given.page}")


if __name__ == "__main__":
    main()
