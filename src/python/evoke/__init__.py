"""Predicts the LFP, EEG and BOLD of a brain that runs a given model. For example:

```python
result = evoke.run("anhedonia", agents=20)
print(result.comparison)
```
"""

from evoke._library import Error, InputError, library
from evoke._pymdp import from_pymdp, to_pymdp
from evoke.agent import Agent
from evoke.doom import Doom
from evoke.environment import Environment
from evoke.result import Picture, Result, export, load, plot
from evoke.stages import bold, lfp, locate, new, solve
from evoke.studies import design, fit, merge, power, predict, preview, run, validate
from evoke.tables import read_table

__version__: str = library.evoke_version().decode()
__all__ = [
    "Agent",
    "Doom",
    "Environment",
    "Error",
    "InputError",
    "Picture",
    "Result",
    "bold",
    "design",
    "export",
    "fit",
    "from_pymdp",
    "lfp",
    "load",
    "locate",
    "merge",
    "new",
    "plot",
    "power",
    "predict",
    "preview",
    "read_table",
    "run",
    "solve",
    "to_pymdp",
    "validate",
]
