"""The hierarchy's posterior against those of tests/reference/hierarchy."""

import numpy as np
import pytest
from bench.hierarchy.cases import BOUNDS, SIMULATED, fit, quantities, real, simulated
from support import table


def errors(case, *more):
    """Of the means of the effects and SDs, in combined Monte Carlo standard errors."""
    theirs = table(SIMULATED / "expected.tsv").set_index(["case", "quantity", "parameter"])
    theirs = theirs.loc[case.name].loc[quantities(case.rule)]
    draws = fit(case, "fit", *more)
    least = table("fit/sampling.tsv").ess.item()
    sizes = np.append(table("fit/effects.tsv").ess, [least] * len(BOUNDS[case.rule]))
    ours = draws.std(axis=(0, 1)) / np.sqrt(sizes)
    return (draws.mean(axis=(0, 1)) - theirs["mean"]).abs() / np.hypot(ours, theirs.mcse)


def assert_agrees(case):
    found = errors(case)
    assert (found < 4).all(), found
    assert table("fit/sampling.tsv").converged.item()


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["rw", "gain-loss"])
def test_simulated_people_give_stans_means(rule):
    assert_agrees(simulated(rule))


@pytest.mark.slow
@pytest.mark.usefixtures("outside")
@pytest.mark.parametrize("rule", ["rw", "orl"])
def test_real_people_give_the_means_of_quadrature_or_of_stan(rule):
    assert_agrees(real(rule))


def test_another_prior_would_be_noticed():
    assert errors(simulated("rw"), "--set", "priors.spread=0.3").max() > 4
