"""Models from pymdp's agents, and back (docs/pymdp.md)."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoke._arguments import Model, as_json, as_model, as_sets
from evoke._decimals import as_decimals
from evoke._extras import require
from evoke._library import MEMORY, InputError, StrPath, perform

Array = NDArray[np.float64]
Names = Mapping[str, Sequence[str]]
_DETERMINISTIC = 512.0  # SPM's alpha
_UNSHAKABLE = 1e9  # counts that make a belief differ from the world, and stay so
_NO_PRUNING = 1e30
_KEYS = {
    "A": ("likelihood", "likelihood_counts"),
    "B": ("transitions", "transition_counts"),
    "D": ("initial", "initial_counts"),
}
_warn = logging.getLogger("evoke").warning


def _doubles(given: Any) -> Array:
    """A float32 becomes the decimal that it stands for, so that 0.95 is saved as 0.95."""
    array = np.asarray(given)
    return as_decimals(array) if array.dtype == np.float32 else np.asarray(array, dtype=float)


def _normalised(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=0))


@dataclass
class _Arrays:
    """A, B and D, or their counts, each over the factors that it depends on."""

    parts: Mapping[str, Sequence[Array | None]]
    A_factors: Sequence[Sequence[int]]
    B_factors: Sequence[Sequence[int]]


class _Source:
    """What the two kinds of pymdp agent have in common, without the axis of a batch."""

    def __init__(self, agent: Any, member: int | None) -> None:
        if not all(hasattr(agent, name) for name in ("A", "B", "policies", "gamma")):
            raise InputError(f"expected a pymdp Agent, not a {type(agent).__name__}")
        self.agent = agent
        self.legacy = not hasattr(agent, "batch_size")
        batch = 1 if self.legacy else agent.batch_size
        self.member = member or 0
        if (member is None and batch > 1) or not 0 <= self.member < batch:
            raise InputError(
                f"the agent is a batch of {batch}; give member=, from 0 to {batch - 1}"
            )
        if agent.H is not None if self.legacy else agent.use_inductive:
            raise InputError("evoke has no inductive inference; state the goals H as preferences C")
        factors = (
            (agent.A_factor_list, agent.B_factor_list)
            if self.legacy
            else (agent.A_dependencies, agent.B_dependencies)
        )
        self.states: list[int] = list(agent.num_states)
        self.beliefs = _Arrays({kind: self.parts(kind) for kind in _KEYS}, *factors)
        self.counts = _Arrays({kind: self.parts(f"p{kind}") for kind in _KEYS}, *factors)
        self.policies = np.asarray(agent.policies if self.legacy else agent.policies.policy_arr)

    def value(self, given: Any) -> Array:
        return _doubles(given if self.legacy else np.asarray(given)[self.member])

    def parts(self, name: str) -> list[Array]:
        given = getattr(self.agent, name, None)
        if given is None:
            return []
        if self.legacy:
            return [_doubles(part) for part in (given if given.dtype == object else [given])]
        # The constructor gives C and D an axis for the batch only if it had to give A and B one.
        return [_doubles(part) if np.ndim(part) == 1 else self.value(part) for part in given]

    def rate(self, kind: str, part: int) -> float:
        """At which those counts are learned."""
        if not self.legacy:
            return float(getattr(self.agent, f"learn_{kind}"))
        chosen = self.agent.modalities_to_learn if kind == "A" else self.agent.factors_to_learn
        learned = isinstance(chosen, str) or part in chosen
        return learned * float(getattr(self.agent, f"lr_p{kind}"))


class _Layout:
    """evoke's factors move independently, so those that pymdp couples become one."""

    def __init__(self, source: _Source, *couplings: Sequence[int]) -> None:
        groups = [{f} for f in range(len(source.states))]
        for coupled in map(set, couplings):
            joined = set().union(*(group for group in groups if group & coupled))
            groups = [group for group in groups if not group & coupled] + [joined]
        self.groups = sorted(sorted(group) for group in groups)
        self.states = source.states
        self.sizes = [int(np.prod([self.states[f] for f in group])) for group in self.groups]
        steps = source.policies.reshape(-1, len(self.states))
        self.actions: list[list[tuple[int, ...]]] = [
            sorted({tuple(step) for step in steps[:, group].tolist()})
            if group[1:]
            else [(action,) for action in range(source.agent.num_controls[group[0]])]
            for group in self.groups
        ]

    def _product(self, operands: list[Any], axes: list[int]) -> Array:
        """By einsum, and the same along any factor that no operand has. It may be a view."""
        for f in set(axes).difference(*operands[1::2]):
            operands = [*operands, np.ones(self.states[f]), [f]]
        return np.asarray(np.einsum(*operands, axes))

    def likelihood(self, A: Array, factors: Sequence[int]) -> Array:
        order = list(itertools.chain(*self.groups))
        joint = self._product([A, [len(order), *factors]], [len(order), *order])
        return joint.copy("F").reshape((-1, *self.sizes), order="F")

    def transitions(self, given: _Arrays, index: int) -> Array:
        group, size, after = self.groups[index], self.sizes[index], len(self.states)
        slices = np.empty((size, size, len(self.actions[index])), order="F")
        for place, actions in enumerate(self.actions[index]):
            operands: list[Any] = []
            for f, action in zip(group, actions, strict=True):
                B = np.asarray(given.parts["B"][f])[..., action]
                operands += [B, [after + f, *given.B_factors[f]]]
            joint = self._product(operands, [*(after + f for f in group), *group])
            slices[..., place] = joint.reshape(size, size, order="F")
        return slices

    def array(self, given: _Arrays, kind: str, index: int) -> Array:
        if kind == "A":
            return self.likelihood(np.asarray(given.parts["A"][index]), given.A_factors[index])
        if kind == "B":
            return self.transitions(given, index)
        joint = np.ones(1)
        for f in self.groups[index]:
            joint = np.outer(np.asarray(given.parts["D"][f]), joint).ravel()
        return joint

    def can_learn(self, given: _Arrays, kind: str, index: int) -> bool:
        """Counts cannot be shared between some of the states of one factor."""
        if kind != "A":
            return len(self.groups[index]) == 1
        read = set(given.A_factors[index])
        return all(read >= set(group) or not read & set(group) for group in self.groups)


