"""against_pymdp.py PYTHON...: evoke's beliefs, in an emulated Python, against pymdp's in this one.

pymdp itself is too slow under emulation, since JAX compiles each of its steps."""

import inspect
import pickle
import subprocess
import sys

from test_pymdp import FLOATS, SEARCH, WORLDS, agent_of, distance, filtered, present

import evoke

THERE = f"""
import pickle, sys, evoke
{inspect.getsource(present)}
models = pickle.load(sys.stdin.buffer)
solved = [[(trial, present(m, trial)) for trial in evoke.solve(m, 4)] for m in models]
pickle.dump(solved, sys.stdout.buffer)
"""

grid = WORLDS["grid"]()
agents = [agent_of(WORLDS["maze"]()), agent_of(grid, A=[0.7 * grid.A[0] + 0.3 / len(grid.A[0])])]
models = [evoke.from_pymdp(agent, epochs=6, search_depth=1, alpha=0, **SEARCH) for agent in agents]
agents.append(agent_of(grid))
models.append(evoke.from_pymdp(agents[-1], epochs=5, alpha=0))
answer = subprocess.check_output([*sys.argv[1:], "-c", THERE], input=pickle.dumps(models))
gaps = [
    distance(beliefs, filtered(agent, trial))
    for agent, trials in zip(agents, pickle.loads(answer), strict=True)
    for trial, beliefs in trials
]
print(f"{len(gaps)} trials; beliefs differ from pymdp's by at most {max(gaps):.1e}")
assert all(gap < FLOATS for gap in gaps)
