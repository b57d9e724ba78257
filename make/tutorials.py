"""Follows the tutorials in full, on their public data, and redraws their pictures.

Usage: tutorials.py DATA [NAME]...
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from examples import blocks, follow
from PIL import Image

DOCS = Path(__file__).resolve().parent.parent / "docs"
SCALE = 170 / 300  # of the reader's own pictures, which are for print

# For each page, the files that its commands draw, under the endings of their names in the manual.
PICTURES = {
    "compare-groups": {"": "blunted/figures/study.png", "-cards": "cards.png"},
    "predict-my-participants": {"": "predicted.png"},
    "fit-my-task": {"": "fit/figures/fit.png", "-effects": "effects.png", "-eeg": "eeg.png"},
    "test-my-model": {"": "tested/figures/reversal-model-validated.png"},
    "plan-a-study": {"": "plan/figures/study.png"},
    "bring-my-model": {"": "outputs/foraging/figures/foraging.png"},
    "from-spm": {"": "outputs/maze/figures/maze.png"},
    "from-pymdp": {"": "outputs/maze/figures/maze.png"},
}


def _made(path: str) -> Path:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(path)


def ahn(data: Path) -> None:
    for path in (data / "igt/ahn2014").glob("IGTdata_*.txt"):
        copy = f"ActionModels.jl/docs/example_data/ahn_et_al_2014/{path.name}"
        shutil.copyfile(path, _made(copy))


def cavanagh_as_published(data: Path) -> None:
    study = data / "choices/cavanagh2019"
    for path in (study / "as-published").rglob("*.tsv"):
        shutil.copyfile(path, _made(f"ds003474/{path.relative_to(study / 'as-published')}"))
    shutil.copyfile(study / "participants.tsv", "ds003474/participants.tsv")


def cavanagh(data: Path, every: int = 1, trials: int = 360) -> None:
    """Event files of stimuli and feedback, put together again from the table of trials."""
    study = data / "choices/cavanagh2019"
    rows = pd.read_csv(study / "trials.tsv", sep="\t")
    for person, own in list(rows.groupby("subject"))[::every]:
        own = own.head(trials)
        shown = own.assign(trial_type="Train Stim", value=own.trigger)
        told = own.reward.map({1: "Feedback: Correct", 0: "Feedback: Incorrect"})
        events = pd.concat([shown, shown.assign(onset=own.outcome_onset, trial_type=told)])
        events = events.sort_values("trial", kind="stable")[["onset", "trial_type", "value"]]
        path = _made(f"ds003474/{person}/eeg/{person}_events.tsv")
        events.to_csv(path, sep="\t", index=False)
    shutil.copyfile(study / "participants.tsv", "ds003474/participants.tsv")


def parma(data: Path) -> None:
    """The table of trials, back under its authors' headings and codes."""
    rows = pd.read_csv(data / "recordings/rewp-parma2023/trials.tsv", sep="\t", dtype=str)
    columns = {
        "subject": "ss_" + rows.subject,
        "trial": rows.trial,
        "rewp_230": rows.rewp_uv,
        "rewp_cz_cpz_pz": rows.posterior_uv,
        "stim_chose": rows.choice.map({"left": "prob_sit", "right": "prob_stnd"}),
        "type": rows.posture,
        "reward": rows.reward.map({"1": "TRUE", "0": "FALSE"}),
    }
    pd.DataFrame(columns).to_csv(_made("Sit_Reward_EEG/Data_R_models/data.csv"), index=False)


def pilot(data: Path) -> None:
    """What the first step of test-my-model.md leaves."""
    parma(data)
    exec(first_python("test-my-model"), {})


def first_python(name: str) -> str:
    return next(block.text for block in blocks(page_of(name)) if block.language == "python")


def page_of(name: str) -> Path:
    return DOCS / "tutorials" / f"{name}.md"


# What stands in for each page's `git clone`.
DOWNLOADS = {
    "compare-groups": ahn,
    "predict-my-participants": cavanagh_as_published,
    "fit-my-task": cavanagh,
    "test-my-model": parma,
    "plan-a-study": pilot,
}


def for_the_manual(path: str) -> Image.Image:
    picture = Image.open(path).convert("RGB")
    size = round(picture.width * SCALE), round(picture.height * SCALE)
    return picture.resize(size, Image.Resampling.LANCZOS)


def main(data: Path, names: list[str]) -> int:
    stale = []
    for name in names or PICTURES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            if name in DOWNLOADS:
                DOWNLOADS[name](data)
            stale += [f"{name}.md shows {line}" for line in follow(page_of(name))]
            for ending, path in PICTURES[name].items():
                for_the_manual(path).save(DOCS / "pictures" / f"{name}{ending}.png", optimize=True)
    print(*stale, sep="\n")
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