def _names(given: Names | None, sizes: Sequence[int], part: str, item: str) -> dict[str, list[str]]:
    if given is None:
        return {f"{part}_{i}": [f"{item}_{k}" for k in range(n)] for i, n in enumerate(sizes)}
    if [len(names) for names in given.values()] != list(sizes):
        raise InputError(f"give a list of {item}s for each {part}, of lengths {list(sizes)}")
    return {key: list(names) for key, names in given.items()}


def _factors(source: _Source, layout: _Layout, states: Names | None, actions: Names) -> Any:
    named = _names(states, source.states, "factor", "state")
    keys = list(named)
    for key in actions.keys() - named.keys():
        raise InputError(f"actions names {key!r}, which is not among the factors {keys}")
    moves = [
        list(actions.get(key, [f"action_{u}" for u in range(count)]))
        for key, count in zip(keys, source.agent.num_controls, strict=True)
    ]
    if list(map(len, moves)) != list(source.agent.num_controls):
        raise InputError(f"the factors {keys} have {list(source.agent.num_controls)} actions")
    factors = {}
    for group, joint_actions in zip(layout.groups, layout.actions, strict=True):
        combined = itertools.product(*(named[keys[f]] for f in reversed(group)))
        factors["_".join(keys[f] for f in group)] = {
            "states": [" ".join(reversed(names)) for names in combined],
            "actions": [
                " ".join(moves[f][u] for f, u in zip(group, joint, strict=True))
                for joint in joint_actions
            ],
        }
    return factors


