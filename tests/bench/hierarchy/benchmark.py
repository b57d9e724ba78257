"""Times the hierarchy beside Stan and NumPyro on real data, and compares their posteriors.

Usage: benchmark.py CACHE [MODEL]...
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cases import BOUNDS, fit, real
from samplers import Plan, cached_chains, children_seconds, summary

GOAL = 300
MOST_RHAT, LEAST_ESS = 1.01, 400
# The peer that was faster in one short chain gets the longer run.
PLANS = {
    "rw": {"Stan": Plan(2, 200, 400), "NumPyro": Plan(4, 200, 1000)},
    "gain-loss": {"Stan": Plan(2, 200, 400), "NumPyro": Plan(4, 200, 400)},
    "orl": {"Stan": Plan(4, 200, 400), "NumPyro": Plan(2, 200, 400)},
}


def effects(posterior):
    return posterior.drop("sd", level="quantity")


def run_evoke(case):
    print(f"Running evoke, {case.name}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        started, wall = children_seconds(), time.perf_counter()
        draws = fit(case, f"{folder}/fit")
        seconds, wall = children_seconds() - started, time.perf_counter() - wall
        stages = json.loads(Path(folder, "fit", "run.json").read_text())["record"]["seconds"]
    # run.json has wall time, which a busy machine stretches.
    sampling = stages["sampling"] * min(1, seconds / wall)
    return {"draws": draws, "seconds": seconds, "sampling": sampling}


def run_peer(cache, case, peer, plan):
    chains = cached_chains(cache, case, peer, plan)
    run = {field: values.sum() for field, values in chains.items()} | {"draws": chains["draws"]}
    # Chains that sit in different modes have few effective draws together, but not apart.
    apart = sum(effects(summary(case.rule, own[None])).ess for own in run["draws"]).min()
    most = max(apart, effects(summary(case.rule, run["draws"])).ess.min())
    return run | {"ceiling": most / (run["seconds"] - run["warm_up_seconds"])}


def assess(rule, run):
    posterior = summary(rule, run["draws"])
    return run | {
        "posterior": posterior,
        "rate": effects(posterior).ess.min() / run["seconds"],
        "converged": posterior.rhat.max() < MOST_RHAT and posterior.ess.min() > LEAST_ESS,
    }


def time_to_converge(run):
    """A peer's is at least this, since R-hat may need more draws than the effective size does."""
    if "warm_up_seconds" not in run:
        return f"{run['seconds']:.3g} s" if run["converged"] else "not reached"
    warm_up, least = run["warm_up_seconds"], run["posterior"].ess.min()
    seconds = warm_up + (run["seconds"] - warm_up) * LEAST_ESS / least
    if run["converged"]:
        return f"{seconds:.0f} to {run['seconds']:.0f} s"
    return f"over {max(seconds, run['seconds']):,.0f} s, extrapolated"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_table(headings, rows):
    print()
    print_row(*headings)
    print("|---" * len(headings) + "|")
    for row in rows:
        print_row(*row)


def speed_row(rule, side, run):
    chains, draws, _ = run["draws"].shape
    return (
        f"`{rule}`",
        side,
        f"{chains} × {draws}",
        f"{run['seconds']:.3g}",
        f"{effects(run['posterior']).ess.min():.0f}",
        f"{run['rate']:,.0f}" if run["rate"] >= 1000 else f"{run['rate']:.3g}",
        f"{run['posterior'].rhat.max():.3f}",
        time_to_converge(run),
    )


def ratio_row(rule, run, peers):
    name = max(peers, key=lambda peer: peers[peer]["rate"])
    ratio = run["rate"] / peers[name]["rate"]
    return (
        f"`{rule}`",
        name,
        f"{ratio:,.0f}×",
        f"{GOAL}×, {'met' if ratio >= GOAL else '**missed**'}",
        f"{ratio * run['seconds'] / run['sampling']:,.0f}× ({run['sampling']:.3g} s)",
        f"{run['rate'] / max(peer['ceiling'] for peer in peers.values()):,.0f}×",
    )


def agreement_row(rule, name, ours, peer):
    ours, theirs = effects(ours["posterior"]), effects(peer["posterior"])
    gaps = (ours["mean"] - theirs["mean"]).abs()
    errors = gaps / np.hypot(ours.mcse, theirs.mcse)
    return (
        f"`{rule}`",
        name,
        "yes" if peer["converged"] else "no",
        peer["divergences"],
        f"{np.sqrt((errors**2).mean()):.1f}",
        f"{errors.max():.1f} ({' of '.join(errors.idxmax())})",
        f"{(gaps / ours.sd).max():.2f}",
    )


def main(cache, rules):
    speeds, ratios, agreements = [], [], []
    for rule in rules:
        case = real(rule)
        peers = {
            peer: assess(rule, run_peer(cache, case, peer, plan))
            for peer, plan in PLANS[rule].items()
        }
        ours = assess(rule, run_evoke(case))
        speeds += [speed_row(rule, *side) for side in ({"evoke": ours} | peers).items()]
        ratios.append(ratio_row(rule, ours, peers))
        agreements += [agreement_row(rule, name, ours, peer) for name, peer in peers.items()]
    print_table(
        ["Model", "Faster peer", "Whole command", "Goal", "Sampling alone", "Against the ceiling"],
        ratios,
    )
    print_table(
        ["Model", "Side", "Draws", "Seconds", "Effective", "A second", "R-hat", "To converge"],
        speeds,
    )
    print_table(
        ["Model", "Peer", "Converged", "Divergences", "RMS", "Largest", "Largest, in SDs"],
        agreements,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(BOUNDS))
