"""The posterior of `rw` with no chain, for data on which the peers' chains stick in one mode.

Each person's two parameters are summed out on a grid. The population's seven are then weighed by
importance sampling, from a Student's t that is a little wider than some rough draws.
"""

import numpy as np
import pandas as pd
from cases import quantities
from scipy import special, stats

RATES, BETAS = np.linspace(-6, 5, 70), np.linspace(-4, 2.5, 70)  # z
SAMPLES = 4000


def likelihood(trials):
    """[rate, beta], over its greatest."""
    gaps = []
    for _, game in trials.groupby("stimulus"):
        values = np.zeros((2, len(RATES)))
        for choice, win in zip(game.choice, game.win, strict=True):
            gaps.append(values[choice] - values[1 - choice])
            values[choice] += special.ndtr(RATES) * (win - values[choice])
    logs = special.log_expit(np.multiply.outer(gaps, 20 * special.ndtr(BETAS))).sum(0)
    return np.exp(logs - logs.max())


def log_posterior(likelihoods, term, point):
    (intercepts, slopes, sds), correlation = point[:6].reshape(3, 2), point[6]
    if abs(correlation) >= 1 or sds.min() <= 0:
        return -np.inf
    rest = 1 - correlation**2
    centres = intercepts + np.outer(term, slopes)
    rate, beta = (RATES - centres[:, :1]) / sds[0], (BETAS - centres[:, 1:]) / sds[1]
    given_rate = np.exp(-((beta[:, None] - correlation * rate[:, :, None]) ** 2) / (2 * rest))
    people = ((likelihoods * given_rate).sum(2) * np.exp(-(rate**2) / 2)).sum(1)
    prior = np.log(rest) - point[:6] @ point[:6] / 2
    return np.log(people / (sds.prod() * np.sqrt(rest))).sum() + prior


def summary(case, rough):
    """`rough` is [draw, quantity], with the correlation last."""
    trials = case.trials.groupby("subject")
    likelihoods = np.array([likelihood(trials.get_group(person)) for person in case.term.index])
    proposal = stats.multivariate_t(rough.mean(0), 1.3 * np.cov(rough.T), df=8, seed=1)
    points = proposal.rvs(SAMPLES)
    logs = [log_posterior(likelihoods, case.term, point) for point in points]
    weights = special.softmax(logs - proposal.logpdf(points))
    means = weights @ points[:, :6]
    squares = (points[:, :6] - means) ** 2
    columns = {
        "mean": means,
        "mcse": np.sqrt(weights**2 @ squares),
        "sd": np.sqrt(weights @ squares),
    }
    return pd.DataFrame(columns | {"ess": 1 / (weights @ weights)}, index=quantities("rw"))