def _planning(source: _Source, layout: _Layout, factors: Any, epochs: int, search: bool) -> Any:
    policies, habits = source.policies, source.value(source.agent.E)
    length = policies.shape[1]
    planning: dict[str, Any] = {"moving": search or epochs != length + 1}
    if search:
        if length > 1 and np.ptp(habits) > 0:
            raise InputError("a search has habits for single moves; use an agent of policy_len=1")
        if length > 1:
            policies = np.unique(policies[:, :1], axis=0)
            habits = np.ones(len(policies))
            planning["search_depth"] = length
        if getattr(source.agent, "sophisticated", False):
            planning["search_depth"] = source.agent.si_horizon
    elif planning["moving"] and length > 1:
        raise InputError(
            f"evoke's policies run to the trial's end, or else for one step, and these have "
            f"{length}; give epochs={length + 1}, or solver='sophisticated' to look {length} steps "
            f"ahead in every epoch"
        )
    places = list(zip(factors.items(), layout.groups, layout.actions, strict=True))
    planning["policies"] = [
        [
            {
                name: factor["actions"][actions.index(tuple(step[group].tolist()))]
                for (name, factor), group, actions in places
                if len(actions) > 1
            }
            for step in policy
        ]
        for policy in policies
    ]
    return planning | ({"habits": _normalised(habits)} if np.ptp(habits) > 0 else {})


def _preferences(source: _Source, C: Array, epochs: int, search: bool) -> Array:
    """pymdp has a column for each step of a policy, and evoke one for each epoch."""
    if C.ndim == 1:
        return C
    by_step = C if source.legacy else C.T
    if by_step.shape[1] != epochs - 1 or source.policies.shape[1] != epochs - 1:
        raise InputError("preferences that change along a policy need epochs = policy_len + 1")
    return np.pad(by_step, [(0, 0), (0, 1) if search else (1, 0)])


def _learning(
    source: _Source, layout: _Layout, world: _Arrays, model: dict[str, Any]
) -> set[float]:
    """Adds the world's arrays and the agent's counts, and returns the rates of those."""
    rates = {
        (kind, part): source.rate(kind, part)
        for kind, parts in source.counts.parts.items()
        for part in range(len(parts))
    }
    for kind, (key, counts_key) in _KEYS.items():
        for index, name in enumerate(model["modalities" if kind == "A" else "factors"]):
            members = [index] if kind == "A" else layout.groups[index]
            belief = layout.array(source.beliefs, kind, index)
            truth = belief if world is source.beliefs else layout.array(world, kind, index)
            model.setdefault(key, {})[name] = truth
            learned = any(rates.get((kind, part)) for part in members)
            fits = bool(source.counts.parts[kind]) and layout.can_learn(source.counts, kind, index)
            if learned and not fits:
                raise InputError(
                    f"p{kind} of {name!r} cannot be learned here, since factors whose transitions "
                    f"are coupled become one; merge them in the agent, or leave out p{kind}"
                )
            counts = layout.array(source.counts, kind, index) if fits else None
            if counts is not None and not learned:  # they still give novelty, if nothing moves them
                still = not any(rates.values()) and np.allclose(_normalised(counts), belief)
                counts = counts if still else None
            if counts is None and source.counts.parts[kind]:
                _warn(f"p{kind} of {name!r} is not learned, and is left out.")
            if counts is None and not (truth is belief or np.allclose(truth, belief, 0, 1e-6)):
                counts = _UNSHAKABLE * belief
            if counts is not None:
                model.setdefault(counts_key, {})[name] = counts
    return set(rates.values()) - {0} or set(rates.values())


def _world(env: Any, source: _Source) -> _Arrays:
    if env is None:
        return source.beliefs
    if any(getattr(env, name, None) is None for name in (*_KEYS, "A_dependencies")):
        raise InputError("env must be a PymdpEnv that holds A, B and D")
    parts = {kind: [_doubles(part) for part in getattr(env, kind)] for kind in _KEYS}
    sizes = [len(A) for A in parts["A"]], [(len(B), B.shape[-1]) for B in parts["B"]]
    wanted = (
        list(source.agent.num_obs),
        list(zip(source.states, source.agent.num_controls, strict=True)),
    )
    if sizes != wanted:
        raise InputError(f"env has outcomes and (states, actions) {sizes}, and the agent {wanted}")
    return _Arrays(parts, env.A_dependencies, env.B_dependencies)


