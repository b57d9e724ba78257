"""Agents learn to balance Gymnasium's pole, knowing only that they want it upright."""

import numpy as np

import evoke

STATES = ["falling left", "leaning left", "upright", "leaning right", "falling right"]


def lean(observation):
    """Where the pole is heading: its angle in half a second, in five bins."""
    _, _, angle, spin = observation
    return np.digitize(angle + 0.5 * spin, [-0.25, -0.08, 0.08, 0.25])


pole = evoke.Environment("CartPole-v1", lean, STATES, actions=["left", "right"])
pipeline = {
    "name": "cartpole",
    "agents": 6,
    "task": {"episodes": 12},
    "agent": {"preferences": [0, 0.1, 0.8, 0.1, 0]},
    "groups": {"motivated": {}, "anhedonic": {"sensitivity": 0.1}, "random": {"player": "random"}},
    "lfp": {"decisions": 64},
    "bold": {},
}
result = evoke.run(pipeline, "outputs/cartpole", world=pole, overwrite=True)
print(result.summary)
