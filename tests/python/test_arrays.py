"""A dict's arrays reach the library as numbers. The same dict of lists, which goes as text, is the
reference."""

import json

import numpy as np
import pandas as pd
import pytest

import evoke
from evoke._arguments import as_model
from evoke._decimals import as_decimals
from evoke._values import MAP

RANDOM = np.random.default_rng(5)


def columns(*shape):
    weights = RANDOM.random(shape)
    return weights / weights.sum(axis=0)


A, B, C, D = columns(4, 3), columns(3, 3, 2), RANDOM.normal(size=(4, 3)), columns(3)
KEYS = {
    "epochs": 3,
    "factors": {"place": {"states": 3, "actions": ["stay", "go"]}},
    "modalities": {"seen": np.array([0.0, 0.5, 1.0, 2.0])},
    "likelihood": {"seen": A},
    "transitions": {"place": B},
    "log_preferences": C,
    "initial": D,
}
FIELDS = {"A": A, "B": [B], "C": [C], "D": [D], "V": np.array([[[1], [2]], [[2], [2]]])}


def listed(value):
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def as_lists(model):
    cells = {name: [model[name]] for name in "AB" if isinstance(model.get(name), np.ndarray)}
    return listed(model | cells)


def with_entry(array, value):
    changed = array.astype(type(value))
    changed.flat[4] = value
    return changed


RIGHT = [
    KEYS,
    KEYS | {"likelihood": A.astype(np.float32), "transitions": np.asfortranarray(B)},
    KEYS | {"likelihood": list(A), "transitions": list(B)},
    KEYS | {"likelihood": np.eye(4, 3, dtype=int), "transitions": B[::-1]},
    KEYS | {"transitions": {"go": B[..., 0]}},
    KEYS | {"transitions": {2: B[..., 0]}, "transition_counts": {"scale": 4}},
    KEYS | {"likelihood_counts": 3 * A, "log_preferences": {1.0: 2}},
    KEYS | {"policies": np.array([[1, 2], [2, 2]])},
    KEYS | {"policies": [np.array([1, 2])], "changes": [{"trial": 2, "likelihood": A[::-1]}]},
    FIELDS,
    FIELDS | {"a": [[]], "b": [2 * B], "b_0": [B], "omega": 0.2, "s": np.array([[1, 2, 3]])},
    FIELDS | {"trials": [{"o": np.array([[1, 2, 3]])}, {"A": [A[::-1]]}]},
]


@pytest.mark.parametrize("model", RIGHT)
def test_arrays_give_what_their_lists_give(model):
    assert as_model(model).value.kind == MAP != as_model(as_lists(model)).value.kind
    assert listed(evoke.solve(model, trials=3)) == listed(evoke.solve(as_lists(model), trials=3))


@pytest.mark.parametrize(
    "model",
    [
        KEYS | {"likelihood": A.T},
        KEYS | {"likelihood": A / 2},
        KEYS | {"likelihood": A > 0.3},
        KEYS | {"likelihood": np.ma.masked_less(A, 0.2)},
        *(KEYS | {"likelihood": with_entry(A, bad)} for bad in (-0.1, 1.5, np.nan, np.inf, 1e200)),
        KEYS | {"likelihood_counts": -A},
        KEYS | {"likelihood": [{"place": 1, "gives": A}]},
        KEYS | {"likelihod": A},
        KEYS | {"alpha": np.full((1, 1), 4.0)},
        KEYS | {"transitions": {"run": B[..., 0]}},
        KEYS | {"transitions": {"place": B.reshape(3, 2, 3)}},
        KEYS | {"policies": np.array([[1, 3]])},
        KEYS | {"policies": np.ones((2, 2, 2))},
        FIELDS | {"B": [B[:2]]},
        FIELDS | {"A": with_entry(A, -1.0)},
        FIELDS | {"V": np.full((2, 2, 1), 3)},
        FIELDS | {"o": np.full((1, 3), 9)},
    ],
)
def test_arrays_are_refused_as_their_lists_are(model):
    messages = set()
    for given in model, as_lists(model):
        with pytest.raises(evoke.InputError) as refusal:
            evoke.Agent(given)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_keys_that_are_spelt_alike_are_refused():
    with pytest.raises(evoke.InputError, match="'1' is given twice"):
        evoke.solve(KEYS | {"transitions": {1: B[..., 0], "1": B[..., 1]}})


