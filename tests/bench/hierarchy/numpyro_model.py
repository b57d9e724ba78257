"""hierarchy.stan in NumPyro, in floats. Games lie along the last axis, which XLA vectorises."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist


def logits_by_stretch(step, state, given, inputs, data):
    """Only the learning is a loop: the probabilities are then taken for a stretch at once.
    Unrolling the loop made it slower."""
    for start, end, n in zip(data["ends"], data["ends"][1:], data["playing"], strict=False):
        state, logits = jax.lax.scan(
            lambda state, trial, n=n: step(state, given[:, :n], *trial),
            jax.tree.map(lambda part, n=n: part[..., :n], state),
            [np.float32(array[start:end, ..., :n]) for array in inputs],
        )
        yield logits, np.s_[start:end, ..., :n]


def rw(given, picked, payoff, data):
    def step(values, given, picked, payoff):
        return values + given[0] * picked * (payoff - values), values[0] - values[1]

    side, start = picked[:, 0] - picked[:, 1], jnp.zeros(picked.shape[1:])
    stretches = logits_by_stretch(step, start, given, [picked, payoff], data)
    return sum(
        -jnp.log1p(jnp.exp(-side[part] * given[1, part[-1]] * gaps)).sum()
        for gaps, part in stretches
    )


def gain_loss(given, picked, _, data):
    def step(traces, given, outcomes):
        logits = given[2] * traces[0] - given[3] * traces[1]
        return traces + given[:2, None] * (outcomes - traces), logits

    outcomes = picked[:, None] * np.stack([data["wins"], data["losses"]], axis=1)[:, :, None]
    ((logits, _),) = logits_by_stretch(step, jnp.zeros(outcomes.shape[1:]), given, [outcomes], data)
    chances, lapse = (picked * jax.nn.softmax(logits, axis=1)).sum(1), given[4]
    return (picked.sum(1) * jnp.log(lapse / data["options"] + (1 - lapse) * chances)).sum()


def orl(given, picked, payoff, data):
    def step(state, given, picked, net, signs, as_reward):
        value, frequency, perseverance = state
        rate = given[1] + (given[0] - given[1]) * as_reward
        return (
            value + rate * picked * (net - value),
            frequency + rate * (signs - frequency),
            given[2] * (picked + (1 - picked) * perseverance),
        ), value + given[3] * frequency + given[4] * perseverance

    net = payoff[:, None]
    inputs = [picked, net, np.sign(net) * (4 * picked - 1) / 3, picked == (net >= 0)]
    start, given = (jnp.zeros(picked.shape[1:]),) * 3, given.at[2].set(3.0 ** -given[2])
    ((logits, _),) = logits_by_stretch(step, start, given, inputs, data)
    return ((picked * logits).sum(1) - picked.sum(1) * jnp.log(jnp.exp(logits).sum(1))).sum()


def model(data):
    dimensions = data["dimensions"]
    effects = numpyro.sample("effects", dist.Normal().expand([data["terms"], dimensions]))
    sds = numpyro.sample("sds", dist.HalfNormal().expand([dimensions]))
    root = numpyro.sample("root", dist.LKJCholesky(dimensions, 2.0))
    deviations = numpyro.sample("deviations", dist.Normal().expand([data["people"], dimensions]))
    z = data["design"] @ effects + deviations @ (sds[:, None] * root).T
    own = data["lowest"] + (data["highest"] - data["lowest"]) * jax.scipy.special.ndtr(z)
    rule, given = (rw, gain_loss, orl)[data["rule"] - 1], own[data["player"] - 1].T
    payoff = data["wins"] - data["losses"]
    numpyro.factor("choices", rule(given, data["picked"].swapaxes(1, 2), payoff, data))