def _settings(source: _Source, search: bool) -> dict[str, Any]:
    agent = source.agent
    gamma, stochastic = float(source.value(agent.gamma)), agent.action_selection == "stochastic"
    if search and gamma != 1:
        _warn(f"Sophisticated inference has no precision of policies: gamma is 1, not {gamma:g}.")
    settings: dict[str, Any] = (
        {"solver": "sophisticated"}
        if search
        else {"beta": 1 / max(gamma, 1e-30), "fixed_precision": True, "zeta": _NO_PRUNING}
    )
    return settings | {
        "alpha": float(source.value(agent.alpha)) if stochastic else _DETERMINISTIC,
        "sensitivity": float(agent.use_utility),
        "epistemic": bool(agent.use_states_info_gain),
        "novelty": bool(agent.use_param_info_gain),
    }


def _as_yaml(model: Mapping[str, Any], indent: str = "") -> str:
    lines = []
    for key, value in model.items():
        name = indent + (key if key.isidentifier() else as_json(key))
        if isinstance(value, Mapping) and value and not indent:
            lines.append(f"{name}:\n{_as_yaml(value, '  ')}")
        elif key == "policies" and not indent:
            lines += [f"{name}:\n", *(f"  - {as_json(policy)}\n" for policy in value)]
        else:
            lines.append(f"{name}: {as_json(value)}\n")
    return "".join(lines)