def test_an_agent_keeps_its_own_copy():
    later = np.asfortranarray(A[::-1])
    model = FIELDS | {"trials": [{}, {"A": [later]}]}
    agent, twin = evoke.Agent(model), evoke.Agent(as_lists(model))
    later[:] = 1
    for each in agent, twin:
        for epoch in 0, 1, 2, 0:
            each.observe(epoch)
            if epoch < 2:
                each.act()
    assert np.array_equal(agent.updates, twin.updates)


@pytest.mark.parametrize(("model", "ending"), [(KEYS, "yaml"), (FIELDS, "json")])
def test_a_result_stores_the_model_that_it_was_given(model, ending):
    events = pd.DataFrame({"trial": 1, "onset": [0.0, 1, 2], "outcome": [3, 4, 3], "action": 2})
    result = evoke.predict(model, events, figures__formats=[])
    stored = result.folder / "inputs" / f"model-1.{ending}"
    written = json.loads(stored.read_text())
    assert written.get("model", written) == as_lists(model)
    again = evoke.predict(stored, events, figures__formats=[])
    pd.testing.assert_frame_equal(result.epochs, again.epochs)


def test_a_model_is_not_stored_if_it_could_not_be_read_back():
    n = 1500
    large = {"epochs": 2, "factors": {"place": n}, "modalities": {"seen": n}}
    large["likelihood"] = np.eye(n)
    assert len(evoke.Agent(large).states["place"]) == n
    with pytest.raises(evoke.InputError, match="limit of 2097152 values for the copy in a result"):
        evoke.predict(large, pd.DataFrame({"trial": 1, "onset": [0.0, 1], "outcome": 1}))


def test_a_fit_is_not_replaced_by_that_of_another_model():
    choices = pd.DataFrame({"subject": 1, "choice": [1, 2, 2] * 8, "reward": [0, 1] * 12})

    def fit(**changes):
        model = KEYS | {"epochs": 2, "log_preferences": [0, 1, -1, 0], "alpha": 4} | changes
        options = {"free": {"sensitivity": (0, 2)}, "settings": {"figures.formats": []}}
        return evoke.fit(choices, model, "fitted", task="bandit", design="none", **options)

    pd.testing.assert_frame_equal(fit().fits, fit().fits)
    for change in {"alpha": 2}, {"likelihood": {"seen": A[::-1]}}:
        with pytest.raises(evoke.InputError, match="holds a different result"):
            fit(**change)


def test_a_dict_lists_what_is_free():
    events = pd.DataFrame({"trial": [1, 1, 1], "outcome": [3, 4, 3], "action": [2, 1, np.nan]})
    model = KEYS | {"alpha": 4, "free": {"sensitivity": [0, 2]}}
    fitted = evoke.fit(events, model, design="none", settings={"figures.formats": []})
    assert list(fitted.parameters.parameter) == ["sensitivity"]


def test_a_pipeline_takes_arrays():
    counts = 1 + RANDOM.random((3, 3, 3))
    pipeline = {"task": {"type": "model", "file": "reversal-model", "trials": 4}, "agents": 2}
    pipeline |= {"agent": {"transition_counts": {"choice": counts[..., :2]}}}
    ours, theirs = (evoke.run(given, figures__formats=[]) for given in (pipeline, listed(pipeline)))
    pd.testing.assert_frame_equal(ours.decisions, theirs.decisions)
    assert ours.settings["agent"] == theirs.settings["agent"]


def test_floats_become_the_decimals_that_numpy_prints():
    bits = RANDOM.integers(0, 2**32, 50_000, dtype=np.uint32)
    anywhere = bits.view(np.float32)
    powers = np.ldexp(np.float32(1), np.arange(-149, 128))
    near = [np.nextafter(powers, np.float32(way)) for way in (0, np.inf)]
    plain = [RANDOM.random(30_000), np.arange(2**13) / 2**12, [0.95, 1e-16, -0.0, np.inf, np.nan]]
    floats = np.concatenate([anywhere[np.isfinite(anywhere)], powers, *near, *plain], dtype="f4")
    np.testing.assert_array_equal(as_decimals(floats), floats.astype(str).astype(float))
    assert as_decimals(np.float32([[0.95], [0.1]]).T).tolist() == [[0.95, 0.1]]
