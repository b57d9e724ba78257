"""The data sets, as evoke is given them and as the arrays that both peers are given."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from support import NO_FIGURES, REFERENCE, evoke, table

BOUNDS = {
    "rw": {"rate": (0, 1), "beta": (0, 20)},
    "gain-loss": {"Arew": (0, 1), "Apun": (0, 1), "R": (0, 30), "P": (0, 30), "xi": (0, 1)},
    "orl": {"Arew": (0, 1), "Apun": (0, 1), "K": (0, 5), "betaF": (-10, 10), "betaP": (-10, 10)},
}
SIMULATED = REFERENCE / "hierarchy"
STRETCH = 20  # trials, after which the games that are over are dropped


@dataclass(eq=False)
class Case:
    name: str
    rule: str
    trials: pd.DataFrame  # subject, stimulus, choice from 0, win, and the size of the loss
    term: pd.Series  # the design's second column, by subject
    arguments: list  # of `evoke fit`


def standardised(score):
    return ((score - score.mean()) / score.std(ddof=1)).dropna()


def outside(folder):
    if "EVOKE_REFERENCE" not in os.environ:
        raise SystemExit(f"Set EVOKE_REFERENCE to the folder that holds data/{folder}.")
    return Path(os.environ["EVOKE_REFERENCE"], "data", folder).resolve()


def cavanagh(rule):
    folder = outside("choices/cavanagh2019")
    rows, people = table(folder / "trials.tsv"), folder / "participants.tsv"
    choices = (rows.choice == "worse").astype(int)
    return Case(
        rule,
        rule,
        rows.assign(stimulus=rows.pair, choice=choices, win=rows.reward, loss=0),
        standardised(pd.read_csv(people, sep="\t", index_col=0).BDI),
        [folder / "trials.tsv", "--task", "bandit", "--columns", "stimulus=pair"]
        + ["--participants", people, "--design", "~ BDI"],
    )


def ahn(rule):
    files = [outside("igt/ahn2014") / f"IGTdata_{g}.txt" for g in ("healthy_control", "heroin")]
    rows = pd.concat(table(file).assign(heroin=i) for i, file in enumerate(files))
    return Case(
        rule,
        rule,
        rows.assign(
            subject=rows.subjID,
            stimulus=0,
            choice=rows.deck - 1,
            win=rows.gain / 100,
            loss=-rows.loss / 100,
        ),
        rows.groupby("subjID").heroin.first(),
        [*files, "--payscale", 100, "--design", "~ group"],
    )


def real(rule):
    return (cavanagh if rule == "rw" else ahn)(rule)


def simulated(rule):
    rows = table(SIMULATED / f"{rule}.tsv")
    net = rows.reward
    return Case(
        f"simulated-{rule}",
        rule,
        rows.assign(stimulus=0, choice=rows.choice - 1, win=net.clip(0), loss=(-net).clip(0)),
        standardised(table(SIMULATED / "people.tsv").set_index("subject").score),
        [SIMULATED / f"{rule}.tsv", "--task", "bandit"]
        + ["--participants", SIMULATED / "people.tsv", "--design", "~ score"],
    )


def quantities(rule):
    """What is compared, in the order of everybody's draws."""
    parts = [(kind, name) for kind in ("intercept", "slope", "sd") for name in BOUNDS[rule]]
    return pd.MultiIndex.from_tuples(parts, names=["quantity", "parameter"])


def fit(case, folder, *more):
    """evoke's draws, as [chain, draw, quantity]."""
    options = ["--model", case.rule, "--threads", 1, *NO_FIGURES, "-o", folder, *more]
    evoke("fit", *case.arguments, *options)
    index = table(Path(folder, "draws", "index.tsv"))
    rows = np.concatenate(
        [index.index[index.quantity == "effect"], index.index[index.parameter == index["with"]]]
    )
    assert list(index.parameter[rows]) == 3 * list(BOUNDS[case.rule])
    return np.load(Path(folder, "draws", f"{case.rule}.npy"))[rows].transpose(1, 2, 0)


def arrays(case):
    """The data block of hierarchy.stan. A game is one person's trials of one stimulus."""
    rows = case.trials[case.trials.subject.isin(case.term.index)]
    games = sorted((game for _, game in rows.groupby(["subject", "stimulus"])), key=len)[::-1]
    lengths = np.array([len(game) for game in games])
    picked = np.zeros((lengths[0], len(games), rows.choice.max() + 1))
    wins, losses = np.zeros((2, *picked.shape[:2]))
    for g, game in enumerate(games):
        picked[np.arange(len(game)), g, game.choice] = 1
        wins[: len(game), g], losses[: len(game), g] = game.win, game.loss
    starts = range(0, lengths[0], STRETCH) if case.rule == "rw" else [0]
    lowest, highest = np.array(list(BOUNDS[case.rule].values()), dtype=float).T
    return {
        "rule": list(BOUNDS).index(case.rule) + 1,
        "people": len(case.term),
        "terms": 2,
        "dimensions": len(lowest),
        **dict(zip(("trials", "games", "options"), picked.shape, strict=True)),
        "stretches": len(starts),
        "design": np.column_stack([np.ones(len(case.term)), case.term]),
        "lowest": lowest,
        "highest": highest,
        "player": case.term.index.get_indexer([game.subject.iloc[0] for game in games]) + 1,
        "ends": [*starts, int(lengths[0])],
        "playing": [int((lengths > start).sum()) for start in starts],
        "picked": picked,
        "wins": wins,
        "losses": losses,
    }
