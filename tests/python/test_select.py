"""An agent is found by the label of their exported files."""

import pandas as pd
import pytest

from evoke import InputError
from evoke.tables import select


def test_an_exported_label_finds_its_agent():
    rows = pd.DataFrame({"group": [*"aabb"], "agent": ["01", "p_2", "sub-03", "1"]})
    for given, name in {"sub-01": "01", "sub-p2": "p_2", "03": "sub-03", 1: "1"}.items():
        assert list(select(rows, "traces", agent=given).agent) == [name]


def test_a_label_that_could_be_of_two_agents_is_refused():
    rows = pd.DataFrame({"group": [*"ab"], "agent": [10, 10]})
    with pytest.raises(InputError, match="no agent 'sub-10'"):
        select(rows, "traces", group="b", agent="sub-10")
