"""Times `evoke fit` against SciPy's 20-start L-BFGS-B on a plain NumPy likelihood.

Both fit the same simulated players on one core, and both are timed in CPU seconds. evoke's time is
that of the whole command, without figures.

Usage: python tests/bench/fitting.py [EVOKE]
"""

import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count against SciPy

import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from scipy.optimize import OptimizeResult, minimize  # noqa: E402

PLAYERS = 100
SCIPY_PLAYERS = 4
STARTS = 20
BOUNDS = {
    "ewa-frequency": [(0, 1), (0, 1), (0, 1), (0, 20)],
    "ewa-reversal": [(0, 0.999), (0, 1), (0, 1), (0, 20), (0, 1)],
}
PIPELINE = f"""
agents: {PLAYERS}
task: {{type: igt}}
agent:
  player: ewa-reversal
  parameters: {{gamma: [0.1, 0.6], phi: [0.5, 1], rho: [0.2, 0.9], theta: [1, 5], lambda: [0, 1]}}
figures: {{formats: []}}
"""

Row = dict[str, str]


def negative_loglik(point: NDArray[np.float64], decks: list[int], signs: list[float]) -> float:
    gamma, phi, rho, theta = point[:4]
    utility, attraction = np.zeros(4), np.zeros(4)
    experience, loglik = 1.0, 0.0
    for deck, sign in zip(decks, signs, strict=True):
        logits = theta * attraction
        logits -= logits.max()
        loglik += logits[deck] - np.log(np.exp(logits).sum())
        before = utility[deck]
        step = gamma * (sign - before)
        if len(point) == 5 and before != 0 and np.sign(before + step) != np.sign(before):
            step *= point[4]
        utility[deck] += step
        attraction *= experience * phi
        attraction[deck] += utility[deck]
        experience = rho * experience + 1
        attraction /= experience
    return -loglik


def searches_of_scipy(
    model: str, decks: list[int], signs: list[float], seed: int
) -> list[OptimizeResult]:
    lower, upper = np.array(BOUNDS[model]).T
    starts = np.random.default_rng(seed).uniform(lower, upper, (STARTS, len(lower)))
    return [
        minimize(negative_loglik, start, (decks, signs), method="L-BFGS-B", bounds=BOUNDS[model])
        for start in starts
    ]


def fit_with_scipy(model: str, cards: list[Row], seed: int) -> float:
    decks = ["ABCD".index(card["choice"]) for card in cards]
    signs = [float(np.sign(float(card["win"]) - float(card["loss"]))) for card in cards]
    return -float(min(climb.fun for climb in searches_of_scipy(model, decks, signs, seed)))


def read_table(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(evoke: str, model: str, folder: Path) -> None:
    choices, result = folder / "players" / "choices.tsv", folder / model
    options = ("--model", model, "--threads", "1", "--set", "figures.formats=[]")
    our_seconds = cpu_seconds(evoke, "fit", choices, "-o", result, *options) / PLAYERS
    fits, cards = read_table(result / "fits.tsv")[:SCIPY_PLAYERS], read_table(choices)
    started = time.process_time()
    theirs = [
        fit_with_scipy(model, [card for card in cards if card["agent"] == fit["subject"]], seed)
        for seed, fit in enumerate(fits)
    ]
    their_seconds = (time.process_time() - started) / SCIPY_PLAYERS
    gain = min(float(fit["loglik"]) - loglik for fit, loglik in zip(fits, theirs, strict=True))
    print(
        f"| `{model}` | {1000 * our_seconds:.3g} ms | {their_seconds:.3g} s | "
        f"{their_seconds / our_seconds:.0f}× | {round(gain, 3) + 0:.3f} |"
    )


def main() -> None:
    evoke = sys.argv[1] if len(sys.argv) > 1 else str(Path(__file__).parents[2] / "build" / "evoke")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "players.yaml").write_text(PIPELINE)
        cpu_seconds(evoke, "run", folder / "players.yaml", "-o", folder / "players")
        print(
            "| `fit`, for each person | evoke | SciPy | Against it | Least gain in log-likelihood |"
        )
        print("|---|---|---|---|---|")
        for model in BOUNDS:
            compare(evoke, model, folder)


if __name__ == "__main__":
    main()
