"""Each tutorial runs, prints what it shows, and draws the picture that opens it."""

import re

import numpy as np
import pandas as pd
import pytest
import tutorials
from examples import follow
from PIL import Image
from support import table
from tutorials import DOCS, DOWNLOADS, PICTURES, page_of

# `make tutorials` takes none of these.
SHORTCUTS = {
    "compare-groups": {"--model orl": "--model sticky"},
    "fit-my-task": {"--model all": "--model wsls,rw-decay --set figures.formats=[]"},
    "plan-a-study": {"--minutes 10": "--minutes 10 --pairs 64"},
}


def test_each_opens_with_its_picture_and_ends_with_the_readers_own_files():
    assert {page.stem for page in DOCS.glob("tutorials/*.md")} == set(PICTURES)
    for name in PICTURES:
        text = page_of(name).read_text()
        assert text.split("\n")[2].endswith(f"](../pictures/{name}.png)")
        assert re.findall(r"^## (.*)", text, re.M)[-1].startswith("With your own")


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(PICTURES) - {"fit-my-task"}))
def test_a_tutorial_leads_to_its_picture(name, request):
    if name in DOWNLOADS:
        DOWNLOADS[name](request.getfixturevalue("outside") / "data")
    assert follow(page_of(name), SHORTCUTS.get(name)) == []
    drawn = tutorials.for_the_manual(PICTURES[name][""])
    shown = Image.open(DOCS / "pictures" / f"{name}.png")
    assert drawn.size == pytest.approx(shown.size, abs=2), "run `make tutorials`"
    # Thumbnails, so that only what is drawn counts, and not how its edges are smoothed.
    small = [np.asarray(p.resize((60, 40), Image.Resampling.BOX), float) for p in (drawn, shown)]
    assert np.abs(small[0] - small[1]).mean() < 1, "run `make tutorials`"


@pytest.mark.slow
def test_fit_my_task_leads_from_trials_to_eeg(outside):
    tutorials.cavanagh(outside / "data", every=8, trials=60)
    assert follow(page_of("fit-my-task"), SHORTCUTS["fit-my-task"]) == []
    assert "BDI" in {*table("fit/effects.tsv").term}
    predicted = table("eeg/agents.tsv")
    assert len(predicted) == 16 and predicted.reward_positivity.mean() > 0


def test_the_published_event_files_give_its_table_of_trials(outside):
    tutorials.cavanagh_as_published(outside / "data")
    exec(tutorials.first_python("fit-my-task"), {})
    whole = table(outside / "data/choices/cavanagh2019/trials.tsv")
    made, whole = table("trials.tsv"), whole.rename(columns={"pair": "stimulus"})
    assert made.subject.nunique() == 3 and len(table("people.tsv")) == 121
    pd.testing.assert_frame_equal(made, whole.loc[whole.subject <= "sub-003", made.columns])
