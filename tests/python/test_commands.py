"""The other commands give from Python what they give on the command line."""

import pandas as pd
import pytest
import support

import evoke

NO_FIGURES = {"formats": []}


def same_tables(result, *command):
    support.evoke(*command, "-o", "theirs", *support.NO_FIGURES)
    assert support.tables_of(result.folder) == support.tables_of("theirs") != {}


@pytest.fixture
def events():
    played = evoke.run("tmaze", agents=2, task={"trials": 4}, figures=NO_FIGURES).decisions
    played = played[played.group == played.group[0]].drop(columns="group")
    return played.assign(agent=played.agent.map({1: "007", 2: "sub-2"}), onset=4 * played.onset)


def test_predict_takes_tables(events):
    people = pd.DataFrame(
        {"group": ["a", "b"], "alpha": [2, 8]}, pd.Index(["007", "sub-2"], name="agent")
    )
    events.to_csv("events.csv", index=False)
    people.to_csv("people.csv")
    apart = (rows for _, rows in events.groupby("agent"))
    result = evoke.predict("tmaze-model", apart, participants=people, tr=2, figures=NO_FIGURES)
    assert result.agents[["agent", "alpha"]].to_numpy().tolist() == [["007", 2], ["sub-2", 8]]
    arguments = "--events", "events.csv", "--participants", "people.csv", "--tr", 2
    same_tables(result, "predict", "tmaze-model", *arguments)
    with pytest.raises(evoke.InputError, match="^events.tsv:2: there is no action 'up'"):
        evoke.predict("tmaze-model", events.assign(action="up"))


def test_export(events):
    result = evoke.predict("tmaze-model", events, figures=NO_FIGURES)
    support.evoke("export", result.folder, "--to", "regressors", "--tr", 1.5, "-o", "theirs")
    assert (
        support.tables_of(result.export("regressors", "ours", tr=1.5))
        == support.tables_of("theirs")
        != {}
    )
