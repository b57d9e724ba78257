"""Simulates the data of tests/reference/hierarchy, and stores the posteriors that a test expects.

Usage: reference.py CACHE
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import quadrature
from benchmark import PLANS
from cases import BOUNDS, SIMULATED, fit, real, simulated
from samplers import Plan, cached_chains, summary
from scipy.special import ndtr, softmax

PEOPLE, TRIALS = 30, 100
MEANS = {
    "rw": [-0.4, -0.8],
    "gain-loss": [-0.2, -0.5, -1.1, -1.4, -1.2],
}
SDS = {"rw": [0.5, 0.3], "gain-loss": [0.4, 0.4, 0.25, 0.25, 0.3]}
PLAN = Plan(4, 200, 500)


def reversing_win(random, trial, choice):
    return int(random.random() < (0.75 if choice == trial // 25 % 2 else 0.25))


def rw(random, rate, beta):
    values = np.zeros(2)
    for trial in range(TRIALS):
        choice = random.choice(2, p=softmax(beta * values))
        reward = reversing_win(random, trial, choice)
        values[choice] += rate * (reward - values[choice])
        yield {"choice": choice + 1, "reward": reward}


def gain_loss(random, gain_rate, loss_rate, reward, punishment, lapse):
    gains, losses = np.zeros((2, 2))
    for trial in range(TRIALS):
        choice = random.choice(2, p=(1 - lapse) * softmax(gains - losses) + lapse / 2)
        won, picked = reversing_win(random, trial, choice), np.arange(2) == choice
        gains += gain_rate * (picked * reward * won - gains)
        losses += loss_rate * (picked * punishment * (1 - won) - losses)
        yield {"choice": choice + 1, "reward": 2 * won - 1}


def save(rows, name):
    rows.to_csv(SIMULATED / name, sep="\t", index=False, float_format="%.5g")


def simulate():
    """The score moves the first parameter alone."""
    random = np.random.default_rng(1)
    scores = random.normal(size=PEOPLE).round(2)
    save(pd.DataFrame({"subject": range(1, PEOPLE + 1), "score": scores}), "people.tsv")
    for rule, play in zip(MEANS, (rw, gain_loss), strict=True):
        lowest, highest = np.array(list(BOUNDS[rule].values())).T
        z = random.normal(MEANS[rule], SDS[rule], (PEOPLE, len(lowest)))
        z[:, 0] += 0.3 * scores
        rows = [
            {"subject": person, **trial}
            for person, given in enumerate(lowest + (highest - lowest) * ndtr(z), 1)
            for trial in play(random, *given)
        ]
        save(pd.DataFrame(rows), f"{rule}.tsv")


def main(cache):
    simulate()
    parts = {}
    for case, plan in [(simulated(rule), PLAN) for rule in MEANS] + [
        (real("orl"), PLANS["orl"]["Stan"])
    ]:
        chains = cached_chains(cache, case, "Stan", plan)
        parts[case.name] = summary(case.rule, chains["draws"])
        print(f"{case.name}: {chains['divergences'].sum()} divergent transitions")
    with tempfile.TemporaryDirectory() as folder:
        fit(real("rw"), f"{folder}/fit")
        rough = np.load(f"{folder}/fit/draws/rw.npy")[[0, 1, 2, 3, 4, 6, 5]].reshape(7, -1).T
    parts["rw"] = quadrature.summary(real("rw"), rough)
    save(pd.concat(parts, names=["case"]).reset_index(), "expected.tsv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