def from_pymdp(
    agent: Any,
    env: Any = None,
    *,
    epochs: int | None = None,
    states: Names | None = None,
    outcomes: Names | None = None,
    actions: Names | None = None,
    member: int | None = None,
    save: StrPath | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The model of a pymdp agent, of 1.0 or legacy, as a dict with the keys of a model file.

    `env` is the world, if that is not as the agent believes. A trial has `epochs` observations, by
    default policy_len + 1. `states`, `outcomes` and `actions` give names, as in
    `states={"place": ["left", "right"]}`. `member` picks one of a batch. `save` writes the model to
    a YAML file. `settings` are further keys, such as `solver="sophisticated"` or `trials=20`."""
    source = _Source(agent, member)
    world = _world(env, source)
    layout = _Layout(source, *source.beliefs.B_factors, *world.B_factors)
    searches = getattr(agent, "sophisticated", False)
    search = settings.get("solver", "sophisticated" if searches else None) == "sophisticated"
    if epochs is None:
        epochs = 1 + (agent.si_horizon if searches and search else source.policies.shape[1])
    factors = _factors(source, layout, states, actions or {})
    modalities = _names(outcomes, agent.num_obs, "modality", "outcome")
    model = {"epochs": epochs, **_settings(source, search)}
    model |= {"factors": factors, "modalities": modalities}
    rates = _learning(source, layout, world, model)
    if len(rates) > 1 and "eta" not in settings:
        raise InputError(f"the agent learns at the rates {sorted(rates)}; give one as eta=")
    model |= {"eta": max(rates)} if rates else {}
    model["depends_on"] = {
        modality: [
            key for key, group in zip(factors, layout.groups, strict=True) if {*group} & {*read}
        ]
        for modality, read in zip(modalities, source.beliefs.A_factors, strict=True)
    }
    model["log_preferences"] = {
        modality: _preferences(source, C, epochs, search)
        for modality, C in zip(modalities, source.parts("C"), strict=True)
    }
    model |= _planning(source, layout, factors, epochs, search) | settings
    perform("model", [as_model(model)], [], None)  # so that a mistake is told here, and not saved
    if save is not None:
        if Path(save).suffix not in (".yaml", ".yml"):
            raise InputError(f"the model is saved as YAML; end {str(save)!r} in .yaml")
        Path(save).write_text(_as_yaml(model), encoding="utf-8")
    return model


def struct_of(model: Model, **settings: Any) -> dict[str, Any]:
    """A model's first trial under SPM's names, with the utilities as C."""
    fields = perform("model", [as_model(model)], as_sets(settings), MEMORY + "model").output
    return {k: float(v) if getattr(v, "ndim", None) == 0 else v for k, v in fields.items()}


def _warn_of_losses(struct: Mapping[str, Any], own: Mapping[str, Any], legacy: bool) -> None:
    lost = [key for key in ("repeat", "lapse", "learning_rates", "carry_beliefs") if key in own]
    lost += [key for key in ("c", "e", "lambda", *(() if legacy else "d")) if key in struct]
    lost += ["omega"] * (struct["omega"] > 0)
    if not legacy and struct["eta"] not in (0, 1) and struct.keys() & {"a", "b"}:
        lost += ["eta (give it to infer_parameters)"]
    if not legacy and "N" in struct:
        lost += ["the solver (plan with pymdp.planning.si.si_policy_search)"]
    if lost:
        _warn(f"The pymdp agent does not hold {', '.join(lost)}.")


def _pymdp_arrays(struct: Mapping[str, Any], ignored: Array, kind: str) -> dict[str, Any]:
    """What the agent believes, and its counts. pymdp learns all parts of a kind or none."""
    believed, counts = [], []
    for index, known in enumerate(struct[kind]):
        unread = ignored[index] if kind == "A" else ()
        read = (..., *(0 if skip else slice(None) for skip in unread))
        counted = struct[kind.lower()][index] if kind.lower() in struct else None
        believed.append(known[read] if counted is None else _normalised(counted[read]))
        if kind.lower() in struct:
            counts.append(_UNSHAKABLE * known[read] if counted is None else counted[read])
    return {kind: believed} | ({f"p{kind}": counts} if counts else {})


def to_pymdp(model: Model, *, legacy: bool = False, **settings: Any) -> Any:
    """A pymdp agent, of 1.0 or else `legacy`, with the beliefs of a model's first trial.

    The model and settings are as for `evoke.solve`."""
    struct = struct_of(model, **settings)
    own = struct["evoke"] if isinstance(struct["evoke"], dict) else {}
    _warn_of_losses(struct, own, legacy)
    search, policies = "N" in struct, np.array(struct["V"], dtype=int).transpose(1, 0, 2) - 1
    ignored = np.array(own.get("ignored_factors", np.zeros((len(struct["A"]), len(struct["B"])))))
    arrays: dict[str, Any] = {"C": []}
    for kind in _KEYS:
        arrays |= _pymdp_arrays(struct, ignored, kind)
    for C in map(_doubles, struct["C"]):
        ahead = C[:, :-1] if search else C[:, 1:]
        varies = np.ptp(ahead, axis=1).any()
        if varies and "U" in struct:
            raise InputError("pymdp's preferences cannot change from one epoch to the next")
        arrays["C"].append((ahead if legacy else ahead.T) if varies else ahead[:, 0])
    habits = _normalised(np.array(struct.get("e", struct.get("E", np.ones(len(policies))))))
    factors = [np.flatnonzero(row == 0).tolist() for row in ignored]
    options = {
        "policy_len": policies.shape[1],
        "gamma": 1.0 if search else 1 / struct["beta"],
        "alpha": float(struct["alpha"]),
        "action_selection": "stochastic" if struct["alpha"] < _DETERMINISTIC else "deterministic",
        "sampling_mode": "marginal",
        "use_states_info_gain": bool(own.get("epistemic", True)),
        "use_param_info_gain": bool(own.get("novelty", True) and struct.keys() & {"a", "b"}),
    }
    if legacy:
        for name, parts in arrays.items():
            arrays[name] = np.fromiter(parts, dtype=object, count=len(parts))
        options |= {f"lr_p{kind}": struct["eta"] for kind in _KEYS}
        if search:
            horizon = int(min(struct["N"] + 1, struct["T"] - 1))
            options |= {"sophisticated": True, "si_horizon": horizon}
        agent = require("pymdp.legacy.agent", "pymdp", "to_pymdp").Agent
        return agent(**arrays, **options, E=habits, policies=list(policies), A_factor_list=factors)
    agent = require("pymdp.agent", "pymdp", "to_pymdp").Agent
    as_jax = require("jax.numpy", "pymdp", "to_pymdp").asarray
    arrays = {name: list(map(as_jax, parts)) for name, parts in arrays.items() if name != "pD"}
    options |= {f"learn_{kind}": f"p{kind}" in arrays and struct["eta"] > 0 for kind in "AB"}
    return agent(**arrays, **options, E=as_jax(habits), policies=policies, A_dependencies=factors)
