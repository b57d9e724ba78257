"""`make paper`: its verdicts must follow from the runs."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import EVOKE, ROOT, run, table, write

SCRIPTS = ROOT / "make" / "paper"


@pytest.fixture(scope="module")
def claims():
    spec = importlib.util.spec_from_file_location("claims", SCRIPTS / "claims.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def paper(*arguments):
    command = [sys.executable, "-B", SCRIPTS / "paper.py", "--evoke", EVOKE, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def verdicts(page):
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("| ")]
    return {row[0]: row[4] for row in rows if len(row) >= 5}


@pytest.mark.parametrize(
    ("claimed", "low", "high", "expected"),
    [
        (1, 0.1, 2, "holds"),
        (-1, -2, -0.1, "holds"),
        (1, -0.1, 2, "does not hold: no clear difference"),
        (1, -2, -0.1, "does not hold: the reverse"),
        (0, -1, 1, "holds"),
        (0, 0.1, 1, "does not hold: they differ"),
        (0, float("nan"), float("nan"), "untested: too few values"),
    ],
)
def test_a_verdict_follows_the_interval(claims, claimed, low, high, expected):
    assert claims.verdict(claimed, claims.Estimate((low + high) / 2, low, high)) == expected


def test_a_claim_reads_the_same_from_a_run_and_from_a_sweep(claims):
    single = run("ageing", agents=5, task__episodes=40)
    swept = run("ageing", "swept", agents=5, task__episodes=40, sweep="{agent.alpha: [2, 4]}")
    for claim in [claim for claim in claims.CLAIMS if claim.run == "ageing"]:
        other, same = claim.swept(swept)
        assert other != same == claim.estimate(single)


def test_a_claim_about_episodes_that_were_not_played_is_untested(claims):
    claim = next(claim for claim in claims.CLAIMS if claim.measure == "tics_after")
    found = claim.estimate(run("humans", agents=3, task__episodes=20))
    assert claims.verdict(claim.claimed, found) == "untested: too few values"


def test_participants_need_recordings():
    assert "give those too" in paper("--participants", "ages.tsv").stderr


@pytest.mark.slow
def test_the_page_judges_recordings_and_reports_what_fails():
    """Scripts stand in for people, so that the verdicts on them are known beforehand."""
    groups = "{old: {player: random}, young: {player: optimal}}"
    played = table(run("ageing", groups=groups, agents=4, task__episodes=64) / "decisions.tsv")
    played["subject"] = played.group + played.agent.astype(str)
    columns = ["subject", "episode", "state", "action", "reward", "tics"]
    write("played.tsv", played[columns].to_csv(sep="\t", index=False))
    ages = [f"{name}\t{70 if 'old' in name else 20}\n" for name in played.subject.unique()]
    write("ages.tsv", "participant_id\tage\n" + "".join(ages))

    quick = ["--set", "agents=16", "--set", "figures.formats=[]"]
    done = paper("--recordings", "played.tsv", "--participants", "ages.tsv", *quick)
    assert done.returncode == 0, done.stderr
    page = Path("outputs/paper/README.md").read_text()
    found = verdicts(page)
    assert found["Younger people do better on average"] == "holds"
    assert found["Older people do better in episodes 2-5"] == "**does not** hold: the reverse"
    assert found["Agents match people from episode 12 on"] == "**does not** hold: they differ"
    assert found["Motivated agents outscore anhedonic agents"] == "holds"
    pictures = re.findall(r"\]\((pictures/.*?)\)", page)
    assert len(pictures) == 9
    assert all(Path("outputs/paper", picture).exists() for picture in pictures)
