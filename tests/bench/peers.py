"""Times pymdp on a row of the benchmark, and prints its seconds a step, by fpi and by mmp.

    python peers.py maze

Compile time is left out. It runs at several sizes of batch, and its best is reported.
"""

import sys
import time
from collections.abc import Callable

import numpy as np

PREFERENCES = np.log(np.array([0.05, 0, 0.05, 0, 0.2, 0.6, 0.05, 0, 0.05, 0]) + np.exp(-4))
Model = tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    work()
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def random_model(states: list[int], actions: list[int], outcomes: list[int]) -> Model:
    """pymdp's time depends on the shapes alone."""
    random = np.random.default_rng(1)

    def columns(*shape: int) -> np.ndarray:
        weights = random.random(shape)
        return weights / weights.sum(axis=0)

    return (
        [columns(count, *states) for count in outcomes],
        [columns(n, n, u) for n, u in zip(states, actions, strict=True)],
        [random.random(count) for count in outcomes],
    )


def doom_model() -> Model:
    return [np.eye(10)], random_model([10], [3], [10])[1], [PREFERENCES]


def rollout_seconds(model: Model, algorithm: str, batch: int, steps: int, learns: bool) -> float:
    """`fpi` is pymdp's default. `mmp` passes messages over time, as evoke does."""
    import jax
    import jax.numpy as jnp
    from pymdp.agent import Agent
    from pymdp.envs.env import PymdpEnv
    from pymdp.envs.rollout import rollout

    A, B, C = ([jnp.asarray(array) for array in arrays] for arrays in model)
    D = [jnp.ones(len(array)) / len(array) for array in B]
    flat = [jnp.full_like(array, 1 / len(array)) for array in B]
    agent = Agent(
        A,
        flat if learns else B,
        C,
        D,
        pB=flat if learns else None,
        learn_B=learns,
        policy_len=2,
        inference_algo=algorithm,
        inference_horizon=3 if algorithm == "mmp" else None,
        num_iter=16,
        action_selection="stochastic",
        alpha=4.0,
        batch_size=batch,
    )
    world = PymdpEnv(A, B, D)
    play = jax.jit(lambda agent, key: rollout(agent, world, steps, key)[1]["action"])
    return best_seconds(lambda: play(agent, jax.random.PRNGKey(1)).block_until_ready()) / (
        batch * (steps + 1)
    )


# The model, whether it learns, the steps of a rollout, and the sizes of batch to try.
ROLLOUTS: dict[str, tuple[Model, bool, int, tuple[int, ...]]] = {
    "batch": (doom_model(), True, 100, (64, 256, 1024)),
    "alone": (doom_model(), True, 2000, (1,)),
    "maze": (random_model([4, 2], [4, 1], [5, 3]), False, 100, (64, 256, 1024)),
    "large": (random_model([10, 10, 5, 2], [4, 2, 1, 1], [5, 4, 3]), False, 20, (1, 4, 16)),
}


def pymdp_seconds(work: str, algorithm: str) -> float:
    model, learns, steps, batches = ROLLOUTS[work]
    return min(rollout_seconds(model, algorithm, batch, steps, learns) for batch in batches)


if __name__ == "__main__":
    print(*(pymdp_seconds(sys.argv[1], algorithm) for algorithm in ("fpi", "mmp")))
